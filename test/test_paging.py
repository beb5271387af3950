"""phx_page_open, phx_page and phx_page_close."""

import json
import os
import random
import re
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import schemas
from support.cluster import ROOT
from support.postgres import Session, literal, new_database

ROWS = 4000

# The key has a part that descends and one that may be NULL.
EVENTS = """(shop INTEGER NOT NULL, tag VARCHAR, n INTEGER NOT NULL,
             status VARCHAR, amount DECIMAL(8, 2), placed TIMESTAMP, score DOUBLE
             CONSTRAINT pk PRIMARY KEY (shop, tag, n DESC))"""
FILL = """SELECT n % 3, (ARRAY[NULL, 'a', 'B', 'é'])[1 + n / 3 % 4], n,
                 (ARRAY[NULL, 'new', 'Paid', 'o''k', 'paid'])[1 + n % 5], nullif(n % 97, 0) / 4.0,
                 '2026-01-01'::timestamptz + nullif(n % 501, 7) * interval '1:01:01.000001',
                 nullif(n % 11, 0) / 3::float8
          FROM generate_series({}, {}) n"""
COLUMNS = """shop int, tag text, n int,
             status text, amount numeric(8, 2), placed timestamptz, score float8"""

SCHEMA = schemas.Schema(
    "T_PAGING",
    (
        (
            "script",
            f"""CREATE TABLE t_paging.events {EVENTS};
                CREATE TABLE t_paging.salted {EVENTS} SALT_BUCKETS = 4;
                CREATE INDEX by_status ON t_paging.events (status, amount DESC);
                CREATE INDEX by_placed ON t_paging.events (placed) INCLUDE (status, amount, score);
                CREATE LOCAL INDEX by_amount ON t_paging.salted (amount);
                CREATE VIEW t_paging.first_shop AS SELECT * FROM t_paging.events WHERE shop = 1;
                CREATE TABLE t_paging.days (at DATE PRIMARY KEY, n INTEGER);
                CREATE TABLE t_paging.notes (
                    tenant VARCHAR NOT NULL, n INTEGER NOT NULL
                    CONSTRAINT pk PRIMARY KEY (tenant, n)) MULTI_TENANT = true""",
        ),
    ),
)


def define(pg, name, remote, columns=COLUMNS):
    pg.run(f"""CREATE FOREIGN TABLE {name} ({columns})
               SERVER hbase OPTIONS (schema_name 'T_PAGING', table_name '{remote}')""")


@pytest.fixture(scope="module")
def filled(cluster):
    schemas.provide(cluster, [SCHEMA])
    with new_database(cluster) as pg:
        pg.import_schema(SCHEMA.name)
        if pg.value("SELECT count(*) FROM notes") == 0:
            pg.run(f"""SET phx_fdw.on_conflict = 'update';
                INSERT INTO events {FILL.format(1, ROWS)};
                INSERT INTO salted {FILL.format(1, ROWS)};
                INSERT INTO days SELECT '2026-01-01'::timestamptz + n * interval '8h', n
                    FROM generate_series(0, 8) n""")
            pg.run("INSERT INTO notes VALUES ('a', 1), ('a', 2), ('a', 3), ('b', 1)")


@pytest.fixture
def pg(cluster, filled):
    with new_database(cluster) as session:
        define(session, "events", "EVENTS")
        yield session


@pytest.fixture(scope="module")
def linguistic_pg(cluster, filled):
    """A database whose text does not sort by bytes, where PostgreSQL can make one."""
    with Session("postgres") as session:
        has_icu = session.connection.info.server_version >= 150000 and session.value(
            "SELECT bool_or(collname = 'und-x-icu') FROM pg_collation"
        )
    with new_database(cluster, "LOCALE_PROVIDER icu ICU_LOCALE 'en'" if has_icu else "") as pg:
        for name in ("events", "salted", "first_shop"):
            define(pg, name, name.upper())
        pg.run(f"CREATE TABLE copy ({COLUMNS}); INSERT INTO copy {FILL.format(1, ROWS)}")
        yield pg


@pytest.fixture
def stranger(pg):
    """Another role's connection. It may read `events`."""
    role = f"phx_pager_{os.getpid()}"
    pg.run(f"CREATE ROLE {role}; GRANT SELECT ON events TO {role}")
    with Session(pg.database) as session:
        session.run(f"SET SESSION AUTHORIZATION {role}")
        yield session
    pg.run(f"DROP OWNED BY {role}; DROP ROLE {role}")


def opening(table="events", where=None, order=None):
    return f"SELECT phx_page_open('{table}', {literal(where)}, {literal(order)})"


def paging(session, size, table="events", columns="n"):
    return f"SELECT {columns} FROM phx_page(NULL::{table}, '{session}', {size})"


def pages(pg, session, size, table="events"):
    while page := pg.column(paging(session, size, table)):
        yield page


def all_rows(pg, table="events", where=None, order=None, size=50):
    session = pg.value(opening(table, where, order))
    return [n for page in pages(pg, session, size, table) for n in page]


def stored(pg):
    return pg.rows("SELECT s::text FROM phx_page_sessions s ORDER BY id")


def test_pages_come_in_key_order_and_end(pg):
    expected = pg.column("SELECT n FROM events WHERE n <= 7 ORDER BY shop, tag NULLS FIRST, n DESC")
    session = pg.value(opening(where="n <= 7"))
    assert list(pages(pg, session, 3)) == [expected[:3], expected[3:6], expected[6:]]
    assert pg.column(paging(session, 3)) == []
    pg.run(f"SELECT phx_page_close('{session}')")
    for statement in (paging(session, 3), f"SELECT phx_page_close('{session}')"):
        assert pg.failure(statement)[:2] == ("42704", f"paging session {session} does not exist")


FILTERS = [
    None,
    "shop = 1",
    "shop IN (0, 2) AND tag IS NULL",
    "status = 'new'",
    "status IS NULL OR amount > 20",
    "status LIKE '%aid' -- a comment",
    "amount BETWEEN 3 AND 12",
    "n % 2 = 0 AND score < 3",
    "placed >= '2026-01-03'",
    "n IN (SELECT 3 * g FROM generate_series(1, 50) g WHERE g <> shop)",
]


def random_order(rng):
    choices = ["shop", "tag", 'tag COLLATE "C"', "N", "status", "amount", "placed", "score"]
    leading = rng.choice([[], [], ["shop"], ["shop", "tag"], ["status"], ["status", "amount"]])
    directions, nulls = ["", "asc", "DESC"], ["", "NULLS FIRST", "nulls last"]
    return [
        f"{column} {rng.choice(directions)} {rng.choice(nulls)}"
        for column in leading + rng.sample(choices, rng.randrange(3))
    ]


def check_random_sessions(pg, seed, split):
    """Rows with n up to 150 never change, and the others do between pages."""
    rng = random.Random(seed)
    pg.run(f"INSERT INTO t {FILL.format(1, 180)}; CREATE TABLE copy AS TABLE t")
    changes = [
        "DELETE FROM t WHERE n > 150 AND n % 5 = {}",
        "UPDATE t SET status = 'new', amount = {} WHERE n > 165",
        f"INSERT INTO t {FILL.format(151, '176 + {}')} ON CONFLICT DO NOTHING",
    ]
    with Session(pg.database) as other:
        other.run("SET timezone = 'Asia/Kathmandu'; SET datestyle = 'SQL, DMY'")
        other.run("SET extra_float_digits = -10")
        for trial in range(30):
            where, order = rng.choice(FILTERS), ", ".join(random_order(rng))
            rank = dict(
                pg.rows(f"""SELECT n, rank() OVER ({order and "ORDER BY " + order})
                            FROM copy WHERE n <= 150 AND ({where or "true"}\n)""")
            )
            session, seen = pg.value(opening("t", where, order)), []
            while True:
                size = rng.choice([1, 2, 7, 20, 60])
                page = rng.choice([pg, other]).column(paging(session, size, "t"))
                seen += [n for n in page if n <= 150]
                assert len(page) <= size
                if len(page) < size:
                    break
                if split and trial >= 10:
                    split = split()
                if rng.random() < 0.15:
                    pg.run(rng.choice(changes).format(rng.randrange(5)))
            assert sorted(seen) == sorted(rank), (where, order)
            assert [rank[n] for n in seen] == sorted(rank.values()), (where, order)


def splitter(agent, table):
    def split():
        keys = sorted({cell.row for cell in agent.dump(table)})
        agent.hbase("split", table, keys[len(keys) // 2].hex())

    return split


def test_random_sessions_on_a_phoenix_table(pg, phoenix, scratch):
    phoenix.sql(f"""CREATE TABLE {scratch}.t {EVENTS};
                    CREATE INDEX i ON {scratch}.t (status, amount DESC) INCLUDE (placed, score)""")
    pg.import_schema(scratch)
    check_random_sessions(pg, 1, splitter(phoenix, f"{scratch}.T"))


@pytest.mark.parametrize(
    "options",
    [
        "primary_key 'shop, tag, n DESC', salt_buckets '3'",
        "primary_key 'shop, n', encoding 'java'",
        "primary_key 'shop, n', encoding 'text', key_separator '|'",
    ],
)
def test_random_sessions_on_a_plain_table(plain_pg, hbase, plain_name, options):
    plain_pg.run(f"""CREATE FOREIGN TABLE t ({COLUMNS})
                     SERVER hbase OPTIONS (hbase_table '{plain_name}', {options})""")
    plain_pg.run("SELECT phx_create_table('t')")
    check_random_sessions(plain_pg, options, splitter(hbase, plain_name))


def test_random_sessions_in_the_order_of_colocated_indexes(plain_pg, hbase, plain_name):
    plain_pg.run(f"""CREATE FOREIGN TABLE t ({COLUMNS})
                     SERVER hbase OPTIONS (hbase_table '{plain_name}', primary_key 'shop, n')""")
    plain_pg.run("SELECT phx_create_table('t', '{1}'); SET phx_fdw.writer_wait = 0")
    plain_pg.run("SELECT phx_create_index('t', 'i', 'status, amount DESC', 'placed, score')")
    plain_pg.run("SELECT phx_create_index('t', 'j', 'score')")

    def split_and_realign():
        splitter(hbase, plain_name)()
        plain_pg.run("SELECT phx_realign_index('t', 'i')")

    check_random_sessions(plain_pg, 1, split_and_realign)
    session = plain_pg.value(opening("t", "status = 'new'", "amount DESC"))
    assert {scan.get("Index") for _, scan in scans_of_pages(plain_pg, session, 10, "t")} == {"i"}


def scans_of_pages(pg, session, size, table):
    """Each page's rows, and its last Foreign Scan as EXPLAIN ANALYZE shows it."""
    pg.run("""LOAD 'auto_explain'; SET auto_explain.log_level = notice;
              SET auto_explain.log_nested_statements = on; SET auto_explain.log_analyze = on;
              SET auto_explain.log_format = json""")
    with pg.setting("auto_explain.log_min_duration", "0"):
        for page in pages(pg, session, size, table):
            node = json.loads(pg.notices[-2].partition("plan:")[2])["Plan"]
            while node["Node Type"] != "Foreign Scan":
                node = node["Plans"][0]
            yield page, node


@pytest.mark.parametrize(
    ("table", "where", "order", "index", "most_fetched"),
    [
        ("events", None, None, None, 51),
        ("events", None, "shop DESC", None, 51),
        ("events", "shop = 2", 'tag COLLATE "C"', None, 102),
        ("events", "shop = 2 AND tag = 'B'", "n", None, 51),
        ("first_shop", None, None, None, 51),
        ("salted", None, None, None, 250),
        ("salted", None, "shop desc", None, 250),
        ("events", "status = 'new'", "amount DESC", "BY_STATUS", 102),
        ("events", None, 'status COLLATE "C"', "BY_STATUS", 250),
        ("events", None, 'status COLLATE "C" DESC', "BY_STATUS", 250),
        ("events", "status = 'new'", "status", "BY_STATUS", 102),
        ("events", "score IS NULL", "score, shop", None, 51),
        ("events", None, "placed", "BY_PLACED", 300),
        ("salted", None, "amount NULLS FIRST", "BY_AMOUNT", 400),
    ],
)
def test_every_page_is_cheap(linguistic_pg, table, where, order, index, most_fetched):
    pg = linguistic_pg
    session = pg.value(opening(table, where, order))
    found = list(scans_of_pages(pg, session, 50, table))
    complete = pg.value(f"SELECT order_by FROM phx_page_sessions WHERE id = '{session}'")
    where = "shop = 1" if table == "first_shop" else where or "true"
    expected = pg.column(f"SELECT n FROM copy WHERE {where} ORDER BY {complete}")
    assert [n for page, _ in found for n in page] == expected
    assert {scan.get("Index") for _, scan in found} == {index}
    assert max(scan["Rows Fetched"] for _, scan in found) <= most_fetched


def test_a_group_with_nulls_at_the_wrong_end_is_read_whole_only_once(linguistic_pg):
    pg, order = linguistic_pg, 'shop, tag COLLATE "C", n DESC'
    found = list(scans_of_pages(pg, pg.value(opening(order=order)), 50, "events"))
    expected = pg.column(f"SELECT n FROM copy ORDER BY {order}")
    assert [n for page, _ in found for n in page] == expected
    assert sum(scan["Rows Fetched"] > 102 for _, scan in found) == 3


def test_ties_cost_no_request(pg):
    query = "SELECT n FROM events ORDER BY shop, tag NULLS FIRST, n DESC FETCH FIRST 5 ROWS"
    scan = pg.scan(f"{query} WITH TIES")
    assert (scan["Rows Fetched"], scan["Requests"]) == (6, pg.scan(f"{query} ONLY")["Requests"])


def test_keys_that_are_equal_in_postgresql_share_a_page(pg):
    define(pg, "days", "DAYS", "at date, n int")
    found = pages(pg, pg.value(opening("days")), 2, "days")
    assert [sorted(page) for page in found] == [[0, 1, 2], [3, 4, 5], [6, 7, 8]]


def test_key_columns_may_be_missing_only_where_they_are_fixed(pg):
    define(pg, "narrow", "EVENTS", "tag text, n int")
    define(pg, "viewed", "FIRST_SHOP", "tag text, n int")
    assert pg.failure(opening("narrow"))[:3] == (
        "0A000",
        'cannot page through foreign table "narrow"',
        'It lacks the key column "SHOP".',
    )
    assert sorted(all_rows(pg, "viewed", "n < 9", size=1)) == [1, 4, 7]

    define(pg, "partial", "EVENTS", "shop int, tag text, n int, status text")
    found = all_rows(pg, "partial", "status = 'new'", "status", size=300)
    assert sorted(found) == list(range(1, ROWS, 5))

    pg.run("""CREATE FOREIGN TABLE cells (row_key bytea, value bytea)
              SERVER hbase OPTIONS (hbase_table 'T_PAGING.DAYS', layout 'cells')""")
    assert pg.failure(opening("cells")).detail == 'It has layout "cells".'

    pg.run("CREATE USER MAPPING FOR PUBLIC SERVER hbase OPTIONS (tenant_id 'a')")
    define(pg, "notes", "NOTES", "n int")
    assert all_rows(pg, "notes", size=2) == [1, 2, 3]


def test_odd_columns_and_names(pg):
    pg.run("""CREATE TYPE state AS ENUM ('paid', 'Paid', 'o''k', 'new');
              CREATE DOMAIN known AS state; CREATE DOMAIN small AS int CHECK (VALUE < 9999)""")
    table = '"a ""b"""'
    columns = """gone int OPTIONS (column_name 'SCORE'), shop small, tag varchar(3), n int,
                 "order" known OPTIONS (column_name 'STATUS')"""
    define(pg, table, "EVENTS", columns)
    pg.run(f"ALTER FOREIGN TABLE {table} DROP gone")
    expected = pg.column(f'SELECT n FROM {table} WHERE n < 30 ORDER BY "order" DESC, n')
    assert all_rows(pg, table, f"{table}.n < 30", '"order" DESC, n', size=4) == expected


def test_another_connection_cannot_change_the_meaning(pg):
    pg.run("""CREATE SCHEMA mine; CREATE SCHEMA theirs; SET search_path = mine, public;
        CREATE FUNCTION mine.bound() RETURNS int LANGUAGE sql AS 'SELECT 900';
        CREATE FUNCTION mine.wanted(int) RETURNS bool LANGUAGE sql AS 'SELECT $1 < bound()';
        CREATE FUNCTION theirs.wanted(int) RETURNS bool LANGUAGE sql AS 'SELECT false';
        SET timezone = 'Asia/Tokyo'; SET datestyle = 'SQL, DMY'""")
    where = r"""wanted(n) AND placed::date = '02/01/2026' AND placed > '02/01/2026 03:00'
                AND score <> 1 / 3::float8 AND status <> 'a\' AND shop <> ALL ('{7}')"""
    expected = pg.column(f"SELECT n FROM events WHERE {where} ORDER BY score, placed, n")
    session = pg.value(opening(where=where, order="score, placed, n"))
    with Session(pg.database) as other:
        other.run("""SET search_path = theirs, public; SET timezone = 'America/Lima';
                     SET extra_float_digits = -12; SET standard_conforming_strings = off""")
        settings = "SELECT name, setting FROM pg_settings WHERE name !~ 'phx_fdw' ORDER BY 1"
        before = other.rows(settings)
        assert [n for page in pages(other, session, 2) for n in page] == expected != []
        assert other.rows(settings) == before


def test_the_position_is_transactional(pg):
    session = pg.value(opening())
    pg.run("BEGIN")
    first, second = pg.column(paging(session, 2)), pg.column(paging(session, 2))
    pg.run(f"SELECT phx_page_close('{session}'); ROLLBACK")
    assert pg.column(paging(session, 4)) == first + second


def test_a_page_shows_the_writes_of_its_transaction(pg):
    pg.run("BEGIN; INSERT INTO events (shop, n) VALUES (9, 2), (9, 1)")
    assert all_rows(pg, where="shop = 9", size=1) == [2, 1]
    pg.run("ROLLBACK")


@pytest.mark.parametrize("isolation", ["read committed", "repeatable read"])
def test_concurrent_calls_take_turns(pg, isolation):
    session = pg.value(opening(where="n <= 600"))

    def drain(_):
        with Session(pg.database) as own:
            own.run(f"SET default_transaction_isolation = '{isolation}'")
            return [n for page in pages(own, session, 7) for n in page]

    with ThreadPoolExecutor(3) as pool:
        found = [n for part in pool.map(drain, range(3)) for n in part]
    assert sorted(found) == list(range(1, 601))


def test_a_session_belongs_to_its_role(pg, stranger):
    ours, theirs = pg.value(opening()), stranger.value(opening())
    before = stored(pg)
    for caller, session in ((stranger, ours), (pg, theirs)):
        for statement in (paging(session, 1), f"SELECT phx_page_close('{session}')"):
            message = f"paging session {session} belongs to another role"
            assert caller.failure(statement)[:2] == ("42501", message)
    assert stranger.failure("TABLE phx_page_sessions").sqlstate == "42501"

    role = stranger.value("SELECT current_user")
    pg.run(f"GRANT ALL ON ALL TABLES IN SCHEMA public TO {role}")
    assert stranger.changed("UPDATE phx_page_sessions SET filter = 'false'") == 0
    assert stranger.rows("TABLE phx_page_sessions") == []
    assert stored(pg) == before
    assert stranger.column(paging(theirs, 3)) == pg.column(paging(ours, 3))


def test_all_runs_with_the_rights_of_the_caller(pg, stranger):
    role = stranger.value("SELECT current_user")
    pg.run("CREATE TABLE secret AS SELECT 1 AS n")
    assert all_rows(stranger, where=f"n = 1 AND current_user = '{role}'") == [1]
    assert stranger.failure(opening(where="n IN (TABLE secret)")).sqlstate == "42501"
    assert stranger.failure(opening(where="pg_read_file('PG_VERSION') > ''")).sqlstate == "42501"

    session = stranger.value(opening())
    pg.run(f"REVOKE SELECT ON events FROM {role}")
    for statement in (opening(), paging(session, 1)):
        assert stranger.failure(statement).message == "permission denied for foreign table events"
    stranger.run(f"SELECT phx_page_close('{session}')")


def test_sessions_expire_when_idle(pg):
    with pg.setting("phx_fdw.page_timeout", "1s"):
        busy, idle, held = (pg.value(opening()) for _ in range(3))
    with Session(pg.database) as holder:
        holder.run(f"BEGIN; {paging(held, 1)}")
        for _ in range(6):
            time.sleep(0.2)
            pg.run(paging(busy, 1))
        before = stored(pg)
        for statement in (paging(idle, 1), f"SELECT phx_page_close('{idle}')"):
            assert pg.failure(statement)[:2] == ("42704", f"paging session {idle} has expired")
        assert stored(pg) == before
        new = pg.value(opening())
    assert set(pg.column("SELECT id FROM phx_page_sessions")) == {busy, held, new}


def test_text_that_is_more_than_a_filter_or_an_order(pg):
    pg.run("CREATE TABLE canary (n int); INSERT INTO canary VALUES (1)")
    filters = {
        "true; DELETE FROM canary": "42601",
        "true;": "42601",
        "true) OR (true": "42601",
        "true); DELETE FROM canary; --": "42601",
        "true UNION SELECT true": "42601",
        "true FROM canary": "42601",
        "true ORDER BY 1": "42601",
        "true LIMIT 1": "42601",
        "true FOR UPDATE": "42601",
        "DISTINCT true": "42601",
        "true, true": "42601",
        "true AS b": "42601",
        "true /*": "42601",
        "-- nothing": "42601",
        "EXISTS (WITH d AS (DELETE FROM canary RETURNING n) TABLE d)": "0A000",
        "n = $1": "42P02",
        "n": "42804",
        "*": "42601",
        "count(*) > 0": "42803",
        "generate_series(1, 2) = n": "0A000",
        "missing = 1": "42703",
    }
    orders = {
        "n; DELETE FROM canary": "42601",
        "n LIMIT 1": "42601",
        "n FOR UPDATE": "42601",
        "n USING <": "42601",
        "n + 1": "42601",
        "1": "42601",
        "(SELECT 1)": "42601",
        "events.*": "42601",
        "n,": "42601",
        "ctid": "42703",
        '"N"': "42703",
        'n COLLATE "C"': "42804",
        "tag COLLATE missing": "42704",
    }
    assert {text: pg.failure(opening(where=text)).sqlstate for text in filters} == filters
    assert {text: pg.failure(opening(order=text)).sqlstate for text in orders} == orders
    assert all_rows(pg, where="status = '''); DELETE FROM canary; --'") == []
    assert pg.value("SELECT count(*) FROM canary") == 1


def test_bad_arguments(pg):
    session = pg.value(opening())
    define(pg, "twin", "EVENTS")
    define(pg, "unordered", "EVENTS", "shop int, tag json, n int")
    before = stored(pg)
    statements = {
        "SELECT phx_page_open(NULL)": "22004",
        opening("pg_class"): "42809",
        opening("unordered"): "42883",
        "SELECT phx_page(NULL::events, NULL, 1)": "22004",
        "SELECT phx_page_close(NULL)": "22004",
        paging(session, "NULL"): "22004",
        paging(session, 0): "22023",
        paging(session, -1): "22023",
        paging(session, 2**31 - 1): "22023",
        paging(session, 1, "twin"): "42804",
        paging(session, 1, "int", "*"): "42804",
        f"SET TRANSACTION READ ONLY; {paging(session, 1)}": "25006",
    }
    assert {text: pg.failure(text).sqlstate for text in statements} == statements
    assert stored(pg) == before


def test_the_table_changes(pg):
    pg.run("ALTER FOREIGN TABLE events DROP score")
    session = pg.value(opening(where="n < 9 AND events IS DISTINCT FROM NULL", order="n"))
    assert pg.column(paging(session, 2)) == [1, 2]
    pg.run("ALTER FOREIGN TABLE events ADD score float8; ALTER TABLE events RENAME TO renamed")
    assert pg.rows(paging(session, 1, "renamed", "n, score")) == [(3, 1)]
    for change in ("ALTER n TYPE bigint", "RENAME tag TO label", "DROP status"):
        failure = pg.failure(
            f"ALTER FOREIGN TABLE renamed {change}; {paging(session, 1, 'renamed')}"
        )
        assert failure.sqlstate == "55000"
    pg.run("DROP FOREIGN TABLE renamed")
    define(pg, "events", "EVENTS")
    assert "has been dropped" in pg.failure(paging(session, 1)).message
    pg.run(f"SELECT phx_page_close('{session}')")


def test_the_extension_may_be_in_any_schema(pg):
    session = pg.value(opening(order="n"))
    pg.run('CREATE SCHEMA "Else where"; ALTER EXTENSION phx_fdw SET SCHEMA "Else where"')
    pg.run("CREATE TEMP TABLE phx_page_sessions ()")
    page = f"""SELECT (r).n FROM (SELECT "Else where".phx_page(NULL::events, '{session}', 2) r) p"""
    assert pg.column(page) == [1, 2]


def test_the_example_in_the_manual(shop_pg):
    example = re.search(r"```sql\n(.*?)```", (ROOT / "docs/paging.md").read_text(), re.S)[1]
    start, page, end = example.split(";")[:3]
    session = f"'{shop_pg.value(start)}'"
    assert shop_pg.rows(page.replace("$1", session)) != []
    shop_pg.run(end.replace("$1", session))
