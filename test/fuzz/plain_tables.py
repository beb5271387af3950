"""Plain tables that have every encoding and every kind of key and column, to seed the targets."""

from support.postgres import Session

_SCALARS = {
    "text": "'Straße'",
    "char(4)": "'ab'",
    "bytea": r"'\x00ff'",
    "smallint": "-7",
    "integer": "300",
    "bigint": "-5000000000",
    "real": "1.5",
    "double precision": "-0.1",
    "numeric": "-12345.678",
    "numeric(8,2)": "1.25",
    "boolean": "true",
    "timestamptz": "'2026-03-01 08:00:00.5'",
    "timestamp": "'1969-12-31 23:59:59'",
    "date": "'2026-03-01'",
    "time": "'10:20:30'",
    "uuid": "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'",
    "jsonb": """'{"a": [1, null]}'""",
}
_CELLS = ", ".join(f"c{n} {kind}" for n, kind in enumerate(_SCALARS))
_VALUES = ", ".join(_SCALARS.values())

# Columns, options and the values of row n.
_TABLES = {
    "in_text": (
        f"a text, b int OPTIONS (width '4'), c date, d numeric, {_CELLS}, list int[]",
        "primary_key 'a, b, c, d', key_separator '|', encoding 'text'",
        f"('t', n, '2026-03-01', 1.5, {_VALUES}, '{{1,2}}')",
    ),
    "in_java": (
        f"a text OPTIONS (width '3'), b bigint, c timestamptz, d float8, {_CELLS}",
        "primary_key 'a, b DESC, c, d', key_separator '', encoding 'java'",
        f"('j', n, '2026-03-01', -2.5, {_VALUES})",
    ),
    "in_phoenix": (
        f"a text, b numeric, c int, d text, {_CELLS}, list text[]",
        "primary_key 'a, b DESC, c, d DESC', salt_buckets '2'",
        f"('p', n, 7, 'x', {_VALUES}, '{{a,NULL,b}}')",
    ),
    "objects": (
        """a text, b int, c int, strings jsonb OPTIONS (qualifier_prefix 's'),
           counts jsonb OPTIONS (qualifier_prefix 'n', encoding 'java'),
           nested jsonb OPTIONS (qualifier_prefix 'j', value_type 'jsonb')""",
        "primary_key 'a, b'",
        """('o', n, 1, '{"x": "y"}', '{"x": 5}', '{"x": {"y": [1]}}')""",
    ),
}
NAMES = list(_TABLES)


def define(pg: Session, name: str, hbase_table: str) -> None:
    columns, options, _ = _TABLES[name]
    pg.run(f"""CREATE FOREIGN TABLE {name} ({columns}) SERVER hbase
                   OPTIONS (hbase_table '{hbase_table}', {options})""")


def fill(pg: Session, name: str) -> None:
    pg.run(f"INSERT INTO {name} SELECT {_TABLES[name][2][1:-1]} FROM generate_series(1, 2) n")
