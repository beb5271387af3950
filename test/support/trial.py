"""Puts random queries to a foreign table in every way, beside a local copy."""

import re
from random import Random

import psycopg
import pytest

from support.generate import conditions, queries
from support.generate.joins import JoinWriter, create_probes
from support.generate.queries import TABLE, Query
from support.judge import Judge, answer, settings

TRANSACTIONS = 2
ZONES = ["UTC", "America/New_York", "Australia/Lord_Howe"]

EVERYTHING = Query(f"SELECT * FROM {TABLE}", [])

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


class Trial:
    """Puts queries to one table in every way, and collects the faults."""

    shapes = SHAPES

    def __init__(self, pg, table, tally, features):
        self.pg = pg
        self.table = table
        self.tally = tally
        self.features = features
        self.rng = Random(f"queries {table.name}")
        self.changes = []
        self.faults = []

    def run(self, queries_in_all, setup):
        """`setup` must create the tables `remote` and `local`."""
        pg, table = self.pg, self.table
        zone = self.rng.choice(ZONES)
        pg.run(f"CREATE SCHEMA {table.name}; SET search_path = {table.name}, public")
        for sql in setup, create_probes(self.rng, table):
            pg.run(sql)
        pg.run(f"{conditions.SETUP} PARALLEL SAFE; {queries.SETUP}; SET timezone = '{zone}'")

        self.take_steps(queries_in_all * (3 if table.indexes else 1) // 3)
        self.tally["tables"] += 1

        if self.faults:
            shortest = "\n".join(sorted(self.faults, key=len)[:6])
            pytest.fail(
                f"{table.description()} in {zone}\n"
                f"{len(self.faults)} faults, the shortest:\n{shortest}",
                pytrace=False,
            )

    def take_steps(self, share):
        self.ask(EVERYTHING)
        self.ask_some(share)
        for _ in range(TRANSACTIONS):
            self.ask_over_pending_changes(share // TRANSACTIONS)
        self.pg.run("ANALYZE remote")
        self.ask_some(share)

    def ask_over_pending_changes(self, count):
        with self.pg.connection.transaction(force_rollback=True):
            for _ in range(self.rng.randint(1, 5)):
                self.change()
            self.ask(EVERYTHING)
            self.ask_some(count)
        self.changes.clear()

    def ask_some(self, count):
        for shape in self.rng.choices(list(self.shapes), list(self.shapes.values()), k=count):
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
        self.tally.update(feature for feature in self.features if re.search(feature, plans))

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
