"""Writes where two ways to reach a row, or two roles, meet."""

import pytest
from support import schemas
from support.postgres import Session

SCRIPT = """
    CREATE TABLE t_meeting.plain (k INTEGER PRIMARY KEY, n INTEGER, v VARCHAR);
    CREATE VIEW t_meeting.wider AS SELECT * FROM t_meeting.plain;
    ALTER VIEW t_meeting.wider ADD z.extra VARCHAR;
    CREATE TABLE t_meeting.defaulted (k INTEGER PRIMARY KEY, n INTEGER DEFAULT 3);
    CREATE INDEX by_n ON t_meeting.defaulted (n);
    CREATE TABLE t_meeting.kinds (k INTEGER PRIMARY KEY, kind INTEGER);
    CREATE VIEW t_meeting.one (x VARCHAR) AS SELECT * FROM t_meeting.kinds WHERE kind = 1;
    CREATE VIEW t_meeting.two AS SELECT * FROM t_meeting.kinds WHERE kind = 2;
    CREATE INDEX by_x ON t_meeting.one (x)"""


@pytest.fixture
def pg(cluster, pg):
    schemas.provide(cluster, [schemas.Schema("T_MEETING", (("script", SCRIPT),))])
    pg.import_schema("t_meeting")
    pg.run("TRUNCATE plain, one, two")
    pg.run("INSERT INTO plain VALUES (1, 1, 'a')")
    return pg


@pytest.fixture
def other(pg):
    with Session(pg.database) as session:
        yield session


@pytest.mark.parametrize(
    "statement",
    [
        "SELECT ctid FROM plain",
        "DELETE FROM plain WHERE ctid = '(0,1)'",
        "DELETE FROM plain WHERE ctid NOT IN (SELECT min(ctid) FROM plain GROUP BY v)",
        "UPDATE plain SET v = 'b' RETURNING ctid",
    ],
)
def test_ctid_is_refused(pg, statement):
    assert pg.failure(statement).sqlstate == "0A000"


def test_setting_does_not_reach_into_another_roles_function(pg):
    pg.run("""
        CREATE FUNCTION register(int) RETURNS void SECURITY DEFINER LANGUAGE sql
            AS 'INSERT INTO plain (k, v) VALUES ($1, ''new'')';
        SET ROLE pg_monitor; SET phx_fdw.on_conflict = update""")
    assert pg.failure("SELECT register(1)").sqlstate == "23505"


def test_row_does_not_leave_an_indexed_view_unseen(pg):
    pg.run("INSERT INTO one (k, x) VALUES (1, 'x')")
    failure = pg.failure("DELETE FROM one; INSERT INTO two (k) VALUES (1)")
    assert (failure.sqlstate, "BY_X" in failure.message) == ("0A000", True)


def test_null_that_would_damage_an_index(pg):
    failure = pg.failure("INSERT INTO defaulted VALUES (1, NULL)")
    assert (failure.sqlstate, "BY_N" in failure.message) == ("0A000", True)


def test_truncate_takes_the_families_of_views(pg):
    pg.run("UPDATE wider SET extra = 'old'")
    pg.run("TRUNCATE plain")
    pg.run("INSERT INTO plain (k) VALUES (1)")
    assert pg.column("SELECT extra FROM wider") == [None]


def test_addition_then_a_table_without_the_column(pg):
    pg.run("""CREATE FOREIGN TABLE narrow (k int, v text) SERVER hbase
              OPTIONS (schema_name 'T_MEETING', table_name 'PLAIN')""")
    pg.run("UPDATE plain SET n = n + 1 WHERE k = 1; UPDATE narrow SET v = 'b' WHERE k = 1")
    assert pg.rows("TABLE plain") == [(1, 2, "b")]


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("DELETE FROM plain WHERE k = 1", "UPDATE wider SET extra = 'new'"),
        ("UPDATE plain SET n = n + 0.5 WHERE k = 1", "UPDATE plain SET n = -5"),
        (
            "UPDATE plain SET n = n + 1 WHERE k = 1; SELECT k FROM plain FOR UPDATE",
            "UPDATE plain SET n = 50",
        ),
        (
            "INSERT INTO plain (k) VALUES (2) ON CONFLICT DO NOTHING RETURNING k",
            "INSERT INTO plain (k) VALUES (2)",
        ),
        (
            """INSERT INTO plain (k) VALUES (2); DELETE FROM plain WHERE k = 2;
               SET phx_fdw.on_conflict = update; INSERT INTO plain (k) VALUES (2)""",
            "INSERT INTO plain (k) VALUES (2)",
        ),
    ],
    ids=["column of a view", "rounded sum", "locked sum", "told of", "upsert after delete"],
)
def test_conflict(pg, other, ours, theirs):
    pg.run(f"BEGIN; {ours}")
    other.run(theirs)
    assert pg.failure("COMMIT").sqlstate == "40001"
