"""The layout with one row for each cell."""

import time

import pytest
from support.agent import Cell
from support.judge import settings

COLUMNS = "row_key bytea, family text, qualifier bytea, ts bigint, value bytea"
FAMILIES = ["a:3", "b:3"]
MEMORY_MEGABYTES = 64


def define(pg, table, columns=COLUMNS, options="", name="cells"):
    pg.run(f"""CREATE FOREIGN TABLE {name} ({columns}) SERVER hbase
                   OPTIONS (hbase_table '{table}', layout 'cells' {options})""")


@pytest.fixture(scope="module")
def history(plain_cluster, plain_table):
    """Each cell of row n has versions at n, n + 100 and n + 200."""
    cells = [
        Cell(b"k|%d" % n, family, qualifier, b"v%d" % age, n + 100 * age)
        for n in range(1, 41)
        for family in "ab"
        for qualifier in (b"", b"p", b"q", b"q\0", b"r")
        for age in range(3)
    ]
    with plain_cluster.agent() as agent:
        agent.put(plain_table, cells)
        # HBase still holds this one, though it is one too many.
        agent.put(plain_table, [Cell(b"k|40", "a", b"p", b"dead", 1)])
    return plain_table, cells


@pytest.mark.parametrize(("versions", "kept"), [("1", 1), ("2", 2), ("ALL", 3)])
def test_answers_as_a_local_copy(plain_pg, history, versions, kept):
    table, cells = history
    options = f", versions '{versions}', primary_key 'k, n', key_separator '|', encoding 'text'"
    define(plain_pg, table, f"k text, n int, {COLUMNS}", options)
    plain_pg.run("CREATE TABLE local AS TABLE cells")
    shown = plain_pg.rows("SELECT row_key, family, qualifier, value, ts FROM local")
    assert sorted(shown) == sorted(cell for cell in cells if cell.timestamp > 100 * (3 - kept))
    everything = plain_pg.scan("TABLE cells")["Bytes Fetched"]
    for condition, share in [
        ("k = 'k' AND n IN (7, 8)", 0.1),
        ("row_key >= 'k|5'", 0.2),
        ("family = 'b'", 0.6),
        ("family > 'a' COLLATE \"C\"", 0.6),
        ("family = 'none'", 0),
        ("qualifier = 'q'", 0.5),  # the empty one comes too
        ("qualifier = ''", 0.3),
        ("qualifier >= 'q' AND qualifier < 'r'", 0.7),
        ("family = 'a' AND qualifier IN ('p', 'r')", 0.3),
        ("(family, qualifier) IN (('a', 'p'), ('b', 'q'))", 0.5),
        ("family = 'a' OR qualifier = 'p'", 1),
        ("qualifier <> 'p' AND value = 'v2'", 1),
        ("ts > 230", 0.3),
        ("ts <= 3", 0.2),
        ("ts BETWEEN 101 AND 103", 0.3),
        ("ts = 205 OR ts = 207", 0.3),
        ("ts < 0", 0),
        ("ts IS NULL", 0),
    ]:
        query = f"SELECT * FROM %s WHERE {condition} ORDER BY row_key, family, qualifier, ts"
        assert plain_pg.rows(query % "cells") == plain_pg.rows(query % "local"), condition
        assert plain_pg.scan(query % "cells")["Bytes Fetched"] <= share * everything, condition


def test_qualifier_ranges_in_reverse(plain_pg, history):
    define(plain_pg, history[0])
    query = "SELECT row_key, qualifier FROM cells WHERE qualifier >= 'q' ORDER BY 1 DESC LIMIT 6"
    assert "Key Order" in plain_pg.scan(query)
    assert sorted(plain_pg.rows(query)) == sorted([(b"k|9", q) for q in (b"q", b"q\0", b"r")] * 2)


@pytest.fixture
def cells(plain_pg, hbase, plain_name):
    hbase.hbase("create", plain_name, "a", "b")
    define(plain_pg, plain_name, "row_key text, family text, qualifier text, value text")
    return plain_pg


def test_writes_as_on_a_local_table(cells):
    cells.run("CREATE TABLE local (LIKE cells, PRIMARY KEY (row_key, family, qualifier))")
    cells.run("CREATE TABLE dozen AS SELECT generate_series(0, 11) AS n")
    grid = "SELECT 'r' || mod(n, 3) + 1, 'a', 'q' || mod(n, 4) + 1, 'v' FROM dozen"
    for statements in [
        [f"INSERT INTO %s {grid}", "INSERT INTO %s VALUES ('r1', 'b', '', '')"],
        ["UPDATE %s SET value = value || qualifier WHERE row_key = 'r2'"],
        ["UPDATE %s SET qualifier = 'moved', family = 'b' WHERE qualifier = 'q1'"],
        ["DELETE FROM %s WHERE qualifier = 'q2'", f"INSERT INTO %s {grid} ON CONFLICT DO NOTHING"],
        ["UPDATE %s SET row_key = 'r9' WHERE row_key = 'r3'", "DELETE FROM %s WHERE value = ''"],
        ["UPDATE %s SET qualifier = qualifier || '!' FROM (VALUES (1), (1)) twice (n)"],
        ["DELETE FROM %s USING (VALUES ('q4!'), ('q4!')) twice (q) WHERE qualifier = q"],
        ["UPDATE %s SET value = '1'", "UPDATE %s SET value = value || '2' RETURNING *"],
        ["DELETE FROM %s WHERE qualifier = 'q3'", "TRUNCATE %s", f"INSERT INTO %s {grid} LIMIT 2"],
    ]:
        cells.run("BEGIN")
        for statement in statements:
            assert cells.changed(statement % "cells") == cells.changed(statement % "local")
            assert sorted(cells.rows("TABLE cells")) == sorted(cells.rows("TABLE local")), statement
        cells.run("COMMIT")
        assert sorted(cells.rows("TABLE cells")) == sorted(cells.rows("TABLE local")), statements
    for values, sqlstate in [
        ("('r1', 'a', 'q1', 'again')", "23505"),
        ("('r5', 'a', 'q', '1'), ('r5', 'a', 'q', '2')", "23505"),
        ("('r5', 'a', 'q', NULL)", "23502"),
        ("('r5', 'none', 'q', '1')", "42703"),
    ]:
        assert cells.failure(f"INSERT INTO cells VALUES {values}").sqlstate == sqlstate
    cells.run("SET phx_fdw.on_conflict = update; INSERT INTO cells VALUES ('r1', 'a', 'q1', 'new')")
    assert cells.column("SELECT value FROM cells WHERE qualifier = 'q1'") == ["new"]


def test_a_trigger_on_the_parent_sees_the_new_cells(cells):
    cells.run("""
        CREATE TABLE parent (LIKE cells) PARTITION BY LIST (family);
        ALTER TABLE parent ATTACH PARTITION cells DEFAULT;
        CREATE TABLE seen (n bigint);
        CREATE FUNCTION look() RETURNS trigger LANGUAGE plpgsql
            AS 'BEGIN INSERT INTO seen SELECT count(*) FROM cells; RETURN NULL; END';
        CREATE TRIGGER look AFTER INSERT ON parent EXECUTE FUNCTION look()""")
    cells.run("INSERT INTO parent VALUES ('r', 'a', 'p', '1'), ('r', 'a', 'q', '2')")
    assert cells.column("TABLE seen") == [2]


def test_creating_a_table_of_cells(plain_pg, hbase, plain_name):
    define(plain_pg, plain_name, "family text, name text", ", primary_key 'family, name'", "bad")
    assert plain_pg.failure("SELECT phx_create_table('bad')").sqlstate == "42P16"
    define(plain_pg, plain_name, "qualifier text, value text")
    plain_pg.run("SELECT phx_create_table('cells', '{m}')")
    assert [start for _, start in hbase.hbase("regions", plain_name)] == ["", b"m".hex()]


def test_an_import_restores_a_table_of_cells(plain_pg, plain_name):
    table = f"{plain_name}:series"
    columns = "sensor int, qualifier bigint, value real"
    define(plain_pg, table, columns, ", primary_key 'sensor', family 'm'")
    plain_pg.run("SELECT phx_create_table('cells'); INSERT INTO cells VALUES (1, 2, 3)")
    plain_pg.run(f"""IMPORT FOREIGN SCHEMA "{plain_name}" FROM SERVER hbase INTO public
                         OPTIONS (source 'hbase')""")
    assert plain_pg.rows("TABLE series") == [(1, 2, 3)]
    plain_pg.run("SELECT phx_drop_table('series')")


def test_a_table_without_the_family_column_shows_its_own_family(cells, plain_name):
    define(cells, plain_name, "row_key text, qualifier text, value text", ", family 'b'", "b")
    cells.run("INSERT INTO cells VALUES ('k', 'a', 'q', 'in a'), ('k', 'b', 'q', 'in b')")
    assert cells.column("SELECT value FROM b") == ["in b"]
    cells.run("BEGIN; INSERT INTO cells VALUES ('k', 'a', 'r', 'pending')")
    assert cells.changed("DELETE FROM b") == 1
    cells.run("COMMIT")
    assert cells.failure("TRUNCATE b").sqlstate == "0A000"
    assert cells.column("SELECT value FROM cells") == ["in a", "pending"]


def test_a_range_of_qualifiers_shows_no_deleted_cell(cells):
    cells.run("INSERT INTO cells VALUES ('k', 'a', 'q', 'deleted')")
    cells.run("TRUNCATE cells")
    time.sleep(0.01)
    cells.run("INSERT INTO cells VALUES ('k', 'a', '', 'new'), ('k', 'a', 'r', 'new')")
    for condition in "> 'p' COLLATE \"C\"", "IN ('q', 'r')", "IN ('q', 'r') AND family = 'a'":
        assert cells.column(f"SELECT qualifier FROM cells WHERE qualifier {condition}") == ["r"]


def test_only_a_race_for_the_same_cell_is_a_conflict(cells, hbase, plain_name):
    cells.run("INSERT INTO cells VALUES ('r', 'a', 'old', '1')")
    for statement, qualifier, sqlstate in [
        ("INSERT INTO cells VALUES ('r', 'a', 'p', 'ours')", b"p", "23505"),
        ("INSERT INTO cells VALUES ('r', 'a', 'q', 'ours') ON CONFLICT DO NOTHING", b"q", "40001"),
        ("DELETE FROM cells WHERE qualifier = 'old'", b"old", "40001"),
        ("INSERT INTO cells VALUES ('r', 'a', 'mine', 'ours')", b"other", None),
    ]:
        cells.run(f"BEGIN; {statement}")
        hbase.put(plain_name, [Cell(b"r", "a", qualifier, b"theirs")])
        if sqlstate:
            assert cells.failure("COMMIT").sqlstate == sqlstate
    cells.run("COMMIT")
    assert cells.column("SELECT value FROM cells") == ["ours", *["theirs"] * 4]


def test_a_row_of_a_million_cells(cells, hbase, plain_name):
    million = 1_000_000
    hbase.hbase("widen", plain_name, b"wide".hex(), "a", str(million))
    cells.run("INSERT INTO cells VALUES ('wide', 'b', 'one more', '0'), ('zebra', 'a', 'q', '0')")
    cells.run("DELETE FROM cells WHERE row_key = 'wide' AND qualifier = '0000007'")
    total = million * (million - 1) // 2 - 7
    assert cells.rows("SELECT count(*), sum(value::bigint) FROM cells") == [(million + 1, total)]
    assert cells.value("SELECT count(*) FROM cells") == million + 1
    backwards = "SELECT row_key FROM cells ORDER BY row_key DESC"
    runs = f"SELECT row_key, count(*) FROM ({backwards} OFFSET 0) c GROUP BY 1 ORDER BY 1 DESC"
    with settings(cells, ["enable_sort = off", "enable_hashagg = off"]):
        assert cells.scan(backwards)["Key Order"] == "row_key DESC"
        assert cells.rows(runs) == [("zebra", 1), ("wide", million)]
    assert cells.peak_megabytes() < MEMORY_MEGABYTES

    # The scan starts again in the middle of the row.
    cells.run("BEGIN; DECLARE c CURSOR FOR SELECT qualifier FROM cells WHERE family = 'a'")
    cells.run("MOVE 100000 IN c")
    hbase.hbase("reopen", plain_name)
    time.sleep(0.1)
    assert cells.changed("MOVE 899990 IN c") == 899_990
    assert cells.column("FETCH ALL c") == [*(f"{n:07}" for n in range(million - 9, million)), "q"]
