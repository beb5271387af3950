"""phx_create_table, phx_alter_table and phx_drop_table on plain tables, and their import."""

import json
import os
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from support.agent import Cell
from support.postgres import Session, new_database

LAYOUTS = "_phx_fdw_layouts"
COLUMNS = """
    number text NOT NULL, started bigint OPTIONS (encoding 'java'),
    seconds int OPTIONS (qualifier 'dur'), "Note" varchar(20) NOT NULL,
    extra jsonb OPTIONS (family 'cold', qualifier_prefix ''),
    seen timestamptz OPTIONS (timestamp_of 'seconds')"""
OPTIONS = "primary_key 'number, started DESC', key_separator '|', encoding 'text', family 'hot'"


def define(pg, table, columns=COLUMNS, options=OPTIONS, name="calls"):
    listed = ", ".join(filter(None, [f"hbase_table '{table}'", options]))
    pg.run(f"CREATE FOREIGN TABLE {name} ({columns}) SERVER hbase OPTIONS ({listed})")


def describe(hbase, table):
    return hbase.hbase("describe", table)[0][0]


@pytest.fixture
def calls(plain_pg, plain_name):
    define(plain_pg, plain_name)
    plain_pg.run("SELECT phx_create_table('calls')")
    plain_pg.run(f"""INSERT INTO calls VALUES ('555', 1, 60, 'a', '{{"x": "{"x" * 50_000}"}}')""")
    return plain_pg


def test_create_import_and_drop(plain_cluster, plain_pg, hbase):
    namespace = f"Space{os.getpid()}"
    table = f"{namespace}:Calls.2024"
    define(plain_pg, table)
    properties = {"ttl": "86400", "Compression": "gz", "cold.TTL": 60, "cold.VERSIONS": 3}
    create = f"SELECT phx_create_table('calls', '{{7,3,7}}', '{json.dumps(properties)}')"
    plain_pg.run(create)
    assert [start for _, start in hbase.hbase("regions", table)] == ["", "33", "37"]
    cold, hot = describe(hbase, table).split("{NAME => ")[1:]
    assert all(part in cold for part in ["VERSIONS => '3'", "TTL => '60 ", "=> 'GZ'"])
    assert all(part in hot for part in ["VERSIONS => '1'", "TTL => '86400 ", "=> 'GZ'"])
    assert plain_pg.failure(create).sqlstate == "42P07"
    plain_pg.run("""INSERT INTO calls VALUES ('555', 1, 60, 'a', '{"x": "y"}')""")

    hbase.hbase("create", f"{namespace}:theirs", "d", "Row_key")
    hbase.put(f"{namespace}:theirs", [Cell(b"\0k", "d", b"q", b"v")])
    definition = """SELECT attname, format_type(atttypid, atttypmod), attnotnull,
                           ARRAY(SELECT unnest(attfdwoptions) ORDER BY 1)
                    FROM pg_attribute WHERE attrelid = '%s'::regclass AND attnum > 0"""
    with new_database(plain_cluster) as other:
        other.run(f"""IMPORT FOREIGN SCHEMA "{namespace}" FROM SERVER hbase INTO public
                          OPTIONS (source 'HBase')""")
        assert other.value("SELECT count(*) FROM pg_foreign_table") == 2
        assert other.rows(definition % '"Calls.2024"') == plain_pg.rows(definition % "calls")
        assert other.rows('TABLE "Calls.2024"') == plain_pg.rows("TABLE calls")
        assert other.rows("TABLE theirs") == [(b"\0k", None, {"q": "v"})]
        other.run("SELECT phx_drop_table('theirs')")

    assert plain_pg.failure("BEGIN; SELECT phx_drop_table('calls')").sqlstate == "25001"
    plain_pg.run("ROLLBACK")
    plain_pg.run("SELECT phx_drop_table('calls')")
    assert hbase.hbase("tables", namespace) == [(f"{namespace}:{LAYOUTS}",)]
    for statement in "TABLE calls", "SELECT phx_drop_table('calls')":
        assert plain_pg.failure(statement).sqlstate == "42P01"


def test_hot_columns_read_no_cold_family(calls, hbase, plain_name):
    calls.run("""ALTER FOREIGN TABLE calls ALTER "Note" DROP NOT NULL""")
    assert calls.failure("INSERT INTO calls VALUES ('556', 1)").sqlstate == "23502"
    hbase.put(plain_name, [Cell(b"557|" + bytes(8), "hot", b"unknown", b"?")])
    hbase.put(plain_name, [Cell(b"558|" + bytes(8), "cold", b"x", b"?")])
    assert calls.rows("SELECT number, seconds FROM calls") == [("555", 60), ("557", None)]
    assert calls.scan("SELECT seconds FROM calls")["Rows Examined"] == 2
    assert calls.scan("SELECT seconds FROM calls")["Bytes Fetched"] < 1000


def test_the_stored_layout_rules(calls, plain_name):
    columns = "started bigint, s int OPTIONS (qualifier 'dur'), n text OPTIONS (column_name 'Note')"
    define(calls, plain_name, f"{columns}, missing int, number int", "", "bare")
    assert calls.rows("SELECT started, s, n FROM bare") == [(1, 60, "a")]
    assert calls.failure("SELECT missing FROM bare").sqlstate == "42703"
    assert calls.failure("SELECT number FROM bare").sqlstate == "42804"
    for change in [
        "OPTIONS (SET key_separator ':')",
        "OPTIONS (SET primary_key 'number, started')",
        "OPTIONS (SET encoding 'java')",
        "OPTIONS (salt_buckets '4')",
        "ALTER seconds OPTIONS (encoding 'java')",
        "ALTER seconds OPTIONS (family 'cold')",
    ]:
        calls.run(f"BEGIN; ALTER FOREIGN TABLE calls {change}")
        assert "disagrees with the layout" in calls.failure("TABLE calls").message, change
        calls.run("ROLLBACK")
    calls.run("ALTER FOREIGN TABLE calls OPTIONS (SET key_separator '\\x7C', SET encoding ' Text')")
    assert calls.value("SELECT seconds FROM calls") == 60


def test_the_stored_format(calls, hbase, plain_name):
    (cell,) = (cell for cell in hbase.dump(LAYOUTS) if cell.row == plain_name.encode())
    layout = json.loads(cell.value)
    assert (cell.family, cell.qualifier) == ("0", b"layout")
    assert (layout["format"], layout["marker_family"]) == (1, "hot")
    assert layout["options"]["primary_key"] == "number, started DESC"
    assert layout["columns"][3] == {
        "name": "Note",
        "type": "character varying(20)",
        "not_null": True,
        "options": {},
    }

    def column(**members):
        return {"columns": [*layout["columns"], layout["columns"][3] | {"name": "z"} | members]}

    for change, message in [
        ({"format": 2}, "format version 2"),
        ({"columns": 7}, 'no valid "columns"'),
        ({"options": {"updatable": "true"}}, 'no valid "options"'),
        (column(type="int); DROP TABLE x; --"), "syntax error"),
        (column(type="information_schema.sql_identifier[]", options={"width": "x"}), "invalid"),
        (column(name=""), 'no valid "name"'),
        (column(type="record"), 'no valid "type"'),
    ]:
        changed = cell._replace(value=json.dumps(layout | change).encode(), timestamp=None)
        hbase.put(LAYOUTS, [changed])
        failure = calls.failure("TABLE calls")
        assert message in failure.message
        assert plain_name in failure.context
    calls.run("SELECT phx_drop_table('calls')")


def test_alter(calls, hbase, plain_name):
    define(calls, plain_name, name="older")
    calls.run("BEGIN; INSERT INTO calls VALUES ('556', 1, 1, 'b')")
    assert calls.failure("SELECT phx_alter_table('calls')").sqlstate == "55006"
    calls.run("ROLLBACK")

    calls.run("ALTER FOREIGN TABLE calls ADD cost numeric OPTIONS (family 'billing')")
    calls.run("""SELECT phx_alter_table('calls', properties => '{"VERSIONS": 4}')""")
    assert describe(hbase, plain_name).count("VERSIONS => '4'") == 3
    calls.run("UPDATE calls SET cost = 1.5")
    assert calls.value("SELECT seconds FROM older") == 60

    assert calls.failure("SELECT phx_alter_table('calls', '{number}')").sqlstate == "42P16"
    calls.run("SELECT phx_alter_table('calls', '{SECONDS,extra}')")
    assert calls.failure("SELECT seconds FROM older").sqlstate == "42703"
    assert [cell.qualifier for cell in hbase.dump(plain_name)] == [b"cost", b"Note", b"_0"]
    calls.run("SELECT phx_alter_table('calls')")
    assert calls.rows("SELECT seconds, extra, seen, cost FROM calls") == [(None, None, None, 1.5)]


def test_a_wider_type_counts_once_it_is_stored(plain_pg, plain_name):
    narrow = "k int, s varchar(3), n numeric(3, 1), i smallint OPTIONS (encoding 'text')"
    define(plain_pg, plain_name, narrow, "primary_key 'k'")
    plain_pg.run("SELECT phx_create_table('calls')")
    define(plain_pg, plain_name, "k int, s text, n numeric(6, 2), i smallint", "", "wide")
    inserts = ["INSERT INTO wide VALUES (1, 'long')", "INSERT INTO wide VALUES (2, 'a', 100)"]
    assert [plain_pg.failure(insert).sqlstate for insert in inserts] == ["22001", "22003"]
    plain_pg.run("ALTER FOREIGN TABLE wide ALTER i TYPE bigint")
    assert "is smallint in HBase" in plain_pg.failure("TABLE wide").message
    plain_pg.run("SELECT phx_alter_table('wide')")
    inserts.append("INSERT INTO wide VALUES (3, 'a', 0, 40000)")
    assert [plain_pg.changed(insert) for insert in inserts] == [1, 1, 1]


def test_two_sessions_change_one_table(plain_pg, hbase, plain_name):
    define(plain_pg, plain_name)
    define(plain_pg, plain_name, f"{COLUMNS}, cost int OPTIONS (family 'billing')", name="wider")

    def outcome(call):
        with Session(plain_pg.database) as session:
            try:
                session.run(f"SELECT {call}")
            except psycopg.errors.DuplicateTable:
                return "exists"
        return "done"

    alter = """phx_alter_table('calls', properties => '{"MERGE_ENABLED": false}')"""
    with ThreadPoolExecutor(2) as pool:
        assert sorted(pool.map(outcome, ["phx_create_table('calls')"] * 2)) == ["done", "exists"]
        assert list(pool.map(outcome, ["phx_alter_table('wider')", alter])) == ["done", "done"]
    plain_pg.run("""INSERT INTO wider (number, started, "Note", cost) VALUES ('1', 1, '', 7)""")
    assert [cell.qualifier for cell in hbase.dump(plain_name)] == [b"cost", b"Note", b"_0"]
    assert "'MERGE_ENABLED' => 'FALSE'" in describe(hbase, plain_name)


def test_a_second_table_cannot_spell_or_map_a_column_otherwise(plain_pg, plain_name):
    define(plain_pg, plain_name, "k numeric(5,2), v text", "primary_key 'k', encoding 'text'")
    plain_pg.run("SELECT phx_create_table('calls')")
    define(plain_pg, plain_name, "k numeric", "", "loose")
    assert "numeric(5,2)" in plain_pg.failure("INSERT INTO loose VALUES (1.5)").hint
    define(
        plain_pg, plain_name, "k numeric(5,2), v text, w text OPTIONS (qualifier 'v')", "", "two"
    )
    assert plain_pg.failure("INSERT INTO two VALUES (1, 'x', 'y')").sqlstate == "55000"


def test_rights(calls):
    role = f"owner{os.getpid()}"
    calls.run(f"BEGIN; CREATE ROLE {role}; GRANT ALL ON calls TO {role}")
    for step, message in [
        ("SELECT", "must be owner"),
        (f"ALTER FOREIGN TABLE calls OWNER TO {role}", "permission denied for foreign server"),
        (f"GRANT USAGE ON FOREIGN SERVER hbase TO {role}; SET TRANSACTION READ ONLY", "read-only"),
    ]:
        calls.run(f"{step}; SAVEPOINT s")
        for function in "create", "alter", "drop":
            statement = f"SET ROLE {role}; SELECT phx_{function}_table('calls')"
            assert message in calls.failure(statement).message
            calls.run("ROLLBACK TO s")
        calls.run("RELEASE s")
    calls.run("ROLLBACK")


def test_nothing_is_created_from_bad_arguments(plain_pg, hbase, plain_name):
    define(plain_pg, plain_name)
    for arguments, message in [
        ("""properties => '{"coprocessor$1": "|Evil|1|"}'""", "unknown property"),
        ("""properties => '{"TTL": "1 day"}'""", "invalid value"),
        ("""properties => '{"COMPRESSION": "zip"}'""", "invalid value"),
        ("""properties => '{"warm.TTL": 5}'""", "invalid property"),
        ("""properties => '{"hot.TTL": 5}'""", "longer TTL"),
        ("properties => '[]'", "JSON object"),
        ("split_on => '{NULL}'", "no null"),
    ]:
        assert message in plain_pg.failure(f"SELECT phx_create_table('calls', {arguments})").message
    refused = """SELECT phx_create_table('calls', properties => '{"MIN_VERSIONS": 9}')"""
    assert "versions" in plain_pg.failure(refused).detail.lower()
    assert hbase.hbase("tables", plain_name) == []
    layouts = [cell.value for cell in hbase.dump(LAYOUTS) if cell.row == plain_name.encode()]
    assert layouts == [b"null"]
    plain_pg.run("SELECT phx_create_table('calls')")
    assert plain_pg.rows("TABLE calls") == []


def test_phoenix_can_map_what_we_create(pg, phoenix, scratch):
    columns = '"K" text, "N" int, "D" numeric, "T" timestamptz, "A" int[]'
    define(pg, f"{scratch}.T", columns, """primary_key '"K", "N" DESC', salt_buckets '3'""")
    pg.run("SELECT phx_create_table('calls')")
    pg.run("INSERT INTO calls VALUES ('a', -1, 1.5, NULL, '{1,2}'), ('b', 2, NULL, NULL, NULL)")
    assert len(phoenix.hbase("regions", f"{scratch}.T")) == 3
    phoenix.sql(f"""
        CREATE TABLE {scratch}.T (k VARCHAR NOT NULL, n INTEGER NOT NULL, d DECIMAL, t TIMESTAMP,
            a INTEGER ARRAY, CONSTRAINT pk PRIMARY KEY (k, n DESC))
            SALT_BUCKETS=3, COLUMN_ENCODED_BYTES=0""")
    rows = phoenix.sql(f"SELECT k, n, d, a[2] FROM {scratch}.T ORDER BY k")
    assert rows == [("a", "-1", "1.5", "2"), ("b", "2", None, None)]
