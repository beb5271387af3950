"""Random tables with long keys and few values in a column, some with indexes and a past."""

import itertools
import math
from dataclasses import replace
from random import Random

from support.generate import tables
from support.generate.kinds import SCALARS, SCALED, Binary, Floating, Kind, Text
from support.generate.tables import Column, Index, Row, Table

_CELLS = 6
_INDEX_KINDS = ["", "UNCOVERED", "LOCAL", ""]
_SEPARATED = [kind for kind in SCALARS + SCALED if not kind.fixed_width]
_PADDED = [kind for kind in SCALARS if kind.phoenix.startswith("CHAR")]


def dense_tables(seed: int, count: int, *, indexed: bool) -> list[Table]:
    prefix = "INDEXED" if indexed else "DENSE"
    # Cells are dealt from a deck, so that a short run still ranges over every type.
    kinds = SCALARS + SCALED + _SEPARATED + _PADDED
    # In an index's key, a nullable BINARY would become a VARBINARY, which nothing may follow.
    kinds = [kind for kind in kinds if not (indexed and isinstance(kind, Binary))]
    deck = itertools.cycle(Random(f"{prefix} {seed}").sample(kinds, len(kinds)))
    names = (f"{prefix}{seed}X{n}" for n in range(count))
    return [
        _table(Random(name), name, [*itertools.islice(deck, _CELLS)], indexed) for name in names
    ]


def _table(rng: Random, name: str, cell_kinds: list[Kind], indexed: bool) -> Table:
    sources = [SCALARS, SCALARS, _SEPARATED, _SEPARATED, _PADDED]
    key_kinds = [rng.choice(rng.choice(sources)) for _ in range(rng.randint(2, 4))]
    key = tables.key_of_kinds(rng, [_thinned(rng, kind, indexed) for kind in key_kinds])
    cells = [
        tables.random_cell(rng, f"c{n}", _thinned(rng, kind, indexed))
        for n, kind in enumerate(cell_kinds)
    ]
    properties = tables.random_properties(rng)
    rows = tables.random_rows(rng, key, cells)
    table = Table(name, key, cells, properties, rows, tables.random_splits(rng, rows))
    if not indexed:
        return table
    table = replace(table, indexes=[_index(rng, table, n) for n in range(len(_INDEX_KINDS))])
    if "IMMUTABLE_ROWS=true" in properties:
        return table
    return replace(
        table,
        deleted=tables.random_rows(rng, key, cells)[:10],
        overwritten=[_earlier(rng, row, cells) for row in rng.sample(rows, len(rows) // 3)],
    )


def _thinned(rng: Random, kind: Kind, indexed: bool) -> Kind:
    """Keeps a run of neighbouring values, and a few others."""
    values = list(kind.values)
    if indexed and isinstance(kind, Floating):
        # Phoenix cannot make an index entry of the others.
        values = [value for value in values if math.isfinite(value)]
    if isinstance(kind, Text):
        values.sort()
    start = rng.randrange(len(values))
    kept = (values + values)[start : start + 4] + rng.choices(values, k=3)
    return replace(kind, values=kept)


def _index(rng: Random, table: Table, number: int) -> Index:
    kind = _INDEX_KINDS[number]
    parts = [table.cells[number] if rng.random() < 0.85 else rng.choice(table.key[1:])]
    others = [column for column in table.columns if column not in parts]
    parts += rng.sample(others, rng.choice([0, 0, 1, 1, 2]))
    spare = [cell for cell in table.cells if cell not in parts]
    included = [] if kind == "UNCOVERED" else rng.sample(spare, rng.choice([0, 2, len(spare)]))
    salt = f"SALT_BUCKETS={rng.randint(2, 3)}" if kind != "LOCAL" and rng.random() < 0.25 else ""
    key = [replace(part, descending=rng.random() < 0.35) for part in parts]
    return Index(f"I{number}", kind, key, included, salt)


def _earlier(rng: Random, row: Row, cells: list[Column]) -> Row:
    """The row with other values, in just the cells that it will overwrite."""
    return row | tables.cell_values(rng, [cell for cell in cells if cell.name in row])
