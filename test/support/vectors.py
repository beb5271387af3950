"""The bytes and tables in test/vectors/, and the PostgreSQL types that hold their values."""

import json
import re
from typing import Any

from support import schemas
from support.agent import Cell, put_request
from support.cluster import ROOT

Case = dict[str, Any]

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
    if base == "DECIMAL" and array:
        size = ""
    name = "text" if base == "VARCHAR" and not size else _IMPORTED_TYPES[base].format(size)
    return name + ("[]" if array else "")


def bytewise(postgres_type: str) -> str:
    """The type as a column declares it to sort as HBase does."""
    collatable = postgres_type.startswith(("text", "char", "varchar"))
    return postgres_type + (' COLLATE "C"' if collatable else "")


def schema_of(case: Case) -> schemas.Schema:
    table = case["hbase_table"]
    steps = []
    if "raw_families" in case:
        unhex = bytes.fromhex
        cells = [Cell(unhex(r), f, unhex(q), unhex(v)) for r, f, q, v in case["raw_cells"]]
        steps += [("hbase", "create", table, *case["raw_families"]), put_request(table, cells)]
    steps += [("script", statement) for statement in case["phoenix"]]
    steps += [("hbase", "split", table, key) for key in case.get("split_at", [])]
    return schemas.Schema(case["name"].upper(), tuple(steps))


def local_name(phoenix_name: str) -> str:
    name = phoenix_name.replace(".", "_")
    return (name.lower() if name.isupper() else name)[:63]


def foreign_table(case: Case) -> str:
    return f'{case["name"]}."{local_name(case["table"])}"'
