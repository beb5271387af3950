"""Random joins of a random table with the local table `probes`, or with itself.

For each column C, `probes` has p_C of the same type and x_C of one that compares with it.
"""

from random import Random

from support.generate.kinds import Integer, Numeric, Text
from support.generate.queries import TABLE, Query, QueryWriter, names
from support.generate.tables import Column, Index, Table, cell_values
from support.postgres import literal

_PROBES = 30
_METHODS = ["enable_hashjoin", "enable_mergejoin", "enable_nestloop", "phx_fdw.enable_batched_join"]


def create_probes(rng: Random, table: Table) -> str:
    """Its rows are the table's, some repeated, and some with NULLs or other values put in."""
    rows = [
        rng.choice(table.rows) | cell_values(rng, [c for c in table.columns if rng.random() < 0.15])
        for _ in range(_PROBES - 5)
    ]
    rows += rng.choices(rows, k=5)
    rng.shuffle(rows)
    columns = {"p_id integer": [str(n) for n in range(_PROBES)]}
    for column in table.columns:
        columns[f"p_{column.in_postgres()}"] = [column.literal_in(row) for row in rows]
        # Equal seeds give every row's operands the same type.
        seed = rng.random()
        near = [column.value_in(row) for row in rows]
        operands = [
            column.kind.operands(
                Random(seed), column.declared, column.kind.values[:1] if v is None else [v]
            )
            for v in near
        ]
        columns[f"x_{column.name} {operands[0].type}"] = [
            literal(
                None if rng.random() < 0.05 else rng.choice([o.values[0], rng.choice(o.values)])
            )
            for o in operands
        ]
    values = (", ".join(row) for row in zip(*columns.values(), strict=True))
    # About ten rows with their ballast fill the least work_mem.
    return f"""
        CREATE TABLE probes ({", ".join(columns)}, ballast text DEFAULT repeat('x', 6000));
        ALTER TABLE probes ALTER ballast SET STORAGE PLAIN;
        INSERT INTO probes VALUES ({"), (".join(values)});
        ANALYZE probes"""


class JoinWriter(QueryWriter):
    def __init__(self, rng: Random, table: Table) -> None:
        super().__init__(rng, table)
        self.is_self_join = False

    def joined(self) -> Query:
        outer, shown = self._outer()
        kind = self.rng.choice(["JOIN"] * 5 + ["LEFT JOIN"] * 4 + ["RIGHT JOIN", "FULL JOIN"])
        columns = self._join_columns()
        rest = f"FROM {outer} {kind} {self.source()} ON {self.match(columns)}"
        if self.chance(0.15):
            part = self.table.key[0].name
            left = self.rng.choice(["", "LEFT"])
            other = f"(SELECT {part} AS again, 1 AS found FROM {TABLE}) third"
            rest += f" {left} JOIN {other} ON again = {self.rng.choice(['', 'p_'])}{part}"
            shown += ", again, found"
        rest += f" WHERE {self.condition(0.2)}"
        if self.chance(0.1):
            return self._query(f"SELECT count(*), {self.aggregate()} {rest}", picks=True)
        shown += "".join(f", {column.name} AS shown" for column in self.some_columns())
        limit = self.limit() if self.chance(0.25) else ""
        if self.chance(0.2):
            sql = f"SELECT {names(columns)}, {shown} {rest} ORDER BY {self.ordering(columns)}"
            return self._query(sql)._replace(limit=limit, sorted_by=len(columns))
        locks = " FOR UPDATE OF p" * (kind in ("JOIN", "LEFT JOIN") and not self.is_self_join)
        return self._query(f"SELECT {shown} {rest}{locks * self.chance(0.1)}")._replace(limit=limit)

    def semi_joined(self) -> Query:
        outer, shown = self._outer()
        columns = self._join_columns()
        negation = self.rng.choice(["", "NOT"])
        sides = [(outer, shown), (self.source(), names(self.some_columns()))]
        keys = [", ".join(map(self._outer_value, columns)), names(columns)]
        if self.chance(0.3):
            sides.reverse()
            keys.reverse()
        (kept, shown), (sought, _) = sides
        if self.chance(0.65):
            test = f"{negation} EXISTS (SELECT FROM {sought} WHERE {self.match(columns)})"
        else:
            condition = self.condition(0.4) if sought != outer else "true"
            test = f"({keys[0]}) {negation} IN (SELECT {keys[1]} FROM {sought} WHERE {condition})"
        limit = self.limit() if self.chance(0.2) else ""
        return self._query(f"SELECT {shown} FROM {kept} WHERE {test}")._replace(limit=limit)

    def rescanned(self) -> Query:
        """Runs a scan, an ordered scan, an aggregate or a join again for each outer row."""
        columns = self._join_columns()
        rest = f"FROM {self.source()} WHERE {self.match(columns, equal=0.75)}"
        roll = self.rng.random()
        if roll < 0.35:
            following = self.key[len(columns) :][:2] if self.chance(0.7) else []
            order = following or [self.rng.choice(self.visible)]
            limit = self.rng.choice([self.limit(), "LIMIT p_id % 4"])
            inner = f"SELECT {names(order)} {rest} ORDER BY {self.ordering(order)} {limit}"
        elif roll < 0.55:
            inner = f"SELECT {self.aggregate()}, {self.aggregate()} {rest}"
        elif roll < 0.7:
            group = self.rng.choice(self.visible).name
            inner = f"SELECT {group}, {self.aggregate()} {rest} GROUP BY {group}"
        elif roll < 0.8:
            inner = f"SELECT {names(self.some_columns())} {rest} OFFSET 0"
        else:
            kind = self.rng.choice(["JOIN", "LEFT JOIN"])
            join = f"probes {kind} {self.source()} ON {self.match(columns)}"
            varying = self.rng.choice(
                ["p_id % 3 = n", f"(p_id < 9 OR {self.condition()}) AND n > 0"]
            )
            inner = f"SELECT count(*) FROM (SELECT FROM {join} WHERE {varying} LIMIT 7 * n + 1) s"
            return self._query(f"SELECT n, ({inner}) FROM generate_series(0, 3) n")
        kind = self.rng.choice(["JOIN", "LEFT JOIN"])
        first = self.rng.randrange(_PROBES - 5)
        sql = f"SELECT p_id, s.* FROM probes {kind} LATERAL ({inner}) s ON true"
        return self._query(f"{sql} WHERE p_id BETWEEN {first} AND {first + 4}", picks=True)

    def by_several_indexes(self) -> Query:
        def on_an_index(index: Index) -> str:
            return self.rng.choice([self.pin, self.pin, self.test])(index.key[0]).sql

        a, b, c = map(on_an_index, self.rng.sample(self.table.indexes, 3))
        key = self.pin(self.table.key[0]).sql
        shapes = ["{a} AND {b}"] * 3 + ["{a} OR {b}", "{a} AND ({b} OR {c})"]
        shapes += ["{a} AND {b} OR {c}", "{a} OR {key}"]
        where = self.rng.choice(shapes).format(a=a, b=b, c=c, key=key)
        settings = ("work_mem = 64",) * self.chance(0.1)
        return Query(f"SELECT * FROM {TABLE} WHERE {where}", self.arguments, settings=settings)

    def by_later_columns(self) -> Query:
        later = self.rng.choice(self.key[1:] or self.key)
        where = f"{self.test(self.key[0]).sql} AND {self.test(later).sql}"
        return Query(f"SELECT {names(self.key)} FROM {TABLE} WHERE {where}", self.arguments)

    def change(self) -> Query:
        """An INSERT, UPDATE or DELETE. An INSERT into `remote` also fills `local`."""
        roll = self.rng.random()
        if roll < 0.35:
            rows = [self._new_row() for _ in range(self.rng.choice([1, 3, 12]))]
            insert = f"INSERT INTO remote VALUES ({'), ('.join(rows)}) ON CONFLICT DO NOTHING"
            return Query(f"WITH new AS ({insert} RETURNING *) INSERT INTO local TABLE new", [])
        joins = self.chance(0.5)
        few = f"p_id % 10 = {self.rng.randrange(10)}"
        where = f"{few} AND {self.match(self._join_columns())}" if joins else self._few_rows()
        if roll < 0.55 or not self.table.cells:
            return self._query(f"DELETE FROM {TABLE} {'USING probes' * joins} WHERE {where}")
        cells = self.rng.sample(self.table.cells, self.rng.randint(1, len(self.table.cells)))
        row = self.rng.choice(self.table.rows)
        values = ", ".join(f"{cell.name} = {cell.literal_in(row)}" for cell in cells)
        return self._query(f"UPDATE {TABLE} SET {values} {'FROM probes' * joins} WHERE {where}")

    def match(self, columns: list[Column], equal: float = 0.95) -> str:
        clauses = []
        for column in columns:
            others = ["<", ">=", "<>", "IS NOT DISTINCT FROM"]
            operator = "=" if self.chance(equal) else self.rng.choice(others)
            sides = self.rng.sample([column.name, self._outer_value(column)], 2)
            clauses.append(f" {operator} ".join(sides))
        if self.chance(0.15):
            column = self.rng.choice(self.visible).name
            clauses.append(f"{column} {self.rng.choice(['<=', '>', '<>'])} p_{column}")
        if columns[0] not in self.key[:1] and self.chance(0.3):
            clauses.append(self.pin(self.key[0]).sql)
        return " AND ".join([*clauses, self.condition(0.2)])

    def _join_columns(self) -> list[Column]:
        if self.chance(0.65):
            return self.key[: self.rng.randint(1, len(self.key))]
        return self.rng.choices(self.table.columns, k=self.rng.randint(1, 2))

    def _outer(self) -> tuple[str, str]:
        """A FROM item, and what to show of it."""
        self.is_self_join = self.chance(0.2)
        if self.is_self_join:
            renamed = ", ".join(f"{c.name} AS p_{c.name}" for c in self.table.columns)
            shown = ", ".join(f"p_{part.name}" for part in self.table.key)
            return f"(SELECT {renamed} FROM {TABLE} WHERE {self.condition(0.9)}) p", shown
        few = f"(SELECT * FROM probes WHERE p_id % 4 = {self.rng.randrange(4)}) p"
        return self.rng.choice(["probes p", few]), self.rng.choice(
            ["p_id", "p_id, length(ballast)"]
        )

    def _outer_value(self, column: Column) -> str:
        same = f"p_{column.name}"
        forms = (
            [same] * 4 + [f"opaque({same})"] + [f"x_{column.name}"] * 3 * (not self.is_self_join)
        )
        if isinstance(column.kind, Integer | Numeric):
            forms.append(f"({same} / 2)")
        if isinstance(column.kind, Text) and column.collation:
            forms.append(f"left({same}, 1)")
        return self.rng.choice(forms)

    def _few_rows(self) -> str:
        parts = self.key[: self.rng.randint(1, len(self.key))]
        return " AND ".join(self.pin(part).sql for part in parts)

    def _new_row(self) -> str:
        row = self.rng.choice(self.table.rows) | cell_values(self.rng, self.table.cells)
        part = self.rng.choice(self.table.key)
        row[part.name] = self.rng.choice(part.kind.values)
        return ", ".join(column.literal_in(row) for column in self.table.columns)

    def _query(self, sql: str, *, picks: bool = False) -> Query:
        """Forces one way of joining, or leaves the choice to the planner."""
        forced = self.rng.choice([*_METHODS, _METHODS[-1], _METHODS[-1], None, None])
        settings = [f"{method} = off" for method in _METHODS if forced and method != forced]
        settings += ["work_mem = 64", "hash_mem_multiplier = 1"] * self.chance(0.4)
        settings += ["enable_material = off"] * self.chance(0.1)
        return Query(sql, self.arguments, picks_among_equals=picks, settings=tuple(settings))
