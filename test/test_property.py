"""Random tables, rows and conditions: the foreign table must answer as a local copy does.

PHX_SEED, PHX_TABLES and PHX_CONDITIONS (for each table) choose another or a longer run.
"""

import os
from collections import Counter
from random import Random

import psycopg
import pytest
from support import schemas
from support.generate import conditions
from support.generate.kinds import SCALARS
from support.generate.tables import random_tables

USUAL_SEED = 1
SEED = int(os.environ.get("PHX_SEED", USUAL_SEED))
TABLES = random_tables(SEED, int(os.environ.get("PHX_TABLES", len(SCALARS))))
CONDITIONS = int(os.environ.get("PHX_CONDITIONS", "200"))
ZONES = ["UTC", "America/New_York", "America/New_York", "Australia/Lord_Howe"]


@pytest.fixture(scope="module", autouse=True)
def _phoenix_tables(cluster):
    built = [table.schema() for table in TABLES]
    schemas.provide(cluster, built)
    yield
    if SEED != USUAL_SEED:
        for schema in built:
            schemas.discard(cluster, schema)


def fault(pg, shown, condition):
    """Says what is wrong with the foreign table's answer, if anything."""
    arguments = f"({', '.join(condition.arguments)})" if condition.arguments else ""
    pg.run("DEALLOCATE ALL")
    for table in ("local", "remote"):
        pg.run(f"PREPARE {table} AS SELECT ROW({shown})::text FROM {table} WHERE {condition.sql}")
    expected = Counter(pg.column(f"EXECUTE local{arguments}"))
    try:
        got = Counter(pg.column(f"EXECUTE remote{arguments}"))
    except psycopg.Error as error:
        if pg.connection.broken:
            error.add_note(str(condition))
            raise
        return f"error: {error}"
    if got != expected:
        return f"missing {list(expected - got)[:3]}, surplus {list(got - expected)[:3]}"
    if condition.exact and (fetched := pg.fetched(f"EXECUTE remote{arguments}")) != got.total():
        return f"fetched {fetched} rows to return {got.total()}"
    return None


@pytest.mark.parametrize("table", TABLES, ids=lambda table: table.name)
def test_answers_as_a_local_copy(pg, table):
    if "und-x-icu" in table.in_postgres():
        pg.need_icu()
    rng = Random(table.name)
    names = [column.name for column in table.columns]
    zone = rng.choice(ZONES)
    pg.run(table.in_postgres())
    pg.run(conditions.SETUP)
    pg.run(f"SET timezone = '{zone}'; SET plan_cache_mode = force_generic_plan")
    declared = ", ".join(column.in_postgres() for column in table.columns)
    about = f"{table.in_phoenix()}\ndeclared as ({declared}) in {zone}"

    assert not fault(pg, ", ".join(names), conditions.Condition("true", True, [])), about
    faults = []
    for _ in range(CONDITIONS):
        shown = ", ".join(rng.sample(names, rng.randint(1, len(names))))
        condition = conditions.random_condition(rng, table)
        if found := fault(pg, shown, condition):
            faults.append(f"{condition.sql!r} {condition.arguments}\n    ({shown}): {found}")
    if faults:
        shortest = "\n".join(sorted(faults, key=len)[:8])
        pytest.fail(f"{about}\n{len(faults)} faults, the shortest:\n{shortest}", pytrace=False)
