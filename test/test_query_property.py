"""Random joins, orders, limits and groups: the foreign table must answer as a local copy does.

PHX_SEED, PHX_QUERIES (for each table), PHX_TABLES, PHX_DENSE_TABLES and PHX_INDEXED_TABLES choose
another or a longer run. An indexed table takes about ten regions, and the test cluster's heap has
room for a few hundred in all, so try more seeds rather than more tables.
"""

import os
from collections import Counter

import pytest
from support import schemas
from support.generate.dense_tables import dense_tables
from support.generate.kinds import SCALARS
from support.generate.tables import random_tables
from support.postgres import Session
from support.trial import Trial

USUAL_SEED = 1
SEED = int(os.environ.get("PHX_SEED", USUAL_SEED))
TABLES = [
    *random_tables(SEED, int(os.environ.get("PHX_TABLES", len(SCALARS)))),
    *dense_tables(SEED, int(os.environ.get("PHX_DENSE_TABLES", "3")), indexed=False),
    *dense_tables(SEED, int(os.environ.get("PHX_INDEXED_TABLES", "4")), indexed=True),
]
QUERIES = int(os.environ.get("PHX_QUERIES", "24"))

# What EXPLAIN shows of each feature, and the least share of all queries that must use it.
FEATURES = {
    r"  Index: ": 0.025,
    r"Server Filter: ": 0.1,
    r"Skip Scan: ": 0.01,
    r"Key Order: ": 0.07,
    r"Local Sort: ": 0.0005,  # once
    r"Server Limit: \d+\n": 0.03,
    r"Server Limit: .* from each region": 0.01,
    r"Server Aggregate: ": 0.03,
    r"Local Aggregate: ": 0.0005,
    r"Batched Key Join": 0.04,
    r"Merge .*Join": 0.01,
    r"Foreign Scan.* loops=([2-9]|\d\d)": 0.03,
    r"Parallel Foreign Scan": 0.03,
}


@pytest.fixture(scope="module")
def tally(cluster):
    """Counts the tables and queries that were tried, and the plans that had each feature."""
    built = [table.schema() for table in TABLES]
    schemas.provide(cluster, reversed(built))
    yield Counter()
    if SEED != USUAL_SEED:
        for schema in built:
            schemas.discard(cluster, schema)


@pytest.mark.parametrize("table", TABLES, ids=lambda table: table.name)
def test_answers_as_a_local_copy(shared_pg, tally, table):
    with Session(shared_pg.database) as pg:
        if "und-x-icu" in table.in_postgres():
            pg.need_icu()
        Trial(pg, table, tally, FEATURES).run(QUERIES, table.in_postgres())


@pytest.mark.native
def test_the_queries_used_every_feature(tally):
    if tally["tables"] < len(TABLES):
        pytest.skip("only some of the tables were tried")
    print(dict(tally))
    assert tally["refused"] < tally["queries"] / 20
    assert tally["refused changes"] < tally["changes"]
    assert [f for f, share in FEATURES.items() if tally[f] < share * tally["queries"]] == []
