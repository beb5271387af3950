"""Creating, verifying and dropping Phoenix's global indexes."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.agent import Cell
from support.catalog import catalog_rows, descriptor
from support.postgres import Session

pytestmark = pytest.mark.native

ROWS = 25_000
VERIFY = "SELECT entries, missing, stale FROM phx_verify_index('t', 'i'%s)"


def test_as_phoenix_would_make_it(pg, phoenix, scratch):
    table = f"{scratch}.T"
    phoenix.sql(f"""
        CREATE TABLE {table} (k char(3) not null, s varchar, n integer, c char(2), "when" timestamp,
                              x.d decimal(5, 2), x.v varchar, y.z boolean
                              constraint pk primary key (k desc, s)) SALT_BUCKETS=2, TTL=100000;
        UPSERT INTO {table} VALUES ('a', 's', 1, 'c', null, 1.5, 'v', true);
        CREATE INDEX twin ON {table} (n desc, c, "when", s, x.d) INCLUDE (x.v, y.z)""")
    pg.import_schema(scratch)
    pg.run("""SELECT phx_create_index('t', 'i', 'N DESC, c, "when", s, d', include => 'v, z')""")

    def comparable(index):
        rows = catalog_rows(phoenix, scratch, index)
        spelling = b"COLUMN_DEF", b"ASYNC_REBUILD_TIMESTAMP"
        return {name: value for name, value in rows.items() if name[1] not in spelling}

    assert comparable("I") == comparable("TWIN")
    assert descriptor(phoenix, f"{scratch}.I") == descriptor(phoenix, f"{scratch}.TWIN")
    phoenix.sql(f"UPSERT INTO {table} (k, n, v) VALUES ('b', 2, 'w')")
    pg.run("INSERT INTO t (k, s, c) VALUES ('c', 's', 'x')")
    entries = [[cell[:4] for cell in phoenix.dump(f"{scratch}.{index}")] for index in ("I", "TWIN")]
    assert entries[0] == entries[1] != []
    assert pg.rows("SELECT * FROM phx_indexes('t')")[0] == (
        ("I", "global", 'n DESC, c, "when", s, d, k DESC', "v, z", "active")
    )

    assert pg.failure("SELECT phx_create_index('t', 'i', 'n')").sqlstate == "42P07"
    assert pg.failure("SELECT phx_create_index('t', 'j', 'none')").sqlstate == "42703"
    assert pg.failure("SELECT phx_drop_index('t', 't')").sqlstate == "42704"
    pg.run("SELECT phx_drop_index('t', 'twin')")
    query = f"SELECT v FROM {table} WHERE n = 2"
    assert f"{scratch}.I " in phoenix.sql(f"EXPLAIN {query}")[0][0]
    assert phoenix.sql(query) == [("w",)]
    assert phoenix.hbase("tables", scratch) == [(f"{scratch}.I",), (table,)]


def test_an_index_that_phoenix_would_misread_is_refused(pg, phoenix, scratch):
    phoenix.sql(f"""CREATE IMMUTABLE TABLE {scratch}.T (k varchar primary key, v varchar,
                        n integer default 3, b varbinary, o boolean)""")
    pg.import_schema(scratch)
    for arguments in "'n'", "'b'", "'o DESC'", "'v', 'n'":
        assert pg.failure(f"SELECT phx_create_index('t', 'i', {arguments})").sqlstate == "0A000"
    assert phoenix.hbase("tables", scratch) == [(f"{scratch}.T",)]


@pytest.fixture
def filled(pg, scratch):
    pg.run(f"""
        CREATE FOREIGN TABLE t (k int, a int, b text) SERVER hbase
            OPTIONS (schema_name '{scratch}', primary_key 'k');
        SELECT phx_create_table('t', '{{5000, 12000}}');
        SET LOCAL phx_fdw.on_conflict = 'update';
        INSERT INTO t SELECT n, n % 100, 'b' FROM generate_series(1, {ROWS}) n""")
    return pg


def test_a_build_beside_writers_and_after_a_cancel(cluster, filled, scratch):
    done = threading.Event()

    def write(seed, run, statements):
        rng = random.Random(seed)
        while not done.wait(0.01):
            run(
                rng.choice(statements).format(
                    k=2 * rng.randrange(ROWS // 2) + seed, a=rng.randrange(9)
                )
            )

    ours = ["UPDATE t SET a = {a} WHERE k = {k}", "DELETE FROM t WHERE k = {k}"]
    theirs = [f"UPSERT INTO {scratch}.T VALUES ({{k}}, {{a}}, '{{a}}')"]
    create = "SELECT phx_create_index('t', 'i', 'a', 'b')"
    with Session(filled.database) as other, cluster.agent() as agent, ThreadPoolExecutor() as pool:
        writers = [pool.submit(write, 0, other.run, ours), pool.submit(write, 1, agent.sql, theirs)]
        try:
            with filled.setting("statement_timeout", "4500ms"):
                assert filled.failure(create).sqlstate == "57014"
            assert filled.column("SELECT state FROM phx_indexes('t')") in ([], ["building"])
            filled.run(create)
        finally:
            done.set()
        assert [writer.result() for writer in writers] == [None, None]
    assert "rows done" in filled.notices[-1]
    assert filled.rows(VERIFY % "") == [(filled.value("SELECT count(*) FROM t"), 0, 0)]
    assert filled.scan("SELECT b FROM t WHERE a = 77")["Index"] == "I"


def test_a_build_after_a_recent_update_of_another_column(pg, phoenix, scratch):
    phoenix.sql(f"""CREATE TABLE {scratch}.T (k varchar primary key, a varchar, b varchar)
                    COLUMN_ENCODED_BYTES=0""")
    old = [Cell(b"k", "0", name, b"x", 1000) for name in (b"A", b"B", b"_0")]
    phoenix.put(f"{scratch}.T", old)
    pg.import_schema(scratch)
    pg.run("UPDATE t SET b = 'new'")
    pg.run("SELECT phx_create_index('t', 'i', 'a')")
    assert pg.rows(VERIFY % "") == [(1, 0, 0)]


def test_verify_finds_and_repairs_what_bypassed_the_index(pg, phoenix, scratch):
    table = f"{scratch}.T"
    phoenix.sql(f"""
        CREATE TABLE {table} (k varchar primary key, a varchar, b varchar) COLUMN_ENCODED_BYTES=0;
        CREATE INDEX i ON {table} (a) INCLUDE (b)""")
    pg.import_schema(scratch)
    pg.run("INSERT INTO t VALUES ('moved', 'a', 'b'), ('changed', 'a', 'b'), ('right', 'a', 'b')")
    pg.run("UPDATE t SET b = NULL WHERE k = 'right'")
    assert pg.rows(VERIFY % "") == [(3, 0, 0)]
    for key, column in (b"moved", b"A"), (b"changed", b"B"), (b"new", b"A"):
        phoenix.put(table, [Cell(key, "0", column, b"raw"), Cell(key, "0", b"_0", b"x")])
    assert pg.rows(VERIFY % "") == pg.rows(VERIFY % ", repair => true") == [(3, 2, 2)]
    assert pg.rows(VERIFY % "")[0][1:] == (0, 0)
    expected = [("changed", "raw"), ("right", None)]
    assert phoenix.sql(f"SELECT k, b FROM {table} WHERE a = 'a'") == expected
