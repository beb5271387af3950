"""Each recipe of docs/recipes.md prints what the page shows, and does what it claims."""

import re
import shlex
import struct
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.agent import Cell
from support.cluster import ROOT

NOON = 1_714_564_800_000
MINUTES = [NOON + n * 60_000 for n in range(3)]


def long(number):
    return struct.pack(">q", number)


def double(number):
    return struct.pack(">d", number)


# What the other program has written, by the name that the recipe gives its table.
CELLS = {
    "hive_sales": [
        Cell(b"ann|7", "d", b"amount", b"12.50"),
        Cell(b"ann|7", "d", b"items", b"3"),
        Cell(b"anna|10", "d", b"amount", b"8"),
        Cell(b"anna|10", "d", b"items", b"03"),
        Cell(b"bob|9", "d", b"amount", b"0.99"),
    ],
    "readings": [
        Cell(device.ljust(8, b"\0") + long(2**63 - 1 - time), "m", b"celsius", double(59.5 + n))
        for device in (b"boiler", b"boiler2", b"attic")
        for n, time in enumerate(MINUTES)
    ],
    "series": [
        Cell(series, "t", long(time), double(n / 4))
        for series in (b"cpu", b"disk")
        for n, time in enumerate(MINUTES)
    ],
    "products": [
        Cell(b"p1", "info", b"name", b"lamp"),
        Cell(b"p1", "attr", b"colour", b"red", NOON),
        Cell(b"p1", "attr", b"watts", b"40"),
        Cell(b"p2", "info", b"name", b"chair"),
    ],
    "pages": [Cell(b"/home", "c", b"hits", long(41))],
    "tickets": [Cell(b"t1", "d", b"status", b"open"), Cell(b"t2", "d", b"status", b"closed")],
}

_PAGE = (ROOT / "docs" / "recipes.md").read_text()
RECIPES = {
    re.search(r"hbase_table '(\w+)'", sql)[1]: (sql, output)
    for sql, output in re.findall(r"```sql\n(.*?)```\n```\n(.*?)```", _PAGE, re.DOTALL)
}


@pytest.fixture
def follow(plain_pg, hbase, plain_name):
    """Follows one recipe, and returns its last query."""

    def run(table):
        sql, output = RECIPES[table]
        hbase.hbase("create", plain_name, *{cell.family for cell in CELLS[table]})
        hbase.put(plain_name, CELLS[table])
        script = sql.replace(f"hbase_table '{table}'", f"hbase_table '{plain_name}'")
        psql = ["psql", "-XAtq", "-v", "ON_ERROR_STOP=1", plain_pg.database]
        assert subprocess.check_output(psql, input=script, text=True) == output
        return sql.split(";")[-2]

    return run


def test_every_recipe_is_tried():
    assert RECIPES.keys() == CELLS.keys()
    assert _PAGE.count("\n## ") == len(CELLS)


def test_hive(plain_pg, follow):
    assert plain_pg.fetched(follow("hive_sales")) == 2
    lookup = plain_pg.scan("SELECT * FROM sales WHERE customer = 'ann' AND sale = 7")
    assert (lookup["Requests"], lookup["Rows Fetched"]) == (1, 1)


def test_reversed_time(plain_pg, follow):
    assert plain_pg.fetched(follow("readings")) == 1


def test_time_series(plain_pg, hbase, plain_name, follow):
    query = follow("series")
    hbase.put(plain_name, [Cell(b"cpu", "t", long(n), double(0)) for n in range(2000)])
    assert plain_pg.scan(query)["Bytes Fetched"] < 1000


def test_dynamic_columns(hbase, plain_name, follow):
    follow("products")
    assert CELLS["products"][1] in hbase.dump(plain_name)


def test_scheduled_realign(plain_pg, hbase, plain_name, follow):
    plain_pg.run(f"ALTER DATABASE {plain_pg.database} SET phx_fdw.writer_wait = 0")
    query = follow("tickets")
    hbase.hbase("split", plain_name, b"t2".hex())
    assert plain_pg.rows(query) == [(2, 1)]
    job = re.search(r"\* \*  (psql .*)", _PAGE)[1].replace("shop", plain_pg.database)
    subprocess.run(shlex.split(job), check=True)
    assert plain_pg.rows(query) == [(2, 0)]


def test_counters(plain_cluster, plain_pg, plain_name, follow):
    query = follow("pages")
    increments = 3000

    def increment():
        with plain_cluster.agent() as java:
            java.hbase("increment", plain_name, b"/home".hex(), "c", b"hits".hex(), str(increments))

    with ThreadPoolExecutor(1) as pool:
        java = pool.submit(increment)
        added = 0
        while not java.done() or added < 20:
            plain_pg.run("UPDATE pages SET hits = hits + 1000000 WHERE url = '/home'")
            added += 1
        java.result()
    assert plain_pg.value(query) == 51 + increments + added * 1_000_000
