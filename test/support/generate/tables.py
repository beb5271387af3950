"""A random Phoenix table with its rows, a foreign table over it, and a local copy."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from random import Random
from typing import Any

from support.agent import Request
from support.generate.kinds import OPEN_ENDED, SCALARS, VARCHAR, Kind
from support.postgres import literal
from support.schemas import Schema

_ROWS = 80

Row = dict[str, Any]
"""A missing column was left out of the UPSERT; None is an explicit NULL."""


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    declared: str
    collation: str
    """Empty unless the declared type is text."""
    descending: bool = False
    nullable: bool = True
    family: str = ""
    default: tuple[str, Any] | None = None

    def in_phoenix(self) -> str:
        words = [self.family + self.name, self.kind.phoenix]
        words += [] if self.nullable else ["NOT NULL"]
        words += ["DEFAULT", self.default[0]] if self.default else []
        return " ".join(words)

    def in_postgres(self) -> str:
        collate = f' COLLATE "{self.collation}"' if self.collation else ""
        return f"{self.name} {self.declared}{collate}"

    def value_in(self, row: Row) -> Any:
        return row.get(self.name, self.default[1] if self.default else None)

    def literal_in(self, row: Row) -> str:
        value = self.value_in(row)
        if value is None:
            return "NULL"
        text = self.kind.text(value)
        if self.declared == "bytea" and isinstance(value, str):
            text = "\\x" + text.encode().hex()
        return literal(text)


@dataclass(frozen=True)
class Index:
    name: str
    kind: str
    """LOCAL, UNCOVERED or nothing."""
    key: list[Column]
    included: list[Column]
    properties: str

    def in_phoenix(self, table: str) -> str:
        key = ", ".join(part.family + part.name + " DESC" * part.descending for part in self.key)
        included = ", ".join(column.family + column.name for column in self.included)
        # The table is still empty, and ASYNC spares the five seconds that a build would wait.
        return (
            f"CREATE {self.kind} INDEX {self.name} ON {table} ({key})"
            f"{f' INCLUDE ({included})' if included else ''} ASYNC {self.properties};"
            f" ALTER INDEX {self.name} ON {table} ACTIVE"
        )


@dataclass(frozen=True)
class Table:
    name: str
    key: list[Column]
    cells: list[Column]
    properties: list[str]
    rows: list[Row]
    splits: list[tuple[int, int]]
    indexes: list[Index] = field(default_factory=list)
    deleted: list[Row] = field(default_factory=list)
    overwritten: list[Row] = field(default_factory=list)

    @property
    def columns(self) -> list[Column]:
        return self.key + self.cells

    def key_of(self, index: Index) -> list[Column]:
        named = {part.name for part in index.key}
        return index.key + [part for part in self.key if part.name not in named]

    def in_phoenix(self) -> str:
        columns = ", ".join(column.in_phoenix() for column in self.columns)
        key = ", ".join(part.name + " DESC" * part.descending for part in self.key)
        return (
            f"CREATE TABLE {self.name}.T ({columns}, CONSTRAINT PK PRIMARY KEY ({key}))"
            f" {', '.join(self.properties)}"
        ) + "".join(f";\n{index.in_phoenix(f'{self.name}.T')}" for index in self.indexes)

    def description(self) -> str:
        return f"{self.in_phoenix()}\n{self.foreign_table()}"

    def foreign_table(self) -> str:
        columns = ", ".join(column.in_postgres() for column in self.columns)
        options = f"schema_name '{self.name}', table_name 'T'"
        return f"CREATE FOREIGN TABLE remote ({columns}) SERVER hbase OPTIONS ({options})"

    def in_postgres(self) -> str:
        """Creates the tables `remote` and `local`."""
        columns = ", ".join(column.in_postgres() for column in self.columns)
        rows = (", ".join(column.literal_in(row) for column in self.columns) for row in self.rows)
        return f"""
            {self.foreign_table()};
            CREATE TABLE local ({columns});
            INSERT INTO local VALUES ({"), (".join(rows)})"""

    def schema(self) -> Schema:
        splits = [("split within", f"{self.name}.T", str(n), str(cut)) for n, cut in self.splits]
        steps: list[Request] = [("script", self.in_phoenix())]
        if self.deleted:
            # The count lets the millisecond pass in which a delete marker hides new cells.
            emptying = f"DELETE FROM {self.name}.T; SELECT COUNT(*) FROM {self.name}.T"
            steps += [*self._upserts(self.deleted), ("script", emptying)]
        return Schema(self.name, (*steps, *self._upserts(self.overwritten + self.rows), *splits))

    def _upserts(self, rows: list[Row]) -> Iterator[Request]:
        kinds = {column.name: column.kind for column in self.columns}
        for row in rows:
            expressions = [kinds[name].expression(value) for name, value in row.items()]
            parameters = [
                None if value is None else kinds[name].parameter(value)
                for (name, value), expression in zip(row.items(), expressions, strict=True)
                if expression == "?"
            ]
            sql = f"UPSERT INTO {self.name}.T ({', '.join(row)}) VALUES ({', '.join(expressions)})"
            yield ("batch", sql, *parameters) if parameters else ("script", sql)


def random_tables(seed: int, count: int) -> list[Table]:
    # Leading parts are dealt from a deck, so that a short run still ranges over every type.
    deck = Random(seed).sample(SCALARS, len(SCALARS))
    return [
        _table(Random(f"{seed} {n}"), f"RANDOM{seed}X{n}", leader)
        for n, leader in zip(range(count), itertools.cycle(deck))
    ]


def _table(rng: Random, name: str, leader: Kind) -> Table:
    key = _key(rng, leader)
    cells = [
        random_cell(rng, f"c{n}", rng.choice(SCALARS + OPEN_ENDED))
        for n in range(rng.choice([0, 1, 2, 3, 4, 4]))
    ]
    properties = random_properties(rng)
    rows = random_rows(rng, key, cells)
    return Table(name, key, cells, properties, rows, random_splits(rng, rows))


def random_properties(rng: Random) -> list[str]:
    properties = rng.choice(
        [
            [],
            ["COLUMN_ENCODED_BYTES=0"],
            [f"COLUMN_ENCODED_BYTES={rng.randint(1, 4)}", "STORE_NULLS=true"],
            ["IMMUTABLE_ROWS=true"],
            ["IMMUTABLE_ROWS=true", "IMMUTABLE_STORAGE_SCHEME=ONE_CELL_PER_COLUMN"],
        ]
    )
    if rng.random() < 0.35:
        properties.append(f"SALT_BUCKETS={rng.randint(1, 4)}")
    if rng.random() < 0.15:
        properties.append("TTL=1000000000")
    return properties


def random_rows(rng: Random, key: list[Column], cells: list[Column]) -> list[Row]:
    return [row | cell_values(rng, cells) for row in key_values(rng, key)]


def random_splits(rng: Random, rows: list[Row]) -> list[tuple[int, int]]:
    return [(rng.randrange(len(rows)), rng.randint(2, 14))] if rng.random() < 0.4 else []


def _column(rng: Random, name: str, kind: Kind, **traits: Any) -> Column:
    declared = rng.choice(kind.declarations)
    is_text = declared.startswith(("text", "varchar", "char"))
    collation = rng.choice(["C", "C", "C", "default", "und-x-icu"]) if is_text else ""
    return Column(name, kind, declared, collation, **traits)


def _key(rng: Random, leader: Kind) -> list[Column]:
    # Most that can go wrong in a key involves separators or padding.
    tricky = [VARCHAR, *(k for k in SCALARS if k.phoenix.startswith(("VAR", "DECIMAL", "CHAR")))]
    others = [rng.choice(rng.choice([SCALARS, tricky])) for _ in range(rng.choice([0, 1, 1, 1, 2]))]
    kinds = [leader, *others]
    if rng.random() < 0.25:
        kinds.insert(0, rng.choice(tricky))
    if rng.random() < 0.25:
        kinds.append(rng.choice(OPEN_ENDED))
    return key_of_kinds(rng, kinds)


def key_of_kinds(rng: Random, kinds: list[Kind]) -> list[Column]:
    key = []
    for n, kind in enumerate(kinds):
        nullable = len(kinds) > 1 and not kind.fixed_width and rng.random() < 0.7
        descending = kind.phoenix != "VARBINARY" and rng.random() < 0.45
        # The value is always given, but a DEFAULT still changes how short keys end.
        default = kind.default if not nullable and rng.random() < 0.2 else None
        key.append(
            _column(rng, f"k{n}", kind, nullable=nullable, descending=descending, default=default)
        )
    return key


def random_cell(rng: Random, name: str, kind: Kind) -> Column:
    default = kind.default if rng.random() < 0.4 else None
    return _column(rng, name, kind, family=rng.choice(["", "", "A.", "B."]), default=default)


def key_values(rng: Random, key: list[Column]) -> list[Row]:
    """Each row copies the first parts of an earlier one, so that every part has ranges to tell."""
    rows: list[Row] = []
    for _ in range(_ROWS):
        kept = rng.randrange(len(key)) if rows else 0
        row = dict(rng.choice(rows)) if kept else {}
        for part in key[kept:]:
            is_null = part.nullable and rng.random() < 0.2
            row[part.name] = None if is_null else rng.choice(part.kind.values)
        rows.append(row)
    # repr keeps -0.0 apart from 0.0, as Phoenix does, and makes NaN equal to itself.
    return list({repr(row): row for row in rows if set(row.values()) != {None}}.values())


def cell_values(rng: Random, cells: list[Column]) -> Row:
    row = {}
    for cell in cells:
        # Phoenix pads a stored NULL of these types, after which it is no longer one.
        padded = cell.kind.phoenix.startswith(("CHAR", "BINARY"))
        roll = rng.random()
        if roll < 0.6:
            row[cell.name] = rng.choice(cell.kind.values)
        elif roll < 0.8 and not padded:
            row[cell.name] = None
    return row
