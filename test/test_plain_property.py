"""Random plain tables, on an HBase without Phoenix: bytes as Python makes them, answers as a
local copy gives them.

PHX_SEED, PHX_QUERIES (for each table) and PHX_PLAIN_TABLES choose another or a longer run.
"""

import os
from collections import Counter
from random import Random

import pytest
from support.agent import Cell
from support.generate.plain_tables import plain_tables
from support.trial import Trial

SEED = int(os.environ.get("PHX_SEED", "1"))
TABLES = plain_tables(SEED, int(os.environ.get("PHX_PLAIN_TABLES", "16")))
QUERIES = int(os.environ.get("PHX_QUERIES", "30"))

# What EXPLAIN shows of each feature, and the least share of all queries that must use it.
FEATURES = {
    r"Key Ranges: ": 0.3,
    r"Server Filter: ": 0.03,
    r"Key Order: ": 0.03,
    r"Batched Key Join": 0.03,
}


@pytest.fixture(scope="module")
def tally():
    return Counter()


@pytest.mark.parametrize("table", TABLES, ids=lambda table: table.name)
def test_answers_as_a_local_copy(plain_pg, hbase, discard, tally, table):
    discard(table.hbase_table)
    setup = table.in_postgres()
    if table.is_ours:
        setup += "; SELECT phx_create_table('remote'); INSERT INTO remote TABLE local"
    else:
        hbase.hbase("create", table.hbase_table, "a", "b", "z")
        hbase.put(table.hbase_table, table.stored_cells(Random(SEED)))
    Trial(plain_pg, table, tally, FEATURES).run(QUERIES, setup)

    if table.is_ours:
        stored = {Cell(*cell[:4]) for cell in hbase.dump(table.hbase_table)}
        markers = {cell for cell in stored if cell.qualifier == b"_0"}
        assert stored - markers == set(table.stored_cells())
        assert {cell.row for cell in markers} == set(map(table.row_key, table.rows))


def test_the_queries_used_every_feature(tally):
    if tally["tables"] < len(TABLES):
        pytest.skip("only some of the tables were tried")
    print(dict(tally))
    assert tally["refused"] < tally["queries"] / 20
    assert tally["refused changes"] < tally["changes"]
    assert [f for f, share in FEATURES.items() if tally[f] < share * tally["queries"]] == []
