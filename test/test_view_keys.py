"""A view may append key parts, so one whole key of its table can stand for several rows."""

import pytest

PARTS = "abcdef"
VALUES = list(range(len(PARTS) + 1))


def add_view(phoenix, scratch):
    """Adds rows with the key 1 and each of PARTS, which fall into different salt buckets."""
    phoenix.sql(f"CREATE VIEW {scratch}.V (part VARCHAR PRIMARY KEY) AS SELECT * FROM {scratch}.T")
    for v, part in enumerate(PARTS, 1):
        phoenix.sql(f"UPSERT INTO {scratch}.V (k, part, v) VALUES (1, '{part}', {v})")


@pytest.mark.parametrize(("order", "salt"), [("ASC", 0), ("DESC", 0), ("ASC", 4)])
def test_lookup_on_the_table_finds_the_rows_of_its_view(pg, phoenix, scratch, order, salt):
    phoenix.sql(f"""
        CREATE TABLE {scratch}.T (k INTEGER PRIMARY KEY {order}, v INTEGER) SALT_BUCKETS={salt};
        UPSERT INTO {scratch}.T VALUES (1, 0); UPSERT INTO {scratch}.T VALUES (2, 20)""")
    pg.import_schema(scratch)
    pg.run("SET plan_cache_mode = force_generic_plan")
    pg.run("PREPARE lookup(int) AS SELECT v FROM t WHERE k = $1 ORDER BY v")
    assert pg.column("EXECUTE lookup(1)") == [0]

    add_view(phoenix, scratch)
    assert pg.column("EXECUTE lookup(1)") == VALUES
    for condition, expected in {
        "true": [*VALUES, 20],
        "k = 1": VALUES,
        "k IN (1, 2)": [*VALUES, 20],
        "k <= 1": VALUES,
        "k > 1": [20],
        "k <> 2": VALUES,
    }.items():
        query = f"SELECT v FROM t WHERE {condition} ORDER BY v"
        assert (pg.column(query), pg.fetched(query)) == (expected, len(expected)), condition

    pg.import_schema(scratch, into="later")
    query = "SELECT v FROM later.v WHERE k = 1 AND part = 'c'"
    assert (pg.column(query), pg.fetched(query)) == ([3], 1)


def test_rows_of_a_dropped_view_are_not_missed_in_silence(pg, phoenix, scratch):
    phoenix.sql(f"CREATE TABLE {scratch}.T (k INTEGER PRIMARY KEY, v INTEGER) SALT_BUCKETS=2")
    add_view(phoenix, scratch)
    phoenix.sql(f"DROP VIEW {scratch}.V")
    pg.import_schema(scratch)
    assert pg.failure("TABLE t").sqlstate == "22P03"


def test_upsert_leaves_the_row_of_another_view_alone(pg, phoenix, scratch):
    phoenix.sql(f"""
        CREATE TABLE {scratch}.T (k INTEGER PRIMARY KEY, kind INTEGER, v INTEGER);
        CREATE VIEW {scratch}.ONE AS SELECT * FROM {scratch}.T WHERE kind = 1;
        UPSERT INTO {scratch}.T VALUES (1, 1, 0); UPSERT INTO {scratch}.T VALUES (2, 2, 0)""")
    pg.import_schema(scratch)
    pg.run("SET phx_fdw.on_conflict = update; INSERT INTO one (k, v) VALUES (1, 5), (3, 5)")
    assert pg.failure("INSERT INTO one (k, v) VALUES (2, 5)").sqlstate == "23505"
    assert pg.rows("TABLE t ORDER BY k") == [(1, 1, 5), (2, 2, 0), (3, 1, 5)]
