"""The codec against bytes that Phoenix wrote, in both directions."""

import re
from datetime import datetime, timedelta

import pytest
from support import vectors
from support.postgres import literal

LINES = vectors.load("values")
NANOSECONDS = re.compile(r"(.*\.\d{6})(\d{1,3})")


def each(lines):
    ids = [f"{line['type']} {line['order']} {line['value'][:30]}" for line in lines]
    return pytest.mark.parametrize("line", lines, ids=ids)


def has_nanoseconds(line):
    return line["type"].endswith("TIMESTAMP") and NANOSECONDS.fullmatch(line["value"])


def is_lossy(line):
    """Whether Phoenix altered the value by more than padding it."""
    padded = line["type"].startswith(("CHAR", "BINARY")) and "NULL" not in line["value"]
    return "reads_as" in line and not padded


def typed(line, value):
    return f"{literal(value)}::{vectors.imported_type(line['type'])}"


def encode(line, value):
    return f"phx_encode({typed(line, value)}, '{line['type']}', {line['order'] == 'DESC'})"


def rounded(line):
    microseconds, rest = NANOSECONDS.fullmatch(line["value"]).groups()
    return str(datetime.fromisoformat(microseconds) + timedelta(microseconds=rest >= "5"))


@each(LINES)
def test_decode(shared_pg, line):
    value = rounded(line) if has_nanoseconds(line) else line.get("reads_as", line["value"])
    decode = (
        f"phx_decode('\\x{line['hex']}', '{line['type']}', {typed(line, None)},"
        f" {line['order'] == 'DESC'})"
    )
    # Text tells -0 from 0 and 1.50 from 1.5, which equality does not.
    [(got, expected)] = shared_pg.rows(f"SELECT {decode}::text, {typed(line, value)}::text")
    assert got == expected


@each([line for line in LINES if not is_lossy(line) and not has_nanoseconds(line)])
def test_encode(shared_pg, line):
    assert shared_pg.value(f"SELECT {encode(line, line['value'])}").hex() == line["hex"]


@each([line for line in LINES if has_nanoseconds(line)])
def test_encode_without_the_nanoseconds(shared_pg, line):
    microseconds, rest = NANOSECONDS.fullmatch(line["value"]).groups()
    nanoseconds = int(rest.ljust(3, "0"))
    expected = int(line["hex"], 16) + (nanoseconds if line["order"] == "DESC" else -nanoseconds)
    assert shared_pg.value(f"SELECT {encode(line, microseconds)}") == expected.to_bytes(12)


@each([line for line in LINES if is_lossy(line)])
def test_encode_refuses_what_phoenix_would_alter(shared_pg, line):
    assert shared_pg.failure(f"SELECT {encode(line, line['value'])}").sqlstate.startswith("22")
    # Phoenix stores NULL as no bytes at all.
    stored = shared_pg.value(f"SELECT coalesce({encode(line, line['reads_as'])}, '')")
    assert stored.hex() == line["hex"]
