"""Table groups: what they store, what they read, and their structure."""

import time

import pytest
from support import people
from support.people import JOIN, assert_sound, declare_child
from support.postgres import new_database

MEMORY_MEGABYTES = 64
WIDE = 200_000


@pytest.fixture(scope="module")
def filled(plain_cluster, topic_name):
    """200 people in two regions, each with five phones. No test may change it."""
    name = topic_name
    with new_database(plain_cluster) as pg:
        people.create(pg, name)
        people.fill(pg, 200, 5)
        yield pg, name


@pytest.fixture
def group(plain_pg, plain_name):
    people.create(plain_pg, plain_name)
    people.fill(plain_pg, 3, 2)
    return plain_pg


def test_the_stored_format(filled, hbase):
    row = (2**31 + 1).to_bytes(4)
    cells = {(c.family, c.qualifier): c.value for c in hbase.dump(filled[1]) if c.row == row}
    assert len(cells.pop(("_phx_s", b"s"))) == 16
    counters = cells.pop(("p", b"_phx_n"))
    assert (len(counters), counters[:7]) == (12, (1).to_bytes(2) + (5).to_bytes(5))
    expected = {("p", b"_0"): b"x", ("p", b"name"): b"name1", ("cold", b"bio"): b"bio"}
    for line in range(1, 6):
        tail = (2**31 + line).to_bytes(4)
        expected["ph", tail + b"\0\0"] = b"x"
        expected["ph", tail + b"\0\2"] = b"1-%d" % line
        expected["memos", tail + b"\0\3"] = b"memo"
    assert cells == expected


def test_a_member_reads_only_what_it_needs(filled):
    pg = filled[0]

    def size(query):
        return pg.scan(query)["Bytes Fetched"]

    phones = size("SELECT number FROM phone")
    assert size("SELECT name FROM person") < phones / 2 < size("TABLE phone") / 2.5
    assert size("SELECT count(*) FROM phone") < phones / 5
    assert size("SELECT number FROM phone WHERE line = 2") < phones / 3
    assert size("SELECT number FROM phone WHERE line IN (1, 5)") < phones / 2
    assert size(f"SELECT number {JOIN} WHERE line > 4") < size(f"SELECT number {JOIN}") * 0.6
    one = pg.scan("SELECT number FROM phone WHERE id = 7 AND line >= 4")
    assert (one["Key Ranges"], one["Qualifier Ranges"]) == ("(id = 7)", "(line >= 4)")
    assert (one["Requests"], one["Rows Fetched"], one["Actual Rows"]) == (1, 1, 2)


@pytest.mark.parametrize(
    ("query", "rows"),
    [
        (f"SELECT * {JOIN} WHERE id = 7", 5),
        ("SELECT * FROM person LEFT JOIN phone USING (id) WHERE id = 7", 5),
        (f"SELECT * {JOIN} WHERE id BETWEEN 3 AND 4 AND number <> '3-1'", 9),
        (f"SELECT * {JOIN} WHERE id < 100 ORDER BY id, line LIMIT 7", 7),
        ("SELECT * FROM person p WHERE id < 9 AND EXISTS (SELECT FROM phone WHERE id = p.id)", 8),
    ],
)
def test_a_join_is_one_request(filled, query, rows):
    pg = filled[0]
    scan = pg.scan(query)
    assert "phone" in scan["Group Members"]
    assert (scan["Requests"], len(pg.rows(query))) == (1, rows)
    assert pg.nodes(query, "Sort") == []


def test_a_join_is_the_inner_side_of_a_batched_join(filled):
    pg = filled[0]
    pg.run("CREATE TEMP TABLE wanted AS SELECT 30 * generate_series(1, 6) id; ANALYZE wanted")
    query = f"SELECT name, number {JOIN} JOIN wanted USING (id)"
    scan = pg.scan(query)
    assert ("Group Members" in scan, scan["Rows Fetched"], len(pg.rows(query))) == (True, 6, 30)


def test_import_brings_the_whole_group(filled, plain_pg):
    plain_pg.run(f"""IMPORT FOREIGN SCHEMA "default" LIMIT TO ({filled[1]}, phone)
                     FROM SERVER hbase INTO public OPTIONS (source 'hbase')""")
    query = f"SELECT * FROM {filled[1]} JOIN phone USING (id) WHERE id = 2 AND line = 3"
    assert plain_pg.rows(query) == [(2, "name2", "bio", 3, "2-3", "memo")]
    assert plain_pg.rows("SELECT * FROM phx_drift('phone')") == []


@pytest.mark.parametrize(
    ("columns", "key", "options", "message"),
    [
        ("id int, k int", "k, id", "family 'x'", "does not start with"),
        ("id int, k int", "k", "family 'x'", "does not start with"),
        ("id bigint, k int", "id, k", "family 'x'", "does not start with"),
        ("id int, k int", "id, k", "family 'p'", '"p" of HBase table'),
        ("id int, k int", "id, k", "family 'ph'", '"ph" of HBase table'),
        ("id int, v int OPTIONS (family 'memos')", "id", "family 'x'", '"memos" of HBase table'),
        ("id int, v int OPTIONS (qualifier 'q')", "id", "family 'x'", "choose its qualifiers"),
        ("id int", "id", "family '_phx_s'", "cannot be the name"),
    ],
)
def test_a_bad_child_changes_nothing(filled, hbase, columns, key, options, message):
    pg, table = filled
    before = hbase.hbase("describe", table)
    with pg.connection.transaction(force_rollback=True):
        declare_child(pg, "bad", columns, key, f"parent 'person', {options}")
        assert message in pg.failure("SELECT phx_create_table('bad')").message
    assert hbase.hbase("describe", table) == before


def test_bad_parents_and_calls(filled, plain_pg):
    pg = plain_pg
    people.declare(pg, filled[1])
    pg.create_server("other", **pg.server_options())
    pg.run("""CREATE TABLE local (id int);
              CREATE FOREIGN TABLE far (id int) SERVER other OPTIONS (parent 'person')""")
    assert "another server" in pg.failure("SELECT phx_create_table('far')").detail
    for parent, reason in ("nobody", "no table"), ("local", "not a foreign"), ("bad", "circle"):
        declare_child(pg, "bad", "id int", "id", f"parent '{parent}'")
        assert reason in pg.failure("TABLE bad").detail
        pg.run("DROP FOREIGN TABLE bad")
    declare_child(pg, "absent", "id int", "id", "parent 'Person', family 'x'")
    pg.run(f"""CREATE FOREIGN TABLE cells (row_key bytea) SERVER hbase
               OPTIONS (hbase_table '{filled[1]}', layout 'cells')""")
    for sql, sqlstate in [
        ("TABLE absent", "42P01"),
        ("SELECT phx_create_table('absent', properties => '{\"TTL\": 60}')", "0A000"),
        ("SELECT phx_alter_table('person', properties => '{\"TTL\": 60}')", "0A000"),
        ("SELECT phx_create_table('phone')", "42P07"),
        ("SELECT phx_create_index('phone', 'i', 'number')", "0A000"),
        ("SELECT phx_drop_table('person')", "2BP01"),
        ("DELETE FROM cells", "55000"),
        ("ALTER FOREIGN TABLE phone OPTIONS (ADD salt_buckets '2')", "HV00D"),
        ("INSERT INTO phone VALUES (1, 9, repeat('x', 11000000))", "54000"),
        ("INSERT INTO phone VALUES (1, NULL)", "23502"),
    ]:
        assert pg.failure(sql).sqlstate == sqlstate, sql


def test_references_within_a_transaction(group):
    pg = group
    missing = pg.failure("INSERT INTO phone VALUES (9, 1)")
    assert missing.sqlstate == "23503"
    assert missing.detail.startswith("Key (id)=(9) is not present in table")
    for sql in "DELETE FROM person", "UPDATE person SET id = 9 WHERE id = 1", "TRUNCATE person":
        assert pg.failure(sql).sqlstate == "23503"
    pg.run("WITH c AS (INSERT INTO phone VALUES (9, 1)) INSERT INTO person VALUES (9)")
    assert pg.rows("SELECT * FROM phone WHERE id = 9") == [(9, 1, None, None)]
    pg.run("WITH c AS (DELETE FROM phone WHERE id = 1) DELETE FROM person WHERE id = 1")
    with pg.setting("phx_fdw.on_conflict", "update"):
        pg.run("INSERT INTO phone (id, line, memo) VALUES (2, 1, 'new'), (2, 7, 'new')")
        pg.run("INSERT INTO person VALUES (2, 'renamed')")
        assert pg.failure("INSERT INTO phone VALUES (1, 1)").sqlstate == "23503"
    assert pg.column("SELECT number FROM phone WHERE memo = 'new'") == ["2-1", None]
    assert_sound(pg)
    for truncation in "TRUNCATE person, phone", "TRUNCATE person CASCADE":
        pg.run(truncation)
        assert pg.rows("SELECT count(*) FROM phone UNION ALL SELECT count(*) FROM person") == [
            (0,),
            (0,),
        ]
        people.fill(pg, 2, 2)


def test_changing_the_structure(group, hbase, plain_name):
    pg = group
    pg.run("SELECT phx_create_index('person', 'by_name', 'name')")
    declare_child(pg, "call", "id int, line int, at int", "id, line, at", "parent 'phone'")
    declare_child(pg, "pet", "owner_id int, kind text", "owner_id, kind", "parent 'person'")
    pg.run("ALTER FOREIGN TABLE pet OPTIONS (ADD family 'pets')")
    pg.run("SELECT phx_create_table('call'), phx_create_table('pet')")
    pg.run("INSERT INTO call VALUES (1, 1, 5); INSERT INTO pet VALUES (3, 'cat')")
    assert pg.failure("SELECT phx_drop_table('phone')").sqlstate == "2BP01"

    # A column that comes back under its old name is a new one.
    pg.run("ALTER FOREIGN TABLE phone DROP number, ADD kind int")
    pg.run("SELECT phx_alter_table('phone', '{number}')")
    assert b"1-1" not in {cell.value for cell in hbase.dump(plain_name)}
    pg.run("ALTER FOREIGN TABLE phone ADD number text, OPTIONS (SET on_delete 'cascade')")
    assert "on_delete" in pg.failure("TABLE phone").message
    pg.run("SELECT phx_alter_table('phone'); UPDATE phone SET kind = 4 WHERE line = 1")
    assert pg.rows("SELECT * FROM phone WHERE id = 1") == [
        (1, 1, "memo", 4, None),
        (1, 2, "memo", None, None),
    ]
    pg.run("ALTER FOREIGN TABLE person ADD age int OPTIONS (family 'ph')")
    assert "in use" in pg.failure("SELECT phx_alter_table('person')").message
    pg.run("ALTER FOREIGN TABLE person DROP age")

    assert pg.failure("DELETE FROM person WHERE id = 1").sqlstate == "23503"
    pg.run("SELECT phx_drop_table('call')")
    assert "0" not in {cell.family for cell in hbase.dump(plain_name)}
    pg.run("DELETE FROM person WHERE id = 1; UPDATE person SET name = 'z' WHERE id = 2")
    assert pg.rows(f"SELECT name, count(*) {JOIN} GROUP BY 1 ORDER BY 1") == [
        ("name3", 2),
        ("z", 2),
    ]
    assert pg.rows("SELECT * FROM phx_verify_index('person', 'by_name')") == [(2, 0, 0, 0, 0)]
    pg.run("SELECT phx_create_table('call')")
    assert pg.rows("SELECT count(*) FROM call UNION ALL SELECT count(*) FROM pet") == [(0,), (1,)]
    assert_sound(pg)


def test_a_filled_table_gains_a_child_and_keeps_history(plain_pg, plain_name):
    pg = plain_pg
    people.declare(pg, plain_name)
    pg.run("""SELECT phx_create_table('person', properties => '{"HISTORY": "FOREVER"}');
              INSERT INTO person VALUES (1, 'ann')""")
    pg.run("SELECT phx_create_table('phone')")
    pg.run("INSERT INTO phone VALUES (1, 1, 'old')")
    then = pg.value("SELECT clock_timestamp()::text FROM pg_sleep(0.01)")
    pg.run(
        "SELECT pg_sleep(0.01); UPDATE phone SET number = 'new'; INSERT INTO phone VALUES (1, 2)"
    )
    pg.run("SELECT pg_sleep(0.01)")
    assert pg.rows(f"SELECT * FROM phx_changes('person', '{then}')") == []
    with pg.setting("phx_fdw.as_of", then):
        assert pg.rows(f"SELECT name, number {JOIN}") == [("ann", "old")]
        assert pg.value("SELECT count(*) FROM phone") == 1


def test_a_wide_parent_streams(plain_cluster, group, hbase, plain_name):
    for start in range(3, WIDE, WIDE // 4):
        group.run(f"""INSERT INTO phone SELECT 2, i, 'n' || i, 'm' || i
                      FROM generate_series({start}, {min(start + WIDE // 4 - 1, WIDE)}) i""")
    with new_database(plain_cluster) as pg:
        people.declare(pg, plain_name)
        for source in "FROM phone", JOIN:
            matching = f"SELECT count(*) {source} WHERE number = 'n' || line"
            assert pg.value(matching) == pg.value(f"{matching} AND memo = 'm' || line") == WIDE - 2
        assert pg.peak_megabytes() < MEMORY_MEGABYTES
        counted = pg.scan("SELECT count(*) FROM phone")
        assert (counted["Bytes Fetched"] < 1000, pg.value("SELECT count(*) FROM phone")) == (
            True,
            WIDE + 4,
        )
        update = "UPDATE phone SET number = 'x' WHERE id = 2 AND line = 150000"
        assert pg.scan(update)["Bytes Fetched"] < 1000
        assert pg.peak_megabytes() < MEMORY_MEGABYTES


def test_loading_children_does_not_flush_the_parents(plain_cluster, group, plain_name):
    """HBase flushes only the families of over 16 MB, so the region must hold more than that."""

    def files(family):
        return list(plain_cluster.directory.glob(f"data/data/default/{plain_name}/*/{family}/*"))

    group.run(f"""SELECT phx_alter_table('person',
                      properties => '{{"MEMSTORE_FLUSHSIZE": {20 << 20}}}')""")
    before = {family: len(files(family)) for family in ("p", "memos")}
    for start in 100, 200:
        group.run(f"""INSERT INTO phone SELECT 1 + i % 3, i, 'n', repeat('x', 1 << 20)
                      FROM generate_series({start}, {start + 20}) i""")
    deadline = time.monotonic() + 30
    while len(files("memos")) == before["memos"]:
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert len(files("p")) == before["p"]
