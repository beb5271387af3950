"""What planning and reading ask of the cluster, as the proxy sees it."""

import time

import pytest
from support.proxy import denial, silence

LOOKUP = "SELECT status FROM orders WHERE customer_id = 'c01' AND order_id = 1"
TOTALS = "SELECT status, count(*) FROM orders WHERE amount >= 100 GROUP BY status ORDER BY 1"


@pytest.fixture
def pg(pg):
    pg.run("CREATE TABLE picks AS SELECT generate_series(1, 200) i; ANALYZE picks")
    return pg


def stages(proxy):
    return {request.stage for request in proxy.requests}


@pytest.mark.parametrize(
    "statement",
    [
        LOOKUP,
        f"{LOOKUP} AND amount > 1 ORDER BY amount LIMIT 1",
        "SELECT count(*) FROM numbers WHERE n IN (1, 2, 3)",
        "UPDATE numbers SET square = 0 WHERE n = 1",
    ],
    ids=["one key", "with more", "a list", "update"],
)
def test_planning_a_lookup_only_checks_the_layout(pg, proxy, statement):
    pg.run(f"EXPLAIN {statement}")
    assert stages(proxy) == {"bootstrap", "meta", "catalog"}


def test_a_lookup_is_one_request_beside_the_layout_check(pg, proxy):
    pg.run(LOOKUP)
    proxy.requests.clear()
    pg.run(LOOKUP)
    assert sorted(request.stage for request in proxy.requests) == ["catalog", "data"]


@pytest.mark.parametrize(
    ("stage", "fault"), [("master", denial), ("master", silence), ("survey", denial)]
)
def test_planning_does_without_an_answer(pg, proxy, stage, fault):
    proxy.faults[stage] = fault
    assert pg.rows(TOTALS) == [("open", 150), ("paid", 450)]
    assert proxy.spoiled.is_set()


READS = {
    "scan": "SELECT * FROM orders",
    "aggregate": "SELECT count(*) FROM orders",
    "top rows": "SELECT * FROM orders ORDER BY amount LIMIT 1",
    "ordered": "SELECT * FROM orders ORDER BY customer_id, order_id",
    "four buckets in order": "SELECT n FROM numbers ORDER BY n DESC",
    "join": "SELECT square FROM picks JOIN numbers ON n = i",
}


@pytest.mark.parametrize("read", READS)
@pytest.mark.parametrize("limit", [1, 3])
def test_max_requests_is_never_exceeded(pg, proxy, read, limit):
    def dawdle(reply):
        time.sleep(0.02)
        return reply.frame()

    answer = sorted(pg.rows(READS[read]))
    pg.run(f"ALTER SERVER hbase OPTIONS (ADD max_requests '{limit}')")
    proxy.faults["data"] = dawdle
    proxy.most_in_flight = 0
    assert sorted(pg.rows(READS[read])) == answer
    assert 0 < proxy.most_in_flight <= limit


@pytest.mark.parametrize(
    ("server", "table", "whole", "narrowed"),
    [(None, None, False, True), ("on", None, True, True), ("on", "off", False, False)],
)
def test_cache_blocks(pg, proxy, server, table, whole, narrowed):
    def caching(query):
        proxy.requests.clear()
        pg.run(query)
        return {r.caches_blocks for r in proxy.requests if r.stage == "data" and r.scan}

    if server:
        pg.run(f"ALTER SERVER hbase OPTIONS (ADD cache_blocks '{server}')")
    if table:
        pg.run(f"ALTER FOREIGN TABLE orders OPTIONS (ADD cache_blocks '{table}')")
    for query in (READS["scan"], READS["aggregate"], TOTALS, "ANALYZE orders"):
        assert caching(query) == {whole}, query
    for query in (
        LOOKUP,
        "SELECT count(*) FROM orders WHERE customer_id > 'c07'",
        "SELECT * FROM picks JOIN orders ON customer_id = 'c0' || i WHERE i < 3",
    ):
        assert caching(query) == {narrowed}, query
