"""Random joins, orders, limits and groups: the foreign table must answer as a local copy does.

PHX_SEED, PHX_QUERIES (for each table), PHX_TABLES, PHX_DENSE_TABLES and PHX_INDEXED_TABLES choose
another or a longer run. An indexed table takes about ten regions, and the test cluster's heap has
room for a few hundred in all, so try more seeds rather than more tables.
"""

import os
import re
from collections import Counter
from random import Random

import psycopg
import pytest
from support import schemas
from support.generate import conditions, queries
from support.generate.dense_tables import dense_tables
from support.generate.joins import JoinWriter, create_probes
from support.generate.kinds import SCALARS
from support.generate.queries import TABLE, Query
from support.generate.tables import random_tables
from support.judge import Judge, answer, settings
from support.postgres import Session

USUAL_SEED = 1
SEED = int(os.environ.get("PHX_SEED", USUAL_SEED))
TABLES = [
    *random_tables(SEED, int(os.environ.get("PHX_TABLES", len(SCALARS)))),
    *dense_tables(SEED, int(os.environ.get("PHX_DENSE_TABLES", "3")), indexed=False),
    *dense_tables(SEED, int(os.environ.get("PHX_INDEXED_TABLES", "4")), indexed=True),
]
QUERIES = int(os.environ.get("PHX_QUERIES", "24"))
TRANSACTIONS = 2
ZONES = ["UTC", "America/New_York", "Australia/Lord_Howe"]

SHAPES = {
    JoinWriter.filtered: 3,
    JoinWriter.in_key_order: 4,
    JoinWriter.top_rows: 2,
    JoinWriter.extremes: 1,
    JoinWriter.grouped: 4,
    JoinWriter.joined: 3,
    JoinWriter.semi_joined: 2,
    JoinWriter.rescanned: 1,
}

PARALLEL = [
    "parallel_setup_cost = 0",
    "parallel_tuple_cost = 0",
    "min_parallel_table_scan_size = 0",
]

# What EXPLAIN shows of each feature, and the least share of all queries that must use it.
FEATURES = {
    r"  Index: ": 0.025,
    r"Server Filter: ": 0.1,
    r"Skip Scan: ": 0.01,
    r"Key Order: ": 0.07,
    r"Local Sort: ": 0.001,
    r"Server Limit: \d+\n": 0.03,
    r"Server Limit: .* from each region": 0.01,
    r"Server Aggregate: ": 0.03,
    r"Local Aggregate: ": 0.001,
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


class Trial:
    """Puts queries to one table in every way, and collects the faults."""

    def __init__(self, pg, table, tally):
        self.pg = pg
        self.table = table
        self.tally = tally
        self.rng = Random(f"queries {table.name}")
        self.changes = []
        self.faults = []

    def ask_some(self, count):
        for shape in self.rng.choices(list(SHAPES), list(SHAPES.values()), k=count):
            self.ask(shape(JoinWriter(self.rng, self.table)))

    def ask(self, query):
        try:
            judge = Judge(self.pg, query)
        except (psycopg.DataError, psycopg.NotSupportedError):
            # Such as a FULL JOIN with no equality, or a numeric beyond the range of a float.
            self.tally["refused"] += 1
            return
        self.tally["queries"] += 1
        plain = query.plain("remote")
        prepare, execute = query.prepared("remote")
        plans = self._check(judge, [], plain, explain="ANALYZE")
        self._check(judge, ["phx_fdw.pushdown = off"], plain)
        self._check(judge, ["plan_cache_mode = force_generic_plan"], execute, prepare=prepare)
        plans += self._check(judge, PARALLEL, plain, explain="ANALYZE false", only_if="Gather")
        self.tally.update(feature for feature in FEATURES if re.search(feature, plans))

    def change(self):
        """Makes one change to both tables, unless the foreign table cannot take it."""
        query = JoinWriter(self.rng, self.table).change()
        targets = ["remote", "local"] if TABLE in query.sql else ["remote"]
        try:
            with self.pg.connection.transaction():
                self.pg.run(";".join(f"SET {setting}" for setting in query.settings))
                counts = {self.pg.changed(query.plain(target)) for target in targets}
                self.pg.run(";".join(f"RESET {s.split()[0]}" for s in query.settings))
        except (psycopg.DataError, psycopg.NotSupportedError, psycopg.IntegrityError):
            self.tally["refused changes"] += 1
            return
        self.tally["changes"] += 1
        self.changes.append(query.plain("remote"))
        if len(counts) > 1:
            self._note(query.settings, self.changes[-1], f"the counts differ: {counts}")

    def _check(self, judge, mode, sql, *, prepare="", explain="", only_if=""):
        """Returns the plan, if asked to explain."""
        chosen = [*judge.query.settings, *mode]
        plan = ""
        try:
            with settings(self.pg, chosen):
                if prepare:
                    self.pg.run(f"DEALLOCATE ALL; {prepare}")
                if explain:
                    plan = "\n".join(self.pg.column(f"EXPLAIN ({explain}, COSTS off) {sql}"))
                found = judge.fault(answer(self.pg, sql)) if only_if in plan else None
        except psycopg.Error as error:
            if self.pg.connection.broken:
                error.add_note(f"{chosen} {prepare!r} {sql!r}\nafter {self.changes}")
                raise
            found = f"error: {error}"
        if found:
            self._note(chosen, f"{prepare}; {sql}" if prepare else sql, f"{found}\n{plan}")
        return plan

    def _note(self, chosen, sql, found):
        after = "".join(f"\n    after {change!r}" for change in self.changes)
        self.faults.append(f"{sql!r}\n    with {list(chosen)}{after}\n    {found}")


@pytest.mark.parametrize("table", TABLES, ids=lambda table: table.name)
def test_answers_as_a_local_copy(shared_pg, tally, table):
    with Session(shared_pg.database) as pg:
        if "und-x-icu" in table.in_postgres():
            pg.need_icu()
        trial = Trial(pg, table, tally)
        zone = trial.rng.choice(ZONES)
        pg.run(f"CREATE SCHEMA {table.name}; SET search_path = {table.name}, public")
        for sql in table.in_postgres(), create_probes(trial.rng, table):
            pg.run(sql)
        pg.run(f"{conditions.SETUP} PARALLEL SAFE; {queries.SETUP}; SET timezone = '{zone}'")

        everything = Query(f"SELECT * FROM {TABLE}", [])
        share = QUERIES * (3 if table.indexes else 1) // 3
        trial.ask(everything)
        trial.ask_some(share)
        for _ in range(TRANSACTIONS):
            with pg.connection.transaction(force_rollback=True):
                for _ in range(trial.rng.randint(1, 5)):
                    trial.change()
                trial.ask(everything)
                trial.ask_some(share // TRANSACTIONS)
            trial.changes.clear()
        pg.run("ANALYZE remote")
        trial.ask_some(share)
    tally["tables"] += 1

    if trial.faults:
        declared = ", ".join(column.in_postgres() for column in table.columns)
        shortest = "\n".join(sorted(trial.faults, key=len)[:6])
        pytest.fail(
            f"{table.in_phoenix()}\ndeclared as ({declared}) in {zone}\n"
            f"{len(trial.faults)} faults, the shortest:\n{shortest}",
            pytrace=False,
        )


def test_the_queries_used_every_feature(tally):
    if tally["tables"] < len(TABLES):
        pytest.skip("only some of the tables were tried")
    print(dict(tally))
    assert tally["refused"] < tally["queries"] / 20
    assert tally["refused changes"] < tally["changes"]
    assert [f for f, share in FEATURES.items() if tally[f] < share * tally["queries"]] == []
