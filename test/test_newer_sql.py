"""SQL that only later versions of PostgreSQL have. A local table judges."""

import pytest
from support.postgres import Session

GENERATED = "id int, doubled int GENERATED ALWAYS AS (n * 2) VIRTUAL, n int CHECK (n < 100), m int"


def need(pg, major):
    if pg.connection.info.server_version < major * 10000:
        pytest.skip(f"it came with PostgreSQL {major}")


@pytest.fixture(params=["phoenix", "plain"])
def pair(request):
    """A session, and what makes the foreign table `t` and its local twin."""
    if request.param == "phoenix":
        pg, place = (
            request.getfixturevalue("pg"),
            f"schema_name '{request.getfixturevalue('scratch')}'",
        )
    else:
        name = request.getfixturevalue("plain_name")
        pg, place = request.getfixturevalue("plain_pg"), f"hbase_table '{name}'"

    def create(columns):
        pg.run(f"""CREATE FOREIGN TABLE t ({columns}) SERVER hbase
                       OPTIONS ({place}, primary_key 'id');
                   CREATE TABLE local ({columns}); SET phx_fdw.writer_wait = 0""")
        pg.run("""SELECT phx_create_table('t', properties => '{"HISTORY": "FOREVER"}')""")

    return pg, create


def agree(pg, *statements):
    for statement in statements:
        ours, local = (sorted(pg.rows(statement.format(name))) for name in ("t", "local"))
        assert ours == local != [], statement


def test_virtual_column(pair):
    pg, create = pair
    need(pg, 18)
    create(GENERATED)
    start = pg.value("SELECT now()")
    pg.run("SELECT phx_create_index('t', 'by_m', 'm')")
    agree(
        pg,
        "INSERT INTO {} (id, n, m) VALUES (1, 10, 5), (2, 20, 6), (3, NULL, 7) RETURNING *",
        "UPDATE {} SET n = n + 1 WHERE doubled = 20 RETURNING old.doubled, new.doubled",
        "DELETE FROM {} WHERE id = 2 RETURNING *",
        "SELECT id, doubled, r::text FROM {} r",
        "SELECT sum(doubled) FROM {}",
        "SELECT id, doubled FROM {} WHERE m = 5",
    )
    pg.run("ANALYZE t; SELECT phx_alter_table('t')")
    assert pg.rows("SELECT * FROM phx_drift('t')") == []
    assert pg.failure("SELECT phx_create_index('t', 'by_doubled', 'doubled')").sqlstate == "42703"
    changes = f"SELECT after FROM phx_changes('t', '{start}', now()) WHERE operation = 'update'"
    assert pg.column(changes) == [{"id": 1, "n": 11, "m": 5}]


def test_returning_old(pair):
    pg, create = pair
    need(pg, 18)
    create("id int, n int, note text")
    agree(
        pg,
        "INSERT INTO {} VALUES (1, 1, 'a'), (2, 2, 'b') RETURNING new.id, old.n",
        "UPDATE {} SET note = 'c' WHERE id = 1 RETURNING old.*, new.*",
        "UPDATE {} SET n = n + 1 WHERE id = 2 RETURNING old.n",
        "DELETE FROM {} WHERE id = 1 RETURNING old.note, new.note",
    )

    # The old value was seen, so the sum is not worked out again.
    pg.run("BEGIN; UPDATE t SET n = n + 1 WHERE id = 2 RETURNING old.n")
    with Session(pg.database) as other:
        other.run("UPDATE t SET n = 10 WHERE id = 2")
    assert pg.failure("COMMIT").sqlstate == "40001"


def test_negative_scale(pair):
    pg, create = pair
    need(pg, 15)
    create("id int, n numeric")
    pg.run(
        "ALTER TABLE t ALTER n TYPE numeric(5, -2); ALTER TABLE local ALTER n TYPE numeric(5, -2)"
    )
    agree(pg, "INSERT INTO {} VALUES (1, 1234), (2, -9876543) RETURNING *")
    for name in "t", "local":
        pg.run(
            f"UPDATE {name} SET n = n + 50 WHERE id = 1; UPDATE {name} SET n = n + 50 WHERE id = 1"
        )
    agree(pg, "SELECT id, n::text FROM {}", "SELECT sum(n)::text FROM {}")
