"""However a scan ends, it leaves no socket, no scanner and no memory behind."""

import time

import pytest
from support.wiretap import both_transports, wiretap

pytestmark = pytest.mark.native

FAMILIES = ["a"]
CELLS = 100_000

# The row takes several replies, so both transports need a scanner for it.
OPEN = "BEGIN; DECLARE c CURSOR FOR TABLE cells; MOVE 20000 c"
FAILING = "1 / (value::int - 20000) FROM cells"
ALTER = "ALTER SERVER hbase OPTIONS (SET connect_timeout '1h')"

HELD = """SELECT count(*), sum(used_bytes) FROM pg_backend_memory_contexts
          WHERE name ~ '^(phx_fdw|Top)'"""


@pytest.fixture(scope="module")
def wide_table(plain_cluster, plain_table):
    with plain_cluster.agent() as agent:
        agent.hbase("widen", plain_table, b"wide".hex(), "a", str(CELLS))
    return plain_table


@pytest.fixture
def wide_pg(plain_pg, wide_table):
    plain_pg.run(f"""CREATE FOREIGN TABLE cells (value text) SERVER hbase
                         OPTIONS (hbase_table '{wide_table}', layout 'cells')""")
    return plain_pg


@pytest.fixture
def tap(plain_cluster, wide_pg, transport):
    with wiretap(plain_cluster, wide_pg, transport) as tap:
        yield tap


def fail(pg):
    assert pg.failure(f"SELECT {FAILING}").sqlstate == "22012"


def catch(pg):
    pg.run(f"DO $$ BEGIN PERFORM {FAILING}; EXCEPTION WHEN division_by_zero THEN END $$")


def cancel_a_cursor(pg):
    pg.run("""BEGIN; DECLARE c CURSOR FOR
              SELECT value::int = 20000 AND pg_cancel_backend(pg_backend_pid()) FROM cells""")
    assert pg.failure("MOVE ALL c").sqlstate == "57014"
    pg.run("ROLLBACK")


def alter_under_a_cursor(pg):
    pg.run(f"{OPEN}; {ALTER}; TABLE cells LIMIT 1; MOVE 10 c; COMMIT")


def await_closed_scanners(pg, tap):
    """A scanner is closed once its last reply has been read, which takes a statement."""
    deadline = time.monotonic() + 10
    while True:
        pg.run("SELECT phx_regions('cells')")
        if tap.open_scanners() == 0:
            return
        assert time.monotonic() < deadline


@both_transports
@pytest.mark.parametrize("ending", [fail, catch, cancel_a_cursor])
def test_scan_that_is_cut_short(wide_pg, tap, ending):
    def held_after(times):
        for _ in range(times):
            ending(wide_pg)
        await_closed_scanners(wide_pg, tap)
        wide_pg.run("SELECT phx_disconnect()")
        return wide_pg.rows(HELD)[0]

    held_after(1)
    contexts, used = held_after(1)
    assert held_after(3) == (contexts, pytest.approx(used, abs=1024))
    assert wide_pg.extra_descriptors() == 0


@both_transports
def test_connection_that_only_a_cursor_kept(wide_pg, tap):
    """It has 100 ms to close its scanner, which a busy machine may miss now and then."""
    held, left_open = [], []
    while len(held) < 2 or (min(left_open) > 0 and len(held) < 30):
        before = tap.open_scanners()
        alter_under_a_cursor(wide_pg)
        wide_pg.run("SELECT phx_disconnect()")
        left_open.append(tap.open_scanners() - before)
        held.append(wide_pg.rows(HELD)[0][0])
    assert min(left_open) <= 0
    assert len(set(held)) == 1
    assert wide_pg.extra_descriptors() == 0


@pytest.mark.parametrize("transport", ["native"])
def test_idle_session_keeps_no_scanner(wide_pg, tap):
    """The reply to the request that was sent ahead is never read."""
    wide_pg.run(OPEN)
    assert tap.open_scanners() == 1
    wide_pg.run("COMMIT")
    deadline = time.monotonic() + 10
    while tap.open_scanners() > 0:
        assert time.monotonic() < deadline
        time.sleep(0.01)


@both_transports
def test_many_caught_errors_in_one_transaction(cluster, shop_pg, transport):
    loop = """DO $$ BEGIN FOR i IN 1..%d LOOP BEGIN
                  PERFORM 1 / (d - 3) FROM digits;
              EXCEPTION WHEN division_by_zero THEN END; END LOOP; END $$"""
    if transport == "gateway":
        shop_pg.set_server_options(**cluster.gateway())
    shop_pg.run("BEGIN;" + loop % 20)
    shop_pg.run(HELD)
    contexts, used = shop_pg.rows(HELD)[0]
    shop_pg.run(loop % 300)
    assert shop_pg.rows(HELD)[0] == (contexts, pytest.approx(used, abs=2048))


@pytest.mark.parametrize("transport", ["native"])
def test_two_scans_share_a_connection(wide_pg, tap):
    wide_pg.run(f"{OPEN}; DECLARE d CURSOR FOR TABLE cells; MOVE 20000 d")
    assert tap.open_scanners() == 2
    assert (
        wide_pg.value("SELECT count(*) FROM phx_connections() WHERE service = 'ClientService'") == 1
    )
    assert wide_pg.changed("MOVE ALL c") == wide_pg.changed("MOVE ALL d") == CELLS - 20000
