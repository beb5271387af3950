"""A read through an index gives the table's rows, whatever has been left in the index."""

import time

import pytest
from support import schemas

SCHEMA = schemas.script_schema("entries")
VERIFIED, UNVERIFIED = b"\x01", b"\x02"
EMPTY_CELL = bytes(4)
each_table = pytest.mark.parametrize("table", ["mutable", "cells", "packed"])


@pytest.fixture(scope="module")
def pg(cluster, shared_pg):
    with schemas.borrow(cluster, SCHEMA):
        shared_pg.import_schema(SCHEMA.name)
        yield shared_pg


class Indexed:
    """A table with the rows (1, 'a', 10, 100) and (2, 'b', 20, 200), which Phoenix wrote."""

    def __init__(self, pg, phoenix, table):
        self.pg, self.phoenix, self.table = pg, phoenix, table
        self.remote = f"{SCHEMA.name}.{table.upper()}"
        self.index = f"{self.remote}_V"
        schemas.empty(phoenix, self.remote)
        self.upsert("VALUES (1, 'a', 10, 100)", "VALUES (2, 'b', 20, 200)")

    def upsert(self, *tails):
        self.phoenix.sql(";".join(f"UPSERT INTO {self.remote} {tail}" for tail in tails))
        time.sleep(0.002)

    def entry(self, key):
        return [cell for cell in self.phoenix.dump(self.index) if cell.row == key]

    def plant(self, cells, key, mark):
        """Writes an entry as a writer leaves it that dies, or is still at work."""
        now = time.time_ns() // 1_000_000
        marked = [c._replace(value=mark) if c.qualifier == EMPTY_CELL else c for c in cells]
        self.phoenix.put(self.index, [c._replace(row=key, timestamp=now) for c in marked])
        time.sleep(0.002)

    def read(self, condition):
        query = f"SELECT id, c FROM {self.table} WHERE {condition}"
        assert "Index" in self.pg.scan(query), query
        rows = sorted(self.pg.rows(query))
        with self.pg.setting("phx_fdw.pushdown", "off"):
            assert sorted(self.pg.rows(query)) == rows
        return rows


@pytest.fixture
def indexed(pg, phoenix, table):
    return Indexed(pg, phoenix, table)


def key(v, row):
    return v.encode() + b"\0" + (row + 2**31).to_bytes(4)


@each_table
@pytest.mark.parametrize("writer", ["phoenix", "phx_fdw"])
def test_covered_read_needs_only_the_index(pg, indexed, table, writer):
    """For a value of its own, since planted entries outlast a run."""
    if writer == "phoenix":
        indexed.upsert("VALUES (3, 'z', 30, 300)")
    else:
        pg.run(f"INSERT INTO {table} VALUES (3, 'z', 30, 300)")
    assert indexed.read("v = 'z'") == [(3, 30)]
    assert pg.fetched(f"SELECT c, d FROM {table} WHERE v = 'z'") == 1


@each_table
def test_unverified_entry_yields_to_its_row(indexed):
    indexed.plant(indexed.entry(key("b", 2)), key("a", 1), UNVERIFIED)
    assert indexed.read("v = 'a'") == [(1, 10)]
    assert indexed.read("v = 'a' AND c = 10") == [(1, 10)]
    assert indexed.read("v = 'a' AND c = 20") == []


@pytest.mark.parametrize("table", ["mutable", "cells", "packed", "others"])
def test_orphan_and_stale_entries_are_skipped_and_kept(pg, phoenix, indexed, table):
    cells = indexed.entry(key("a", 1))
    for planted in (key("A", 9), key("a", 2), key("a", 9), key("c", 1)):
        indexed.plant(cells, planted, UNVERIFIED)
    before = phoenix.dump(indexed.index)
    assert indexed.read("v = 'a'") == [(1, 10)]
    assert indexed.read("v IN ('a', 'b', 'c')") == [(1, 10), (2, 20)]
    for direction, first in [("", 1), ("DESC", 2)]:
        query = f"SELECT id FROM {table} ORDER BY v {direction} LIMIT 1"
        assert ("Index" in pg.scan(query), pg.value(query)) == (True, first)
    assert phoenix.dump(indexed.index) == before


@each_table
@pytest.mark.parametrize("writer", ["phoenix", "phx_fdw"])
def test_covered_value_set_to_null(pg, indexed, table, writer):
    if writer == "phoenix":
        indexed.upsert("VALUES (1, 'a', NULL, 100)")
    else:
        pg.run(f"UPDATE {table} SET c = NULL WHERE id = 1")
    (row,) = pg.rows(f"SELECT id, c FROM {table} WHERE id = 1")
    # To an immutable table Phoenix sends no NULL, so in a cell of its own the old value stays.
    assert row == (1, 10 if (table, writer) == ("cells", "phoenix") else None)
    assert indexed.read("v = 'a'") == [row]
    assert indexed.read("v = 'a' AND c IS NULL") == [row] * (row[1] is None)
    assert indexed.read("v = 'a' AND c = 10") == [row] * (row[1] == 10)


@each_table
def test_update_of_another_covered_value(pg, indexed, table):
    pg.run(f"UPDATE {table} SET d = 0 WHERE id = 1")
    assert indexed.read("v = 'a'") == [(1, 10)]


@pytest.mark.parametrize("table", ["mutable", "cells", "packed", "others"])
def test_update_of_the_indexed_value(pg, indexed, table):
    pg.run(f"UPDATE {table} SET v = 'c' WHERE v = 'a'")
    assert indexed.read("v = 'a'") == []
    assert indexed.read("v IN ('a', 'c')") == [(1, 10)]


@pytest.mark.parametrize("table", ["others"])
def test_local_index_follows_phoenix(indexed):
    indexed.upsert("(id, c) VALUES (1, NULL)", "(id, d) VALUES (2, 100)")
    assert indexed.read("d = 100") == [(1, None), (2, 20)]
    assert indexed.read("d = 200") == []
