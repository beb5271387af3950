"""Random plain HBase tables, with the bytes that another program would write for their rows."""

import itertools
import math
import os
import struct
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from decimal import Decimal
from random import Random
from typing import Any

from support.agent import Cell
from support.generate import tables
from support.generate.kinds import SCALARS, VARCHAR, Instant, Integer, Kind, Numeric, Text
from support.generate.tables import Column, Index, Row, Table
from support.postgres import literal

_KINDS = {kind.phoenix: kind for kind in SCALARS}
_MILLISECOND = 10**6
_DAY = 86_400 * 10**9


@dataclass(frozen=True)
class Form:
    """One way of storing one type."""

    kind: Kind
    declared: str
    options: dict[str, str]
    encode: Callable[[Any], bytes]
    fixed: bool = False
    descending: bool = False
    may_be_key: bool = True
    respell: Callable[[Any], list[bytes]] | None = None
    """Other bytes that a cell may have for the value."""


def _java(kind: Kind, declared: str, code: str, scale: int = 1) -> list[Form]:
    def encode(value: Any) -> bytes:
        return struct.pack(f">{code}", value // scale if scale > 1 else value)

    def reverse(value: Any) -> bytes:
        size = struct.calcsize(code)
        return ((2 ** (8 * size - 1) - 1 - value // scale) % 2 ** (8 * size)).to_bytes(size)

    form = Form(kind, declared, {"encoding": "java"}, encode, fixed=True)
    return [form] if code in "fd" else [form, replace(form, encode=reverse, descending=True)]


def _big_decimal(value: str) -> bytes:
    scale = max(-Decimal(value).as_tuple().exponent, 0)
    unscaled = int(f"{Decimal(value):f}".replace(".", ""))
    size = (unscaled if unscaled >= 0 else ~unscaled).bit_length() // 8 + 1
    return struct.pack(">i", scale) + unscaled.to_bytes(size, signed=True)


def _text(kind: Kind, declared: str, spell: Callable[[Any], str], **options: str) -> Form:
    options = {"encoding": "text", **options}
    return Form(kind, declared, options, lambda v: spell(v).encode(), fixed="width" in options)


def _padded(declared: str, pad: bytes) -> Form:
    words = [word for word in _WORDS.values if len(word.encode()) <= 4]
    words = [w for w in words if not w.endswith((pad.decode(), " " if "(" in declared else "\0"))]
    options = {"encoding": "java", "width": "4", "pad": f"\\x{pad.hex()}"}
    kind = replace(_WORDS, values=words)
    return Form(kind, declared, options, lambda v: v.encode().ljust(4, pad), fixed=True)


def _moment(value: int) -> str:
    moment = datetime(1970, 1, 1) + timedelta(microseconds=value // 1000)
    return str(moment).rstrip("0") if moment.microsecond else str(moment)


def _instants(step: int) -> Instant:
    kind = _KINDS["TIMESTAMP"]
    return replace(kind, values=sorted({value // step * step for value in kind.values}))


_WORDS: Text = replace(VARCHAR, values=[*VARCHAR.values, "", "ann", "anna", "a|", "a:", "a~", "a-"])
_SHORT = Integer("INTEGER", [], [-9999, -100, -10, -9, -1, 0, 1, 7, 9, 10, 100, 99999])
_SCALED = Numeric("DECIMAL", [], ["0.00", "-1.50", "1.00", "1.01", "9.00", "10.00", "128.00"])

FORMS = [
    *_java(_KINDS["SMALLINT"], "smallint", "h"),
    *_java(_KINDS["INTEGER"], "integer", "i"),
    *_java(_KINDS["BIGINT"], "bigint", "q"),
    *_java(_KINDS["FLOAT"], "real", "f"),
    replace(
        _java(_KINDS["DOUBLE"], "float8", "d")[0],
        respell=lambda v: [bytes.fromhex("fff8000000000000")] if math.isnan(v) else [],
    ),
    *_java(_instants(_MILLISECOND), "timestamptz", "q", _MILLISECOND),
    *_java(_instants(_DAY), "date", "q", _MILLISECOND),
    Form(
        _KINDS["BOOLEAN"],
        "boolean",
        {"encoding": "java"},
        lambda v: b"\xff" if v else b"\0",
        fixed=True,
        respell=lambda v: [b"\x01"] if v else [],
    ),
    Form(_KINDS["DECIMAL"], "numeric", {"encoding": "java"}, _big_decimal, may_be_key=False),
    replace(
        _text(_KINDS["BIGINT"], "bigint", str),
        respell=lambda v: [f" {v} ".encode(), f"{v:+03}".encode(), f"{v:03}".encode()],
    ),
    replace(_text(_SHORT, "integer", str), respell=lambda v: [f"{v:06}".encode()]),
    _text(_SHORT, "integer", "{:05}".format, width="5"),
    _text(_SHORT, "bigint", "{:5}".format, width="5", pad=" "),
    _text(_SCALED, "numeric(6,2)", str),
    _text(_SCALED, "numeric(6,2)", lambda v: v.zfill(7), width="7"),
    _text(_KINDS["BOOLEAN"], "boolean", lambda v: str(v).lower()),
    _text(_instants(_DAY), "date", lambda v: _moment(v)[:10]),
    _text(_instants(1000), "timestamp", _moment),
    _text(_instants(1000), "timestamptz", lambda v: _moment(v) + "+00"),
    _text(_instants(10**9), "timestamp", _moment, width="19"),
    *[_text(_WORDS, "text", str)] * 4,
    _text(replace(_WORDS, values=[w for w in _WORDS.values if w[-1:] != " "]), "char(6)", str),
    Form(_WORDS, "bytea", {"encoding": "java"}, str.encode),
    _padded("text", b"\0"),
    _padded("text", b" "),
    _padded("text", b"_"),
    _padded("char(4)", b"\0"),
]

# Python does not make these bytes, so they are only for the cells of tables that INSERT fills.
_PHOENIX_FORMS = [
    Form(kind, declared, {"encoding": "phoenix"}, NotImplemented, may_be_key=False)
    for kind, declared in [
        (_KINDS["INTEGER"], "integer"),
        (_KINDS["DOUBLE"], "float8"),
        (_KINDS["DECIMAL"], "numeric"),
        (_KINDS["BOOLEAN"], "boolean"),
        (_instants(1000), "timestamptz"),
        (VARCHAR, "text"),
    ]
]


@dataclass(frozen=True)
class PlainTable(Table):
    forms: dict[str, Form] = field(default_factory=dict)
    separator: bytes | None = None
    salt_buckets: int = 0
    is_ours: bool = False
    """Whether phx_create_table makes it, and INSERT fills it."""

    @property
    def hbase_table(self) -> str:
        return f"{self.name}_{os.getpid()}"

    def description(self) -> str:
        return ";\n".join([self.foreign_table(), *self.index_calls()])

    def foreign_table(self) -> str:
        columns = []
        for column in self.columns:
            family = {"family": column.family} if column.family else {}
            options = _listed(self.forms[column.name].options | family)
            collate = f'COLLATE "{column.collation}"' if column.collation else ""
            columns.append(f"{column.name} {column.declared} OPTIONS ({options}) {collate}")
        key = ", ".join(part.name + " DESC" * part.descending for part in self.key)
        options = {"hbase_table": self.hbase_table, "primary_key": key}
        options["salt_buckets"] = str(self.salt_buckets)
        if self.separator is not None:
            options["key_separator"] = f"\\x{self.separator.hex()}"
        listed = ", ".join(columns)
        return f"CREATE FOREIGN TABLE remote ({listed}) SERVER hbase OPTIONS ({_listed(options)})"

    def index_calls(self) -> list[str]:
        calls = []
        for index in self.indexes:
            key = ", ".join(part.name + " DESC" * part.descending for part in index.key)
            included = literal(", ".join(column.name for column in index.included) or None)
            calls.append(f"SELECT phx_create_index('remote', '{index.name}', '{key}', {included})")
        return calls

    def row_key(self, row: Row) -> bytes:
        parts = [self.forms[part.name].encode(row[part.name]) for part in self.key]
        if self.separator is None:
            ends = [b"" if self.forms[part.name].fixed else b"\0" for part in self.key[:-1]]
            key = b"".join(itertools.chain(*zip(parts, [*ends, b""], strict=True)))
        else:
            key = self.separator.join(parts)
        return bytes([_salt(key, self.salt_buckets)]) + key if self.salt_buckets else key

    def stored_cells(self, rng: Random | None = None) -> list[Cell]:
        """Given a generator, some values get other spellings, and each row an unmapped cell."""
        cells = []
        for row in self.rows:
            key = self.row_key(row)
            for column in self.cells:
                form, value = self.forms[column.name], row.get(column.name)
                if value is None:
                    continue
                others = form.respell(value) if rng and form.respell else []
                stored = rng.choice([form.encode(value), *others]) if rng else form.encode(value)
                cells.append(Cell(key, column.family, column.name.encode(), stored))
            if rng:
                cells.append(Cell(key, rng.choice("abz"), b"other", b"?"))
        return cells


def plain_tables(seed: int, count: int) -> list[PlainTable]:
    # Forms are dealt from decks, so that a short run still has each in a key and in a cell.
    keys = [form for form in FORMS if form.may_be_key]
    key_deck = itertools.cycle(Random(seed).sample(keys, len(keys)))
    cells = [form for form in FORMS if not form.descending]
    cell_deck = itertools.cycle(Random(seed).sample(cells, len(cells)))
    made = []
    for n in range(count):
        rng = Random(f"plain {seed} {n}")
        key_forms = [*itertools.islice(key_deck, rng.choice([1, 2, 2, 3, 3]))]
        made.append(_table(rng, f"plain{seed}x{n}", key_forms, [*itertools.islice(cell_deck, 3)]))
    return made


def indexed_tables(seed: int, count: int) -> list[PlainTable]:
    """Each cell is in an index, so six tables have every form in one."""
    keys = [form for form in FORMS if form.may_be_key]
    cells = [form for form in FORMS if not form.descending]
    cell_deck = itertools.cycle(Random(seed).sample(cells, len(cells)))
    phoenix_deck = itertools.cycle(Random(seed).sample(_PHOENIX_FORMS, len(_PHOENIX_FORMS)))
    made = []
    for n in range(count):
        rng = Random(f"indexed {seed} {n}")
        is_ours = n % 2 == 0
        forms = [*itertools.islice(cell_deck, 6), *itertools.islice(phoenix_deck, 2 * is_ours)]
        table = _table(rng, f"indexed{seed}x{n}", rng.sample(keys, rng.choice([1, 2, 3])), forms)
        dealt = rng.sample(table.cells, len(table.cells))
        indexes = [_index(rng, f"i{i}", table, dealt[i::3]) for i in range(3)]
        made.append(replace(table, indexes=indexes, is_ours=is_ours, salt_buckets=3 * (n % 3 == 2)))
    return made


def _index(rng: Random, name: str, table: PlainTable, columns: list[Column]) -> Index:
    if rng.random() < 0.4:
        columns.insert(rng.randint(0, len(columns)), rng.choice(table.key))
    included = [cell for cell in table.cells if cell not in columns and rng.random() < 0.25]
    key = [replace(column, descending=rng.random() < 0.4) for column in columns]
    return Index(name, "", key, included, "")


def _table(rng: Random, name: str, key_forms: list[Form], cell_forms: list[Form]) -> PlainTable:
    all_fixed = all(form.fixed for form in key_forms[:-1])
    separator = rng.choice([None, b"|", b"|", b"\0", b"::", b"~", b"" if all_fixed else b"\x01"])
    forms = {f"k{n}": form for n, form in enumerate(key_forms)}
    key = [
        _column(rng, name, _fit_for_key(form, separator, len(key_forms)), nullable=False)
        for name, form in forms.items()
    ]
    forms |= {f"c{n}": form for n, form in enumerate(cell_forms)}
    cells = [_column(rng, f"c{n}", f, family=rng.choice("aab")) for n, f in enumerate(cell_forms)]
    rows = [row | tables.cell_values(rng, cells) for row in tables.key_values(rng, key)]
    return PlainTable(
        *(name, key, cells, [], rows, []),
        forms=forms,
        separator=separator,
        salt_buckets=rng.choice([0, 0, 0, 3]),
        is_ours=rng.random() < 0.4,
    )


def _fit_for_key(form: Form, separator: bytes | None, parts: int) -> Form:
    def fits(stored: bytes) -> bool:
        if not separator or parts == 1:
            return bool(stored)
        return (stored + separator).find(separator) == len(stored)

    values = [value for value in form.kind.values if form.fixed or fits(form.encode(value))]
    return replace(form, kind=replace(form.kind, values=values))


def _column(rng: Random, name: str, form: Form, **traits: Any) -> Column:
    is_text = form.declared.startswith(("text", "char"))
    collation = rng.choice(["C", "C", "C", "default"]) if is_text else ""
    return Column(name, form.kind, form.declared, collation, form.descending, **traits)


def _listed(options: dict[str, str]) -> str:
    return ", ".join(f"{name} {literal(value)}" for name, value in options.items())


def _salt(key: bytes, buckets: int) -> int:
    code = 1
    for byte in struct.unpack(f"{len(key)}b", key):
        code = (31 * code + byte) % 2**32
    return abs(code - 2**32 * (code >= 2**31)) % buckets
