"""Casts, escapes and sizes that random conditions do not reach."""

import pytest
from support import schemas

MEMORY_MEGABYTES = 64

SCRIPT = r"""
    CREATE TABLE t_corners.numbers (k INTEGER PRIMARY KEY);
    UPSERT INTO t_corners.numbers VALUES (-1); UPSERT INTO t_corners.numbers VALUES (0);
    UPSERT INTO t_corners.numbers VALUES (7);
    CREATE TABLE t_corners.words (k VARCHAR PRIMARY KEY, path VARCHAR DEFAULT 'D:\\Data',
        scaled DECIMAL(5,2) ARRAY);
    UPSERT INTO t_corners.words (k, scaled) VALUES ('a', ARRAY[1.234]);
    UPSERT INTO t_corners.words (k, path) VALUES ('a ', 'D:Data');
    CREATE VIEW t_corners.on_d AS SELECT * FROM t_corners.words WHERE path = 'D:\\Data';
    CREATE TABLE t_corners.deep (s VARCHAR NOT NULL, t TIMESTAMP NOT NULL, a INTEGER NOT NULL,
        b INTEGER NOT NULL, c INTEGER NOT NULL CONSTRAINT pk PRIMARY KEY (s, t, a, b, c))"""


@pytest.fixture
def pg(cluster, pg):
    schemas.provide(cluster, [schemas.Schema("T_CORNERS", (("script", SCRIPT),))])
    pg.import_schema("t_corners")
    return pg


@pytest.mark.parametrize(
    ("table", "condition", "keys"),
    [
        ("numbers", "k = 0::oid", [0]),
        ("numbers", "k > 5::oid", [-1, 7]),
        ("words", "k::bpchar = 'a'::text", ["a", "a "]),
        ("words", "k::bpchar::text <> 'a'", []),
        ("on_d", "true", ["a"]),
    ],
)
def test_keys(pg, table, condition, keys):
    assert pg.column(f"SELECT k FROM {table} WHERE {condition} ORDER BY k") == keys


def test_values_as_phoenix_shows_them(pg):
    assert pg.rows("SELECT path, scaled::text FROM words WHERE k = 'a'") == [
        (r"D:\Data", "{1.234}")
    ]


def numbers(count):
    return f"ANY (ARRAY(SELECT generate_series(1, {count})))"


@pytest.mark.parametrize(
    "condition",
    [
        f"s = 'x' AND t = 'epoch' AND a = {numbers(20_000)} AND b IS NULL AND c = 1",
        f"""s = ANY (ARRAY(SELECT generate_series(1, 20000)::text)) AND t = 'epoch'
            AND a = {numbers(20_000)} AND b IS NULL AND c = 1""",
        "s = 'x' AND t = ANY (ARRAY(SELECT to_timestamp(generate_series(1, 100000)))) AND a = 1",
        f"s = repeat('x', 30000) AND t = 'epoch' AND a = {numbers(100_000)}",
    ],
    ids=["no box", "product with no box", "timestamps", "long prefix"],
)
def test_ranges_take_bounded_memory(pg, condition):
    assert pg.value(f"SELECT count(*) FROM deep WHERE {condition}") == 0
    assert pg.peak_megabytes() < MEMORY_MEGABYTES
