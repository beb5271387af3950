"""A statement sees the layout that Phoenix would see, however it was planned."""

import itertools
import time

import psycopg
import pytest

ALL = "SELECT k, a, b FROM t ORDER BY k"


@pytest.fixture
def remote(pg, phoenix, scratch):
    """Runs Phoenix SQL in which {t} and {v} stand for the tables behind t and v."""
    for name in "tv":
        pg.run(f"""
            CREATE FOREIGN TABLE {name} (k int, a text, b int, extra text)
            SERVER hbase OPTIONS (schema_name '{scratch}')""")
    return lambda sql: phoenix.sql(sql.format(t=f"{scratch}.T", v=f"{scratch}.V", s=scratch))


@pytest.fixture
def prepared(pg):
    """Makes a function that gives a query's rows, once a generic plan and a new one agree."""
    pg.run("SET plan_cache_mode = force_generic_plan")
    names = (f"q{n}" for n in itertools.count())

    def prepare(query):
        name = next(names)
        pg.run(f"PREPARE {name} AS {query}")

        def answer():
            # The old plan goes first, so that it is the one to meet the stale layout.
            rows = pg.rows(f"EXECUTE {name}")
            assert pg.rows(query) == rows
            return rows

        return answer

    return prepare


def test_added_and_dropped_columns(pg, remote, prepared):
    remote("CREATE TABLE {t} (k INTEGER PRIMARY KEY, a VARCHAR); UPSERT INTO {t} VALUES (1, 'x')")
    assert pg.rows("SELECT k, a FROM t") == [(1, "x")]
    assert pg.failure(ALL).sqlstate == "42703"

    remote("ALTER TABLE {t} ADD f.b INTEGER DEFAULT 5; UPSERT INTO {t} VALUES (2, 'y', 6)")
    rows = prepared(ALL)
    assert rows() == [(1, "x", 5), (2, "y", 6)]

    # The new column has the old name and another qualifier.
    remote("""ALTER TABLE {t} DROP COLUMN a; ALTER TABLE {t} ADD a VARCHAR;
              UPSERT INTO {t} (k, a) VALUES (2, 'new')""")
    assert rows() == [(1, None, 5), (2, "new", 6)]

    # The family goes with its last column, so a request from the old layout is refused by HBase.
    remote("ALTER TABLE {t} DROP COLUMN f.b")
    with pytest.raises(psycopg.errors.UndefinedColumn):
        rows()
    assert pg.rows("SELECT k, a FROM t ORDER BY k") == [(1, None), (2, "new")]


@pytest.mark.parametrize(
    ("condition", "keys"),
    [("true", [1, 2, 3]), ("k = 2", [2]), ("k >= 2", [2, 3]), ("k IN (1, 3)", [1, 3])],
)
def test_recreated_with_another_key(pg, remote, prepared, condition, keys):
    query = f"SELECT k, a FROM t WHERE {condition} ORDER BY k"
    rows = None
    for generation, definition in enumerate(
        [
            "(k INTEGER PRIMARY KEY, a VARCHAR)",
            "(k BIGINT PRIMARY KEY DESC, g.a VARCHAR) SALT_BUCKETS=2, COLUMN_ENCODED_BYTES=0",
            "(a VARCHAR PRIMARY KEY, k INTEGER) IMMUTABLE_ROWS=true",
        ]
    ):
        remote("DROP TABLE IF EXISTS {t}; CREATE TABLE {t} " + definition)
        for k in (1, 2, 3):
            remote(f"UPSERT INTO {{t}} (k, a) VALUES ({k}, '{generation}.{k}')")
        rows = rows or prepared(query)
        assert rows() == [(k, f"{generation}.{k}") for k in keys]
        assert pg.fetched("EXECUTE q0") == len(keys)


def test_impossible_condition_becomes_possible(remote, prepared):
    """No data request goes out under the old layout, so none can carry the check."""
    remote("CREATE TABLE {t} (k TINYINT PRIMARY KEY)")
    rows = prepared("SELECT k FROM t WHERE k = 1000")
    assert rows() == []
    remote(
        "DROP TABLE {t}; CREATE TABLE {t} (k INTEGER PRIMARY KEY); UPSERT INTO {t} VALUES (1000)"
    )
    assert rows() == [(1000,)]


def test_dropped_and_created_again(pg, remote, prepared):
    create = "CREATE TABLE {t} (k INTEGER PRIMARY KEY); UPSERT INTO {t} VALUES (%d)"
    assert pg.failure("SELECT k FROM t").sqlstate == "42P01"
    remote(create % 1)
    rows = prepared("SELECT k FROM t")
    assert rows() == [(1,)]
    remote("DROP TABLE {t}")
    assert pg.failure("EXECUTE q0").sqlstate == "42P01"
    remote(create % 2)
    assert rows() == [(2,)]


def test_added_key_part(pg, remote, prepared):
    remote("CREATE TABLE {t} (k INTEGER PRIMARY KEY, b INTEGER); UPSERT INTO {t} VALUES (1, 1)")
    pg.run("ALTER FOREIGN TABLE t OPTIONS (ADD primary_key 'k')")
    rows = prepared("SELECT b FROM t WHERE k = 1 ORDER BY b")
    assert rows() == [(1,)]
    remote(
        "ALTER TABLE {t} ADD a VARCHAR PRIMARY KEY; UPSERT INTO {t} (k, a, b) VALUES (1, 'x', 2)"
    )
    assert rows() == [(1,), (2,)]


def test_each_statement_of_a_transaction_checks(pg, remote):
    remote("CREATE TABLE {t} (k INTEGER PRIMARY KEY, b INTEGER); UPSERT INTO {t} VALUES (1, 1)")
    pg.run("BEGIN ISOLATION LEVEL REPEATABLE READ")
    assert pg.column("SELECT b FROM t") == [1]
    remote("ALTER TABLE {t} DROP COLUMN b; ALTER TABLE {t} ADD b INTEGER DEFAULT 2")
    assert pg.column("SELECT b FROM t") == [2]


def test_layout_changes_under_an_open_cursor(pg, remote):
    remote("""CREATE TABLE {t} (k INTEGER PRIMARY KEY, a VARCHAR);
              UPSERT INTO {t} VALUES (1, 'x'); UPSERT INTO {t} VALUES (2, 'y')""")
    pg.run("BEGIN; DECLARE c CURSOR FOR SELECT k, a FROM t")
    assert pg.rows("FETCH 1 c") == [(1, "x")]
    remote("ALTER TABLE {t} ADD b INTEGER DEFAULT 5")
    assert pg.rows(ALL) == [(1, "x", 5), (2, "y", 5)]
    assert pg.rows("FETCH ALL c") == [(2, "y")]


def test_ancestor_changes_under_a_view(pg, remote, prepared):
    remote("""
        CREATE TABLE {t} (k INTEGER PRIMARY KEY, a VARCHAR, b INTEGER);
        CREATE VIEW {s}.MIDDLE AS SELECT * FROM {t} WHERE k > 0;
        CREATE VIEW {v} AS SELECT * FROM {s}.MIDDLE WHERE k < 3;
        UPSERT INTO {t} VALUES (1, 'x', 1); UPSERT INTO {t} VALUES (5, 'y', 5)""")
    rows = prepared("SELECT k, b FROM v")
    assert rows() == [(1, 1)]

    remote("ALTER TABLE {t} ADD extra VARCHAR DEFAULT 'inherited'")
    assert pg.rows("SELECT k, extra FROM v") == [(1, "inherited")]

    remote("""ALTER TABLE {t} DROP COLUMN b; ALTER TABLE {t} ADD b INTEGER;
              UPSERT INTO {t} (k, b) VALUES (1, 9)""")
    assert rows() == [(1, 9)]

    remote("DROP VIEW {v}; CREATE VIEW {v} AS SELECT * FROM {s}.MIDDLE WHERE k > 3")
    assert rows() == [(5, None)]


def test_altered_foreign_table(pg, remote, prepared):
    remote("""CREATE TABLE {t} (k INTEGER PRIMARY KEY, a VARCHAR, other VARCHAR);
              UPSERT INTO {t} VALUES (1, 'x', 'y')""")
    rows = prepared("SELECT a FROM t")
    assert rows() == [("x",)]
    pg.run("ALTER FOREIGN TABLE t ALTER a OPTIONS (ADD column_name 'OTHER')")
    assert rows() == [("y",)]


def requests_for(pg, query):
    before = pg.requests()
    pg.run(query)
    return pg.requests() - before


def test_update_cache_frequency(pg, remote):
    lookup = "SELECT b FROM t WHERE k = 1"
    remote("CREATE TABLE {t} (k INTEGER PRIMARY KEY, b INTEGER); UPSERT INTO {t} VALUES (1, 1)")
    pg.run(lookup)
    assert requests_for(pg, lookup) == 2

    remote("ALTER TABLE {t} SET UPDATE_CACHE_FREQUENCY=1000")
    pg.run(lookup)
    remote("""ALTER TABLE {t} DROP COLUMN b; ALTER TABLE {t} ADD b INTEGER DEFAULT 2;
              ALTER TABLE {t} SET UPDATE_CACHE_FREQUENCY=NEVER""")
    time.sleep(1.1)
    assert pg.column(lookup) == [2]
    assert requests_for(pg, lookup) == 1

    # Like Phoenix, we look again before we call a column missing.
    remote("ALTER TABLE {t} ADD a VARCHAR DEFAULT 'late'")
    assert pg.column("SELECT a FROM t") == ["late"]


def test_cursor_that_has_missed_two_changes(pg, remote):
    remote("CREATE TABLE {t} (k INTEGER PRIMARY KEY, a VARCHAR, extra VARCHAR)")
    pg.run("BEGIN; DECLARE c CURSOR FOR SELECT a, extra FROM t")
    remote("ALTER TABLE {t} ADD b INTEGER")
    pg.run("SELECT k FROM t")
    remote("""DROP TABLE {t}; CREATE TABLE {t} (k INTEGER PRIMARY KEY, extra VARCHAR, a VARCHAR);
              UPSERT INTO {t} (k, a, extra) VALUES (1, 'a', 'extra')""")
    assert pg.rows("FETCH c") == [("a", "extra")]
