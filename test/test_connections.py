"""Finding the cluster, keeping connections, and letting go of them."""

import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.postgres import Session, new_database
from support.proxy import silence

COUNT = "SELECT count(*) FROM orders"
OPEN_CURSOR = "BEGIN; DECLARE c CURSOR FOR SELECT n FROM bulky WHERE filler <> ''"


@pytest.fixture
def closed_port():
    """Ours, so that nobody else can listen on it."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


@pytest.fixture
def point_at(shop_pg, cluster, closed_port):
    def alter(option, spelling):
        address = spelling.format(
            zk=cluster.zookeeper_port,
            master=cluster.master_port,
            region=cluster.region_server_port,
            closed=closed_port,
        )
        shop_pg.run(f"ALTER SERVER hbase OPTIONS (DROP zookeeper, ADD {option} '{address}')")
        return address

    return alter


@pytest.mark.parametrize(
    ("option", "spelling"),
    [
        ("zookeeper", "localhost:{zk}"),
        ("zookeeper", "127.0.0.1,localhost:{zk}"),
        ("zookeeper", "127.0.0.1:{zk},localhost:{zk}/hbase"),
        ("zookeeper", " 127.0.0.1:{zk} , localhost:{zk} , "),
        ("zookeeper", "127.0.0.1:{closed},localhost:{zk}"),
        ("zookeeper", "[::ffff:127.0.0.1]:{closed},localhost:{zk}"),
        ("zookeeper", "jdbc:phoenix:localhost:{zk}"),
        ("zookeeper", "jdbc:phoenix:127.0.0.1,localhost:{zk}:/hbase"),
        ("masters", "localhost:{master}"),
        ("masters", "127.0.0.1:{region}"),
        ("masters", " 127.0.0.1:{master} , localhost:{master} , "),
        ("masters", "127.0.0.1:{closed},localhost:{master}"),
        ("masters", "[::ffff:127.0.0.1]:{closed},localhost:{master}"),
    ],
)
@pytest.mark.native
def test_host_list(shop_pg, point_at, option, spelling):
    point_at(option, spelling)
    assert shop_pg.value(COUNT) == 1000


@pytest.mark.parametrize("option", ["zookeeper", "masters"])
@pytest.mark.native
def test_ipv6_address(shop_pg, point_at, option):
    if not socket.has_dualstack_ipv6():
        pytest.skip("this machine has no IPv6")
    point_at(option, "[::ffff:127.0.0.1]:" + ("{zk}" if option == "zookeeper" else "{master}"))
    assert shop_pg.value(COUNT) == 1000


@pytest.mark.parametrize(
    ("option", "spelling", "named"),
    [
        ("zookeeper", "127.0.0.1:{closed}", "127.0.0.1"),
        ("masters", "127.0.0.1:{closed}", "127.0.0.1"),
        ("zookeeper", "localhost:{zk}/elsewhere", "/elsewhere"),
        ("zookeeper", "localhost:{master}", "localhost"),
        ("masters", "localhost:{zk}", "localhost"),
    ],
)
@pytest.mark.native
def test_wrong_address(shop_pg, cluster, point_at, option, spelling, named):
    point_at(option, spelling)
    shop_pg.run("ALTER SERVER hbase OPTIONS (connect_timeout '1s', operation_timeout '2s')")
    failure = shop_pg.failure(COUNT)
    assert failure.sqlstate == "08001", failure
    assert named in failure.message + failure.detail
    assert failure.hint
    assert shop_pg.extra_descriptors() == shop_pg.value("SELECT count(*) FROM phx_connections()")
    shop_pg.run(f"""
        ALTER SERVER hbase OPTIONS (DROP {option}, ADD zookeeper '{cluster.zookeeper}',
            DROP connect_timeout, DROP operation_timeout)""")
    assert shop_pg.value(COUNT) == 1000


def test_connections_are_reused(shop_pg, proxy):
    shop_pg.run(COUNT)
    opened = len(proxy.greetings)
    for _ in range(5):
        shop_pg.run(COUNT)
        shop_pg.failure("SELECT 1 / (order_id - 7) FROM orders")
    assert len(proxy.greetings) == opened


def test_idle_connection_closed_by_the_server(shop_pg, proxy):
    shop_pg.run(COUNT)
    proxy.cut_connections()
    assert shop_pg.value(COUNT) == 1000


def test_hbase_sees_the_role_or_the_mapped_user(shop_pg, proxy):
    shop_pg.run(COUNT)
    assert shop_pg.value("SELECT current_user").encode() in proxy.greetings[-1]
    shop_pg.run("CREATE USER MAPPING FOR CURRENT_USER SERVER hbase OPTIONS (user 'reporting')")
    shop_pg.run(COUNT)
    assert b"reporting" in proxy.greetings[-1]


@pytest.mark.parametrize(
    "disturbance",
    [
        "ALTER SERVER hbase OPTIONS (ADD max_requests '3')",
        "CREATE USER MAPPING FOR CURRENT_USER SERVER hbase",
        "SELECT phx_disconnect()",
        "SELECT phx_disconnect('hbase')",
        "SAVEPOINT s; DECLARE d CURSOR FOR TABLE bulky; MOVE 5 d; ROLLBACK TO s",
        """DO $$ BEGIN PERFORM 1 / (n - 7), filler FROM bulky;
           EXCEPTION WHEN division_by_zero THEN END $$""",
    ],
    ids=["alter server", "mapping", "disconnect", "disconnect by name", "savepoint", "error"],
)
def test_open_cursor_survives(shop_pg, disturbance):
    shop_pg.run(OPEN_CURSOR)
    rows = shop_pg.column("FETCH 10 c")
    shop_pg.run(disturbance)
    assert shop_pg.value(COUNT) == 1000
    assert sorted(rows + shop_pg.column("FETCH ALL c")) == list(range(1000))
    shop_pg.run("COMMIT; SELECT phx_disconnect()")
    assert shop_pg.extra_descriptors() == 0


def test_cursor_outlives_the_savepoint_that_first_read_it(shop_pg):
    shop_pg.run(OPEN_CURSOR + "; SAVEPOINT s")
    rows = shop_pg.column("FETCH 10 c")
    shop_pg.run("ROLLBACK TO s")
    assert sorted(rows + shop_pg.column("FETCH ALL c")) == list(range(1000))


def test_interleaved_cursors(shop_pg):
    shop_pg.run(OPEN_CURSOR + "; DECLARE d CURSOR FOR SELECT n FROM bulky WHERE filler <> ''")
    rows = {"c": [], "d": []}
    for cursor in "cd" * 10:
        rows[cursor] += shop_pg.column(f"FETCH 100 {cursor}")
    assert sorted(rows["c"]) == sorted(rows["d"]) == list(range(1000))


@pytest.mark.native
def test_altered_server_takes_effect_in_other_sessions(shop_pg, closed_port):
    shop_pg.run(f"PREPARE q AS {COUNT}; EXECUTE q")
    with Session(shop_pg.database) as other:
        other.run(f"""
            ALTER SERVER hbase OPTIONS (DROP zookeeper, ADD masters '127.0.0.1:{closed_port}',
                ADD connect_timeout '1s', ADD operation_timeout '1s')""")
    assert shop_pg.failure("EXECUTE q").sqlstate == "08001"


@pytest.fixture
def apart(cluster, shop, rival_host):
    """As `shop_pg`, on a server where emptying every cache disturbs no other topic."""
    with new_database(cluster, host=rival_host) as pg:
        pg.import_schema(shop)
        yield pg


def change_unnoticed(pg, change="SELECT"):
    """Overflows PostgreSQL's queue of 4,096 invalidations while `pg` is too busy to read it."""
    with Session(pg.database, pg.host) as other, ThreadPoolExecutor(1) as pool:
        other.run(f"BEGIN; SELECT pg_advisory_xact_lock(1); {change}")
        creating = """DO $$ BEGIN FOR i IN 1..3000 LOOP
            EXECUTE format('CREATE FUNCTION f%s() RETURNS int RETURN 1', i);
            END LOOP; END $$; COMMIT"""
        committed = pool.submit(other.run, creating)
        pg.run("SELECT pg_advisory_xact_lock(1)")
        committed.result()


def test_unrelated_ddl_keeps_the_connection(apart):
    apart.run(COUNT)
    before = apart.requests()
    change_unnoticed(apart)
    assert apart.requests() == before
    apart.run(COUNT)
    assert apart.requests() > before


@pytest.mark.native
@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ("ALTER SERVER hbase RENAME TO renamed", ("renamed", "old")),
        ("ALTER USER MAPPING FOR PUBLIC SERVER hbase OPTIONS (SET user 'new')", ("hbase", "new")),
        ("CREATE USER MAPPING FOR USER SERVER hbase OPTIONS (user 'own')", ("hbase", "own")),
    ],
)
def test_change_whose_message_is_lost(apart, change, expected):
    apart.run(f"CREATE USER MAPPING FOR PUBLIC SERVER hbase OPTIONS (user 'old'); {COUNT}")
    change_unnoticed(apart, change)
    apart.run(COUNT)
    listed = apart.rows("SELECT DISTINCT server_name, hbase_user FROM phx_connections()")
    assert listed == [expected]


def test_connection_that_a_cursor_keeps_is_listed(shop_pg):
    shop_pg.run(f"{OPEN_CURSOR}; MOVE 1 c; SELECT phx_disconnect()")
    assert shop_pg.requests() > 0
    shop_pg.run("COMMIT")
    assert shop_pg.requests() is None


@pytest.mark.native
def test_no_descriptor_leaks(shop_pg):
    for _ in range(20):
        shop_pg.run("SELECT filler FROM bulky LIMIT 1")
        shop_pg.failure("SELECT 1 / (order_id - 7) FROM orders")
        shop_pg.run(OPEN_CURSOR + "; MOVE 1 c; ROLLBACK")
        shop_pg.run("ALTER SERVER hbase OPTIONS (ADD max_requests '3')")
        shop_pg.run(COUNT)
        shop_pg.run("ALTER SERVER hbase OPTIONS (DROP max_requests)")
    shop_pg.run(COUNT)
    listed = shop_pg.value("SELECT count(*) FROM phx_connections()")
    assert 1 <= listed <= shop_pg.extra_descriptors() <= listed + 1 <= 4
    shop_pg.run("DROP SERVER hbase CASCADE")
    assert shop_pg.extra_descriptors() == 0


@pytest.mark.parametrize(("option", "in_flight"), [("1", 1), ("2", 2), ("16", 4)])
def test_max_requests(shop_pg, proxy, option, in_flight):
    """With no reply let through, the server sees as many requests as may be in flight."""
    shop_pg.run(f"ALTER FOREIGN TABLE orders OPTIONS (ADD max_requests '{option}')")
    shop_pg.run(COUNT)
    proxy.data_replies.clear()
    proxy.faults["data"] = silence
    with shop_pg.setting("statement_timeout", "2s"):
        assert shop_pg.failure(COUNT).sqlstate == "57014"
    assert len(proxy.data_replies) == in_flight
