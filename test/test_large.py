"""Estimates, samples and groups of a table that is not read whole for them."""

import pytest
from support import large, schemas
from support.large import ROWS


@pytest.fixture
def pg(cluster, pg):
    schemas.provide(cluster, [large.SCHEMA])
    pg.import_schema(large.SCHEMA.name)
    return pg


def is_near(estimate, truth, factor):
    return truth / factor <= estimate <= truth * factor


@pytest.mark.parametrize(
    ("condition", "rows"),
    [("true", ROWS), ("n < 60000", 60000), ("n >= 100000", ROWS - 100000), ("n IN (1, 2)", 2)],
)
def test_estimate_without_analyze(pg, condition, rows):
    assert is_near(pg.estimate(f"SELECT * FROM facts WHERE {condition}"), rows, 2)


def test_join_is_batched_without_analyze(pg):
    pg.run("CREATE TABLE picks AS SELECT generate_series(0, 129999, 130) n")
    query = "SELECT sum(half) FROM picks JOIN facts USING (n)"
    scan = pg.scan(query)
    assert (scan["Rows Fetched"], scan["Requests"] <= 10) == (1000, True), scan
    assert pg.value(query) == sum(range(0, 65000, 65))


def test_analyze_reads_a_part(pg):
    notices = []
    pg.connection.add_notice_handler(lambda notice: notices.append(notice.message_primary))
    pg.run("SET default_statistics_target = 20; ANALYZE VERBOSE facts")
    (read,) = [int(line.split()[2]) for line in notices if ": read " in line]
    assert 1000 < read < ROWS / 10
    assert is_near(pg.estimate("TABLE facts"), ROWS, 2)
    assert is_near(pg.estimate("SELECT * FROM facts WHERE digit = 3"), ROWS / 10, 2)
    for low in (0, 30000, 70000, 110000):
        query = f"SELECT * FROM facts WHERE half BETWEEN {low // 2} AND {low // 2 + 9999}"
        assert is_near(pg.estimate(query), 20000, 3), low


@pytest.mark.parametrize(("column", "size"), [("half", 2), ("n", 1)])
def test_more_groups_than_a_server_holds(pg, column, size):
    """A region server stops at 20,000 groups, and the first region has more."""
    pg.run("SET cpu_operator_cost = 10")
    groups = f"SELECT {column} AS g, count(*) AS c, sum(digit) AS s FROM facts GROUP BY 1"
    assert "Server Aggregate" in pg.scan(groups)
    assert pg.rows(
        f"SELECT count(DISTINCT g), count(*), min(c), max(c), sum(s) FROM ({groups}) q"
    ) == [(ROWS // size, ROWS // size, size, size, sum(n % 10 for n in range(ROWS)))]


def test_groups_that_recur_after_the_server_is_full(pg):
    pg.run("SET cpu_operator_cost = 10")
    query = "SELECT digit, count(DISTINCT half), count(*) FROM facts GROUP BY digit"
    assert "Server Aggregate" in pg.scan(query)
    sizes = [len(range(digit, ROWS, 10)) for digit in range(10)]
    assert sorted(pg.rows(query)) == [(digit, n, n) for digit, n in enumerate(sizes)]
