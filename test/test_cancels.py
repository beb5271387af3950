"""Whatever a statement waits for or works on, a signal ends it soon. With -s, the times show."""

import queue
import re
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from support import accounts, schemas
from support.postgres import Session
from support.proxy import HangUp, varint
from support.wiretap import both_transports, wiretap

pytestmark = pytest.mark.native

CANCELLED, TERMINATED = "57014", "57P01"
SIGNALS = ["pg_cancel_backend", "statement_timeout", "pg_terminate_backend"]

# The promise is 0.2, on a machine that is not busy. These waits would last minutes or more.
BOUND_SECONDS = 3
TIMEOUT_SECONDS = 0.3

# test_waits.py and test_thrift.py have these.
FINDING_REGIONS = "hbase:meta|GetMetaRegionLocations|getThriftServerType"


@pytest.fixture
def background():
    with ThreadPoolExecutor(1) as pool:
        yield pool


def outcome(pg, sql):
    """The SQLSTATE or None, and when it came."""
    try:
        pg.run(sql)
    except psycopg.Error as error:
        # The driver may notice the closed socket before it has read the reason.
        ended = pg.connection.broken and "administrator command" in str(error)
        return TERMINATED if ended else error.sqlstate, time.monotonic()
    return None, time.monotonic()


def assert_ends(running, since, sqlstate, what):
    found, ended = running.result()
    print(f"\n{(ended - since) * 1000:4.0f} ms  {what}", end="")
    assert found == sqlstate, what
    assert ended - since < BOUND_SECONDS, what


def cancel_at_each_request(tap, pg, background, sql, last=None):
    """Loses one request of each kind, and runs it again until it ends. Returns the kinds."""
    kinds = []
    while last is None or not any(last in kind for kind in kinds):
        events, over, turn = queue.Queue(), threading.Event(), threading.Lock()

        def hold(kind, events=events, over=over, turn=turn):
            if (
                kind not in kinds
                and not re.search(FINDING_REGIONS, kind)
                and turn.acquire(blocking=False)
            ):
                events.put(kind)
                over.wait()
                raise HangUp

        tap.on_request = hold
        running = background.submit(outcome, pg, sql)
        running.add_done_callback(lambda _, events=events: events.put(None))
        try:
            if (kind := events.get()) is None:
                assert running.result()[0] is last is None, sql
                break
            since = time.monotonic()
            pg.connection.cancel()
            kinds.append(kind)
            # Some requests are not waited for, and the statement may have ended without it.
            if running.result()[0] is not None:
                assert_ends(running, since, CANCELLED, f"{kind} in {sql[:50]}")
        finally:
            turn.acquire(blocking=False)
            over.set()
        disconnect(pg)
    return " ".join(kinds)


def disconnect(pg):
    """The postmaster sends a cancel twice, and the second may hit the next statement."""
    while outcome(pg, "SELECT phx_disconnect()")[0] == CANCELLED:
        pass


@both_transports
def test_each_request_of_a_read(cluster, shop_pg, background, transport):
    schemas.provide(cluster, [schemas.script_schema("entries")])
    shop_pg.import_schema("T_ENTRIES")
    session = shop_pg.value("SELECT phx_page_open('orders')")
    with wiretap(cluster, shop_pg, transport) as tap:
        for sql, expected in [
            ("SELECT status, sum(amount) FROM orders GROUP BY 1", "_Aggs"),
            (f"SELECT * FROM phx_page(NULL::orders, '{session}', 5)", "Scan"),
            ("SELECT * FROM phx_verify_index('mutable', 'mutable_v')", "Scan"),
            ("ANALYZE digits", "Scan"),
        ]:
            assert expected in cancel_at_each_request(tap, shop_pg, background, sql)


@both_transports
def test_each_request_of_a_plain_tables_life(
    plain_cluster, plain_pg, plain_name, background, transport
):
    plain_pg.run(f"""SET phx_fdw.writer_wait = 0;
                     CREATE FOREIGN TABLE t (k int, v text) SERVER hbase
                         OPTIONS (hbase_table '{plain_name}', primary_key 'k')""")
    with wiretap(plain_cluster, plain_pg, transport) as tap:

        def sweep(sql, last=None):
            return cancel_at_each_request(tap, plain_pg, background, sql, last).lower()

        plain_pg.run("SELECT phx_create_table('t'); INSERT INTO t VALUES (1, 'a')")
        assert "multi" in sweep("SELECT phx_create_index('t', 'i', 'v')")
        assert "scan" in sweep("SELECT phx_verify_index('t', 'i', repair => true)")
        assert plain_pg.rows("SELECT * FROM phx_verify_index('t', 'i')") == [(1, 0, 0, 0, 0)]
        if transport == "gateway":
            sweep("""SELECT phx_alter_table('t', NULL, '{"TTL": 900}')""", "modifyColumnFamily")
            sweep("SELECT phx_drop_table('t')", "disableTable")


def test_each_request_of_phoenix_ddl(cluster, pg, scratch, background):
    pg.run(f"""CREATE FOREIGN TABLE t (k int, v text) SERVER hbase
                   OPTIONS (schema_name '{scratch}', primary_key 'k')""")
    with wiretap(cluster, pg, "native") as tap:
        kinds = cancel_at_each_request(tap, pg, background, "SELECT phx_create_table('t')")
        assert "ExecService" in kinds
        pg.run("INSERT INTO t VALUES (1, 'a')")
        build = "SELECT phx_create_index('t', 'i', 'v')"
        cancel_at_each_request(tap, pg, background, build, "_RebuildIndexes")
        assert pg.column("SELECT state FROM phx_indexes('t')") == ["building"]


def check_wait(pg, background, sql, name):
    """Each signal ends a wait that lasts, and that pg_stat_activity shows."""
    with Session(pg.database) as other:
        kind = "Lock" if name in ("advisory", "transactionid") else "Extension"
        has_names = kind == "Lock" or other.connection.info.server_version >= 170000
        waiting = f"""SELECT FROM pg_stat_activity
                      WHERE pid = {pg.pid} AND wait_event_type = '{kind}'
                      AND wait_event = '{name if has_names else kind}'"""
        for signal in SIGNALS:
            if signal == "statement_timeout":
                since = time.monotonic() + TIMEOUT_SECONDS
                pg.run(f"SET statement_timeout = '{TIMEOUT_SECONDS}s'")
                running = background.submit(outcome, pg, sql)
                assert_ends(running, since, CANCELLED, f"{signal} in {name}")
                pg.run("RESET statement_timeout")
                continue
            running = background.submit(outcome, pg, sql)
            while not other.rows(waiting):
                assert not running.done(), running.result()
                time.sleep(0.01)
            since = time.monotonic()
            other.run(f"SELECT {signal}({pg.pid})")
            sqlstate = CANCELLED if signal == "pg_cancel_backend" else TERMINATED
            assert_ends(running, since, sqlstate, f"{signal} in {name}")
            if sqlstate == CANCELLED:
                disconnect(pg)


@pytest.mark.parametrize(
    ("option", "name"),
    [("zookeeper", "PhxFdwZooKeeper"), ("masters", "PhxFdwHBase"), ("thrift", "PhxFdwHBase")],
)
def test_silent_server(shop_pg, background, option, name):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = {option: f"127.0.0.1:{listener.getsockname()[1]}"}
        shop_pg.set_server_options(**address, connect_timeout="1h", operation_timeout="1h")
        check_wait(shop_pg, background, "TABLE digits", name)


def test_silent_master(cluster, shop_pg, background):
    """Natively its requests do not pass the proxy, which only says where it is."""
    with wiretap(cluster, shop_pg, "native") as tap, socket.create_server(("127.0.0.1", 0)) as mute:
        ports = [b"\x10" + varint(port) for port in (cluster.master_port, mute.getsockname()[1])]
        tap.line.faults["master"] = lambda reply: reply.frame().replace(*ports)
        listing = """IMPORT FOREIGN SCHEMA "default" FROM SERVER hbase INTO public
                         OPTIONS (source 'hbase')"""
        check_wait(shop_pg, background, listing, "PhxFdwHBase")


def test_wait_for_other_writers(plain_pg, plain_name, background):
    plain_pg.run(f"""SET phx_fdw.writer_wait = '10min';
                     CREATE FOREIGN TABLE t (k int, v text) SERVER hbase
                         OPTIONS (hbase_table '{plain_name}', primary_key 'k');
                     SELECT phx_create_table('t')""")
    check_wait(plain_pg, background, "SELECT phx_create_index('t', 'i', 'v')", "PhxFdwClock")


def test_turn_to_change_a_table(plain_pg, plain_name, background):
    plain_pg.run(f"""CREATE FOREIGN TABLE t (k int, v text) SERVER hbase
                         OPTIONS (hbase_table '{plain_name}', primary_key 'k')""")
    with Session(plain_pg.database) as rival:
        rival.run("BEGIN; SELECT phx_create_table('t')")
        check_wait(plain_pg, background, "SELECT phx_alter_table('t')", "advisory")


def test_turn_to_read_a_page(shop_pg, background):
    session = shop_pg.value("SELECT phx_page_open('digits')")
    page = f"SELECT phx_page(NULL::digits, '{session}', 1)"
    with Session(shop_pg.database) as rival:
        rival.run(f"BEGIN; {page}")
        check_wait(shop_pg, background, page, "transactionid")


def test_commit_through_a_gateway_stops_after_the_request_under_way(cluster, bank, phoenix):
    """All the rows are of one region, and so would go one after the other."""
    writes = []

    def cancel_in_the_third_write(kind):
        writes.append(kind == "checkAndMutate")
        if writes[-1] and sum(writes) == 3:
            bank.connection.cancel()
            time.sleep(0.2)

    with wiretap(cluster, bank, "gateway") as tap:
        bank.run("BEGIN; INSERT INTO accounts SELECT n, 0 FROM generate_series(3, 92) n")
        tap.on_request = cancel_in_the_third_write
        assert bank.failure("COMMIT").sqlstate == CANCELLED
    assert sum(writes) == 3 + 3, "each row is written and then undone"
    assert accounts.balances(phoenix) == accounts.OPENING


def processor_seconds(pg):
    with open(f"/proc/{pg.pid}/schedstat") as numbers:
        return int(numbers.read().split()[0]) / 1e9


def test_long_list_of_keys(shop_pg, background):
    """The backend's own processor time is what counts, since a busy machine adds none."""
    shop_pg.run("""CREATE TABLE list AS
                   SELECT array_agg((random() * 2e9)::int) keys FROM generate_series(1, 1500000)""")
    query = "SELECT n FROM numbers WHERE n = ANY ((SELECT keys FROM list)::int[]) LIMIT 1"
    began = processor_seconds(shop_pg)
    running = background.submit(outcome, shop_pg, query)
    while processor_seconds(shop_pg) - began < 0.5 and not running.done():
        time.sleep(0.005)
    shop_pg.connection.cancel()
    at_cancel = processor_seconds(shop_pg)
    assert_ends(running, time.monotonic(), CANCELLED, "a long list")
    assert processor_seconds(shop_pg) - at_cancel < 0.2
