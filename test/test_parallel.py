"""Parallel workers share a table's regions and guideposts, and read each row once."""

import pytest
from support import schemas

# PostgreSQL must do the work on each row, or the region servers would.
ORDERS = "SELECT count(*), sum(order_id) FROM orders WHERE order_id % 100 > 0"
ANSWER = [(1000, 10500)]


@pytest.fixture
def pg(pg, shop):
    pg.import_schema(shop)
    pg.run("""
        SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0;
        SET min_parallel_table_scan_size = 0; SET max_parallel_workers_per_gather = 2""")
    return pg


def run_in_parallel(pg, query):
    """The number of workers, and the scan's node."""
    (gather,) = pg.nodes(query, "Gather")
    scan = gather
    while scan["Node Type"] != "Foreign Scan":
        scan = scan["Plans"][0]
    assert scan["Parallel Aware"]
    return gather["Workers Launched"], scan


@pytest.mark.parametrize("leader", ["on", "off"])
def test_regions_are_shared(pg, leader):
    pg.run(f"SET parallel_leader_participation = {leader}")
    workers, scan = run_in_parallel(pg, ORDERS)
    assert (workers, scan["Rows Fetched"]) == (2, 1000)
    assert pg.rows(ORDERS) == ANSWER


def test_ranges_and_filters(pg):
    pg.run("SET cpu_operator_cost = 10")
    query = f"{ORDERS} AND customer_id >= 'c05' AND status <> 'paid'"
    workers, scan = run_in_parallel(pg, query)
    assert (workers > 0, scan["Rows Fetched"]) == (True, 225)
    assert pg.rows(query) == [(225, 45 * (1 + 5 + 9 + 13 + 17))]


def test_salt_buckets_are_shared(pg):
    query = "SELECT count(*), sum(n) FROM numbers WHERE n % 1 = 0"
    assert run_in_parallel(pg, query)[1]["Rows Fetched"] == 1000
    assert pg.rows(query) == [(1000, 499500)]


def test_guideposts_divide_a_region(cluster, pg):
    schemas.provide(cluster, [schemas.script_schema("guideposts")])
    pg.import_schema("T_GUIDEPOSTS")
    pg.run("SET parallel_leader_participation = off")
    assert not pg.nodes("SELECT count(*) FROM cube3 WHERE x % 1 = 0", "Gather")
    query = "SELECT count(*), sum(n) FROM marked WHERE n % 1 = 0"
    workers, scan = run_in_parallel(pg, query)
    assert (workers, scan["Rows Fetched"], scan["Requests"] > 2) == (2, 1024, True)
    assert pg.rows(query) == [(1024, sum(range(1024)))]


def test_no_worker_is_to_be_had(pg):
    pg.run("SET max_parallel_workers = 0")
    workers, scan = run_in_parallel(pg, ORDERS)
    assert (workers, scan["Rows Fetched"]) == (0, 1000)
    assert pg.rows(ORDERS) == ANSWER


def test_rescan(pg):
    pg.run("SET enable_material = off")
    query = f"SELECT * FROM generate_series(1, 3) i LEFT JOIN ({ORDERS}) q ON true"
    assert run_in_parallel(pg, query)[1]["Rows Fetched"] == 3000
    assert pg.rows(query) == [(i, *ANSWER[0]) for i in (1, 2, 3)]


def test_pending_writes_keep_workers_out(pg):
    """Under a plan from before the writes too."""
    pg.run(f"PREPARE totals AS {ORDERS}")
    assert run_in_parallel(pg, "EXECUTE totals")[0] == 2
    pg.run("BEGIN; INSERT INTO orders VALUES ('c00', 21), ('c49', 22)")
    for query in ("EXECUTE totals", ORDERS):
        assert not any(gather["Workers Launched"] for gather in pg.nodes(query, "Gather"))
        assert pg.rows(query) == [(1002, 10543)]
    pg.run("ROLLBACK")
    assert run_in_parallel(pg, "EXECUTE totals")[0] == 2


def test_error_in_a_worker(pg):
    pg.run("SET parallel_leader_participation = off; SET phx_fdw.allow_full_scan = off")
    assert pg.failure(ORDERS).sqlstate == "55000"
    pg.run("RESET phx_fdw.allow_full_scan")
    assert pg.rows(ORDERS) == ANSWER
