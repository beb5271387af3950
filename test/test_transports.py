"""A share of the other topics, through the gateways. PHX_GATEWAY runs them all that way."""

import itertools
from collections import Counter
from random import Random

import pytest
import test_cells
import test_index_changes
import test_indexes
import test_plain_ddl
import test_plain_property
import test_property
import test_query_property
import test_regress
import test_write_property
from support import indexed, schemas
from support.postgres import new_database
from test_cells import cells  # noqa: F401 (a fixture)
from test_write_property import local  # noqa: F401 (a fixture)

pytestmark = pytest.mark.native

MODES = ["buffered-binary", "framed-compact"]


def spread(name, values, label=str):
    """Runs a test for each value, through each gateway in turn."""
    pairs = zip(values, itertools.cycle(MODES))
    return pytest.mark.parametrize(
        (name, "mode"), [pytest.param(v, mode, id=f"{label(v)}-{mode}") for v, mode in pairs]
    )


def name_of(table):
    return table.name


@pytest.fixture
def mode():
    return MODES[0]


@pytest.fixture
def pg(cluster, mode):
    with new_database(cluster.through(mode)) as session:
        yield session


@pytest.fixture
def plain_pg(plain_cluster, mode):
    with new_database(plain_cluster.through(mode)) as session:
        yield session


@spread("topic", test_regress.GATEWAY_TOPICS)
def test_topic(cluster, pg, tmp_path, topic, mode):
    test_regress.check_topic(cluster.through(mode), pg, tmp_path, topic)


@spread("table", test_property.TABLES[::12], name_of)
def test_conditions(cluster, pg, table):
    schemas.provide(cluster, [table.schema()])
    test_property.test_answers_as_a_local_copy(pg, table)


@spread("table", test_query_property.TABLES[::-15], name_of)
def test_queries(cluster, pg, table):
    schemas.provide(cluster, [table.schema()])
    test_query_property.test_answers_as_a_local_copy(pg, Counter(), table)


@spread("table", [t for t in test_plain_property.TABLES if not t.is_ours][:2], name_of)
def test_queries_of_plain_tables(plain_pg, hbase, discard, table):
    test_plain_property.test_answers_as_a_local_copy(plain_pg, hbase, discard, Counter(), table)


@pytest.mark.parametrize("mode", MODES)
def test_colocated_index(plain_pg, plain_name):
    indexed.define(plain_pg, plain_name)
    plain_pg.run("SELECT phx_create_table('t')")
    plain_pg.run("INSERT INTO t VALUES (1, 'a', 1), (2, 'b', 2), (3, 'c', 3)")
    plain_pg.run(indexed.CREATE_INDEX)
    plain_pg.run("""UPDATE t SET tag = 'x' WHERE id = 1; UPDATE t SET n = n + 1 WHERE id = 2;
                    UPDATE t SET id = 4 WHERE tag = 'c'""")
    indexed.assert_reads(plain_pg, [(1, "x", 1), (2, "b", 3), (4, "c", 3)])
    assert indexed.audit(plain_pg) == indexed.Audit(3)


@spread("table", ["salted", "packed"])
def test_transactions(pg, local, table):  # noqa: F811
    test_write_property.run_transactions(pg, local, Random(f"gateway {table}"), 60)


@spread("name", list(test_indexes.SHAPES)[::12])
def test_index_upkeep(cluster, pg, phoenix, name):
    schemas.provide(cluster, [test_indexes.schema_of(test_indexes.SHAPES[name])])
    test_indexes.test_same_cells(pg, phoenix, name)


def test_local_index_through_a_split(pg, phoenix, scratch):
    test_index_changes.test_local_index_through_a_split(pg, phoenix, scratch)


def test_create_import_and_drop(plain_cluster, plain_pg, hbase, mode):
    test_plain_ddl.test_create_import_and_drop(plain_cluster.through(mode), plain_pg, hbase)


def test_a_row_of_a_million_cells(cells, hbase, plain_name):  # noqa: F811
    test_cells.test_a_row_of_a_million_cells(cells, hbase, plain_name)
