"""Creating, altering and dropping Phoenix tables, judged by Phoenix's own driver."""

import json
import threading

import pytest
from support.agent import Cell
from support.catalog import catalog_rows, descriptor
from support.postgres import Session
from support.proxy import HangUp

pytestmark = pytest.mark.native

# Our columns, options and arguments; Phoenix's definition; and the values of a row for it.
DEFINITIONS = {
    "every type": (
        """k char(3), d numeric(5, 2) NOT NULL, s varchar(9), v text DEFAULT 'it''s',
           n int OPTIONS (family 'X') DEFAULT 5, r varchar(3)[], t timestamptz, day date, at time,
           b bytea, e numeric, f real, g float8 DEFAULT 1.5, h smallint, o boolean DEFAULT true,
           u uuid, j jsonb, "Odd" bigint[] OPTIONS (column_name 'Odd')""",
        "primary_key 'k DESC, d, s', salt_buckets '3'",
        """properties => '{"ttl": 100000, "versions": 3, "X.COMPRESSION": "gz"}'""",
        """(k char(3) not null, d decimal(5, 2) not null, s varchar(9), v varchar default 'it''s',
            x.n integer default 5, r varchar(3) array, t timestamp, "DAY" date, "AT" time,
            b varbinary, e decimal, f float, g double default 1.5, h smallint,
            o boolean default true, u varchar, j varchar, "Odd" bigint array
            constraint pk primary key (k desc, d, s))
           SALT_BUCKETS=3, TTL=100000, VERSIONS=3, X.COMPRESSION='GZ'""",
        "(k, d, s, n) VALUES ('abc', 1.5, 's', 7)",
    ),
    "packed": (
        "k bigint, v int NOT NULL, n int OPTIONS (family 'X'), w text",
        "primary_key 'k'",
        """'{7, 5}', '{"IMMUTABLE_ROWS": true, "COLUMN_ENCODED_BYTES": 1}'""",
        """(k bigint not null primary key, v integer not null, x.n integer, w varchar)
           IMMUTABLE_ROWS=true, COLUMN_ENCODED_BYTES=1
           SPLIT ON (cast(5 as bigint), cast(7 as bigint))""",
        "VALUES (6, 1, 7, 'w')",
    ),
    "named cells": (
        "b int, n int, a text",
        "primary_key 'a, b'",
        """'{m}', '{"COLUMN_ENCODED_BYTES": 0, "STORE_NULLS": true, "HISTORY": 60}'""",
        """(a varchar, n integer, b integer not null constraint pk primary key (a, b))
           COLUMN_ENCODED_BYTES=0, STORE_NULLS=true, "phoenix.max.lookback.age.seconds"=60
           SPLIT ON ('m')""",
        "VALUES ('z', 7, 1)",
    ),
}


def define(pg, schema, columns="k int, v text", options="primary_key 'k'", name="t"):
    pg.run(f"""CREATE FOREIGN TABLE {name} ({columns}) SERVER hbase
                   OPTIONS (schema_name '{schema}', {options})""")


def assert_alike(phoenix, schema):
    assert catalog_rows(phoenix, schema, "T") == catalog_rows(phoenix, schema, "TWIN")
    assert descriptor(phoenix, f"{schema}.T") == descriptor(phoenix, f"{schema}.TWIN")


@pytest.mark.parametrize("name", DEFINITIONS)
def test_as_phoenix_would_make_it(pg, phoenix, scratch, name):
    columns, options, arguments, theirs, row = DEFINITIONS[name]
    table = f"{scratch}.T"
    define(pg, scratch, columns, options)
    pg.run(f"SELECT phx_create_table('t', {arguments})")
    phoenix.sql(f"CREATE TABLE {scratch}.TWIN {theirs}")
    assert_alike(phoenix, scratch)

    pg.run("ALTER FOREIGN TABLE t ADD gone text, ADD added int DEFAULT 4")
    pg.run("SELECT phx_alter_table('t')")
    pg.run("""SELECT phx_alter_table('t', '{gone}', '{"DISABLE_WAL": true}')""")
    phoenix.sql(f"""ALTER TABLE {scratch}.TWIN ADD gone varchar, added integer default 4;
                    ALTER TABLE {scratch}.TWIN SET DISABLE_WAL=true;
                    ALTER TABLE {scratch}.TWIN DROP COLUMN gone""")
    assert_alike(phoenix, scratch)

    phoenix.sql(f"""UPSERT INTO {table} {row}; ALTER TABLE {table} ADD later integer;
                    CREATE INDEX i ON {table} (later) INCLUDE (n)""")
    query = "SELECT n, added FROM %s WHERE n > 1"
    assert phoenix.sql(query % table) == [("7", "4")]
    assert pg.rows(query % "t") == [(7, 4)]
    phoenix.sql(f"DROP TABLE {table}")
    assert phoenix.hbase("tables", table) == [(f"{scratch}.TWIN",)]


def test_defaults_mean_the_same_to_phoenix(pg, phoenix, scratch):
    columns = r"""k int, a text DEFAULT 'a\b''c', b bigint DEFAULT -9223372036854775807,
        c real DEFAULT 0.25, d numeric DEFAULT -1.50, e char(3) DEFAULT 'x',
        f timestamptz DEFAULT '2020-02-03 04:05:06.789+01', g date DEFAULT '1999-12-31',
        h timestamptz DEFAULT now(), i bytea DEFAULT 'local', j float8 DEFAULT 0.1"""
    define(pg, scratch, columns)
    pg.run("SELECT phx_create_table('t')")
    assert [notice for notice in pg.notices if '"i" applies only' in notice]
    pg.run("INSERT INTO t (k) VALUES (1)")
    phoenix.sql(f"UPSERT INTO {scratch}.T (k) VALUES (2)")
    query = "SELECT a, b, c, d, e, f, g, j FROM %s"
    for ours, theirs in pg.rows(query % "t"), phoenix.sql(query % f"{scratch}.T"):
        assert ours == theirs
    assert phoenix.sql(f"SELECT a, d FROM {scratch}.T WHERE k = 2") == [("a\\b'c", "-1.5")]


@pytest.mark.parametrize(
    ("columns", "options", "properties", "sqlstate"),
    [
        ("k int", "table_name 'T'", {}, "42P16"),
        ("k int", "primary_key 'other'", {}, "42703"),
        ("k int", "primary_key 'k, k'", {}, "42P16"),
        ("k int", "primary_key 'k', table_name 'a b'", {}, "42602"),
        ("k int", "primary_key 'k', table_name 'A.B'", {}, "42602"),
        ("k bytea, n int", "primary_key 'k, n'", {}, "42P16"),
        ("k bytea", "primary_key 'k DESC'", {}, "42P16"),
        ("k int, v point", "primary_key 'k'", {}, "42P16"),
        ("k int, v numeric(50)", "primary_key 'k'", {}, "42P16"),
        ("k int, v int NOT NULL", "primary_key 'k'", {}, "42P16"),
        ("k int, v int OPTIONS (family 'L#0')", "primary_key 'k'", {}, "42P16"),
        ('k int, v int, "V" int', "primary_key 'k'", {}, "42701"),
        ("k int", "primary_key 'k'", {"coprocessor$9": "|x||"}, "22023"),
        ("k int", "primary_key 'k'", {"0.TTL": 5}, "22023"),
        ("k int", "primary_key 'k'", {"MIN_VERSIONS": 5}, None),
    ],
)
def test_nothing_is_made_from_a_bad_definition(
    shared_pg, phoenix, scratch, columns, options, properties, sqlstate
):
    shared_pg.run("DROP FOREIGN TABLE IF EXISTS t")
    define(shared_pg, scratch, columns, options)
    failure = shared_pg.failure(f"SELECT phx_create_table('t', NULL, '{json.dumps(properties)}')")
    assert failure.sqlstate == sqlstate or "versions" in failure.detail.lower()
    assert (phoenix.hbase("tables", scratch), catalog_rows(phoenix, scratch, "T")) == ([], {})


def test_a_call_that_was_cut_short_can_be_repeated(proxy, pg, phoenix, scratch):
    cancelled = threading.Semaphore(0)

    def lose():
        raise HangUp

    def cancel():
        pg.connection.cancel()
        cancelled.release()
        raise HangUp

    def cut_short(statement, hooks, method):
        hooks[method] = cancel
        assert pg.failure(statement).sqlstate == "57014"
        cancelled.acquire()  # or its second signal could hit the next statement
        pg.run(statement)

    define(pg, scratch)
    cut_short("SELECT phx_create_table('t')", proxy.before_call, "ExecService")
    assert pg.failure("SELECT phx_create_table('t')").sqlstate == "42P07"
    for name, hooks in ("a", proxy.before_call), ("b", proxy.after_call):
        pg.run(f"ALTER FOREIGN TABLE t ADD {name} int")
        cut_short("SELECT phx_alter_table('t')", hooks, "ExecService")
    phoenix.sql(f"CREATE VIEW {scratch}.V (x integer) AS SELECT * FROM {scratch}.T")
    phoenix.sql(f"DROP VIEW {scratch}.V")
    proxy.after_call["ExecService"] = lose
    pg.run("ALTER FOREIGN TABLE t ADD c int; SELECT phx_alter_table('t')")
    phoenix.sql(f"ALTER TABLE {scratch}.T ADD d integer; CREATE INDEX i ON {scratch}.T (v)")
    pg.run("INSERT INTO t VALUES (1, 'v', 1, 2, 3)")
    assert phoenix.sql(f"SELECT * FROM {scratch}.T") == [("1", "v", "1", "2", "3", None)]

    phoenix.hbase("create", f"{scratch}.OTHER", "0")
    cut_short("SELECT phx_drop_table('t')", proxy.after_call, "ExecService")
    define(pg, scratch, name="other")
    assert pg.failure("SELECT phx_create_table('other')").sqlstate == "42P07"
    assert pg.failure("SELECT phx_drop_table('other')").sqlstate == "42P01"
    assert phoenix.hbase("tables", scratch) == [(f"{scratch}.OTHER",)]


def test_a_drop_takes_nothing_unasked(pg, phoenix, scratch):
    table = f"{scratch}.T"
    phoenix.sql(f"""
        CREATE TABLE {table} (k integer not null primary key, a integer, b integer, c integer,
                              x.d integer) COLUMN_ENCODED_BYTES=0;
        UPSERT INTO {table} VALUES (1, 1, 1, 1, 1);
        CREATE INDEX i ON {table} (a) INCLUDE (b);
        CREATE VIEW {scratch}.V AS SELECT * FROM {table}""")
    pg.import_schema(scratch)
    assert pg.failure("SELECT phx_drop_table('t')").sqlstate == "2BP01"
    assert pg.failure("SELECT phx_drop_table('v')").sqlstate == "42809"
    assert pg.failure("SELECT phx_alter_table('t', '{c}')").sqlstate == "2BP01"
    phoenix.sql(f"DROP VIEW {scratch}.V")
    for column, sqlstate in ("k", "42P16"), ("a", "2BP01"), ("0.B", "2BP01"):
        assert pg.failure(f"SELECT phx_alter_table('t', '{{{column}}}')").sqlstate == sqlstate

    # A column that comes back is empty.
    pg.run("""SELECT phx_alter_table('t', '{c}', '{"TTL": 1000}')""")
    pg.run("SELECT phx_alter_table('t')")
    assert phoenix.sql(f"SELECT * FROM {table}") == [("1", "1", "1", "1", None)]
    assert "TTL => '1000" in descriptor(phoenix, f"{scratch}.I")[0]
    pg.run("SELECT phx_drop_table('t')")
    assert (phoenix.hbase("tables", scratch), catalog_rows(phoenix, scratch, "I")) == ([], {})


def test_a_drop_is_not_misled_by_names(pg, phoenix, scratch):
    table = f"{scratch}.T"
    phoenix.sql(f"""
        CREATE TABLE {table} (k integer not null primary key, price integer, price2 integer);
        CREATE TABLE {scratch}."t" (k integer not null primary key)""")
    define(pg, scratch, "k int", name="t")
    assert pg.failure("SELECT phx_drop_table('t')").sqlstate == "42P09"
    define(pg, "", "k int", f"table_name '{table}'", "dotted")
    assert pg.failure("SELECT phx_drop_table('dotted')").sqlstate == "42P01"
    define(pg, scratch, "k int, price int OPTIONS (column_name 'PRICE2')", "table_name 'T'", "v2")
    for _ in range(2):
        pg.run("SELECT phx_alter_table('v2', '{price}')")
    phoenix.sql(f"UPSERT INTO {table} VALUES (1, 2)")
    assert phoenix.sql(f"SELECT price FROM {table}") == [("2",)]

    # Dropping a mapped view leaves Phoenix's coprocessors on another program's table.
    kept = f"{scratch}.KEPT"
    phoenix.hbase("create", kept, "0")
    phoenix.put(kept, [Cell(b"k", "0", b"q", b"v")])
    phoenix.sql(f"CREATE VIEW {kept} (k varchar primary key); DROP VIEW {kept}")
    define(pg, scratch, name="kept")
    assert pg.failure("SELECT phx_drop_table('kept')").sqlstate == "42P01"
    assert pg.failure("SELECT phx_create_table('kept')").sqlstate == "42P07"
    assert len(phoenix.dump(kept)) == 1


def test_the_empty_cell_keeps_its_family(pg, scratch):
    define(pg, scratch, "k int")
    pg.run("SELECT phx_create_table('t'); ALTER FOREIGN TABLE t ADD x int OPTIONS (family 'X')")
    assert pg.failure("SELECT phx_alter_table('t')").sqlstate == "0A000"
    pg.run("ALTER FOREIGN TABLE t DROP x, ADD a int, ADD x int OPTIONS (family 'X')")
    pg.run("SELECT phx_alter_table('t')")
    assert pg.failure("SELECT phx_alter_table('t', '{a}')").sqlstate == "0A000"
    immutable = """SELECT phx_alter_table('t', NULL, '{"IMMUTABLE_ROWS": true}')"""
    assert pg.failure(immutable).sqlstate == "0A000"


def test_drift(pg, phoenix, scratch):
    table = f"{scratch}.T"
    phoenix.sql(f"CREATE TABLE {table} (k varchar primary key, a integer, b integer, c integer)")
    pg.import_schema(scratch)
    pg.run("ALTER FOREIGN TABLE t RENAME a TO d")
    assert pg.rows("SELECT * FROM phx_drift('t')") == []
    phoenix.sql(f"""
        ALTER TABLE {table} DROP COLUMN b, c;
        ALTER TABLE {table} ADD c varchar(3), d integer default 7;
        UPSERT INTO {table} VALUES ('k', 1, 'c')""")
    statements = pg.column("SELECT * FROM phx_drift('t')")
    assert [statement.split(maxsplit=4)[4][:18] for statement in statements] == [
        "DROP COLUMN b;",
        "ALTER COLUMN c TYP",
        "ADD COLUMN d_2 int",
    ]
    pg.run("".join(statements))
    assert (pg.rows("TABLE t"), pg.rows("SELECT phx_drift('t')")) == ([("k", 1, "c", 7)], [])

    # A name that has become ambiguous stays with the older column.
    pg.run("ALTER FOREIGN TABLE t ALTER c OPTIONS (DROP family)")
    phoenix.sql(f"ALTER TABLE {table} ADD x.c varchar")
    pg.run("".join(pg.column("SELECT phx_drift('t')")))
    assert pg.rows("SELECT c, x_c FROM t") == [("c", None)]


def test_a_gateway_is_refused(cluster, pg, scratch):
    define(pg, scratch)
    pg.set_server_options(**cluster.gateway())
    with Session(pg.database) as session:
        failure = session.failure("SELECT phx_create_table('t')")
    assert (failure.sqlstate, "zookeeper" in failure.hint) == ("0A000", True)
