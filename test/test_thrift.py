"""What is the Thrift gateway's own: modes, wrong ports, failover, waits, bad replies and memory."""

import socket
import threading
import time
from random import Random

import pytest
from support import accounts
from support.proxy import HangUp
from support.relay import BINARY, LIST, STRUCT, Relay

MODES = ["buffered-binary", "framed-compact", "framed-binary", "buffered-compact"]
QUERY = "SELECT customer_id, order_id, amount FROM orders"
PAGE = b"getScannerResults", b"T_SHOP.ORDERS", b"_NonAggregateQuery"
QUICK_SECONDS = 5
two_modes = pytest.mark.parametrize("mode", MODES[:2])


@pytest.fixture
def mode():
    return MODES[0]


@pytest.fixture
def relay(cluster, shop_pg, mode):
    with Relay(cluster, mode) as relay:
        shop_pg.set_server_options(**relay.options)
        yield relay


@pytest.fixture
def silent_address():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield f"127.0.0.1:{listener.getsockname()[1]}"


@pytest.fixture
def closed_address():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{unused.getsockname()[1]}"


def silence(request, ask):
    return b""


def quick_failure(pg, **options):
    pg.set_server_options(**options, connect_timeout="1h", operation_timeout="1h")
    began = time.monotonic()
    failure = pg.failure(QUERY)
    assert time.monotonic() - began < QUICK_SECONDS
    assert failure.sqlstate == "08001", failure
    return failure


@pytest.mark.parametrize("mode", MODES)
def test_modes(cluster, bank, phoenix, mode):
    bank.set_server_options(**cluster.gateway(mode))
    bank.run("""INSERT INTO accounts VALUES (150, -1, 'x'), (350, NULL, NULL);
                UPDATE accounts SET balance = balance + 1 WHERE id = 1;
                DELETE FROM accounts WHERE id = 2""")
    assert accounts.balances(phoenix) == {1: 101, 150: -1, 350: None}
    assert bank.column("SELECT id FROM accounts ORDER BY id DESC") == [350, 150, 1]
    assert bank.rows("SELECT count(*), sum(balance) FROM accounts") == [(3, 100)]
    assert bank.rows("SELECT DISTINCT service, hbase_user FROM phx_connections()") == [
        ("THBaseService", None)
    ]


@pytest.mark.parametrize(("actual", "given"), [(a, g) for a in MODES for g in MODES if a != g])
def test_wrong_mode(cluster, shop_pg, actual, given):
    options = cluster.gateway(given) | {"thrift": cluster.gateway(actual)["thrift"]}
    failure = quick_failure(shop_pg, **options)
    for option in "thrift_transport", "thrift_protocol":
        right = cluster.gateway(actual)[option]
        assert right in failure.detail
        assert (option in failure.hint) == (options[option] != right), failure


@two_modes
def test_what_is_no_thrift2_gateway(cluster, shop_pg, closed_address, mode):
    for address, detail in [
        (cluster.gateway("thrift1")["thrift"], "is a Thrift1 gateway"),
        (f"127.0.0.1:{cluster.master_port}", "HBase's own RPC"),
        (f"127.0.0.1:{cluster.region_server_port}", "HBase's own RPC"),
        (cluster.zookeeper, cluster.zookeeper),
        (closed_address, "refused"),
    ]:
        failure = quick_failure(shop_pg, **cluster.gateway(mode) | {"thrift": address})
        assert detail in failure.detail, failure
        assert '"thrift"' in failure.hint, failure


def test_options(cluster, shop_pg):
    create = "CREATE SERVER other FOREIGN DATA WRAPPER phx_fdw OPTIONS (%s)"
    for options, message in [
        ("thrift 'a', masters 'b'", "exactly one of"),
        ("thrift 'a:b'", 'option "thrift"'),
        ("thrift 'a', thrift_transport 'http'", 'option "thrift_transport"'),
        ("thrift 'a', thrift_protocol ''", 'option "thrift_protocol"'),
        ("masters 'a', thrift_protocol 'binary'", 'needs the option "thrift"'),
    ]:
        failure = shop_pg.failure(create % options)
        assert (failure.sqlstate, message in failure.message) == ("22023", True), failure
    options = cluster.gateway("framed-compact")
    shop_pg.set_server_options(**options | {"thrift_transport": " Framed "})
    assert len(shop_pg.rows(QUERY)) == 1000
    shop_pg.run("CREATE USER MAPPING FOR PUBLIC SERVER hbase OPTIONS (user 'ann')")
    assert shop_pg.failure(QUERY).sqlstate == "0A000"


def test_gateways_that_will_not_do_are_passed_over(
    cluster, shop_pg, closed_address, silent_address
):
    others = [cluster.gateway(mode)["thrift"] for mode in ("thrift1", "framed-compact", MODES[0])]
    listed = ",".join([closed_address, silent_address, *others])
    shop_pg.set_server_options(thrift=listed, connect_timeout="1s")
    assert len(shop_pg.rows(QUERY)) == 1000
    assert others[-1] in shop_pg.column("SELECT address FROM phx_connections()")


@pytest.mark.parametrize("trouble", ["dies", "freezes"])
def test_failover_within_a_scan(cluster, shop_pg, relay, trouble):
    both = f"{relay.address},{cluster.gateway()['thrift']}"
    shop_pg.set_server_options(thrift=both, operation_timeout="8s", max_requests="1")
    expected = shop_pg.rows(QUERY)
    shop_pg.run(f"BEGIN; DECLARE c CURSOR FOR {QUERY}")
    first = shop_pg.rows("FETCH 10 c")
    if trouble == "dies":
        relay.close()
    else:
        relay.spoil(silence)
    assert first + shop_pg.rows("FETCH ALL c") == expected
    assert both.split(",")[1] in shop_pg.column("SELECT address FROM phx_connections()")


@pytest.mark.parametrize("unsuitable", ["thrift1", "framed-compact"])
def test_failover_within_a_scan_passes_over_a_gateway_that_will_not_do(
    cluster, shop_pg, relay, unsuitable
):
    wrong, right = cluster.gateway(unsuitable)["thrift"], cluster.gateway()["thrift"]
    shop_pg.set_server_options(thrift=f"{relay.address},{wrong},{right}", max_requests="1")
    expected = shop_pg.rows(QUERY)
    shop_pg.run(f"BEGIN; DECLARE c CURSOR FOR {QUERY}")
    first = shop_pg.rows("FETCH 10 c")
    relay.close()
    assert first + shop_pg.rows("FETCH ALL c") == expected
    assert right in shop_pg.column("SELECT address FROM phx_connections()")
    shop_pg.run("COMMIT; SELECT phx_disconnect()")
    assert shop_pg.extra_descriptors() == 0


def test_a_backward_scan_ends_below_the_least_key(plain_cluster, plain_pg, hbase, plain_name):
    hbase.hbase("create", plain_name, "0")
    plain_pg.set_server_options(**plain_cluster.gateway())
    plain_pg.run(f"""
        CREATE FOREIGN TABLE t (k bytea, v int) SERVER hbase
            OPTIONS (hbase_table '{plain_name}', primary_key 'k');
        INSERT INTO t VALUES ('\\x00', 0), ('\\x01', 1)""")
    assert plain_pg.column("SELECT v FROM t WHERE k < '\\x00' ORDER BY k DESC") == []
    assert plain_pg.column("SELECT v FROM t WHERE v < 5 ORDER BY k DESC LIMIT 3") == [1, 0]


def test_restart_under_open_scanners(plain_cluster, plain_pg, hbase, plain_name):
    """The new process gives the same numbers to other scanners."""
    cells = 200_000
    mode = MODES[-1]  # which no other topic uses meanwhile
    hbase.hbase("create", plain_name, "a")
    hbase.hbase("widen", plain_name, b"wide".hex(), "a", str(cells))
    plain_pg.set_server_options(**plain_cluster.gateway(mode))
    plain_pg.run(f"""
        CREATE FOREIGN TABLE cells (value text) SERVER hbase
            OPTIONS (hbase_table '{plain_name}', layout 'cells');
        BEGIN; DECLARE before CURSOR FOR TABLE cells; DECLARE after CURSOR FOR TABLE cells""")
    first = plain_pg.column("FETCH 10000 before")
    plain_cluster.restart_gateway(mode)
    plain_pg.run("MOVE 50000 after")
    assert list(map(int, first + plain_pg.column("FETCH ALL before"))) == list(range(cells))
    assert plain_pg.changed("MOVE ALL after") == cells - 50_000


def test_a_wide_parent_that_a_scanner_starts_again(plain_cluster, plain_pg, plain_name):
    """The pieces that the first page brought must not be joined to the scanner's."""
    plain_pg.run(f"""
        CREATE FOREIGN TABLE p (id int, name text) SERVER hbase
            OPTIONS (hbase_table '{plain_name}', primary_key 'id');
        CREATE FOREIGN TABLE c (id int, k int, note text) SERVER hbase
            OPTIONS (parent 'p', family 'c', primary_key 'id, k');
        SELECT phx_create_table('p'); SELECT phx_create_table('c')""")
    plain_pg.run("""
        INSERT INTO p VALUES (1, 'name');
        INSERT INTO c SELECT 1, k, 'note' FROM generate_series(1, 5000) k""")
    plain_pg.set_server_options(**plain_cluster.gateway())
    for source in "c", "c JOIN p USING (id) WHERE name = 'name'":
        rows = plain_pg.rows(f"SELECT k, note FROM {source}")
        assert sorted(rows) == [(k, "note") for k in range(1, 5001)], source


def test_scanners_are_closed(plain_cluster, plain_pg, hbase, plain_name):
    hbase.hbase("create", plain_name, "a")
    hbase.hbase("widen", plain_name, b"wide".hex(), "a", "50000")
    plain_pg.run(f"""CREATE FOREIGN TABLE cells (value text) SERVER hbase
                         OPTIONS (hbase_table '{plain_name}', layout 'cells')""")
    with Relay(plain_cluster, MODES[0]) as relay:
        plain_pg.set_server_options(**relay.options)
        plain_pg.run("BEGIN; DECLARE c CURSOR FOR TABLE cells; MOVE 10000 c; ROLLBACK")
        assert plain_pg.value("SELECT count(*) FROM cells") == 50_000
        methods = relay.methods()
        assert methods.count("closeScanner") == methods.count("openScanner") >= 2


def test_regions_are_read_at_once(shop_pg, relay):
    """The barrier opens only when a request for each of the four regions is waiting."""
    barrier = threading.Barrier(4, timeout=20)

    def meet(request, ask):
        barrier.wait()
        return ask()

    relay.spoil(meet, b"_UngroupedAgg")
    assert shop_pg.value("SELECT count(*) FROM orders") == 1000
    assert not barrier.broken


@pytest.mark.parametrize("trigger", [(b"getThriftServerType",), (b"hbase:meta",), PAGE])
def test_cancel(shop_pg, relay, trigger):
    """Each round leaves more requests unanswered, until they fill the pool."""
    shop_pg.set_server_options(**relay.options, connect_timeout="1h", operation_timeout="1h")
    relay.spoil(silence, *trigger)
    with shop_pg.setting("statement_timeout", "200ms"):
        for _ in range(10):
            assert shop_pg.failure(QUERY).sqlstate == "57014"
    relay.fault = None
    assert len(shop_pg.rows(QUERY)) == 1000
    assert shop_pg.extra_descriptors() <= 8 + 1
    shop_pg.run("SELECT phx_disconnect()")
    assert shop_pg.extra_descriptors() == 0


def test_silence_times_out(shop_pg, relay):
    shop_pg.set_server_options(**relay.options, operation_timeout="1s")
    relay.spoil(silence, *PAGE)
    failure = shop_pg.failure(QUERY)
    assert (failure.sqlstate, relay.address in failure.detail) == ("08006", True), failure


def test_rows_are_read_when_an_aggregate_takes_too_long(shop_pg, relay):
    shop_pg.set_server_options(**relay.options, operation_timeout="3s")
    relay.spoil(silence, b"_UngroupedAgg")
    assert shop_pg.value("SELECT count(*) FROM orders") == 1000
    assert any(b"_UngroupedAgg" in request for request in relay.requests)


def test_aggregate_of_a_region_that_reopened_is_asked_again(cluster, bank, phoenix):
    """The gateway would have gone on after the last group, so its answer is not to be trusted."""

    def reopen(request, ask):
        reply = ask()
        phoenix.hbase("reopen", accounts.TABLE)
        return reply

    with Relay(cluster, MODES[0]) as relay:
        bank.set_server_options(**relay.options)
        relay.spoil(reopen, b"_Aggs", once=True)
        assert bank.value("SELECT sum(balance) FROM accounts WHERE id < 50") == 200
        assert sum(b"_Aggs" in request for request in relay.requests) == 2


def number(value):
    return value.to_bytes(4, signed=True)


def field(kind, identity):
    return bytes([kind, 0, identity])


def reply_to_page(body, method=PAGE[0]):
    return b"\x80\x01\0\x02" + number(len(method)) + method + number(0) + body + b"\0"


def results(count, contents=b""):
    return reply_to_page(field(LIST, 0) + bytes([STRUCT]) + number(count) + contents)


NO_CELLS = field(LIST, 2) + bytes([STRUCT]) + number(0)
BAD_REPLIES = {
    "not Thrift": b"HTTP/1.1 400 Bad Request\r\n\r\n",
    "another method": reply_to_page(b"", b"getMultiple"),
    "no result": reply_to_page(b""),
    "a result of another type": reply_to_page(field(BINARY, 0) + number(0)),
    "negative count": results(-1),
    "more rows than asked for": results(5000, bytes(5000)),
    "negative length": results(1, field(BINARY, 1) + number(-1) + b"\0"),
    "huge length": results(1, field(BINARY, 1) + number(2**31 - 1) + b"\0"),
    "repeated field": results(1, NO_CELLS * 2 + b"\0"),
    "unknown type": results(1, field(99, 1) + b"\0"),
    "deep nesting": results(1, field(STRUCT, 9) * 100_000 + bytes(100_001)),
}


@pytest.mark.parametrize("mode", ["buffered-binary", "framed-binary"])
def test_bad_replies(shop_pg, relay):
    for name, reply in BAD_REPLIES.items():
        relay.spoil(lambda request, ask, reply=reply: relay.wrap(reply), *PAGE)
        assert shop_pg.failure(QUERY).sqlstate == "08P01", name
        relay.fault = None
        assert len(shop_pg.rows(QUERY)) == 1000, name


@pytest.mark.parametrize("mode", ["buffered-binary", "framed-binary"])
def test_oversized_reply(shop_pg, relay):
    half = 129 << 20
    value = field(BINARY, 9) + number(half) + bytes(half)
    reply = number(2 * half) if relay.is_framed else reply_to_page(value * 2)
    relay.spoil(lambda request, ask: reply, *PAGE, once=True)
    assert len(shop_pg.rows(QUERY)) == 1000  # from smaller pages
    relay.spoil(lambda request, ask: reply, *PAGE)
    failure = shop_pg.failure(QUERY)
    assert (failure.sqlstate, "256 MB" in failure.detail) == ("08P01", True), failure


@two_modes
def test_reply_that_is_cut_off_is_asked_for_again(shop_pg, relay):
    def cut_off(request, ask):
        raise HangUp(relay.wrap(ask())[:200])

    expected = sorted(shop_pg.rows(QUERY))
    relay.spoil(cut_off, *PAGE, once=True)
    assert sorted(shop_pg.rows(QUERY)) == expected
    assert relay.fault is None


@pytest.mark.parametrize("mode", ["framed-binary", "framed-compact"])
def test_damaged_replies_never_crash(shop_pg, relay):
    rng = Random(1)

    def damage(request, ask):
        reply = bytearray(ask())
        reply[rng.randrange(len(reply))] = rng.choice([0, 0x7F, 0x80, 0xFF, rng.randrange(256)])
        return relay.wrap(bytes(reply))

    shop_pg.run("""CREATE FUNCTION outcome() RETURNS text LANGUAGE plpgsql AS $$BEGIN
                       PERFORM * FROM orders WHERE customer_id = 'c07' AND order_id < 3;
                       RETURN 'ok'; EXCEPTION WHEN OTHERS THEN RETURN SQLSTATE; END$$""")
    relay.spoil(damage, *PAGE)
    outcomes = set(shop_pg.column("SELECT outcome() FROM generate_series(1, 200)"))
    assert "08P01" in outcomes
    assert "XX000" not in outcomes


def test_memory_stays_flat(cluster, bank):
    """A leak of one of the library's objects in each lookup would be 200 kB."""
    loop = """DO $$ BEGIN FOR i IN 1..%d LOOP
                  PERFORM balance FROM accounts WHERE id = i %% 400;
                  IF i %% 20 = 0 THEN
                      UPDATE accounts SET balance = i WHERE id = 1; COMMIT; END IF;
              END LOOP; END $$"""
    bank.set_server_options(**cluster.gateway())
    bank.run(loop % 500)
    before = bank.private_megabytes()
    bank.run(loop % 3000)
    assert bank.private_megabytes() - before < 0.15
