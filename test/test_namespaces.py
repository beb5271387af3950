"""A cluster where Phoenix maps its schemas to HBase namespaces."""

import pytest
from support import schemas
from support.cluster import running_cluster
from support.postgres import new_database


@pytest.fixture(scope="module")
def mapped():
    cluster = running_cluster("namespaces")
    schemas.provide(cluster, [schemas.script_schema("namespaces")])
    return cluster


@pytest.fixture(params=["zookeeper", "masters"])
def pg(pg, mapped, request):
    port = mapped.zookeeper_port if request.param == "zookeeper" else mapped.master_port
    pg.create_server("mapped", **{request.param: f"localhost:{port}"})
    pg.import_schema("t_namespaces", "mapped")
    return pg


def test_table(pg):
    assert pg.rows("SELECT * FROM items ORDER BY id") == [(1, "one"), (2, "two"), (3, "three")]
    scan = pg.scan("SELECT * FROM items WHERE id = 2")
    assert (scan["HBase Table"], scan["Rows Fetched"]) == ("T_NAMESPACES:ITEMS", 1)
    assert pg.value("SELECT count(*) FROM phx_regions('items')") == 2


def test_view(pg):
    assert pg.rows("SELECT * FROM later ORDER BY id") == [(2, "two"), (3, "three")]
    assert pg.scan("TABLE later")["HBase Table"] == "T_NAMESPACES:ITEMS"


def test_view_over_a_raw_table(pg):
    assert pg.rows("TABLE raw") == [("a", "b")]


def test_table_without_a_schema(pg):
    pg.run("CREATE FOREIGN TABLE t_namespaces_bare (id int) SERVER mapped")
    assert pg.column("TABLE t_namespaces_bare") == [7]
    assert pg.scan("TABLE t_namespaces_bare")["HBase Table"] == "T_NAMESPACES_BARE"


def test_system_schema(pg):
    pg.import_schema("system", "mapped", into="system")
    query = """SELECT table_name FROM system.catalog
               WHERE table_schem = 'T_NAMESPACES' AND table_type IS NOT NULL ORDER BY 1"""
    assert pg.column(query) == ["ITEMS", "LATER", "RAW"]
    assert pg.scan(query)["HBase Table"] == "SYSTEM:CATALOG"


def test_schema_with_no_tables(pg):
    pg.import_schema("t_namespaces_empty", "mapped", into="empty")
    assert pg.value("SELECT count(*) FROM pg_class WHERE relnamespace = 'empty'::regnamespace") == 0


def test_join_across_clusters(pg, shop):
    pg.import_schema(shop)
    query = "SELECT name, square FROM items JOIN numbers ON n = id ORDER BY id"
    assert pg.rows(query) == [("one", 1), ("two", 4), ("three", 9)]


@pytest.mark.native
def test_creating_a_table(mapped):
    with new_database(mapped) as pg, mapped.agent() as phoenix:
        pg.run("""CREATE FOREIGN TABLE made (k int, v text) SERVER hbase
                      OPTIONS (schema_name 'T_NAMESPACES_NONE', primary_key 'k')""")
        assert pg.failure("SELECT phx_create_table('made')").sqlstate == "3F000"
        pg.run("ALTER FOREIGN TABLE made OPTIONS (SET schema_name 'T_NAMESPACES')")
        pg.run("SELECT phx_create_table('made')")
        try:
            pg.run("ALTER FOREIGN TABLE made ADD n int; SELECT phx_alter_table('made')")
            pg.run("INSERT INTO made VALUES (1, 'a', 2)")
            pg.run("SELECT phx_create_index('made', 'made_v', 'v', 'n')")
            query = "SELECT n FROM T_NAMESPACES.MADE WHERE v = 'a'"
            assert "T_NAMESPACES:MADE_V" in phoenix.sql(f"EXPLAIN {query}")[0][0]
            assert phoenix.sql(query) == [("2",)]
        finally:
            pg.run("SELECT phx_drop_table('made')")
        assert phoenix.hbase("tables", "T_NAMESPACES:MADE") == []
