"""With ROW_TIMESTAMP the key gives each cell its time, which decides what a delete hides."""

import time

import psycopg
import pytest

PAST = "2020-01-02 03:04:05.678+00"
PAST_MS = 1_577_934_245_678


@pytest.fixture
def table(pg, phoenix, scratch):
    name = f"{scratch}.T"
    phoenix.sql(f"""CREATE TABLE {name} (k INTEGER NOT NULL, made DATE NOT NULL, n INTEGER,
        CONSTRAINT pk PRIMARY KEY (k, made ROW_TIMESTAMP))""")
    pg.import_schema(scratch)
    return name


def test_cells_carry_the_time_in_the_key(pg, phoenix, table):
    pg.run(f"INSERT INTO t VALUES (0, '{PAST}', 0)")
    pg.run(f"INSERT INTO t SELECT generate_series(1, 49), '{PAST}', 0")
    pg.run("UPDATE t SET n = 1 WHERE k < 10")
    pg.run(f"UPDATE t SET n = n + 1 WHERE k = 0 AND made = '{PAST}'")
    assert {cell.timestamp for cell in phoenix.dump(table)} == {PAST_MS}
    # Phoenix turns this condition into a range of cell times.
    query = f"SELECT count(*), sum(n) FROM {table} WHERE made < TO_DATE('2021-01-01')"
    assert phoenix.sql(query) == [("50", "11")]

    assert pg.failure(f"INSERT INTO t VALUES (0, '{PAST}')").sqlstate == "23505"
    assert pg.failure("INSERT INTO t VALUES (0, '1969-12-31')").sqlstate.startswith("22")


def test_time_left_out_is_now(pg, phoenix, table):
    pg.run("INSERT INTO t (k, n) VALUES (1, 1)")
    made = pg.value("SELECT (extract(epoch FROM made) * 1000)::bigint FROM t")
    assert abs(made - time.time() * 1000) < 60_000
    assert {cell.timestamp for cell in phoenix.dump(table)} == {made}


def test_no_write_is_silently_hidden(pg, table):
    pg.run(f"INSERT INTO t VALUES (1, '{PAST}', 1), (2, '{PAST}', 2), (3, '2200-01-01', 3)")
    pg.run("DELETE FROM t WHERE k IN (1, 3)")
    pg.run("UPDATE t SET n = NULL WHERE k = 2")
    assert pg.rows("SELECT k, n FROM t") == [(2, None)]

    assert pg.failure(f"INSERT INTO t VALUES (1, '{PAST}', 1)").sqlstate == "55000"
    assert pg.rows("SELECT k, n FROM t") == [(2, None)]

    # Whether this one is hidden depends on how the NULL was stored.
    try:
        pg.run("UPDATE t SET n = 2")
    except psycopg.errors.ObjectNotInPrerequisiteState:
        assert pg.rows("SELECT k, n FROM t") == [(2, None)]
    else:
        assert pg.rows("SELECT k, n FROM t") == [(2, 2)]
