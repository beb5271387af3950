"""Random queries on one random table: filtered, ordered, limited and grouped."""

import re
from random import Random
from typing import NamedTuple

from support.generate.conditions import Writer
from support.generate.kinds import Integer, Numeric
from support.generate.tables import Column, Table

TABLE = "{table}"
"""Stands for `remote` or `local`."""

SETUP = """
    CREATE VIEW local_guarded WITH (security_barrier) AS SELECT * FROM local;
    CREATE VIEW remote_guarded WITH (security_barrier) AS SELECT * FROM remote"""


class Query(NamedTuple):
    sql: str
    arguments: list[str]
    limit: str = ""
    """What follows `sql`. It may choose any of the rows that tie."""
    sorted_by: int = 0
    """How many of the first columns are in order."""
    picks_among_equals: bool = False
    """Whether 0 may stand for -0."""
    settings: tuple[str, ...] = ()

    def plain(self, table: str, *, limited: bool = True) -> str:
        """The query with constants for its parameters."""
        sql = f"{self.sql} {self.limit * limited}".replace(TABLE, table)
        return re.sub(r"\$(\d+)", lambda match: f"({self.arguments[int(match[1]) - 1]})", sql)

    def prepared(self, table: str) -> tuple[str, str]:
        """A PREPARE and its EXECUTE."""
        arguments = self.arguments or ["NULL::int"]
        types = ", ".join(argument.rpartition("::")[2] for argument in arguments)
        sql = f"{self.sql} {self.limit}".replace(TABLE, table)
        return f"PREPARE query ({types}) AS {sql}", f"EXECUTE query ({', '.join(arguments)})"


def names(columns: list[Column]) -> str:
    return ", ".join(column.name for column in columns)


class QueryWriter(Writer):
    """Writes one query, aimed at the table's key or at that of an index."""

    def __init__(self, rng: Random, table: Table) -> None:
        index = rng.choice(table.indexes) if table.indexes and rng.random() < 0.8 else None
        super().__init__(rng, table, table.key_of(index) if index else None)
        covered = index and rng.random() < 0.6
        self.visible = self.key + index.included if covered else table.columns

    def filtered(self) -> Query:
        return Query(
            f"SELECT {names(self.some_columns())} FROM {self.source()} WHERE {self.condition()}",
            self.arguments,
            self.limit() if self.chance(0.15) else "",
        )

    def in_key_order(self) -> Query:
        pinned = self.rng.choice([0, self.rng.randrange(len(self.key))])
        clauses = [self.pin(part).sql for part in self.key[:pinned]]
        first = self.rng.choice([pinned, pinned, 0])
        parts = self.key[first : self.rng.randint(pinned + 1, len(self.key))]
        if self.chance(0.25):
            after = ", ".join(self.value(part, self.row) for part in parts)
            clauses.append(f"({names(parts)}) {self.rng.choice(['>', '<', '>='])} ({after})")
        if self.chance(0.1):
            parts = [*parts, self.rng.choice(self.visible)]
        return self._ordered(parts, " AND ".join([*clauses, self.condition(0.35)]), 0.7)

    def top_rows(self) -> Query:
        columns = self.rng.choices(self.table.cells + self.table.columns, k=self.rng.randint(1, 2))
        return self._ordered(columns, self.condition(0.5), 1)

    def extremes(self) -> Query:
        pinned = self.rng.randrange(len(self.key))
        clauses = [*(self.pin(part).sql for part in self.key[:pinned]), self.condition(0.3)]
        part = self.key[pinned]
        functions = self.rng.sample(["min", "max"], self.rng.randint(1, 2))
        shown = ", ".join(f"{f}({part.name})" for f in functions if _has_extremes(part))
        sql = f"SELECT {shown or 'count(*)'} FROM {self.source()} WHERE {' AND '.join(clauses)}"
        return Query(sql, self.arguments, picks_among_equals=True)

    def grouped(self) -> Query:
        size = self.rng.choice([0, 0, 1, 1, 1, 2, 3])
        groups = self.key[:size] if self.chance(0.3) else self.rng.choices(self.visible, k=size)
        rest = f"FROM {self.source()} WHERE {self.condition(0.55)}"
        if groups and self.chance(0.2):
            sql = f"SELECT DISTINCT {names(groups)} {rest}"
        else:
            calls = [self.aggregate() for _ in range(self.rng.randint(0 if groups else 1, 4))]
            sql = f"SELECT {', '.join([group.name for group in groups] + calls)} {rest}"
            sql += f" GROUP BY {names(groups)}" if groups else ""
            sql += f" HAVING {self._having(groups)}" if self.chance(0.2) else ""
        sorted_by = len(groups) if self.chance(0.25) else 0
        sql += f" ORDER BY {self.ordering(groups)}" if sorted_by else ""
        limit = self.limit() if self.chance(0.15) else ""
        settings = ("work_mem = 64",) if self.chance(0.1) else ()
        return Query(sql, self.arguments, limit, sorted_by, True, settings)

    def chance(self, share: float) -> bool:
        return self.rng.random() < share

    def some_columns(self) -> list[Column]:
        return self.rng.sample(self.visible, self.rng.randint(1, len(self.visible)))

    def source(self) -> str:
        twice = f"(SELECT * FROM {TABLE} UNION ALL SELECT * FROM {TABLE})"
        return self.rng.choices([TABLE, f"{TABLE}_guarded", twice], [30, 1, 1])[0] + " t"

    def condition(self, share: float = 1) -> str:
        """A condition with the given probability, and otherwise `true`."""
        if not self.chance(share):
            return "true"
        shapes = [self.key_range, self.later_parts, self.cells] * 3
        shapes += [self.key_ranges, self.rows, self.anything]
        chosen = self.rng.choices(shapes, k=self.rng.choice([1, 1, 1, 2]))
        return " AND ".join(f"({shape().sql})" for shape in chosen)

    def ordering(self, columns: list[Column]) -> str:
        """Mostly the order in which they are stored, or its reverse."""
        backward = self.chance(0.5)
        terms = []
        for column in columns:
            descending = (column.descending != backward) != self.chance(0.07)
            stored = " NULLS LAST" if backward else " NULLS FIRST"
            nulls = self.rng.choice(["", "", stored, stored, " NULLS FIRST", " NULLS LAST"])
            terms.append(column.name + " DESC" * descending + nulls)
        return ", ".join(terms)

    def limit(self, *, ties: bool = False) -> str:
        def number(*choices: int | str) -> str:
            return f"({self.delivered(str(self.rng.choice(choices)), 'bigint')})"

        offset = f"OFFSET {number(0, 1, 2, 7, 30, 'NULL')}" if self.chance(0.3) else ""
        if ties:
            return f"{offset} FETCH FIRST {number(1, 2, 3, 10)} ROWS WITH TIES"
        return f"LIMIT {number(*[1, 1, 2, 3, 5, 10, 25] * 3, 0, 1000, 'NULL')} {offset}"

    def aggregate(self) -> str:
        column = self.rng.choice(self.visible)
        functions = ["count", *["min", "max"] * _has_extremes(column)]
        # A sum of floats depends on the order of adding.
        functions += ["sum", "sum", "avg", "avg"] * isinstance(column.kind, Integer | Numeric)
        if self.chance(0.2):
            return "count(*)"
        return f"{self.rng.choice(functions)}({'DISTINCT ' * self.chance(0.12)}{column.name})"

    def _having(self, groups: list[Column]) -> str:
        tests = [f"count(*) > {self.delivered(str(self.rng.randint(0, 4)), 'integer')}"]
        tests += [f"{self.aggregate()} IS NOT NULL"]
        tests += [self.test(self.rng.choice(groups)).sql] if groups else []
        return self.rng.choice([" AND ", " OR "]).join(
            self.rng.sample(tests, self.rng.randint(1, 2))
        )

    def _ordered(self, columns: list[Column], condition: str, limited: float) -> Query:
        shown = [column.name for column in columns]
        shown += [f"{column.name} AS shown" for column in self.some_columns()]
        sql = f"SELECT {', '.join(shown)} FROM {self.source()} WHERE {condition}"
        limit = self.limit(ties=self.chance(0.15)) if self.chance(limited) else ""
        settings = ("enable_sort = off",) if self.chance(0.3) else ()
        sql += f" ORDER BY {self.ordering(columns)}"
        return Query(sql, self.arguments, limit, len(columns), settings=settings)


def _has_extremes(column: Column) -> bool:
    return column.declared not in ("boolean", "bytea")
