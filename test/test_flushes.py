"""Queries that are passing over a deleted row when a flush takes it away.

HBase then hands out one family of the next row early, under its filters' verdict on the deleted
row (HBASE-29254). A deleted row of many cells keeps the queries there for most of their time.
"""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import indexed, people
from support.indexed import row_key
from support.postgres import Session, new_database
from support.wiretap import GATEWAY_MODE, both_transports

DEAD_CELLS = 30_000
ROWS = [(k, k, -k) for k in (1, 3, 4, 5)]
ANSWERS = {
    "TABLE t": ROWS,
    "SELECT * FROM t WHERE k > 1 ORDER BY k LIMIT 1": [ROWS[1]],
    "SELECT * FROM t WHERE k IN (1, 2)": [ROWS[0]],
    "SELECT * FROM t WHERE x > 0 AND y < 0": ROWS,
    "SELECT * FROM t WHERE x = 3": [ROWS[1]],
    "SELECT * FROM t WHERE y IS NULL": [],
    "SELECT count(*), sum(x), sum(y) FROM t": [(4, 13, -13)],
}


def bury(agent, table, key, family):
    agent.hbase("widen", table, key.hex(), family, str(DEAD_CELLS))
    agent.hbase("delete", table, key.hex(), family)


def assert_answers_during_flush(pg, agent, table, answers):
    all_running = threading.Barrier(len(answers) + 1, timeout=60)
    flushed = threading.Event()

    def repeat(query):
        with Session(pg.database) as session:
            session.run("SET enable_sort = off")
            seen = [session.rows(query)]
            all_running.wait()
            while not flushed.is_set():
                seen.append(session.rows(query))
        return [rows for rows in seen if rows != answers[query]]

    with ThreadPoolExecutor(len(answers)) as pool:
        runs = {query: pool.submit(repeat, query) for query in answers}
        try:
            all_running.wait()
            agent.hbase("flush", table)
        finally:
            flushed.set()
    assert {q: run.exception() or run.result() for q, run in runs.items()} == {q: [] for q in runs}


def database(cluster, transport):
    return new_database(cluster.through(GATEWAY_MODE if transport == "gateway" else None))


def define(pg, name, x_family, y_family):
    """The cell of x sorts before the empty cell, which is in the same family."""
    pg.run(f"""CREATE FOREIGN TABLE t (k int, x int OPTIONS (qualifier 'X'),
                                       y int OPTIONS (family '{y_family}')) SERVER hbase
               OPTIONS (hbase_table '{name}', family '{x_family}', primary_key 'k')""")


def create_plain_table(pg, name, x_family, y_family):
    define(pg, name, x_family, y_family)
    pg.run("SELECT phx_create_table('t')")
    pg.run(f"INSERT INTO t VALUES {', '.join(map(str, ROWS))}")


@both_transports
@pytest.mark.parametrize("family", "ab")
def test_deleted_row(plain_cluster, hbase, plain_name, transport, family):
    with database(plain_cluster, transport) as pg:
        create_plain_table(pg, plain_name, "a", "b")
        bury(hbase, plain_name, row_key(2), family)
        assert_answers_during_flush(pg, hbase, plain_name, ANSWERS)


@both_transports
@pytest.mark.parametrize(("x_family", "y_family"), ["ab", "ba"])
def test_deleted_family(plain_cluster, hbase, plain_name, transport, x_family, y_family):
    answers = {
        "TABLE t": [ROWS[0], (2, 2, None), *ROWS[1:]],
        "SELECT * FROM t WHERE x = 2": [(2, 2, None)],
        "SELECT * FROM t WHERE x = 3": [ROWS[1]],
        "SELECT * FROM t WHERE y = -3": [ROWS[1]],
    }
    with database(plain_cluster, transport) as pg:
        create_plain_table(pg, plain_name, x_family, y_family)
        pg.run("INSERT INTO t VALUES (2, 2)")
        bury(hbase, plain_name, row_key(2), y_family)
        assert_answers_during_flush(pg, hbase, plain_name, answers)


@both_transports
def test_lists_of_keys(plain_cluster, hbase, plain_name, transport):
    """The deleted row is all that lies between two wanted ones."""
    answers = {
        "SELECT * FROM t WHERE k IN (1, 3) FOR UPDATE": ROWS[:2],
        "SELECT * FROM t WHERE k > 0 AND k <> 2 ORDER BY k": ROWS,
        "SELECT * FROM t WHERE x BETWEEN 1 AND 3": ROWS[:2],
    }
    with database(plain_cluster, transport) as pg:
        create_plain_table(pg, plain_name, "a", "b")
        pg.run("""SET phx_fdw.writer_wait = 0; SELECT phx_create_index('t', 'by_x', 'x');
                  INSERT INTO t SELECT i, i, 0 FROM generate_series(-5000, -1) i; ANALYZE t""")
        assert pg.scan(list(answers)[-1])["Index"] == "by_x"
        bury(hbase, plain_name, row_key(2), "b")
        assert_answers_during_flush(pg, hbase, plain_name, answers)


@both_transports
def test_table_of_another_program(plain_cluster, hbase, plain_name, transport):
    answers = {"SELECT k FROM t WHERE x IS NULL": [], "SELECT x, y FROM t WHERE y = -3": [(3, -3)]}
    hbase.hbase("create", plain_name, "a", "b")
    with database(plain_cluster, transport) as pg:
        define(pg, plain_name, "a", "b")
        pg.run(f"INSERT INTO t VALUES {', '.join(map(str, ROWS))}")
        bury(hbase, plain_name, row_key(2), "b")
        assert_answers_during_flush(pg, hbase, plain_name, answers)


@both_transports
def test_phoenix_table(cluster, phoenix, scratch, transport):
    """Its filters and aggregates rely on Phoenix's flushes to keep the deleted row."""
    name = f"{scratch}.T"
    phoenix.sql(f"CREATE TABLE {name} (k INTEGER PRIMARY KEY, a.x INTEGER, b.y INTEGER)")
    with database(cluster, transport) as pg:
        pg.import_schema(scratch)
        pg.run(f"INSERT INTO t VALUES {', '.join(map(str, ROWS))}")
        bury(phoenix, name, row_key(2), "B")
        assert_answers_during_flush(pg, phoenix, name, ANSWERS)


@both_transports
def test_group(plain_cluster, hbase, plain_name, transport):
    with new_database(plain_cluster.through(None)) as pg:
        people.create(pg, plain_name)
        pg.run("""INSERT INTO person VALUES (1, 'one'), (3, 'three'), (4, 'four');
                  INSERT INTO phone SELECT id, i, name FROM person, generate_series(1, 2) i""")
        if transport == "gateway":
            pg.set_server_options(**plain_cluster.gateway(GATEWAY_MODE))
        join = "SELECT id, name, number FROM person LEFT JOIN phone USING (id)"
        queries = [join, f"{join} WHERE id > 1 ORDER BY id LIMIT 1", "TABLE phone"]
        answers = {query: pg.rows(query) for query in queries}
        assert [len(rows) for rows in answers.values()] == [6, 1, 6]
        bury(hbase, plain_name, row_key(2), "ph")
        assert_answers_during_flush(pg, hbase, plain_name, answers)


@both_transports
def test_index(plain_cluster, hbase, plain_name, transport):
    """The deleted entry is one that the query does not want, and the next is one that it does."""
    with database(plain_cluster, transport) as pg:
        indexed.define(pg, plain_name)
        pg.run("SELECT phx_create_table('t'); SELECT phx_create_index('t', 'both', 'tag, n')")
        pg.run("""INSERT INTO t VALUES (1, 'a', 1), (2, 'c', 1);
                  INSERT INTO t SELECT i, 'z', 0 FROM generate_series(3, 5000) i; ANALYZE t""")
        answers = {
            "SELECT id FROM t WHERE tag < 'd' AND n = 1": [(1,), (2,)],
            "SELECT id FROM t WHERE tag IN ('a', 'c')": [(1,), (2,)],
        }
        assert all(pg.scan(query)["Index"] == "both" for query in answers)
        bury(hbase, plain_name, indexed.ENTRY_PREFIX + b"b\0", indexed.ENTRIES)
        assert_answers_during_flush(pg, hbase, plain_name, answers)
