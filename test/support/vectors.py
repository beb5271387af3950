"""The bytes and tables in test/vectors/, and the PostgreSQL types that hold their values."""

import json
import re
from typing import Any

from support.cluster import ROOT

_IMPORTED_TYPES = {
    "TINYINT": "smallint",
    "SMALLINT": "smallint",
    "INT": "integer",
    "INTEGER": "integer",
    "LONG": "bigint",
    "BIGINT": "bigint",
    "FLOAT": "real",
    "DOUBLE": "double precision",
    "DECIMAL": "numeric{}",
    "BOOLEAN": "boolean",
    "DATE": "timestamp with time zone",
    "TIME": "timestamp with time zone",
    "TIMESTAMP": "timestamp with time zone",
    "CHAR": "character{}",
    "VARCHAR": "character varying{}",
    "BINARY": "bytea",
    "VARBINARY": "bytea",
}


def load(name: str) -> list[Any]:
    with (ROOT / "test" / "vectors" / f"{name}.jsonl").open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def imported_type(phoenix_type: str) -> str:
    """The type that IMPORT FOREIGN SCHEMA promises, as format_type spells it."""
    match = re.fullmatch(r"(?:UNSIGNED_)?([A-Z]+)(\(.*\))?( ARRAY)?", phoenix_type)
    assert match, phoenix_type
    base, size, array = match.groups("")
    if base == "DECIMAL" and size and "," not in size:
        size = size.replace(")", ",0)")
    name = "text" if base == "VARCHAR" and not size else _IMPORTED_TYPES[base].format(size)
    return name + ("[]" if array else "")


def bytewise(postgres_type: str) -> str:
    """The type as a column declares it to sort as HBase does."""
    collatable = postgres_type.startswith(("text", "char", "varchar"))
    return postgres_type + (' COLLATE "C"' if collatable else "")
