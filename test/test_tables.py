"""Tables with awkward layouts, created through Phoenix and compared with a local copy."""

from collections import Counter

import pytest
from support import schemas, vectors
from support.postgres import literal
from support.vectors import foreign_table, local_name, schema_of

CASES = {case["name"]: case for case in vectors.load("tables")}
CONDITIONS = [(name, *where) for name, case in CASES.items() for where in case["where"]]

pushdown_on_and_off = pytest.mark.parametrize("pushdown", ["on", "off"])


def load(pg, case):
    """Creates NAME.remote and NAME.local, with the lower-case columns that conditions use."""
    name = case["name"]
    columns = [f'"{local_name(column).lower()}"' for column, _ in case["columns"]]
    types = [vectors.bytewise(vectors.imported_type(kind)) for _, kind in case["columns"]]
    rows = [f"({', '.join(map(literal, row))})" for row in case["rows"]]
    pg.import_schema(name.upper(), into=name)
    pg.run(f"""
        CREATE VIEW {name}.remote ({", ".join(columns)}) AS TABLE {foreign_table(case)};
        CREATE TABLE {name}.local ({", ".join(map(" ".join, zip(columns, types, strict=True)))});
        INSERT INTO {name}.local VALUES {", ".join(rows)}""")


@pytest.fixture(scope="module", autouse=True)
def _phoenix_tables(cluster):
    schemas.provide(cluster, map(schema_of, CASES.values()))


@pytest.fixture
def pg(shared_pg, name):
    if shared_pg.value(f"SELECT to_regclass('{name}.local') IS NULL"):
        load(shared_pg, CASES[name])
    return shared_pg


def assert_same_rows(pg, name, shown, condition="true"):
    """Returns how many rows HBase sent."""
    query = f"SELECT ROW({shown})::text FROM {name}.%s t WHERE "
    remote, local = (query % table + condition for table in ("remote", "local"))
    assert Counter(pg.column(remote)) == Counter(pg.column(local))
    return pg.fetched(remote)


@pytest.mark.parametrize("name", CASES)
def test_import(pg, name):
    case = CASES[name]
    assert pg.rows(f"""
        SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute
        WHERE attrelid = '{foreign_table(case)}'::regclass AND attnum > 0 ORDER BY attnum""") == [
        (local_name(column), vectors.imported_type(kind)) for column, kind in case["columns"]
    ]


@pushdown_on_and_off
@pytest.mark.parametrize("name", CASES)
def test_all_rows(pg, name, pushdown):
    """Also each column alone, and none: a row must not vanish when its cells are not asked for."""
    case = CASES[name]
    columns = [f'"{local_name(column).lower()}"' for column, _ in case["columns"]]
    with pg.setting("phx_fdw.pushdown", pushdown):
        for shown in ["t.*", "", *columns]:
            assert assert_same_rows(pg, name, shown) == case["fetched"][pushdown], shown


@pushdown_on_and_off
@pytest.mark.parametrize(("name", "condition", "fetched"), CONDITIONS)
def test_condition(pg, name, condition, fetched, pushdown):
    with pg.setting("phx_fdw.pushdown", pushdown):
        got = assert_same_rows(pg, name, "t.*", condition)
    assert got == (fetched if pushdown == "on" else CASES[name]["fetched"]["off"])
