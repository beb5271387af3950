"""phx_fdw.as_of and phx_changes."""

import random
import re
import time

import pytest
from support.agent import Cell
from support.cluster import ROOT
from support.postgres import Session

LOOKBACK = '"phoenix.max.lookback.age.seconds"'
FOREVER = "VERSIONS=2147483647, KEEP_DELETED_CELLS=TRUE"
COLUMNS = "id integer not null primary key, a integer, x.b varchar"
KEYS = 8

QUERIES = [
    "SELECT * FROM {} ORDER BY id",
    "SELECT * FROM {} WHERE id = 3",
    "SELECT * FROM {} WHERE id IN (1, 4, 5) ORDER BY id DESC",
    "SELECT * FROM {} WHERE a = 1 ORDER BY id",
    "SELECT id FROM {} WHERE a IS NULL ORDER BY id",
    "SELECT id FROM {} ORDER BY a, id LIMIT 2",
    "SELECT count(*), sum(a), max(id) FROM {}",
    "SELECT a, count(*) FROM {} GROUP BY a ORDER BY a",
    "SELECT n, b FROM generate_series(2, 6) n LEFT JOIN {} ON id = n ORDER BY n",
]


def moment(pg):
    """A time after all writes so far, and before the next."""
    time.sleep(0.002)
    now = pg.value("SELECT clock_timestamp()::text")
    time.sleep(0.002)
    return now


def changes(pg, since, until, table="t"):
    return pg.rows(f"""SELECT operation, key, before, after
                           FROM phx_changes('{table}', '{since}', '{until}')""")


def our_write(rng):
    key, value = rng.randrange(KEYS), rng.choice(["NULL", "1", "2"])
    return rng.choice(
        [
            f"INSERT INTO t VALUES ({key}, {value}, '{rng.random()}') ON CONFLICT DO NOTHING",
            f"INSERT INTO t SELECT n FROM generate_series(0, {key}) n ON CONFLICT DO NOTHING",
            f"UPDATE t SET a = {value} WHERE id >= {key}",
            f"UPDATE t SET b = {value} WHERE id <= {key}",
            f"DELETE FROM t WHERE id % 4 = {key % 4}",
            f"DELETE FROM t WHERE id = {key}; INSERT INTO t VALUES ({key}, {value})",
        ]
    )


def check_history(pg, seed, write, maintain):
    """Each snapshot must equal the table as of then, and the changes until then."""
    rng = random.Random(seed)
    moments = [moment(pg)]
    pg.run("CREATE TABLE snapshot0 AS TABLE t")
    for step in range(1, 11):
        for _ in range(3):
            write(rng)
            time.sleep(0.002)
        moments.append(moment(pg))
        pg.run(f"CREATE TABLE snapshot{step} AS TABLE t")
        if step % 3 == 0:
            maintain("flush" if step == 3 else "compact")

    rows, feed = {}, []
    for step in range(1, len(moments)):
        window = changes(pg, moments[step - 1], moments[step])
        for operation, key, before, after in window:
            assert rows.pop(key["id"], None) == before
            assert operation == ("insert" if not before else "update" if after else "delete")
            if after:
                rows[key["id"]] = after
        feed += window
        snapshot = f"snapshot{step}"
        assert rows == dict(pg.rows(f"SELECT id, to_jsonb(s) FROM {snapshot} s"))
        with pg.setting("phx_fdw.as_of", moments[step]):
            for query in QUERIES:
                assert pg.rows(query.format("t")) == pg.rows(query.format(snapshot)), query
    assert sorted(changes(pg, moments[0], moments[-1]), key=repr) == sorted(feed, key=repr)
    times = pg.column(f"SELECT changed_at FROM phx_changes('t', '{moments[0]}')")
    assert (times, len(times) > 20) == (sorted(times), True)


@pytest.mark.parametrize(
    ("seed", "options"), [(1, f"{LOOKBACK}=3600, SALT_BUCKETS=2"), (2, FOREVER)]
)
def test_history_of_a_phoenix_table(pg, phoenix, scratch, seed, options):
    table = f"{scratch}.T"
    phoenix.sql(f"CREATE TABLE {table} ({COLUMNS}) {options}; CREATE LOCAL INDEX i ON {table} (a)")
    pg.import_schema(scratch)

    def write(rng):
        key, value = rng.randrange(KEYS), rng.choice(["NULL", "1", "2"])
        theirs = [
            f"UPSERT INTO {table} (id, a) VALUES ({key}, {value})",
            f"UPSERT INTO {table} VALUES ({key}, 1, 'theirs')",
            f"DELETE FROM {table} WHERE id = {key}",
        ]
        if rng.random() < 0.5:
            phoenix.sql(rng.choice(theirs))
        else:
            pg.run(our_write(rng))

    check_history(pg, seed, write, lambda command: phoenix.hbase(command, table))


@pytest.fixture
def plain(plain_pg, plain_name):
    plain_pg.run(f"""
        CREATE FOREIGN TABLE t (id int, a int, b text OPTIONS (family 'x')) SERVER hbase
            OPTIONS (hbase_table '{plain_name}', primary_key 'id', encoding 'text');
        SELECT phx_create_table('t', properties => '{{"HISTORY": true}}')""")
    return plain_pg


def test_history_of_a_plain_table(plain, hbase, plain_name):
    def write(rng):
        if rng.random() < 0.3:
            hbase.put(plain_name, [Cell(b"%d" % rng.randrange(KEYS), "0", b"a", b"2")])
        else:
            plain.run(our_write(rng))

    check_history(plain, 3, write, lambda command: hbase.hbase(command, plain_name))


def test_the_past_is_only_read(plain):
    plain.run("INSERT INTO t VALUES (1, 1)")
    then = moment(plain)
    plain.run(f"BEGIN; INSERT INTO t VALUES (2, 2); SET phx_fdw.as_of = '{then}'")
    assert plain.column("SELECT id FROM t") == [1]
    plain.run("COMMIT")
    for statement in (
        "INSERT INTO t VALUES (3)",
        "UPDATE t SET a = 1",
        "DELETE FROM t",
        "TRUNCATE t",
        "SELECT * FROM t FOR UPDATE",
    ):
        assert plain.failure(statement).sqlstate == "25006", statement
    plain.run("""SELECT set_config(name, 'on', false) FROM pg_settings
                     WHERE name IN ('force_parallel_mode', 'debug_parallel_query')""")
    assert plain.column("SELECT id FROM t") == [1]
    for text, sqlstate in ("last week", "22007"), ("tomorrow", "22023"):
        plain.run(f"SET phx_fdw.as_of = '{text}'")
        failure = plain.failure("TABLE t")
        assert (failure.sqlstate, "phx_fdw.as_of" in failure.context) == (sqlstate, True)
    plain.run("RESET phx_fdw.as_of")
    assert plain.column("SELECT id FROM t") == [1, 2]
    for window, sqlstate in [
        ("NULL", "22004"),
        ("now(), 'tomorrow'", "22023"),
        ("now(), 'yesterday'", "22023"),
    ]:
        assert plain.failure(f"SELECT * FROM phx_changes('t', {window})").sqlstate == sqlstate
    assert plain.value(f"SELECT count(*) FROM phx_changes('t', '{then}')") == 1
    assert plain.failure("SELECT * FROM phx_changes('t', 'yesterday')").sqlstate == "55000"


def test_history_begins_when_it_is_turned_on(plain):
    def alter(properties):
        return f"SELECT phx_alter_table('t', properties => '{properties}')"

    early = moment(plain)
    plain.run(alter('{"x.VERSIONS": 10}'))
    failure = plain.failure(f"SELECT * FROM phx_changes('t', '{early}')")
    assert ("VERSIONS 10" in failure.detail, "HISTORY" in failure.hint) == (True, True)
    for properties in '{"HISTORY": 60}', '{"HISTORY": "forever", "TTL": 60}':
        assert plain.failure(alter(properties)).sqlstate == "22023"
    plain.run(alter('{"history": "forever"}'))
    assert changes(plain, moment(plain), moment(plain)) == []
    with plain.setting("phx_fdw.as_of", early):
        assert "keeps history only since" in plain.failure("TABLE t").message


def test_a_window_of_history_and_a_ttl(pg, phoenix, scratch):
    phoenix.sql(f"""
        CREATE TABLE {scratch}.T ({COLUMNS}) {LOOKBACK}=60, TTL=5;
        CREATE TABLE {scratch}.BARE ({COLUMNS})""")
    pg.import_schema(scratch)
    start = moment(pg)
    pg.run("INSERT INTO t VALUES (1, 1, 'expires')")
    time.sleep(4)
    alive = moment(pg)
    time.sleep(1.1)
    phoenix.sql(f"UPSERT INTO {scratch}.T (id, a) VALUES (1, 2)")
    again = ("insert", {"id": 1}, None, {"id": 1, "a": 2, "b": None})
    assert changes(pg, alive, moment(pg)) == [again]
    with pg.setting("phx_fdw.as_of", alive):
        assert pg.rows("TABLE t") == [(1, 1, "expires")]
        assert "keeps no history" in pg.failure("TABLE bare").message

    # A compaction may drop the versions that are older than the TTL.
    failure = pg.failure(f"SELECT * FROM phx_changes('t', '{start}')")
    assert (failure.sqlstate, LOOKBACK.strip('"') in failure.hint) == ("55000", True)


def test_changes_keep_to_the_view_and_the_tenant(pg, phoenix, scratch):
    phoenix.sql(f"""
        CREATE TABLE {scratch}.T (org varchar not null, id integer not null, a integer
            CONSTRAINT pk PRIMARY KEY (org, id)) MULTI_TENANT=true, {LOOKBACK}=60;
        CREATE VIEW {scratch}.BIG AS SELECT * FROM {scratch}.T WHERE a > 5""")
    pg.import_schema(scratch)
    start = moment(pg)
    for statement in (
        "INSERT INTO t VALUES ('x', 1, 1), ('y', 1, 1)",
        *["UPDATE t SET a = 10 - a"] * 2,
    ):
        pg.run(statement)
        moment(pg)
    operations = [change[0] for change in changes(pg, start, moment(pg), "big")]
    assert operations == ["insert", "insert", "delete", "delete"]
    pg.run("CREATE USER MAPPING FOR CURRENT_USER SERVER hbase OPTIONS (tenant_id 'x')")
    pg.run("ALTER FOREIGN TABLE t OPTIONS (DROP primary_key)")
    assert [change[3]["a"] for change in changes(pg, start, moment(pg))] == [1, 9, 1]


@pytest.mark.native
def test_the_manual_creates_a_table_and_keeps_a_copy(pg, scratch):
    def examples(page):
        return re.findall(r"```sql\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)

    def refresh():
        moment(pg)
        pg.run("SELECT refresh_orders('0')")
        assert pg.rows("TABLE orders_copy ORDER BY 1, 2") == pg.rows("TABLE orders ORDER BY 1, 2")

    pg.run(examples("schema.md")[0].replace("'SHOP'", f"'{scratch}'"))
    pg.run("INSERT INTO orders SELECT 'c', n, n, 'new', '\\x00' FROM generate_series(1, 5) n")
    pg.run(examples("history.md")[-1])
    refresh()
    pg.run("UPDATE orders SET status = NULL WHERE order_id < 4")
    pg.run("UPDATE orders SET order_id = 9 WHERE order_id = 1")
    pg.run("DELETE FROM orders WHERE order_id = 2")
    refresh()
    assert pg.column("SELECT order_id FROM orders_copy ORDER BY 1") == [3, 4, 5, 9]


def test_many_changes_take_little_memory(plain):
    start = moment(plain)
    plain.run("SET phx_fdw.on_conflict = 'update'")
    for _ in range(2):
        plain.run("INSERT INTO t SELECT n, n, repeat('x', 1000) FROM generate_series(1, 25000) n")
    with Session(plain.database) as reader:
        counts = f"SELECT operation, count(*) FROM phx_changes('t', '{start}') GROUP BY 1"
        assert dict(reader.rows(counts)) == {"insert": 25_000, "update": 25_000}
        assert reader.peak_megabytes() < 64
