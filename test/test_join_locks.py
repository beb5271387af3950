"""A join is checked again when a locked local row turns out to have been changed."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.postgres import Session


@pytest.fixture
def pg(pg, shop):
    pg.import_schema(shop)
    pg.run("""
        CREATE TABLE picks (id int, i int, note bigint);
        INSERT INTO picks VALUES (1, 10), (2, 20), (3, 30), (4, 5000);
        ANALYZE picks""")
    return pg


def rows_after_waiting(pg, query, change):
    """Runs the query while another transaction, which then commits, holds a changed row."""
    with Session(pg.database) as other, ThreadPoolExecutor(1) as pool:
        other.run(f"BEGIN; {change}")
        waiting = pool.submit(pg.rows, query)
        while not waiting.done() and not other.value(f"SELECT pg_blocking_pids({pg.pid})"):
            time.sleep(0.01)
        other.run("COMMIT")
        return sorted(waiting.result())


@pytest.fixture(params=["batched", "parameterized"])
def method(request, pg):
    pg.run(f"SET phx_fdw.enable_batched_join = {request.param == 'batched'}")
    query = "SELECT * FROM picks JOIN numbers ON n = i FOR UPDATE OF picks"
    assert pg.nodes(query, "Custom Scan" if request.param == "batched" else "Nested Loop")


# PostgreSQL pairs the new local row with the foreign row that the old one had.
@pytest.mark.parametrize(
    ("change", "inner", "left"),
    [
        ("UPDATE picks SET note = 7 WHERE id = 2", [(2, 7, 400)], [(2, 7, 400)]),
        ("UPDATE picks SET i = 30 WHERE id = 2", [], [(2, None, None)]),
        ("DELETE FROM picks WHERE id = 2", [], []),
    ],
    ids=["other column", "join column", "deleted"],
)
@pytest.mark.parametrize("join", ["JOIN", "LEFT JOIN"])
def test_for_update(pg, method, join, change, inner, left):
    query = f"SELECT id, note, square FROM picks {join} numbers ON n = i FOR UPDATE OF picks"
    changed = inner if join == "JOIN" else left
    unmatched = [] if join == "JOIN" else [(4, None, None)]
    expected = [(1, None, 100), *changed, (3, None, 900), *unmatched]
    assert rows_after_waiting(pg, query, change) == expected


@pytest.mark.parametrize(("test", "ids"), [("EXISTS", [1, 2, 3]), ("NOT EXISTS", [4])])
def test_semi_and_anti_join(pg, method, test, ids):
    query = f"SELECT id, note FROM picks WHERE {test} (SELECT FROM numbers WHERE n = i) FOR UPDATE"
    assert rows_after_waiting(pg, query, "UPDATE picks SET note = 7") == [(n, 7) for n in ids]


def test_update_from(pg, method):
    query = "UPDATE picks SET note = note + square FROM numbers WHERE n = i RETURNING id, note"
    assert rows_after_waiting(pg, query, "UPDATE picks SET note = id") == [
        (1, 101),
        (2, 402),
        (3, 903),
    ]
