"""Random plain tables, on an HBase without Phoenix: bytes as Python makes them, answers as a
local copy gives them.

PHX_SEED, PHX_QUERIES (for each table), PHX_PLAIN_TABLES and PHX_INDEXED_TABLES choose another or a
longer run.
"""

import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest
from support.agent import Cell
from support.generate.plain_tables import indexed_tables, plain_tables
from support.index_trial import IndexTrial
from support.postgres import new_database
from support.trial import Trial

SEED = int(os.environ.get("PHX_SEED", "1"))
TABLES = plain_tables(SEED, int(os.environ.get("PHX_PLAIN_TABLES", "16")))
INDEXED_TABLES = indexed_tables(SEED, int(os.environ.get("PHX_INDEXED_TABLES", "6")))
QUERIES = int(os.environ.get("PHX_QUERIES", "30"))

# What EXPLAIN shows of each feature, and the least share of all queries that must use it.
FEATURES = {
    r"Key Ranges: ": 0.3,
    r"Server Filter: ": 0.03,
    r"Key Order: ": 0.03,
    r"Batched Key Join": 0.03,
}
INDEX_FEATURES = {
    r"  Index: i\d\n": 0.2,
    r"  Index: .* AND ": 0.01,
    r"  Index: .* OR ": 0.01,
    r"  Index: i\d\n.*\n *Server Filter: ": 0.02,
    r"  Index: i\d\n(.*\n){0,2} *Key Order: ": 0.01,
    r"Batched Key Join[\s\S]*  Index: ": 0.01,
}


@pytest.fixture(scope="module")
def tally():
    return Counter()


def prepare(hbase, discard, table):
    """Returns the rest of the setup, which is SQL."""
    discard(table.hbase_table)
    setup = table.in_postgres()
    if table.is_ours:
        return setup + "; SELECT phx_create_table('remote'); INSERT INTO remote TABLE local"
    hbase.hbase("create", table.hbase_table, "a", "b", "z")
    hbase.put(table.hbase_table, table.stored_cells(Random(SEED)))
    return setup


@pytest.mark.parametrize("table", TABLES, ids=lambda table: table.name)
def test_answers_as_a_local_copy(plain_pg, hbase, discard, tally, table):
    setup = prepare(hbase, discard, table)
    Trial(plain_pg, table, tally, FEATURES).run(QUERIES, setup)

    if table.is_ours:
        stored = {Cell(*cell[:4]) for cell in hbase.dump(table.hbase_table)}
        markers = {cell for cell in stored if cell.qualifier == b"_0"}
        assert stored - markers == set(table.stored_cells())
        assert {cell.row for cell in markers} == set(map(table.row_key, table.rows))


def test_the_queries_used_every_feature(tally):
    if tally["tables"] < len(TABLES):
        pytest.skip("only some of the tables were tried")
    assert_variety(tally, FEATURES)


def assert_variety(tally, features):
    print(dict(tally))
    assert tally["refused"] < tally["queries"] / 20
    assert tally["refused changes"] < tally["changes"]
    assert [f for f, share in features.items() if tally[f] < share * tally["queries"]] == []


def try_with_indexes(cluster, discard, table):
    with new_database(cluster) as pg, cluster.agent() as hbase:
        trial = IndexTrial(hbase, pg, table, Counter(), INDEX_FEATURES)
        trial.run(QUERIES, prepare(hbase, discard, table))
        return trial.tally


def test_indexes_through_changes_of_rows_and_regions(plain_cluster, discard):
    # The tables run side by side, since they mostly wait for HBase's master.
    with ThreadPoolExecutor(6) as pool:
        tallies = pool.map(lambda t: try_with_indexes(plain_cluster, discard, t), INDEXED_TABLES)
        assert_variety(sum(tallies, Counter()), INDEX_FEATURES)
