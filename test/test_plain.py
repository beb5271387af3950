"""Plain tables that another program owns, on an HBase without Phoenix."""

import struct
import time

import pytest
from support.agent import Cell
from support.postgres import Session, new_database

FAMILIES = ["a", "b", "cold"]


@pytest.fixture
def define(plain_pg, hbase, plain_table):
    """Empties the table, puts cells in it and maps it as `t`."""

    def run(columns, options="primary_key 'k'", cells=(), name="t"):
        if name == "t":
            hbase.hbase("empty", plain_table)
        plain_pg.run(f"""
            CREATE FOREIGN TABLE {name} ({columns}) SERVER hbase
                OPTIONS (hbase_table '{plain_table}', family 'a', encoding 'text', {options})""")
        hbase.put(plain_table, cells)
        return plain_pg

    return run


def stored(hbase, table):
    return [(cell.row, cell.family, cell.qualifier, cell.value) for cell in hbase.dump(table)]


def test_a_row_without_the_selected_cells_appears(define):
    cells = [Cell(b"1", "a", b"v", b"x"), Cell(b"2", "a", b"other", b"?")]
    pg = define("k int, v text", cells=[*cells, Cell(b"3", "cold", b"big", b"?" * 100_000)])
    assert pg.rows("SELECT * FROM t ORDER BY k") == [(1, "x"), (2, None), (3, None)]
    assert pg.column("SELECT k FROM t WHERE v IS NULL ORDER BY k") == [2, 3]
    assert pg.rows("SELECT * FROM t WHERE k = 3") == [(3, None)]
    assert pg.value("SELECT count(*) FROM t") == 3
    assert pg.scan("SELECT count(*) FROM t")["Bytes Fetched"] < 1000
    assert pg.failure("INSERT INTO t VALUES (3, 'x')").sqlstate == "23505"


def test_we_add_no_marker(define, hbase, plain_table):
    pg = define("k int, v text, n int OPTIONS (family 'b', qualifier '\\x00ff')")
    pg.run("INSERT INTO t VALUES (1, '', NULL), (2, NULL, -7)")
    assert stored(hbase, plain_table) == [(b"1", "a", b"v", b""), (b"2", "b", b"\0\xff", b"-7")]
    assert pg.rows("SELECT * FROM t ORDER BY k") == [(1, "", None), (2, None, -7)]
    for statement in "INSERT INTO t VALUES (3)", "UPDATE t SET n = NULL WHERE k = 2":
        assert "has nothing to store" in pg.failure(statement).message
    pg.run("SET phx_fdw.on_conflict = update; INSERT INTO t (k, n) VALUES (1, NULL)")
    assert "has nothing to store" in pg.failure("INSERT INTO t (k, n) VALUES (3, NULL)").message


def test_delete_takes_unmapped_cells_and_a_new_key_keeps_them(define, hbase, plain_table):
    cells = [Cell(key, "cold", b"q", b"?") for key in (b"1", b"2")]
    pg = define("k int, v text", cells=cells)
    pg.run("DELETE FROM t WHERE k = 1; UPDATE t SET k = 5")
    assert stored(hbase, plain_table) == [(b"5", "cold", b"q", b"?")]


def test_an_outside_writer_wins_the_race(define, hbase, plain_table):
    pg = define("k int, v text", cells=[Cell(b"2", "a", b"v", b"old")])
    for statement, key, sqlstate in [
        ("INSERT INTO t VALUES (1, 'ours')", b"1", "23505"),
        ("UPDATE t SET v = v || '!' WHERE k = 2", b"2", "40001"),
    ]:
        pg.run(f"BEGIN; {statement}")
        hbase.put(plain_table, [Cell(key, "a", b"v", b"theirs")])
        assert pg.failure("COMMIT").sqlstate == sqlstate
    assert pg.column("SELECT v FROM t") == ["theirs", "theirs"]


def test_a_cell_from_the_future_does_not_hide_a_write(plain_pg, hbase, plain_name):
    hbase.hbase("create", plain_name, "0")
    plain_pg.run(f"""CREATE FOREIGN TABLE t (k text, v text) SERVER hbase
                         OPTIONS (hbase_table '{plain_name}', primary_key 'k')""")
    now = int(time.time() * 1000)
    hbase.put(plain_name, [Cell(b"far", "0", b"v", b"old", now + 3_600_000)])
    hbase.put(plain_name, [Cell(b"near", "0", b"v", b"old", now + 1000)])
    plain_pg.run("UPDATE t SET v = 'new'")
    plain_pg.run("DELETE FROM t WHERE k = 'near'")
    plain_pg.run("INSERT INTO t VALUES ('near', 'again')")
    assert "in the future" in plain_pg.failure("DELETE FROM t WHERE k = 'far'").detail
    assert plain_pg.rows("TABLE t") == [("far", "new"), ("near", "again")]


def test_a_time_from_the_future_does_not_spread(plain_pg, hbase, plain_name):
    hbase.hbase("create", plain_name, "0")
    plain_pg.run(f"""CREATE FOREIGN TABLE t (k text, a text, b text, c text) SERVER hbase
                         OPTIONS (hbase_table '{plain_name}', primary_key 'k')""")
    now = int(time.time() * 1000)
    for key, ahead in (b"far", 3_600_000), (b"near", 1000):
        hbase.put(plain_name, [Cell(key, "0", b"a", b"a", now + ahead), Cell(key, "0", b"c", b"c")])
    plain_pg.run("UPDATE t SET b = 'ours', c = NULL")
    theirs = [Cell(key, "0", name, b"theirs") for key in (b"far", b"near") for name in (b"b", b"c")]
    time.sleep(0.01)
    hbase.put(plain_name, theirs)
    assert plain_pg.rows("SELECT b, c FROM t") == [("theirs", "theirs")] * 2


def test_cells_that_no_column_maps_are_not_sent(define):
    cells = [Cell(b"%d" % n, "a", b"v", b"%d" % (n % 2)) for n in range(10)]
    cells += [Cell(b"%d" % n, "a", b"w", b"x" * 10_000) for n in range(10)]
    pg = define("k int, v int", cells=cells)
    for condition, rows in ("true", 10), ("k = 3", 1), ("v = 1", 5):
        scan = pg.scan(f"SELECT * FROM t WHERE {condition}")
        assert (scan["Actual Rows"], scan["Bytes Fetched"] < 10_000) == (rows, True), condition


def test_what_would_read_back_otherwise_is_refused(define):
    pg = define("k int, v time OPTIONS (encoding 'java')")
    for late in "24:00", "23:59:59.9999":
        assert pg.failure(f"INSERT INTO t VALUES (1, '{late}')").sqlstate == "22008"
    escaped = "ALTER FOREIGN TABLE t OPTIONS (key_separator '\\t')"
    assert "x09" in pg.failure(escaped).hint


def test_a_change_to_any_cell_of_a_wide_row_is_a_conflict(define):
    cells = [Cell(b"1", "a", b"%03d" % n, b"007") for n in range(100)]
    pg = define("k int, o jsonb OPTIONS (qualifier_prefix '', value_type 'int')", cells=cells)
    with Session(pg.database) as other:
        for member in "099", "new":
            pg.run("""BEGIN; UPDATE t SET o = o || '{"000": 1}'""")
            other.run(f"""UPDATE t SET o = o || '{{"{member}": 1}}'""")
            assert pg.failure("COMMIT").sqlstate == "40001"


def test_members_that_do_not_change_keep_their_bytes(define, hbase, plain_table):
    cells = [Cell(b"1", "a", b"empty", b""), Cell(b"1", "a", b"odd", b"007")]
    pg = define("k int, o jsonb OPTIONS (qualifier_prefix '', value_type 'int')", cells=cells)
    pg.run("""UPDATE t SET o = o || '{"q": 1}'""")
    assert [cell.value for cell in hbase.dump(plain_table)] == [b"", b"007", b"1"]


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("bigint OPTIONS (width '19')", [1 - 10**18, -3, 1, 5, 2**63 - 1]),
        ("bigint OPTIONS (width '20')", [-(2**63), -3, 1, 2**63 - 1]),
        ("smallint OPTIONS (width '1')", [0, 5, 9]),
        ("timestamp", ["0001-01-01", "9999-12-31 23:59:59", "9999-12-31 23:59:59.999999"]),
        ("timestamp(0)", ["0001-01-01", "9999-12-31 23:59:58", "9999-12-31 23:59:59"]),
    ],
)
def test_keys_at_the_ends_of_their_range(define, column, values):
    pg = define(f"k {column}, n int")
    for n, value in enumerate(values):
        pg.run(f"INSERT INTO t VALUES ('{value}', {n})")
    numbers = list(range(len(values)))
    for n, value in enumerate(values):
        for operator, expected in ("<", numbers[:n]), ("=", [n]), (">", numbers[n + 1 :]):
            assert pg.column(f"SELECT n FROM t WHERE k {operator} '{value}' ORDER BY k") == expected


def test_timestamps(define):
    columns = """k int, v text, n int, at timestamptz OPTIONS (timestamp_of 'V'),
                 ms bigint OPTIONS (timestamp_of 'n')"""
    now = int(time.time() * 1000) + 50
    pg = define(columns, cells=[Cell(b"1", "a", b"v", b"x", now), Cell(b"2", "a", b"n", b"1", now)])
    query = "SELECT k, (extract(epoch FROM at) * 1000)::bigint, ms FROM t ORDER BY k"
    assert pg.rows(query) == [(1, now, None), (2, None, now)]
    assert pg.failure("UPDATE t SET ms = 5").sqlstate == "428C9"
    time.sleep(0.1)
    pg.run("BEGIN; UPDATE t SET n = 2")
    assert pg.rows(query) == [(1, now, None), (2, None, None)]
    pg.run("COMMIT")
    assert pg.value(f"SELECT bool_and(ms > {now}) FROM t")


@pytest.mark.parametrize(
    ("options", "value", "cell"),
    [
        ("", '"é"', "é".encode()),
        ("", '""', b""),
        (", encoding 'java'", "-2", struct.pack(">q", -2)),
        (", encoding 'phoenix'", "1", bytes.fromhex("8000000000000001")),
        (", encoding 'java', value_type 'float8'", "0.1", struct.pack(">d", 0.1)),
        (", value_type 'numeric'", "1.50", b"1.50"),
        (", value_type 'boolean'", "true", b"true"),
        (", value_type 'bytea'", '"\\\\x00ff"', b"\0\xff"),
        (", value_type 'jsonb'", '{"a": [1, null]}', b'{"a": [1, null]}'),
    ],
)
def test_values_of_an_object(define, hbase, plain_table, options, value, cell):
    pg = define(f"k int, o jsonb OPTIONS (qualifier_prefix 'x_' {options})")
    pg.run(f"""INSERT INTO t VALUES (1, '{{"m": {value}}}')""")
    assert stored(hbase, plain_table) == [(b"1", "a", b"x_m", cell)]
    assert pg.value("SELECT o::text FROM t") == f'{{"m": {value}}}'


def test_an_object_is_replaced_whole_but_leaves_named_cells_alone(define):
    pg = define("k int, v text, o jsonb OPTIONS (qualifier_prefix '')")
    pg.run("""INSERT INTO t VALUES (1, 'named', '{"p": "1", "q": "2"}')""")
    assert pg.value("SELECT o FROM t") == {"p": "1", "q": "2", "v": "named"}
    assert 'column "v"' in pg.failure("""UPDATE t SET o = '{"r": "3"}'""").detail
    pg.run("SET phx_fdw.on_conflict = update")
    pg.run("""INSERT INTO t (k, o) VALUES (1, '{"r": "3", "v": "named"}')""")
    assert pg.value("SELECT o FROM t") == {"r": "3", "v": "named"}
    for value in "[]", '{"n": 1}', '{"n": null}':
        assert pg.failure(f"INSERT INTO t VALUES (2, 'x', '{value}')").sqlstate == "42804"


@pytest.mark.parametrize(
    ("column", "value", "likely"),
    [
        ("v int", struct.pack(">q", 7), 'has 8 bytes, and looks like bigint in encoding "java"'),
        ("v int", b"seven", 'has 5 bytes, and looks like text in encoding "text"'),
        ("v text", bytes.fromhex("80000007"), 'integer in encoding "phoenix"'),
        ("v bigint OPTIONS (encoding 'java')", b"\0\0\0\7", 'integer in encoding "java"'),
        ("v real OPTIONS (encoding 'java')", struct.pack(">d", 2.5), "double precision in"),
        ("v numeric OPTIONS (encoding 'java')", b"12", "has 2 bytes, and looks like text"),
        ("v jsonb OPTIONS (qualifier_prefix '')", struct.pack(">q", 7), "Cell 'a:v' has 8 bytes"),
    ],
)
def test_a_cell_that_its_encoding_cannot_read(define, column, value, likely):
    pg = define(f"k text, {column}", cells=[Cell(b"ann", "a", b"v", value)])
    failure = pg.failure("TABLE t")
    assert likely in failure.hint
    assert """column "v" of foreign table "t", row key ('ann')""" in failure.context
    assert pg.column("SELECT k FROM t") == ["ann"]


@pytest.mark.parametrize(
    ("key", "expected"),
    [(b"a|007", "width"), (b"a| 7", "width"), (b"a", "key_separator"), (b"a|", "key_separator")],
)
def test_a_key_that_cannot_be_read(define, key, expected):
    options = "primary_key 'a, b', key_separator '|'"
    pg = define("a text, b int, v text", options, [Cell(key, "a", b"v", b"x")])
    assert expected in pg.failure("TABLE t").hint


def test_a_key_that_cannot_be_written(define):
    columns = "a text, w text OPTIONS (width '3'), d date, z text, v int"
    pg = define(columns, "primary_key 'a, w, d, z', key_separator '::'")
    for values, message in [
        ("'a::b', 'w', '2024-01-01', 'z'", "holds the key separator"),
        ("'a:', 'w', '2024-01-01', 'z'", "holds the key separator"),
        ("'a', 'w', '2024-01-01', 'z::'", "holds the key separator"),
        ("'a', 'long', '2024-01-01', 'z'", "cannot be stored"),
        ("'a', 'w', '0044-03-15 BC', 'z'", "cannot be stored"),
        ("'a', 'w', '2024-01-01', NULL", "null value"),
    ]:
        assert message in pg.failure(f"INSERT INTO t VALUES ({values}, 1)").message
    pg.run("INSERT INTO t VALUES ('', '::', '2024-01-01', '', 1)")
    assert pg.rows("SELECT a, w, z FROM t WHERE a = '' AND w = '::'") == [("", "::", "")]


def test_uuids_and_times_in_a_key_sort_by_value(define):
    pg = define("u uuid, t time, v int", "primary_key 'u, t', key_separator '\\x00'")
    pg.run("""CREATE TABLE local AS SELECT md5(n::text)::uuid u, t, n v
              FROM generate_series(1, 9) n,
                  unnest('{00:00, 09:00:01, 09:00:01.05, 09:00:01.5, 10:00, 24:00}'::time[]) t;
              INSERT INTO t TABLE local""")
    for operator in "<", "<=", "=", ">=", ">":
        for test in f"u {operator} $u", f"u = $u AND t {operator} '09:00:01'":
            query = "SELECT u::text, t::text FROM {} x WHERE " + test + " ORDER BY x.u, x.t"
            query = query.replace("$u", "md5('5')::uuid")
            expected = pg.rows(query.format("local"))
            assert pg.rows(query.format("t")) == expected
            assert pg.fetched(query.format("t")) == len(expected)


def test_what_is_written_ignores_the_session(define, hbase, plain_table):
    pg = define("k uuid, t timestamptz, f float8, i interval")
    pg.run("""SET datestyle = 'German'; SET timezone = 'Asia/Tokyo'; SET extra_float_digits = -9;
              SET intervalstyle = sql_standard""")
    key = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
    pg.run(f"INSERT INTO t VALUES ('{key.upper()}', '2024-02-01 09:00', pi(), '1 day')")
    values = [b"3.141592653589793", b"1 day", b"2024-02-01 00:00:00+00"]
    assert [(cell.row, cell.value) for cell in hbase.dump(plain_table)] == [
        (key.encode(), value) for value in values
    ]
    assert "Key Ranges" in pg.scan(f"SELECT k FROM t WHERE k = '{key}'")


def test_a_mistyped_family_is_not_read_as_null(define):
    failure = define("k int, v text OPTIONS (family 'A')").failure("TABLE t")
    assert failure.sqlstate == "42703"
    assert "'a', 'b', 'cold'" in failure.detail


def test_a_tenant_is_refused(define):
    pg = define("k int, v text")
    pg.run("CREATE USER MAPPING FOR PUBLIC SERVER hbase OPTIONS (tenant_id 'acme')")
    for statement in [
        "TABLE t",
        "SELECT phx_drop_table('t')",
        "IMPORT FOREIGN SCHEMA space FROM SERVER hbase INTO public OPTIONS (source 'hbase')",
    ]:
        assert pg.failure(statement).sqlstate == "42501"


def test_a_transaction_reads_its_writes_through_another_table(define):
    pg = define("k int, v text")
    define("row_key text, qualifier text, value text", "layout 'cells'", name="cells")
    with Session(pg.database) as other:
        pg.run("BEGIN; INSERT INTO t VALUES (1, 'x'); INSERT INTO cells VALUES ('2', 'v', 'y')")
        assert pg.rows("TABLE cells") == [("1", "v", "x"), ("2", "v", "y")]
        assert pg.rows("TABLE t") == [(1, "x"), (2, "y")]
        assert other.rows("TABLE t") == []
        for statement in "UPDATE t SET v = 'z' WHERE k = 2", "DELETE FROM cells":
            pg.run("SAVEPOINT s")
            assert pg.failure(statement).sqlstate == "0A000"
            pg.run("ROLLBACK TO s")
        pg.run("COMMIT")
        assert other.rows("TABLE t") == [(1, "x"), (2, "y")]


def test_a_failed_commit_is_undone(define, hbase, plain_table):
    cells = [Cell(key, family, b"v", b"old") for key in (b"1", b"2", b"3") for family in "ab"]
    pg = define("k int, v text, n int", cells=cells)
    columns = "row_key text, family text, qualifier text, value text"
    define(columns, "layout 'cells'", name="cells")
    before = stored(hbase, plain_table)
    pg.run("""
        BEGIN;
        UPDATE t SET v = NULL, n = 1 WHERE k = 1;
        DELETE FROM t WHERE k = 2;
        INSERT INTO t VALUES (4, 'new');
        DELETE FROM cells WHERE row_key = '3' AND family = 'b';
        INSERT INTO cells VALUES ('3', 'a', 'n', '1'), ('5', 'a', 'v', 'new');
        SET LOCAL phx_fdw.on_conflict = update;
        INSERT INTO cells VALUES ('6', 'no such family', 'v', 'last')""")
    began = int(time.time() * 1000)
    assert pg.failure("COMMIT").sqlstate == "42703"
    assert stored(hbase, plain_table) == before
    assert sum(cell.timestamp >= began for cell in hbase.dump(plain_table)) == 4


def test_a_phoenix_table_is_not_damaged(cluster, phoenix, scratch):
    table = f"{scratch}.T"
    phoenix.sql(f"CREATE TABLE {table} (k INTEGER PRIMARY KEY, v VARCHAR) COLUMN_ENCODED_BYTES=0")
    with new_database(cluster) as pg:
        for name in "T", "BY_V":
            pg.run(f"""
                CREATE FOREIGN TABLE {name} (k int, v text OPTIONS (qualifier 'V'))
                    SERVER hbase OPTIONS (hbase_table '{scratch}.{name}', primary_key 'k')""")
        pg.run("INSERT INTO t VALUES (1, 'a')")
        assert [cell.qualifier for cell in phoenix.dump(table)] == [b"V", b"_0"]

        pg.run("BEGIN; INSERT INTO t VALUES (2, 'b')")
        phoenix.sql(f"CREATE INDEX by_v ON {table} (v)")
        assert "BY_V" in pg.failure("COMMIT").detail
        assert "BY_V" in pg.failure("DELETE FROM t").detail
        for statement in "TRUNCATE by_v", "SELECT phx_drop_table('t')":
            assert pg.failure(statement).sqlstate == "0A000"
        assert pg.rows("TABLE t") == [(1, "a")]
