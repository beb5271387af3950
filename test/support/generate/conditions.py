"""Random WHERE clauses over a random table."""

import re
from collections.abc import Callable, Sequence
from random import Random
from typing import NamedTuple

from support.generate.kinds import Operands
from support.generate.tables import Column, Row, Table
from support.postgres import literal

SETUP = """
    CREATE FUNCTION opaque(anyelement) RETURNS anyelement STABLE
        LANGUAGE plpgsql AS 'BEGIN RETURN $1; END'"""
"""Conditions use this function for values that the planner cannot fold."""

_ORDERINGS = ["<", "<=", ">", ">="]


class Clause(NamedTuple):
    sql: str
    exact: bool
    """Whether HBase should send only the rows that satisfy it."""


class Condition(NamedTuple):
    sql: str
    exact: bool
    arguments: list[str]
    """The values of $1, $2 and so on."""


def random_condition(rng: Random, table: Table) -> Condition:
    writer = Writer(rng, table)
    shape = rng.choice([writer.key_range] * 4 + [writer.key_ranges, writer.rows, writer.anything])
    return Condition(*shape(), writer.arguments)


def _joined(operator: str, clauses: Sequence[Clause]) -> Clause:
    sql = f" {operator} ".join(clause.sql for clause in clauses)
    return Clause(f"({sql})", all(clause.exact for clause in clauses))


def _sorts_by_bytes(column: Column) -> bool:
    return column.collation != "und-x-icu"


class Writer:
    """Constants come from near one row, so that conjunctions are seldom empty."""

    def __init__(self, rng: Random, table: Table, key: list[Column] | None = None) -> None:
        self.rng = rng
        self.table = table
        self.key = key or table.key
        self.row: Row = rng.choice(table.rows)
        self.arguments: list[str] = []

    def key_range(self) -> Clause:
        """Pins some leading parts and restricts the next."""
        self.row = self.rng.choice(self.table.rows)
        *pinned, last = self.key[: self.rng.randint(1, len(self.key))]
        clauses = [self.pin(part) for part in pinned]
        clauses.append(self._tree(lambda: self.test(last), self.rng.choice([0, 0, 1, 2])))
        self.rng.shuffle(clauses)
        return _joined("AND", clauses)

    def key_ranges(self) -> Clause:
        return _joined("OR", [self.key_range() for _ in range(self.rng.randint(2, 3))])

    def rows(self) -> Clause:
        """Compares the leading parts as a row."""
        parts = self.key[: self.rng.randint(2, 4)]
        names = ", ".join(part.name for part in parts)
        exact = all(map(self._pins_exactly, parts))
        if self.rng.random() < 0.3:
            others = [self.row, *self.rng.choices(self.table.rows, k=2)]
            rows = (", ".join(self.value(part, row) for part in parts) for row in others)
            return Clause(f"({names}) IN (({'), ('.join(rows)}))", exact)
        values = []
        for part in parts:
            operands = self.operands(part)
            near = self.rng.random() < 0.3
            values.append(self._operand(operands) if near else self.value(part, self.row))
            exact &= _sorts_by_bytes(part) and (operands.exact or not near)
        operator = self.rng.choice([*_ORDERINGS, *_ORDERINGS, "="])
        return Clause(f"({names}) {operator} ({', '.join(values)})", exact)

    def later_parts(self) -> Clause:
        """Leaves a part open or in a range, and restricts some after it."""
        self.row = self.rng.choice(self.table.rows)
        gap = self.rng.randrange(max(len(self.key) - 1, 1))
        later = self.key[gap + 1 :] or self.key
        clauses = [self.pin(part) for part in self.key[:gap] if self.rng.random() < 0.5]
        clauses += [self.test(self.key[gap])] if self.rng.random() < 0.3 else []
        for part in self.rng.sample(later, self.rng.randint(1, min(len(later), 2))):
            clauses.append(self.rng.choice([self.pin, self.test])(part))
        return _joined("AND", clauses)._replace(exact=False)

    def cells(self) -> Clause:
        def leaf() -> Clause:
            return self.test(self.rng.choice(self.table.cells or self.key))

        return self._tree(leaf, self.rng.choice([0, 0, 1, 2]))._replace(exact=False)

    def anything(self) -> Clause:
        columns = self.table.columns + self.key

        def leaf() -> Clause:
            if self.rng.random() < 0.25:
                return self.rng.choice([self.key_range, self.rows])()
            return self.test(self.rng.choice(columns))

        return self._tree(leaf, self.rng.randint(1, 3))._replace(exact=False)

    def _tree(self, leaf: Callable[[], Clause], depth: int) -> Clause:
        if depth == 0:
            return leaf()
        operator = self.rng.choice(["AND", "OR", "NOT"])
        if operator == "NOT":
            inner = self._tree(leaf, depth - 1)
            return inner._replace(sql=f"NOT ({inner.sql})")
        return _joined(operator, [self._tree(leaf, depth - 1), self._tree(leaf, depth - 1)])

    def _pins_exactly(self, part: Column) -> bool:
        """Whether one value of the declared type is one stored value."""
        coarser = part.declared in ("date", "time") or part.kind.phoenix.endswith("TIMESTAMP")
        padded = part.declared.startswith("char") and not part.kind.fixed_width
        return not (coarser or padded or part.declared.endswith("[]"))

    def pin(self, part: Column) -> Clause:
        if part.value_in(self.row) is None:
            return Clause(f"{part.name} IS NULL", True)
        value = self.value(part, self.row)
        other = (
            self.value(part, self.rng.choice(self.table.rows)) if self.rng.random() < 0.3 else ""
        )
        sql = f"{part.name} IN ({value}, {other})" if other else f"{part.name} = {value}"
        return Clause(sql, self._pins_exactly(part))

    def test(self, column: Column) -> Clause:
        forms = [self._comparison] * 4 + [self._between, self._list, self._list, self._null_test]
        if column.collation and not column.declared.endswith("[]"):
            forms += [self._prefix] * 3
        if column.declared == "boolean":
            forms += [self._truth] * 4
        return self.rng.choice(forms)(column)

    def _comparison(self, column: Column) -> Clause:
        operands = self.operands(column)
        operator = self.rng.choice([*_ORDERINGS, "=", "=", "<>"])
        sides = self.rng.sample([column.name, self._operand(operands)], 2)
        ordered = operator not in _ORDERINGS or _sorts_by_bytes(column)
        return Clause(f" {operator} ".join(sides), operands.exact and ordered)

    def _between(self, column: Column) -> Clause:
        operands = self.operands(column)
        operator = self.rng.choice(["BETWEEN", "BETWEEN SYMMETRIC", "NOT BETWEEN"])
        sql = f"{column.name} {operator} {self._operand(operands)} AND {self._operand(operands)}"
        return Clause(sql, operands.exact and _sorts_by_bytes(column))

    def _list(self, column: Column) -> Clause:
        operands = self.operands(column)
        size = self.rng.randint(1, 5)
        if column.declared.endswith("[]") or self.rng.random() < 0.5:
            items = ", ".join(self._operand(operands) for _ in range(size))
            operator = self.rng.choice(["IN", "IN", "NOT IN"])
            return Clause(f"{column.name} {operator} ({items})", operands.exact)
        items = ", ".join(self._constant(operands) for _ in range(size - 1))
        array = self.delivered(f"ARRAY[{items}]", f"{operands.type}[]")
        operator = self.rng.choice(["= ANY", "= ANY", "= ANY", "<> ALL", "< ANY", ">= ALL"])
        ordered = operator in ("= ANY", "<> ALL") or _sorts_by_bytes(column)
        return Clause(f"{column.name} {operator} ({array})", operands.exact and ordered)

    def _null_test(self, column: Column) -> Clause:
        return Clause(f"{column.name} IS {self.rng.choice(['', 'NOT '])}NULL", True)

    def _truth(self, column: Column) -> Clause:
        test = self.rng.choice(["", " IS TRUE", " IS FALSE", " IS NOT TRUE", " IS NOT FALSE"])
        return Clause(column.name + test, True)

    def _prefix(self, column: Column) -> Clause:
        operands = self.operands(column)
        value = self.rng.choice(operands.values)
        prefix = value[: self.rng.randint(0, len(value))]
        exact = operands.exact
        if self.rng.random() < 0.3:
            argument = self.delivered(literal(prefix), "text")
            return Clause(f"starts_with({column.name}, {argument})", exact)
        ending = self.rng.choice(["%", "%", "%", "%", "", "_", "%a", "_%"])
        pattern = self.delivered(literal(re.sub(r"[%_\\]", r"\\\g<0>", prefix) + ending), "text")
        return Clause(f"{column.name} LIKE {pattern}", exact and ending == "%")

    def operands(self, column: Column) -> Operands:
        rows = [self.row, self.row, self.rng.choice(self.table.rows)]
        near = [value for row in rows if (value := column.value_in(row)) is not None]
        return column.kind.operands(self.rng, column.declared, near or column.kind.values[:2])

    def _constant(self, operands: Operands) -> str:
        return literal(None if self.rng.random() < 0.03 else self.rng.choice(operands.values))

    def _operand(self, operands: Operands) -> str:
        return self.delivered(self._constant(operands), operands.type)

    def value(self, column: Column, row: Row) -> str:
        return self.delivered(column.literal_in(row), column.declared)

    def delivered(self, constant: str, type_name: str) -> str:
        """Has the value arrive as a constant, a parameter or a stable expression."""
        typed = f"{constant}::{type_name}"
        roll = self.rng.random()
        if roll < 0.2:
            self.arguments.append(typed)
            return f"${len(self.arguments)}::{type_name}"
        return f"opaque({typed})" if roll < 0.3 else typed
