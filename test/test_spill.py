"""A transaction's writes may outgrow memory, and mean the same on disk."""

import pytest

ROWS = 300_000
MEMORY_MEGABYTES = 128


@pytest.fixture
def table(pg, phoenix, scratch):
    name = f"{scratch}.T"
    phoenix.sql(f"CREATE TABLE {name} (k INTEGER PRIMARY KEY, n BIGINT, s VARCHAR) SALT_BUCKETS=2")
    pg.import_schema(scratch)
    pg.run("CREATE TABLE model (LIKE t, PRIMARY KEY (k))")
    return name


def load(first, last, width=200):
    """The keys come in no order, so that every part of the spill spans them all."""
    size = last - first + 1
    return f"""INSERT INTO t SELECT {first} + i * 7919::bigint % {size}, i, repeat('x', {width})
        FROM generate_series(1, {size}) i"""


def spilled(pg):
    return pg.value(
        "SELECT count(*) > 0 FROM pg_ls_tmpdir() WHERE name ~ ('p' || pg_backend_pid())"
    )


def test_large_transaction(pg, phoenix, table):
    def on_both(sql):
        assert pg.changed(sql) == pg.changed(sql.replace(" t ", " model ")), sql

    def check(condition):
        query = (
            f"SELECT count(*), sum(k), sum(n * (k % 7)), sum(length(s)) FROM %s WHERE {condition}"
        )
        ours, local = (pg.rows(query.replace("%s", name)) for name in ("t", "model"))
        assert ours == local, condition

    on_both(load(-99, 0))
    pg.run("BEGIN")
    on_both("UPDATE t SET n = n + 1 WHERE k = -1")
    on_both(load(1, ROWS // 2))
    assert spilled(pg)

    pg.run("SAVEPOINT s")
    on_both("DELETE FROM t WHERE k % 1000 = 0")
    on_both(load(ROWS // 2 + 1, ROWS, width=150))
    check("k % 2 = 0")
    pg.run("ROLLBACK TO s")
    check("true")

    on_both(load(ROWS // 2 + 1, ROWS))
    for duplicate in (-5, 1, ROWS // 2, ROWS):
        pg.run("SAVEPOINT s")
        assert pg.failure(f"INSERT INTO t VALUES ({ROWS + 1}), ({duplicate})").sqlstate == "23505"
        pg.run("ROLLBACK TO s")
    on_both(load(ROWS - 999, ROWS + 1000) + " ON CONFLICT DO NOTHING")
    on_both("UPDATE t SET s = NULL, n = -n WHERE k % 10 = 3")
    on_both("UPDATE t SET k = -k - 1000 WHERE k BETWEEN 500 AND 600")
    on_both("DELETE FROM t WHERE k % 100 = 7")
    for condition in (
        "k = 13",
        "k = 107",
        "k IN (-1, 3, 550, -1550, 200001)",
        "k > 299000",
        "true",
    ):
        check(condition)
    pg.run("COMMIT")

    assert pg.peak_megabytes() < MEMORY_MEGABYTES
    assert not spilled(pg)
    check("true")
    count = pg.value("SELECT count(*)::text FROM model")
    assert phoenix.sql(f"SELECT count(*) FROM {table}") == [(count,)]


def test_large_transaction_that_fails(pg, phoenix, table):
    wide = load(1, 30_000, width=1500)
    pg.run(f"BEGIN; {wide}")
    assert spilled(pg)
    pg.run("ROLLBACK")
    assert not spilled(pg)

    # A duplicate of a row that the same statement has already spilled
    assert pg.failure(f"{wide} UNION ALL SELECT 7920, 0, 'again'").sqlstate == "23505"

    pg.run(f"BEGIN; {wide}")
    phoenix.sql(f"UPSERT INTO {table} (k) VALUES (29999)")
    assert pg.failure("COMMIT").sqlstate == "23505"
    assert not spilled(pg)
    assert phoenix.sql(f"SELECT k FROM {table}") == [("29999",)]


def test_cursor_over_writes_that_then_spill(pg, table):
    pg.run(f"BEGIN; {load(1, 1000)}; DECLARE c CURSOR FOR SELECT k FROM t WHERE n > 0")
    first = pg.column("FETCH 10 c")
    pg.run(f"UPDATE t SET n = 0; {load(1001, 30_000, width=1500)}")
    assert spilled(pg)
    assert sorted(first + pg.column("FETCH ALL c")) == list(range(1, 1001))


def test_wide_rows(pg, table):
    """Memory and requests are bounded in bytes, not only in rows."""
    pg.run(load(1, 150, width=1 << 20))
    assert pg.peak_megabytes() < MEMORY_MEGABYTES
    assert pg.changed("UPDATE t SET n = 0") == 150
    assert pg.peak_megabytes() < MEMORY_MEGABYTES
    assert pg.rows("SELECT sum(n), sum(length(s)) FROM t") == [(0, 150 << 20)]
