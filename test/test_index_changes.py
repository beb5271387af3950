"""Reads through an index that comes, goes or is split while a plan or a cursor lives."""

import time

from support.postgres import Session


def test_prepared_statement_follows_the_index(pg, phoenix, scratch):
    table = f"{scratch}.T"
    phoenix.sql(f"CREATE TABLE {table} (k INTEGER PRIMARY KEY, v VARCHAR)")
    pg.import_schema(scratch)
    pg.run("SET plan_cache_mode = force_generic_plan")
    pg.run("PREPARE find(text) AS SELECT k FROM t WHERE v = $1")
    keys = []

    def index_used_after(change):
        """Adds a row, which an index that is not kept up would lack."""
        keys.append(len(keys))
        phoenix.sql(f"{change}; UPSERT INTO {table} VALUES ({keys[-1]}, 'a')")
        assert sorted(pg.column("EXECUTE find('a')")) == keys, change
        return pg.scan("EXECUTE find('a')").get("Index")

    assert index_used_after("") is None
    index_used_after(f"CREATE INDEX by_v ON {table} (v)")
    assert pg.scan("SELECT k FROM t WHERE v = 'a'").get("Index") == "BY_V"
    pg.run("DISCARD PLANS")
    assert index_used_after("") == "BY_V"
    assert index_used_after(f"ALTER INDEX by_v ON {table} UNUSABLE") is None
    index_used_after(f"ALTER INDEX by_v ON {table} USABLE")
    pg.run("DISCARD PLANS")
    assert index_used_after("") == "BY_V"
    assert index_used_after(f"ALTER INDEX by_v ON {table} DISABLE") is None
    index_used_after(f"ALTER INDEX by_v ON {table} REBUILD")
    pg.run("DISCARD PLANS")
    assert index_used_after("") == "BY_V"
    assert index_used_after(f"DROP INDEX by_v ON {table}") is None


def test_local_index_through_a_split(pg, phoenix, scratch):
    """Its 12 MB of entries leave a cursor's scanners open. The daughters give them new prefixes."""
    table = f"{scratch}.T"
    rows = [(k * 7 % 240, k) for k in range(240)]
    phoenix.sql(f"""
        CREATE TABLE {table} (k INTEGER PRIMARY KEY, v INTEGER, filler VARCHAR);
        CREATE LOCAL INDEX by_v ON {table} (v) INCLUDE (filler)""")
    upsert = f"UPSERT INTO {table} (v, k, filler) VALUES (?, ?, LPAD('x', 50000, 'x'))"
    phoenix.request("batch", upsert, *(f"int:{n}" for row in rows for n in row))
    pg.import_schema(scratch)
    query = "SELECT v, k FROM t WHERE length(filler) > 0 ORDER BY v"
    lookup = "SELECT k FROM t WHERE v IN (7, 233)"
    assert pg.scan(query)["Index"] == pg.scan(lookup)["Index"] == "BY_V"

    pg.run(f"BEGIN; DECLARE c CURSOR FOR {query}")
    first = pg.rows("FETCH 10 c")
    with Session(pg.database) as idle:
        idle.run(lookup)
        phoenix.hbase("split", table, (120 + 2**31).to_bytes(4).hex())
        assert sorted(idle.column(lookup)) == [1, 239]
    before = pg.requests()
    assert first + pg.rows("FETCH ALL c") == sorted(rows)
    assert pg.requests() > before
    pg.run("COMMIT")
    assert pg.rows(query) == sorted(rows)


def test_an_expired_cell_does_not_hide_its_row(pg, phoenix, scratch):
    """The row's entry stays under the value that has expired."""
    table = f"{scratch}.T"
    phoenix.sql(f"""
        CREATE TABLE {table} (k INTEGER PRIMARY KEY, x INTEGER, y INTEGER, z INTEGER) TTL=3;
        CREATE INDEX by_x ON {table} (x, y);
        UPSERT INTO {table} VALUES (1, 1, 1, 1)""")
    pg.import_schema(scratch)
    time.sleep(3.2)
    phoenix.sql(f"UPSERT INTO {table} (k, z) VALUES (1, 2)")
    assert pg.rows("SELECT k, x FROM t WHERE x IS NULL") == [(1, None)]
    assert "Index" not in pg.scan("SELECT k FROM t WHERE x = 1")
    assert pg.scan("SELECT k FROM t WHERE x = 1 AND y > 0")["Index"] == "BY_X"


def test_a_write_does_not_fetch_local_entries(pg, phoenix, scratch):
    table = f"{scratch}.T"
    phoenix.sql(f"""
        CREATE TABLE {table} (k INTEGER PRIMARY KEY, a.x INTEGER, b.y INTEGER);
        CREATE LOCAL INDEX by_x ON {table} (x)""")
    pg.import_schema(scratch)
    pg.run("INSERT INTO t SELECT n, n, n % 2 FROM generate_series(1, 50) n")
    assert pg.value("SELECT max(k) FROM t WHERE y = 1") == 49
    assert pg.fetched("DELETE FROM t WHERE k < 4") == 3
