"""Reading in reverse, while the table changes between one request and the next."""

import itertools

import pytest
from support.wiretap import both_transports, wiretap

ROWS = 1200
QUERY = "SELECT k FROM t WHERE n = 1 ORDER BY k DESC"
KEPT = [n * 10_000 for n in reversed(range(ROWS))]


@pytest.fixture
def table(pg, phoenix, scratch):
    name = f"{scratch}.T"
    phoenix.sql(f"CREATE TABLE {name} (k INTEGER PRIMARY KEY, n INTEGER)")
    pg.import_schema(scratch)
    pg.run(f"INSERT INTO t SELECT unnest(ARRAY{KEPT}), 1; SET enable_sort = off")
    assert pg.scan(QUERY)["Key Order"] == "k DESC"
    return name


@both_transports
def test_flush_before_each_request(cluster, pg, phoenix, table, transport):
    """HBase 2.6 stumbles over a new file with only later writes, one on each side of the scan."""

    def flush(_):
        phoenix.sql(f"""UPSERT INTO {table} VALUES (-1, 0);
                        UPSERT INTO {table} VALUES ({KEPT[0] + 1}, 0)""")
        phoenix.hbase("flush", table)

    with wiretap(cluster, pg, transport) as tap:
        pg.run(QUERY)
        tap.on_request = flush
        assert pg.column(QUERY) == KEPT


@both_transports
def test_stretch_that_fills_after_it_was_scouted(cluster, pg, phoenix, table, transport):
    added = range(KEPT[0] - 1, KEPT[0] - 3000, -1)
    scans = itertools.count(1)

    def fill(kind):
        if kind in ("Scan", "openScanner", "getScannerResults") and next(scans) == 2:
            phoenix.request(
                "batch", f"UPSERT INTO {table} VALUES (?, 1)", *(f"int:{k}" for k in added)
            )

    with wiretap(cluster, pg, transport) as tap:
        pg.run(QUERY)
        tap.on_request = fill
        assert pg.column(QUERY) == [KEPT[0], *added, *KEPT[1:]]
