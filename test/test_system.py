"""Phoenix's own tables, imported like any other."""

from collections import Counter

import pytest


@pytest.fixture
def pg(pg):
    pg.import_schema("system")
    return pg


def test_every_table_imports_and_reads(pg, phoenix):
    tables = phoenix.sql("SELECT TABLE_NAME FROM SYSTEM.CATALOG WHERE TABLE_TYPE = 's'")
    imported = pg.column("SELECT foreign_table_name FROM information_schema.foreign_tables")
    assert sorted(imported) == sorted(name.lower() for (name,) in tables)
    for table in imported:
        pg.run(f'SELECT t::text FROM "{table}" t')


def test_catalog_reads_as_in_phoenix(pg, phoenix, shop):
    columns = """tenant_id, table_name, column_name, column_family, table_type, data_type,
        ordinal_position, key_seq, salt_buckets, encoding_scheme, table_seq_num"""
    condition = f"tenant_id IS NULL AND table_schem = '{shop}'"
    expected = phoenix.sql(f"SELECT {columns} FROM SYSTEM.CATALOG WHERE {condition}")
    query = f"SELECT {columns} FROM catalog WHERE {condition}"
    got = [tuple(None if v is None else str(v) for v in row) for row in pg.rows(query)]
    assert Counter(got) == Counter(expected)
    assert pg.fetched(query) == len(expected) > 0


def test_tables_are_read_only(pg):
    assert pg.value("""
        SELECT bool_and('updatable=false' = ANY (coalesce(ftoptions, '{}')))
        FROM pg_foreign_table""")


def test_missing_schema_is_told_beside_those_that_exist(pg):
    failure = pg.failure("IMPORT FOREIGN SCHEMA absent FROM SERVER hbase INTO public")
    assert failure.sqlstate == "HV00Q"
    assert failure.hint.startswith('The schemas are "default" for tables that have none, "')
