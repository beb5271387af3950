"""Co-located indexes: their plans, their upkeep by every kind of write, and bad input."""

import itertools

import pytest
from support import indexed
from support.agent import Cell
from support.indexed import Audit, assert_reads, audit, row_cells, row_key
from support.judge import settings
from support.postgres import Session, new_database
from test_paging import opening, scans_of_pages

FAMILIES = ["0"]
ROWS, REGIONS = 20_000, 2
KINDS = """id int, city text COLLATE "C", age int, score float8, born date, token uuid,
           wake time OPTIONS (encoding 'text'), tags int[], doc jsonb, n int"""
INDEXES = {
    "by_city": ("city, age DESC", "score"),
    "by_score": ("score", None),
    "by_born": ("born, wake", "tags, doc"),
    "by_token": ("token", None),
}


@pytest.fixture(scope="module")
def people(plain_cluster, plain_table):
    """A table that no test changes, and its local copy."""
    # A framed gateway cannot split a new table.
    with new_database(plain_cluster.through(None)) as pg:
        indexed.define(pg, f"{plain_table}_people", "people", KINDS)
        pg.run(f"SELECT phx_create_table('people', '{{{ROWS // REGIONS}}}')")
        pg.set_server_options(**plain_cluster.server_options())
        pg.run(f"""
            CREATE TABLE local ({KINDS.replace("OPTIONS (encoding 'text')", "")});
            INSERT INTO local
            SELECT i, 'city ' || nullif(i % 401, 7), nullif(i % 89, 3), i % 97 - 40.5,
                   '2000-01-01'::date + i % 101, md5(i::text)::uuid,
                   '00:00'::time + i * interval '1.000001s', ARRAY[i], to_jsonb(i), i
            FROM generate_series(1, {ROWS}) i;
            INSERT INTO people TABLE local;
            CREATE TABLE wanted AS SELECT city FROM local WHERE id < 6""")
        for name, (columns, include) in INDEXES.items():
            call = "SELECT phx_create_index('people', %s, %s, %s)"
            pg.connection.execute(call, [name, columns, include])
        pg.run("ANALYZE people, wanted")
        yield pg
        pg.run("SELECT phx_drop_table('people')")


@pytest.fixture(scope="module")
def changing_pg(plain_cluster, plain_table):
    with new_database(plain_cluster) as pg:
        indexed.define(pg, plain_table)
        pg.run(indexed.CREATE_INDEX)
        yield pg


@pytest.fixture
def t(changing_pg):
    changing_pg.run("TRUNCATE t")
    changing_pg.run("INSERT INTO t VALUES (1, 'a', 10, 'one'), (2, 'b', 20, 'two')")
    return changing_pg


# Plans


@pytest.mark.parametrize(
    ("query", "index", "most_fetched"),
    [
        ("* FROM {} WHERE city = 'city 5'", "by_city", 100),
        ("id FROM {} WHERE city IN ('city 5', 'city 6') AND age > 40", "by_city", 60),
        ("id FROM {} WHERE city LIKE 'city 39%'", "by_city", 550),
        ("id FROM {} WHERE city IS NULL", "by_city", 50),
        ("id FROM {} WHERE city = 'city 3' AND age IS NULL", "by_city", 1),
        ("id FROM {} WHERE city LIKE 'city 39%' AND age = 5", "by_city", 11),
        ("id FROM {} WHERE score BETWEEN -1 AND 1", "by_score", 420),
        ("count(*) FROM {} WHERE city = 'city 5'", "by_city", 50),
        ("age FROM {} WHERE city = 'city 5' AND age > 0 ORDER BY age DESC LIMIT 3", "by_city", 10),
        ("score FROM {} WHERE score > -99 ORDER BY score DESC LIMIT 3", "by_score", 10),
        ("tags, doc FROM {} WHERE born = '2000-01-06' AND wake < '00:05'", "by_born", 3),
        ("id FROM {} WHERE born = '2000-01-06' AND wake = '00:00:05.000005'", "by_born", 1),
        ("* FROM {} WHERE token = md5('5')::uuid", "by_token", 2),
        ("* FROM {} WHERE token < '001fffff-0000-0000-0000-000000000000'", "by_token", 40),
        ("token FROM {} WHERE token > md5('5')::uuid ORDER BY token LIMIT 3", "by_token", 10),
        (
            "wake FROM {} WHERE born = '2000-01-06' AND wake BETWEEN '05:30' AND '24:00'",
            "by_born",
            10,
        ),
        ("id, score FROM wanted JOIN {} USING (city)", "by_city", 250),
        ("* FROM {} WHERE score = 0.5 AND born = '2000-02-11'", "by_born AND by_score", 420),
        ("* FROM {} WHERE city = 'city 5' OR score = 0.5", "by_city OR by_score", 520),
        ("* FROM {} WHERE city = 'city 5' OR token = md5('6')::uuid", "by_city OR by_token", 102),
        ("* FROM {} WHERE city = 'city 5' OR id = 1", "by_city OR the row key", 101),
        ("sum(n) FROM {} WHERE score > -39", None, ROWS),
        ("* FROM {} WHERE id = 5 AND score < 0", None, 1),
    ],
)
def test_the_planner_chooses_by_cost(people, query, index, most_fetched):
    ours, theirs = (people.rows(f"SELECT {query.format(name)}") for name in ("people", "local"))
    assert sorted(ours, key=str) == sorted(theirs, key=str) != []
    scan = people.scan(f"SELECT {query.format('people')}")
    assert set(str(scan.get("Index")).split()) == set(str(index).split())
    assert scan["Rows Fetched"] <= most_fetched


@pytest.mark.native
def test_a_covered_query_asks_each_region_once(people):
    scan = people.scan("SELECT id, score FROM people WHERE city = 'city 5' AND age > 40")
    assert (scan["Requests"], scan["Entries Repaired"]) == (REGIONS, 0)
    assert "'city 5'" in scan["Key Ranges"]
    assert scan["Rows Fetched"] == scan["Actual Rows"] > 0


def test_a_join_is_batched(people):
    query = "SELECT id FROM wanted JOIN people USING (city)"
    plan = "\n".join(people.column(f"EXPLAIN {query}"))
    assert "Batched Key Join" in plan and "Index: by_city" in plan


@pytest.mark.parametrize("more", ["", "OR city = 'city 5'"])
def test_explain_does_not_evaluate_outer_values_that_only_an_index_can_test(people, more):
    inner = f"SELECT count(*) FROM people WHERE token = md5(w.city)::uuid {more}"
    plan = "\n".join(people.column(f"EXPLAIN SELECT ({inner}) FROM wanted w"))
    assert "Index: by_token" in plan


def test_a_lookup_that_outgrows_work_mem(people):
    query = "SELECT id FROM {} WHERE score < (SELECT 0) AND score > -99 OR city = 'city 5'"
    with settings(people, ["work_mem = 64"]):
        assert " OR " in people.scan(query.format("people"))["Index"]
        ours, theirs = (sorted(people.rows(query.format(name))) for name in ("people", "local"))
        assert ours == theirs
        people.run("SET LOCAL phx_fdw.allow_full_scan = off")
        assert "work_mem" in people.failure(query.format("people")).detail


def test_listing_and_import(people, plain_cluster, plain_table):
    listed = [(name, "co-located", *columns, "active") for name, columns in INDEXES.items()]
    assert people.rows("SELECT * FROM phx_indexes('people')") == listed
    name = f"{plain_table}_people"
    with new_database(plain_cluster) as other:
        other.run(f"""IMPORT FOREIGN SCHEMA "default" LIMIT TO ({name}, {plain_table})
                      FROM SERVER hbase INTO public OPTIONS (source 'hbase')""")
        assert other.rows(f"SELECT * FROM phx_indexes('{name}')") == listed
        assert other.scan(f"SELECT * FROM {name} WHERE token = md5('5')::uuid")["Index"]
        assert other.value(f"SELECT count(*) FROM {name}") == ROWS


@pytest.mark.parametrize(
    ("where", "order", "index", "most_fetched"),
    [
        ("city = 'city 5'", "age DESC", "by_city", 50),
        ("city IS NOT NULL", "city", "by_city", 150),
        ("true", "token", "by_token", 50),
    ],
)
def test_pages_follow_an_index(people, where, order, index, most_fetched):
    with Session(people.database) as pg:
        session = pg.value(opening("people", where, order))
        found = list(itertools.islice(scans_of_pages(pg, session, 8, "people"), 5))
        complete = pg.value(f"SELECT order_by FROM phx_page_sessions WHERE id = '{session}'")
    expected = people.column(f"SELECT n FROM local WHERE {where} ORDER BY {complete} LIMIT 40")
    assert [n for page, _ in found for n in page] == expected
    assert {scan.get("Index") for _, scan in found} == {index}
    assert max(scan["Rows Fetched"] for _, scan in found) <= most_fetched


# Upkeep


@pytest.mark.parametrize(
    ("change", "left"),
    [
        ("UPDATE t SET tag = 'c' WHERE id = 1", [(1, "c", 10), (2, "b", 20)]),
        ("UPDATE t SET tag = NULL, n = NULL WHERE tag = 'a'", [(1, None, None), (2, "b", 20)]),
        ("UPDATE t SET n = n + 1 WHERE id = 1", [(1, "a", 11), (2, "b", 20)]),
        ("UPDATE t SET id = id + 2", [(3, "a", 10), (4, "b", 20)]),
        ("DELETE FROM t WHERE tag = 'a'", [(2, "b", 20)]),
        ("DELETE FROM t; INSERT INTO t (id, tag) VALUES (1, 'a')", [(1, "a", None)]),
        ("TRUNCATE t", []),
        ("TRUNCATE t; INSERT INTO t VALUES (2, 'c', 1)", [(2, "c", 1)]),
        (
            """SET LOCAL phx_fdw.on_conflict = 'update';
               INSERT INTO t (id, tag) VALUES (1, 'c'), (3, 'c')""",
            [(1, "c", 10), (2, "b", 20), (3, "c", None)],
        ),
    ],
)
def test_upkeep(t, change, left):
    t.run(change)
    assert audit(t) == Audit(len(left))
    assert_reads(t, left)


@pytest.mark.parametrize(
    ("change", "left"),
    [
        ("UPDATE narrow SET amount = 1", [(1, "a", 1), (2, "b", 1)]),
        ("DELETE FROM narrow WHERE id = 1", [(2, "b", 20)]),
        ("INSERT INTO narrow VALUES (3, 3)", [(1, "a", 10), (2, "b", 20), (3, None, 3)]),
        ("TRUNCATE narrow", []),
        ("UPDATE cells SET value = 'c' WHERE qualifier = 'tag'", [(1, "c", 10), (2, "c", 20)]),
        ("DELETE FROM cells WHERE id = 1 AND qualifier = 'n'", [(1, "a", None), (2, "b", 20)]),
        ("DELETE FROM cells WHERE id = 1", [(2, "b", 20)]),
        (
            "INSERT INTO cells VALUES (3, '0', 'tag', 'c')",
            [(1, "a", 10), (2, "b", 20), (3, "c", None)],
        ),
        ("TRUNCATE cells", []),
    ],
)
def test_upkeep_by_another_server_that_maps_the_table_otherwise(t, stranger, change, left):
    stranger.run(change)
    assert audit(t) == Audit(len(left))
    assert_reads(t, left)


@pytest.fixture(scope="module")
def stranger(plain_cluster, plain_table, rival_host):
    with new_database(plain_cluster, host=rival_host) as pg:
        indexed.define(pg, plain_table, "narrow", "id int, amount int OPTIONS (qualifier 'n')")
        columns = "id int, family text, qualifier bytea, value bytea"
        indexed.define(pg, plain_table, "cells", columns, ", layout 'cells'")
        yield pg


def test_entries_and_stamps_are_hidden(t, stranger, plain_table):
    assert stranger.rows("SELECT DISTINCT id, family FROM cells ORDER BY 1") == [(1, "0"), (2, "0")]
    with settings(stranger, []):
        stranger.run(f"""IMPORT FOREIGN SCHEMA "default" LIMIT TO ({plain_table})
                         FROM SERVER hbase INTO public OPTIONS (source 'hbase')""")
        assert stranger.column(f"SELECT row_key FROM {plain_table}") == [row_key(1), row_key(2)]
        columns = stranger.connection.execute(f"TABLE {plain_table} LIMIT 0").description
        assert [column.name for column in columns] == ["row_key", "0"]


def test_a_direct_writer_bypasses_the_index_until_a_repair(t, hbase, plain_table):
    hbase.put(plain_table, [*row_cells(1, "c", 10), *row_cells(2, "b", 5), *row_cells(9, "d", 9)])
    found = Audit(2, missing=2, stale=2)
    assert audit(t) == audit(t, repair=True) == found
    assert audit(t) == Audit(3)
    assert_reads(t, [(1, "c", 10), (2, "b", 5), (9, "d", 9)])

    # This brings back an entry that has a delete marker.
    hbase.put(plain_table, row_cells(1, "a", 10))
    audit(t, repair=True)
    assert_reads(t, [(1, "a", 10), (2, "b", 5), (9, "d", 9)])


def test_a_row_that_can_have_no_entry_can_be_corrected(t, hbase, plain_table):
    hbase.put(plain_table, [Cell(row_key(8), "0", b"tag", b"x" * 40_000)])
    assert audit(t).missing == 1
    assert t.failure("SELECT phx_verify_index('t', 'by_tag', true)").sqlstate == "54000"
    t.run("UPDATE t SET tag = 'c' WHERE id = 8")
    assert audit(t) == Audit(3)


# Bad input


@pytest.mark.parametrize(
    ("call", "sqlstate", "words"),
    [
        ("phx_create_index('people', 'i', 'nope')", "42703", '"nope"'),
        ("phx_create_index('people', 'i', 'age', 'nope')", "42703", '"nope"'),
        ("phx_create_index('people', 'i', 'ctid')", "42703", '"ctid"'),
        ("phx_create_index('people', 'i', 'doc')", "0A000", "of type jsonb"),
        ("phx_create_index('people', 'i', 'tags')", "0A000", "of type integer[]"),
        ("phx_create_index('people', 'i', 'age, age')", "42P17", '"age"'),
        ("phx_create_index('people', 'i', 'age sideways')", "22023", "age sideways"),
        ("phx_create_index('people', 'i', 'age NULLS LAST')", "22023", "NULLS"),
        ("phx_create_index('people', '', 'age')", "42602", "name"),
        ("phx_create_index('people', 'BY_CITY', 'age')", "42P07", "already has"),
        ("phx_drop_index('people', 'nope')", "42704", '"nope"'),
        ("phx_realign_index('people', 'nope')", "42704", '"nope"'),
        ("phx_verify_index('people', 'nope')", "42704", '"nope"'),
        ("phx_realign_index('people', NULL)", "22004", ""),
        ("phx_realign_index('local', 'by_city')", "42809", "local"),
    ],
)
def test_bad_calls(people, call, sqlstate, words):
    failure = people.failure(f"SELECT {call}")
    assert failure.sqlstate == sqlstate and words in failure.message, failure
    assert people.column("SELECT name FROM phx_indexes('people')") == list(INDEXES)


def test_an_indexed_column_cannot_be_dropped(people, plain_table):
    indexed.define(people, f"{plain_table}_people", "fewer", "id int, age int")
    failure = people.failure("SELECT phx_alter_table('fewer', '{token}')")
    assert failure.sqlstate == "2BP01" and "by_token" in failure.message, failure
    assert people.value("SELECT count(token) FROM people WHERE id < 10") == 9


@pytest.mark.parametrize(
    "change",
    [
        "INSERT INTO t VALUES (3, 'c'), (4, repeat('x', 40000))",
        "UPDATE t SET tag = repeat('x', 20000 * id)",
        """SET LOCAL phx_fdw.on_conflict = 'update';
           INSERT INTO t VALUES (1, 'c'), (2, repeat('x', 40000))""",
    ],
)
def test_an_entry_over_the_key_limit(t, hbase, plain_table, change):
    before = hbase.dump(plain_table)
    assert t.failure(change)[:2] == ("54000", 'row is too long for index "by_tag"')
    assert hbase.dump(plain_table) == before


def test_a_build_that_meets_a_row_over_the_limit_leaves_nothing(t, hbase, plain_table):
    t.run("UPDATE t SET note = repeat('x', 40000) WHERE id = 2")
    before = hbase.dump(plain_table)
    failure = t.failure("SELECT phx_create_index('t', 'by_note', 'note')")
    assert failure.sqlstate == "54000" and "row (2)" in failure.context, failure
    assert t.column("SELECT name FROM phx_indexes('t')") == ["by_tag"]
    assert hbase.dump(plain_table) == before


@pytest.mark.parametrize(
    "call",
    [
        "phx_create_index('t', 'i', 'n')",
        "phx_drop_index('t', 'by_tag')",
        "phx_realign_index('t', 'by_tag')",
        "phx_verify_index('t', 'by_tag', true)",
    ],
)
def test_changes_need_ownership_and_a_transaction_that_may_write(t, call):
    with Session(t.database) as session:
        session.run("SET ROLE pg_read_all_data")
        assert session.failure(f"SELECT {call}").sqlstate == "42501"
        assert audit(session) == Audit(2)
    assert t.failure(f"SET TRANSACTION READ ONLY; SELECT {call}").sqlstate == "25006"
