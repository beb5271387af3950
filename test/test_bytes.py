"""Phoenix cannot tell our rows from its own: the same changes leave the same cells.

Each table of test/vectors/ is made again, empty. Phoenix takes it through a series of states and
back to empty, and then phx_fdw does.
"""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Any, NamedTuple

import pytest
from psycopg import ClientCursor
from support import schemas, vectors
from support.postgres import literal

# A mapped view is read-only, and its table is not Phoenix's.
CASES = {case["name"]: case for case in vectors.load("tables") if "raw_cells" not in case}
WRITABLE_PARENTS = {"view_nested": "MID", "view_diverged": "T"}
PINNED_BY_VIEW = {"view_nested": "STATE", "view_keyed": "KIND"}
BATCH = 30
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Column(NamedTuple):
    remote: str
    local: str
    kind: str
    in_key: bool
    has_default: bool

    def equals(self, pg, value):
        return f"{self.local} IS NOT DISTINCT FROM {self.constant(pg, value)}"

    def constant(self, pg, value):
        text = repr(value) if isinstance(value, float) else value
        quoted = ClientCursor(pg.connection).mogrify("(%s)", [text])
        return f"{quoted}::{vectors.imported_type(self.kind)}"


Row = dict[Column, Any]


class Step(NamedTuple):
    """Rows to insert, upsert or delete; or (row, changes) pairs to update."""

    about: str
    verb: str
    rows: list[Any]


def schema_of(case):
    """The case's definitions without its rows, in a schema of their own."""
    old = case["name"].upper()
    new = f"BYTES_{old}"
    ddl = [s.replace(f"{old}.", f"{new}.") for s in case["phoenix"] if re.match("CREATE|ALTER", s)]
    return schemas.Schema(new, tuple(("script", statement) for statement in ddl))


def parameter(kind, value):
    """The value as dev/java/Values.java reads it."""
    if value is None:
        return None
    if isinstance(value, list):
        element = kind.removesuffix(" ARRAY")
        texts = [parameter(element, each) for each in value]
        return "array:" + "\x1f".join([element.partition("(")[0], *texts])
    if isinstance(value, datetime):
        seconds = Decimal((value - EPOCH) // timedelta(microseconds=1)).scaleb(-6)
        return f"{'timestamp' if kind.endswith('TIMESTAMP') else 'date'}:{seconds:f}"
    if isinstance(value, bytes):
        return f"bytes:{value.hex()}"
    if isinstance(value, float):
        return f"{kind.removeprefix('UNSIGNED_').lower()}:{value!r}"
    if isinstance(value, int) and kind == "INTEGER":
        return f"int:{value}"
    names = {bool: "boolean", int: "long", Decimal: "decimal", str: "string"}
    return f"{names[type(value)]}:{value}"


def bound(row):
    """An expression for each value, and their parameters. An array parameter cannot hold NULL."""
    marks, parameters = [], []
    for column, value in row.items():
        if isinstance(value, list) and None in value:
            texts = (str(each) if isinstance(each, Decimal) else literal(each) for each in value)
            marks.append(f"ARRAY[{', '.join(texts)}]")
        else:
            marks.append("?")
            parameters.append(parameter(column.kind, value))
    return marks, parameters


def unused_value(like, n):
    """A value of the same type that no vector has in a key."""
    if isinstance(like, datetime):
        return EPOCH + timedelta(days=4000 + n)
    if isinstance(like, bytes):
        return bytes([0x40 + n]) * len(like)
    return f"Q{n:02}" if isinstance(like, str) else type(like)(60 + n)


class Table:
    def __init__(self, pg, phoenix, case):
        self.pg, self.phoenix = pg, phoenix
        schema = schema_of(case).name
        name = WRITABLE_PARENTS.get(case["name"], case["table"])
        self.remote = f'{schema}."{name}"'
        self.local = f'{case["name"]}."{vectors.local_name(name)}"'
        self.hbase = "BYTES_" + case["hbase_table"]
        self.stamped = "ROW_TIMESTAMP" in case["phoenix"][0]
        self.pinned = PINNED_BY_VIEW.get(case["name"])
        pg.import_schema(schema, into=case["name"])

        has_default = dict(
            pg.rows(f"""SELECT attname, atthasdef FROM pg_attribute
                WHERE attrelid = '{self.local}'::regclass""")
        )
        key = phoenix.sql(f"""SELECT COLUMN_NAME FROM SYSTEM.CATALOG
            WHERE TABLE_SCHEM = '{schema}' AND KEY_SEQ IS NOT NULL""")
        places = {}
        for place, (column, kind) in enumerate(case["columns"]):
            if (local := vectors.local_name(column)) in has_default:
                remote = ".".join(f'"{part}"' for part in column.split("."))
                in_key = (column,) in key
                places[Column(remote, f'"{local}"', kind, in_key, has_default[local])] = place
        self.columns = list(places)
        self.key = [column for column in self.columns if column.in_key]
        self.rows = [
            {c: self._parse(c, row[place]) for c, place in places.items()} for row in case["rows"]
        ]

    def _parse(self, column, text):
        return self.pg.value(f"SELECT {literal(text)}::{vectors.imported_type(column.kind)}")

    def cells(self):
        found = self.phoenix.dump(self.hbase)
        return found if self.stamped else [cell._replace(timestamp=None) for cell in found]

    def empty(self):
        schemas.empty(self.phoenix, self.remote)
        if self.stamped:
            # Or the delete markers would hide the same rows from now on.
            self.phoenix.hbase("compact", self.hbase)

    def steps(self) -> Iterator[Step]:
        rows = self.rows
        free = [c for c in self.columns if not c.in_key and c.remote != f'"{self.pinned}"']
        others = rows[1:] + rows[:1]
        rotated = [row | {c: o[c] for c in free} for row, o in zip(rows, others, strict=True)]
        varied = next(c for c in reversed(self.key) if not c.kind.endswith("ARRAY"))
        like = next(row[varied] for row in rows if row[varied] is not None)
        more = [rows[n % len(rows)] | {varied: unused_value(like, n)} for n in range(BATCH + 4)]
        batch, (moved, upserted, *bare) = more[:BATCH], more[BATCH:]

        yield Step("a few inserts", "insert", rows[:10])
        yield Step("a batch of inserts", "insert", rows[10:] + batch)
        if not any(column.has_default for column in free):
            yield Step("keys alone", "insert", [{c: row[c] for c in self.key} for row in bare])
        changes = [(row, {c: new[c] for c in free}) for row, new in zip(rows, rotated, strict=True)]
        yield Step("updates", "update", changes)
        yield Step("one NULL", "update", [(row, {free[-1]: None}) for row in rotated])
        nulls = dict.fromkeys(free)
        yield Step("all NULLs", "update", [(row, nulls) for row in rotated + batch])
        if not self.stamped:
            yield Step("a new key", "update", [(batch[0] | nulls, {varied: moved[varied]})])
        yield Step("upserts", "upsert", [*rows, upserted])
        # Phoenix's IS NULL misses some keys that are cut short.
        whole = [row for row in rows[::2] + batch[1:] if row[self.key[-1]] is not None]
        yield Step("deletes", "delete", whole)

    def run_in_phoenix(self, step):
        for row in step.rows:
            if step.verb == "update":
                # An upsert into a packed row loses the columns that it leaves out.
                old, changes = row
                if any(column.in_key for column in changes):
                    self._delete_in_phoenix(old)
                self._upsert_in_phoenix(old | changes)
            elif step.verb == "delete":
                self._delete_in_phoenix(row)
            else:
                self._upsert_in_phoenix(row)

    def _upsert_in_phoenix(self, row):
        names = ", ".join(column.remote for column in row)
        marks, values = bound(row)
        upsert = f"UPSERT INTO {self.remote} ({names}) VALUES ({', '.join(marks)})"
        self.phoenix.request("batch", upsert, *values)

    def _delete_in_phoenix(self, row):
        given = {column: row[column] for column in self.key if row[column] is not None}
        marks, values = bound(given)
        tests = [f"{column.remote} = {mark}" for column, mark in zip(given, marks, strict=True)]
        tests += [f"{column.remote} IS NULL" for column in self.key if column not in given]
        delete = f"DELETE FROM {self.remote} WHERE {' AND '.join(tests)}"
        self.phoenix.request("batch", delete, *values)

    def run_in_postgres(self, step):
        pg = self.pg
        with pg.connection.transaction():
            if step.verb == "update":
                for old, changes in step.rows:
                    new = ", ".join(f"{c.local} = {c.constant(pg, v)}" for c, v in changes.items())
                    assert pg.changed(f"UPDATE {self.local} SET {new} {self._where(old)}") == 1
            elif step.verb == "delete":
                for row in step.rows:
                    assert pg.changed(f"DELETE FROM {self.local} {self._where(row)}") == 1
            else:
                if step.verb == "upsert":
                    pg.run("SET LOCAL phx_fdw.on_conflict = 'update'")
                names = ", ".join(c.local for c in step.rows[0])
                rows = (", ".join(c.constant(pg, v) for c, v in row.items()) for row in step.rows)
                pg.run(f"INSERT INTO {self.local} ({names}) VALUES ({'), ('.join(rows)})")

    def _where(self, row):
        return "WHERE " + " AND ".join(c.equals(self.pg, row[c]) for c in self.key)


@pytest.fixture(scope="module", autouse=True)
def _phoenix_tables(cluster):
    schemas.provide(cluster, map(schema_of, CASES.values()))


@pytest.mark.parametrize("name", CASES)
def test_same_cells_as_phoenix(cluster, shared_pg, phoenix, name):
    with schemas.borrow(cluster, schema_of(CASES[name])):
        table = Table(shared_pg, phoenix, CASES[name])
        table.empty()
        expected = []
        for step in table.steps():
            table.run_in_phoenix(step)
            expected.append((step, table.cells()))

        table.empty()
        for step, cells in expected:
            table.run_in_postgres(step)
            ours, theirs = set(table.cells()), set(cells)
            assert (sorted(ours - theirs), sorted(theirs - ours)) == ([], []), step.about
        shared_pg.run(f"TRUNCATE {table.local}")
        assert table.cells() == []
