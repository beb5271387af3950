"""Wide rows, big tables and long lists: right answers in bounded memory."""

import hashlib
import itertools

import pytest
from support import schemas
from support.agent import Cell, put_request
from support.proxy import HangUp

MEGABYTE = 1 << 20
MEMORY_MEGABYTES = 64

# Rows of several replies, at the start, side by side and at the end of a region, among small ones.
CELLS = [f"c{n}" for n in range(5)]
CELL_SIZES = {"a": MEGABYTE, "b": 10, "c": 3 * MEGABYTE // 2, "d": MEGABYTE, "e": 10, "f": MEGABYTE}


def content(key, cell):
    return f"{key}{cell}.".ljust(CELL_SIZES[key], cell[-1])


@pytest.fixture(scope="module")
def wide_schema(cluster):
    families = dict(zip(CELLS, "FFFGG", strict=True))
    columns = "k VARCHAR PRIMARY KEY, " + ", ".join(f"{f}.{c} VARCHAR" for c, f in families.items())
    steps = [
        ("script", f"CREATE TABLE T_WIDE.NATIVE ({columns}) SPLIT ON ('e')"),
        ("hbase", "create", "T_WIDE.MAPPED", "F", "G"),
    ]
    for key in CELL_SIZES:
        values = [key, *(content(key, cell) for cell in CELLS)]
        upsert = f"UPSERT INTO T_WIDE.NATIVE VALUES ({', '.join('?' * len(values))})"
        cells = [
            Cell(key.encode(), family, cell.upper().encode(), content(key, cell).encode())
            for cell, family in families.items()
        ]
        steps += [("batch", upsert, *(f"string:{v}" for v in values))]
        steps += [put_request("T_WIDE.MAPPED", cells)]
    steps += [("script", f"CREATE VIEW T_WIDE.MAPPED ({columns})")]
    schemas.provide(cluster, [schemas.Schema("T_WIDE", tuple(steps))])
    return "T_WIDE"


def digests(keys):
    return [(k, *(hashlib.md5(content(k, c).encode()).hexdigest() for c in CELLS)) for k in keys]


def digest_query(table, condition="true"):
    return f"SELECT k, {', '.join(f'md5({c})' for c in CELLS)} FROM {table} WHERE {condition}"


@pytest.mark.parametrize("table", ["native", "mapped"])
@pytest.mark.parametrize(
    ("condition", "keys"),
    [("true", "abcdef"), ("k = 'c'", "c"), ("k IN ('a', 'b', 'd')", "abd"), ("k > 'b'", "cdef")],
)
def test_rows_wider_than_a_reply(pg, wide_schema, table, condition, keys):
    pg.import_schema(wide_schema)
    query = digest_query(table, condition)
    assert sorted(pg.rows(query)) == digests(keys)
    assert pg.fetched(query) == len(keys)


@pytest.mark.parametrize("lost", range(1, 8))
def test_connection_lost_within_a_wide_row(shop_pg, proxy, wide_schema, lost):
    replies = itertools.count()

    def hang_up_once(reply):
        if next(replies) == lost:
            raise HangUp
        return reply.frame()

    shop_pg.import_schema(wide_schema)
    proxy.faults["data"] = hang_up_once
    assert shop_pg.rows(digest_query("mapped")) == digests("abcdef")
    assert next(replies) > lost


def test_only_needed_columns_are_fetched(shop_pg):
    assert shop_pg.scan("SELECT n FROM bulky")["Bytes Fetched"] < MEGABYTE
    assert shop_pg.scan("SELECT filler FROM bulky")["Bytes Fetched"] > 100_000_000


@pytest.mark.parametrize("condition", ["true", "n = ANY (ARRAY(SELECT generate_series(0, 999)))"])
def test_reading_more_than_fits_in_memory(shop_pg, condition):
    assert shop_pg.value(f"SELECT sum(length(filler)) FROM bulky WHERE {condition}") == 100_000_000
    assert shop_pg.peak_megabytes() < MEMORY_MEGABYTES


def test_many_rescans(shop_pg):
    query = """SELECT sum((SELECT square FROM numbers WHERE n = i %% 1000))
               FROM generate_series(1, %d) i"""
    shop_pg.run(query % 1000)
    before = shop_pg.peak_megabytes()
    assert shop_pg.value(query % 10_000) == 10 * sum(n * n for n in range(1000))
    assert shop_pg.peak_megabytes() - before < 2


def test_many_statements(shop_pg):
    loop = """DO $$ BEGIN FOR i IN 1..%d LOOP
                  EXECUTE 'SELECT square FROM numbers WHERE n = ' || i; END LOOP; END $$"""
    shop_pg.run(loop % 500)
    before = shop_pg.peak_megabytes()
    shop_pg.run(loop % 5000)
    assert shop_pg.peak_megabytes() - before < 2


def array(values):
    return f"'{{{','.join(map(str, values))}}}'"


EVENS = array(range(0, 200_000, 2))
THOUSAND_EVENS = array(range(0, 2000, 2))


@pytest.mark.parametrize(
    ("table", "condition", "count", "most_fetched"),
    [
        ("numbers", f"n = ANY ({EVENS})", 500, 500),
        ("numbers", "n = ANY (ARRAY(SELECT generate_series(0, 199999, 2)))", 500, 500),
        ("numbers", f"n <> ALL ({EVENS})", 500, 1000),
        ("cube3", f"x = ANY ({EVENS})", 500, 500),
        (
            "orders",
            f"customer_id = ANY ({array(f'c{n:02}' for n in range(40, 100_040))})",
            200,
            200,
        ),
        ("orders", f"customer_id = 'c01' AND order_id = ANY ({EVENS})", 10, 10),
        # A product too big to list may fall back on its first lists.
        ("cube3", " AND ".join(f"{c} = ANY ({THOUSAND_EVENS})" for c in "xyz"), 125, 500),
        ("cube3", " AND ".join(f"{c} = ANY ({EVENS})" for c in "xyz"), 125, 500),
        ("cube3", " AND ".join(f"{c} = ANY ({array(range(0, 60, 2))})" for c in "xyz"), 125, 125),
        (
            "cube3",
            " OR ".join(f"(x = {n % 50} AND y = {n // 50})" for n in range(2000)),
            1000,
            1000,
        ),
        (
            "cube3",
            " AND ".join(f"(x = {n % 10} OR y <> {n} OR z > {n})" for n in range(10, 70)),
            1000,
            1000,
        ),
    ],
    ids=[
        "salted keys",
        "computed list",
        "negated list",
        "prefixes",
        "text prefixes",
        "second part",
        "product of a billion",
        "product of three long lists",
        "product of 27,000",
        "long OR",
        "AND of ORs",
    ],
)
def test_long_lists(shop_pg, table, condition, count, most_fetched):
    query = f"SELECT count(*) FROM {table} WHERE {condition}"
    assert shop_pg.value(query) == count
    assert shop_pg.peak_megabytes() < MEMORY_MEGABYTES
    scan = shop_pg.scan(query.replace("count(*)", "*"))
    assert count <= scan["Rows Fetched"] <= most_fetched
    assert len(str(scan.get("Key Ranges"))) < 2000
    assert scan["Requests"] < 1000
