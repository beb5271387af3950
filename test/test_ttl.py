"""Phoenix switches HBase's TTL off, so expired rows show unless a reader asks it to hide them."""

import itertools

import pytest
from support import versions
from support.postgres import Session
from support.proxy import Proxy, denial

HOUR_MS = 3_600_000
LAYOUTS = {
    "encoded": "COLUMN_ENCODED_BYTES=2",
    "named": "COLUMN_ENCODED_BYTES=0",
    "salted": "SALT_BUCKETS=2",
    "packed": "IMMUTABLE_ROWS=true",
}
CONDITIONS = ["1 = 1", "k = 1", "k = 2", "k = 3", "k IN (1, 2, 3, 4)", "k >= 2", "k < 2"]


def definition(table, properties):
    return f"CREATE TABLE {table} (k INTEGER PRIMARY KEY, f.a INTEGER, g.b INTEGER) {properties}"


@pytest.fixture
def aged(pg, phoenix, scratch):
    """Makes a table whose rows 1 and 3 were written two hours ago, and 2 and 4 now."""

    def create(properties, ttl=""):
        model, table = f"{scratch}.MODEL", f"{scratch}.T"
        phoenix.sql(f"{definition(model, properties)}; {definition(table, properties + ttl)}")
        phoenix.sql(";".join(f"UPSERT INTO {model} VALUES ({k}, {k}, {k})" for k in (1, 3)))
        cells = phoenix.dump(model)
        phoenix.put(table, [c._replace(timestamp=c.timestamp - 2 * HOUR_MS) for c in cells])
        phoenix.sql(";".join(f"UPSERT INTO {table} VALUES ({k}, {k}, {k})" for k in (2, 4)))
        pg.import_schema(scratch)
        return table

    return create


def assert_as_phoenix(pg, phoenix, remote, local):
    for columns, condition in itertools.product(["k", "k, a", "k, b", "k, a, b"], CONDITIONS):
        query = f"SELECT {columns} FROM %s WHERE {condition} ORDER BY k"
        expected = [tuple(v and int(v) for v in row) for row in phoenix.sql(query % remote)]
        assert pg.rows(query % local) == expected, query
        assert pg.fetched(query % local) == len(expected), query


@pytest.mark.parametrize("layout", LAYOUTS)
def test_expired_rows_are_hidden(pg, phoenix, aged, layout):
    table = aged(LAYOUTS[layout], ", TTL=3600")
    # Under Phoenix 5.1, HBase still hides them itself.
    assert len({cell.row for cell in phoenix.dump(table)}) == (2 if versions.IS_OLD else 4)
    assert pg.column("SELECT k FROM t ORDER BY k") == [2, 4]
    assert pg.value("SELECT count(*) FROM t") == 2
    assert_as_phoenix(pg, phoenix, table, "t")
    with pg.setting("phx_fdw.pushdown", "off"):
        assert pg.column("SELECT k FROM t ORDER BY k") == [2, 4]


def test_revived_row_keeps_only_its_new_cells(pg, phoenix, aged):
    table = aged(LAYOUTS["encoded"], ", TTL=3600")
    phoenix.sql(f"UPSERT INTO {table} (k, b) VALUES (1, 10)")
    assert pg.rows("SELECT * FROM t WHERE k = 1") == [(1, None, 10)]
    assert pg.column("SELECT k FROM t WHERE a IS NULL") == [1]
    assert_as_phoenix(pg, phoenix, table, "t")


def test_view_of_a_table_with_ttl(pg, phoenix, aged, scratch):
    table = aged(LAYOUTS["encoded"], ", TTL=3600")
    phoenix.sql(f"CREATE VIEW {scratch}.V AS SELECT * FROM {table} WHERE k < 4")
    pg.import_schema(scratch, into="later")
    assert pg.column("SELECT k FROM later.v") == [2]
    assert_as_phoenix(pg, phoenix, f"{scratch}.V", "later.v")


def test_ttl_set_and_lifted_after_the_layout_was_cached(pg, phoenix, aged):
    table = aged(LAYOUTS["encoded"])
    pg.run("SET plan_cache_mode = force_generic_plan")
    pg.run("PREPARE lookup(int) AS SELECT a FROM t WHERE k = $1")
    assert pg.column("EXECUTE lookup(1)") == [1]

    phoenix.sql(f"ALTER TABLE {table} SET TTL=3600")
    assert pg.column("EXECUTE lookup(1)") == []
    assert_as_phoenix(pg, phoenix, table, "t")

    phoenix.sql(f"ALTER TABLE {table} SET TTL=2147483647")
    assert pg.column("EXECUTE lookup(1)") == [1]


@pytest.mark.parametrize("layout", ["encoded", "packed"])
@pytest.mark.parametrize("others", [0, 50], ids=["alone", "in a batch"])
def test_expired_row_is_absent_for_writes(pg, phoenix, aged, layout, others):
    table = aged(LAYOUTS[layout], ", TTL=3600")
    assert pg.changed("UPDATE t SET a = a + 1 WHERE k = 1") == 0
    assert pg.changed("DELETE FROM t WHERE k = 3") == 0
    assert pg.failure("INSERT INTO t VALUES (2)").sqlstate == "23505"

    pg.run(
        f"INSERT INTO t (k, a) SELECT generate_series(101, 100 + {others}), 0 UNION SELECT 1, 10"
    )
    pg.run("UPDATE t SET k = 3, b = NULL WHERE k = 4")
    assert pg.rows("SELECT * FROM t WHERE k < 9 ORDER BY k") == [
        (1, 10, None),
        (2, 2, 2),
        (3, 4, None),
    ]
    assert_as_phoenix(pg, phoenix, table, "t")


# Row 1 is revived without its "a", and row 3 has expired. A filter would see both as they were.
TRAPS = {
    "SELECT k FROM t WHERE a = 1": [],
    "SELECT k FROM t WHERE a IS NULL": [(1,)],
    "SELECT k FROM t WHERE a IS DISTINCT FROM 1 AND k < 3 ORDER BY k": [(1,), (2,)],
    "SELECT k FROM t WHERE a < 9 ORDER BY k LIMIT 1": [(2,)],
    "SELECT k FROM t WHERE b > 2 ORDER BY k": [(1,), (4,)],
    "SELECT count(*), count(a), sum(a), min(a) FROM t": [(3, 2, 6, 2)],
    "SELECT count(*) FROM t WHERE a < 9": [(2,)],
    "SELECT count(*) FROM t WHERE a IS NULL": [(1,)],
    "SELECT a, count(*) FROM t GROUP BY a ORDER BY a": [(2, 1), (4, 1), (None, 1)],
    "SELECT k FROM t ORDER BY a LIMIT 2": [(2,), (4,)],
    "SELECT k FROM t WHERE a < 9 ORDER BY b DESC LIMIT 1": [(4,)],
    "SELECT k FROM (VALUES (1), (2), (3)) l (v) JOIN t ON a = v": [(2,)],
}


def test_pushed_work_sees_no_expired_cell(cluster, pg, phoenix, aged):
    """Under plans from before the TTL, under new ones, and when the master does not tell of it."""
    table = aged(LAYOUTS["encoded"])
    phoenix.sql(f"UPSERT INTO {table} (k, b) VALUES (1, 10)")
    for number, query in enumerate(TRAPS):
        pg.run(f"PREPARE old{number} AS {query}; EXECUTE old{number}")
    phoenix.sql(f"ALTER TABLE {table} SET TTL=3600")

    for number, (query, answer) in enumerate(TRAPS.items()):
        assert pg.rows(f"EXECUTE old{number}") == answer, query
    with Session(pg.database) as fresh:
        assert {query: fresh.rows(query) for query in TRAPS} == TRAPS
        assert "Server Aggregate" in fresh.scan("SELECT sum(a) FROM t")
        assert fresh.fetched("SELECT k FROM t WHERE b = 2") == 1
    with Proxy(cluster) as proxy:
        proxy.faults["master"] = denial
        pg.connect_through(proxy.address)
        assert {query: pg.rows(query) for query in TRAPS} == TRAPS
        assert proxy.spoiled.is_set()
