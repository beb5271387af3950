"""Every row once, or an error, while regions change under a query."""

import itertools
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.postgres import Session

ROWS = 400
EVERY_ROW = list(range(ROWS))
QUERY = "SELECT n FROM t WHERE length(filler) = 100000"
LOOKUPS = f"{QUERY} AND n = ANY ('{{{','.join(map(str, EVERY_ROW))}}}')"
TOTALS = "SELECT count(*), sum(n) FROM t"
LEASE_SECONDS = 10


def key(n):
    return (n + 2**31).to_bytes(4).hex()


@pytest.fixture
def table(pg, phoenix, scratch):
    """40 MB in two regions, so that a cursor leaves scanners open."""
    name = f"{scratch}.T"
    phoenix.sql(f"CREATE TABLE {name} (n INTEGER PRIMARY KEY, filler VARCHAR) SPLIT ON (200)")
    upsert = f"UPSERT INTO {name} VALUES (?, LPAD('x', 100000, 'x'))"
    phoenix.request("batch", upsert, *(f"int:{n}" for n in EVERY_ROW))
    pg.import_schema(scratch)
    return name


EVENTS = {
    "split": lambda phoenix, table: [phoenix.hbase("split", table, key(n)) for n in (100, 300)],
    "merge": lambda phoenix, table: phoenix.hbase("merge", table),
    "reopen": lambda phoenix, table: phoenix.hbase("reopen", table),
    "compaction": lambda phoenix, table: phoenix.hbase("compact", table),
    "lease expiry": lambda phoenix, table: time.sleep(LEASE_SECONDS + 3),
}


@pytest.mark.parametrize("event", EVENTS)
def test_resuming(pg, phoenix, table, event):
    """Under a scan each way, a range, key lookups, and another session's cached locations."""
    expected = {"scan": EVERY_ROW, "ranges": EVERY_ROW[5:150] + EVERY_ROW[160:], "keys": EVERY_ROW}
    pg.run(f"""
        BEGIN;
        DECLARE scan CURSOR FOR {QUERY};
        DECLARE ranges CURSOR FOR {QUERY} AND (n BETWEEN 5 AND 149 OR n >= 160);
        DECLARE keys CURSOR FOR {LOOKUPS};
        DECLARE reversed CURSOR FOR {QUERY} ORDER BY n DESC""")
    backwards = pg.column("FETCH 30 reversed")
    rows = {cursor: pg.column(f"FETCH 30 {cursor}") for cursor in expected}
    with Session(pg.database) as idle, Session(pg.database) as adding:
        idle.run(QUERY)
        assert "Server Aggregate" in adding.scan(TOTALS)
        EVENTS[event](phoenix, table)
        assert sorted(idle.column(LOOKUPS)) == EVERY_ROW
        assert adding.rows(TOTALS) == [(ROWS, sum(EVERY_ROW))]
    for cursor in expected:
        before = pg.requests()
        assert sorted(rows[cursor] + pg.column(f"FETCH ALL {cursor}")) == expected[cursor], cursor
        assert cursor == "keys" or pg.requests() > before, "the scan had ended before the event"
    before = pg.requests()
    assert backwards + pg.column("FETCH ALL reversed") == EVERY_ROW[::-1]
    assert pg.requests() > before, "the scan had ended before the event"
    pg.run("COMMIT")
    assert pg.value("SELECT count(*) FROM phx_regions('t')") == len(phoenix.hbase("regions", table))


def test_scans_while_regions_keep_changing(pg, phoenix, table):
    def churn():
        for event in ("split", "reopen", "merge", "reopen"):
            EVENTS[event](phoenix, table)

    with ThreadPoolExecutor(1) as pool:
        churning = pool.submit(churn)
        for query in itertools.cycle([QUERY, LOOKUPS]):
            assert sorted(pg.column(query)) == EVERY_ROW
            assert pg.rows(TOTALS) == [(ROWS, sum(EVERY_ROW))]
            assert pg.column("SELECT n FROM t ORDER BY n DESC") == EVERY_ROW[::-1]
            if churning.done():
                break
        churning.result()


def test_disabled_table(pg, phoenix, table):
    pg.run(f"BEGIN; DECLARE c CURSOR FOR {QUERY}; MOVE 10 c")
    phoenix.hbase("disable", table)
    assert pg.failure("MOVE ALL c").sqlstate == "55000"
    pg.run("ROLLBACK")
    with Session(pg.database) as fresh:
        for session, query in itertools.product([pg, fresh], [QUERY, QUERY + " AND n = 1"]):
            failure = session.failure(query)
            assert (failure.sqlstate, table in failure.message) == ("55000", True), failure
    phoenix.hbase("enable", table)
    assert sorted(pg.column(QUERY)) == EVERY_ROW


def test_dropped_table(pg, phoenix, table):
    pg.run(f"BEGIN; DECLARE c CURSOR FOR {QUERY}; MOVE 10 c")
    phoenix.sql(f"DROP TABLE {table}")
    assert pg.failure("MOVE ALL c").sqlstate == "42P01"
    pg.run("ROLLBACK")
    assert pg.failure(QUERY).sqlstate == "42P01"


def test_hbase_table_dropped_behind_phoenix(pg, phoenix, table):
    pg.run(QUERY)
    phoenix.hbase("drop", table)
    failure = pg.failure(QUERY)
    assert (failure.sqlstate, table in failure.message) == ("42P01", True), failure
