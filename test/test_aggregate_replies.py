"""Aggregates when a server's summary is malformed, or is none at all."""

import pytest
from support.postgres import Session

COUNT = "SELECT count(*), max(status) FROM orders"
GROUPS = "SELECT customer_id, status, sum(amount) FROM orders GROUP BY 1, 2"


def with_first_value(change):
    """A fault that changes the value of a reply's first cell, and keeps the cell well-formed."""

    def spoil(reply):
        if not reply.cells:
            return reply.frame()
        size, key_size, value_size = (int.from_bytes(reply.cells[at : at + 4]) for at in (0, 4, 8))
        key = reply.cells[12 : 12 + key_size]
        value = change(reply.cells[12 + key_size :][:value_size])
        cell = key_size.to_bytes(4) + len(value).to_bytes(4) + key + value
        return reply.with_cells(len(cell).to_bytes(4) + cell + reply.cells[4 + size :])

    return spoil


SPOILED = {
    "empty": lambda value: b"",
    "no map of results": lambda value: value[:-2] + bytes(2),
    "a byte short": lambda value: value[:-3] + value[-2:],
    "a byte over": lambda value: value[:-2] + b"x" + value[-2:],
    "ones": lambda value: b"\xff" * len(value),
}


@pytest.mark.parametrize("query", [COUNT, GROUPS], ids=["ungrouped", "grouped"])
@pytest.mark.parametrize("change", SPOILED)
def test_malformed_summary(pg, proxy, query, change):
    answer = pg.rows(query)
    assert "Server Aggregate" in pg.scan(query)
    proxy.faults["data"] = with_first_value(SPOILED[change])
    failure = pg.failure(query)
    assert (failure.sqlstate, failure.message) == ("08P01", "HBase sent a malformed aggregate")
    assert '"orders"' in failure.context
    proxy.faults.clear()
    assert pg.rows(query) == answer


def test_table_without_coprocessors(pg, phoenix, scratch):
    """It ignores a request for aggregates, and sends rows. An old plan does not expect that."""
    table = f"{scratch}.T"
    phoenix.sql(f"""
        CREATE TABLE {table} (k INTEGER PRIMARY KEY, n INTEGER, s VARCHAR);
        UPSERT INTO {table} VALUES (1, 30, 'a'); UPSERT INTO {table} VALUES (2, 10, 'b');
        UPSERT INTO {table} VALUES (3, 20, 'a')""")
    pg.import_schema(scratch)
    answers = {
        "SELECT count(*), sum(n) FROM t": [(3, 60)],
        "SELECT s, max(n) FROM t WHERE n > 10 GROUP BY s": [("a", 30)],
        "SELECT k FROM t ORDER BY n LIMIT 2": [(2,), (3,)],
    }
    for number, query in enumerate(answers):
        pg.run(f"PREPARE old{number} AS {query}")
        assert {"Server Aggregate", "Server Limit"} & set(pg.scan(f"EXECUTE old{number}"))

    cells = phoenix.dump(table)
    phoenix.hbase("drop", table)
    phoenix.hbase("create", table, "0")
    phoenix.put(table, cells)

    for number, answer in enumerate(answers.values()):
        assert pg.rows(f"EXECUTE old{number}") == answer
    assert "Local Aggregate" in pg.scan("EXECUTE old0")
    with Session(pg.database) as fresh:
        for query, answer in answers.items():
            assert fresh.rows(query) == answer
            assert not {"Server Aggregate", "Server Limit"} & set(fresh.scan(query))
        assert fresh.fetched("SELECT count(*) FROM t WHERE n > 10") == 2
