"""The code that builds without the server, under the address and undefined-behaviour sanitizers."""

import os
import subprocess
from pathlib import Path

import pytest
from support import schemas, vectors
from support.cluster import ROOT

# Mapped views are not written by Phoenix, and a key DEFAULT keeps separators that are optional.
CASES = [
    case
    for case in vectors.load("tables")
    if "raw_families" not in case and case["name"] != "key_defaults"
]
PACKED_QUALIFIER = b"1"


@pytest.fixture(scope="module")
def unit():
    build = Path(os.environ["PHX_PG_DIR"]) / "unit"
    subprocess.run([ROOT / "dev" / "build", build, "test/unit/unit"], check=True)

    def run(test, lines=()):
        return subprocess.check_output(
            [build / "test" / "unit" / "unit", test],
            input="".join(f"{line}\n" for line in lines),
            env={"ASAN_OPTIONS": "detect_leaks=0"},
            text=True,
        ).split()

    return run


@pytest.mark.parametrize("test", ["key_sets", "parsers", "thrift_replies"])
def test_seeded(unit, test):
    assert unit(test) == []


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_keys_and_packed_cells_are_built_as_phoenix_builds_them(
    unit, cluster, phoenix, shared_pg, case
):
    name = case["name"]
    schemas.provide(cluster, [vectors.schema_of(case)])
    shared_pg.import_schema(name.upper(), into=name)
    options = dict(
        shared_pg.rows(f"""
            SELECT o.* FROM pg_foreign_table, pg_options_to_table(ftoptions) o
            WHERE ftrelid = '{vectors.foreign_table(case)}'::regclass""")
    )
    types = {vectors.local_name(column): kind for column, kind in case["columns"]}
    lines = [f"salt {options.get('salt_buckets', 0)}"]
    for part in options["primary_key"].split(", "):
        column = part.removesuffix(" DESC")
        lines.append(("asc " if column == part else "desc ") + types[column.strip('"')])

    cells = phoenix.dump(case["hbase_table"])
    keys = sorted({cell.row.hex() for cell in cells})
    packed = [cell.value.hex() for cell in cells if cell.qualifier == PACKED_QUALIFIER]
    lines += [f"key {key}" for key in keys] + [f"packed {value}" for value in packed]
    assert unit("rebuild", lines) == keys + packed
