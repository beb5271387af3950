"""Building, realigning and dropping co-located indexes while their tables live on."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from random import Random

import psycopg
import pytest
from support import indexed
from support.indexed import ENTRIES, Audit, assert_reads, audit, row_key
from support.postgres import Session, literal
from support.proxy import HangUp, Proxy
from support.stepped import Stepped

REALIGN = "SELECT phx_realign_index('t', 'by_tag')"
PROGRESS = """SELECT relid::regclass::text, phase FROM pg_stat_progress_create_index
              WHERE datname = current_database()"""


@pytest.fixture
def create(plain_cluster, plain_pg, plain_name):
    def run(rows, properties=None, options=""):
        indexed.define(plain_pg, plain_name, more=options)
        # A framed gateway can create neither buckets nor history.
        plain_pg.set_server_options(**plain_cluster.through(None).server_options())
        plain_pg.run(f"SELECT phx_create_table('t', properties => {literal(properties)})")
        plain_pg.set_server_options(**plain_cluster.server_options())
        plain_pg.run(f"""INSERT INTO t SELECT i, chr(97 + i % 26), i
                         FROM generate_series(1, {rows}) i""")
        return plain_pg

    return run


@pytest.fixture
def proxy(plain_cluster):
    with Proxy(plain_cluster) as relay:
        yield relay


def entries(hbase, table):
    return [cell for cell in hbase.dump(table) if cell.family == ENTRIES]


def states(pg):
    return pg.rows("SELECT name, state FROM phx_indexes('t')")


def test_an_index_through_a_split_a_move_and_an_alter(create, hbase, plain_name):
    pg = create(100)
    pg.run(indexed.CREATE_INDEX)
    assert pg.notices[-1] == 'index "by_tag": 100 rows done'
    hbase.hbase("split", plain_name, row_key(61).hex())
    assert_reads(pg)
    assert audit(pg) == Audit(100, misplaced=40)

    pg.run(REALIGN)
    aligned = entries(hbase, plain_name)
    assert (audit(pg), len(aligned)) == (Audit(100), 100)
    hbase.hbase("reopen", plain_name)
    pg.run(REALIGN)
    assert_reads(pg)
    assert len(pg.notices) == 2

    pg.run("ALTER FOREIGN TABLE t ADD more int OPTIONS (family 'm')")
    pg.run("""SELECT phx_alter_table('t', properties => '{"VERSIONS": 2}')""")
    assert entries(hbase, plain_name) == aligned

    pg.run("SELECT phx_drop_index('t', 'by_tag')")
    assert (states(pg), entries(hbase, plain_name)) == ([], [])
    pg.run("UPDATE t SET tag = 'z' WHERE id = 1")
    assert pg.column("SELECT id FROM t WHERE tag = 'z' ORDER BY id") == [1, 25, 51, 77]


@pytest.mark.native
def test_a_salted_table_stays_aligned(create, hbase, plain_name):
    pg = create(100, options=", salt_buckets '3'")
    pg.run(indexed.CREATE_INDEX)
    # HBase cuts the point of a split down to its bucket, where a region starts already.
    assert "split_restriction.prefix_length' => '1'" in hbase.hbase("describe", plain_name)[0][0]
    before = entries(hbase, plain_name)
    hbase.hbase("merge", plain_name)
    pg.run(REALIGN)
    assert (audit(pg), entries(hbase, plain_name)) == (Audit(100), before)


def test_a_build_and_a_realign_can_be_cancelled_and_run_again(create, hbase, plain_name, proxy):
    pg = create(100)
    pg.connect_through(proxy.address)
    with Session(pg.database) as builder:
        builder.run("SET phx_fdw.writer_wait = 0")
        for call, state in (indexed.CREATE_INDEX, "building"), (REALIGN, "active"):
            # The first write tries the endpoint.
            with Stepped(builder, proxy, plain_name, call) as build:
                build.advance()
                assert pg.rows(PROGRESS) == [("t", "building index")]
                pg.run(f"SELECT pg_cancel_backend({builder.pid})")
                assert isinstance(build.outcome.exception(), psycopg.errors.QueryCanceled)
            assert states(pg) == [("by_tag", state)]
            assert ("Index" in pg.scan("SELECT id FROM t WHERE tag = 'a'")) == (state == "active")
            pg.run("UPDATE t SET tag = 'a', n = n + 1 WHERE id % 10 = 0")

            builder.run(call)
            assert (states(pg), audit(pg)) == ([("by_tag", "active")], Audit(100))
            assert len(entries(hbase, plain_name)) == 100
            hbase.hbase("split", plain_name, row_key(50).hex())


def test_a_cursor_and_a_plan_that_outlive_their_index(create):
    pg = create(3000)
    pg.run(indexed.CREATE_INDEX)
    with Session(pg.database) as reader:
        pg.run("PREPARE one AS SELECT count(*) FROM t WHERE tag = 'a'")
        assert pg.scan("EXECUTE one")["Index"] == "by_tag"
        reader.run("""BEGIN; SET LOCAL enable_sort = off;
                      DECLARE c CURSOR FOR SELECT tag FROM t WHERE tag >= 'a' ORDER BY tag""")
        assert reader.value("FETCH c") == "a"
        pg.run("SELECT phx_drop_index('t', 'by_tag')")
        failure = reader.failure("FETCH ALL c")
        assert failure.sqlstate == "40001" and "by_tag" in failure.message, failure
        assert pg.value("EXECUTE one") == 3000 // 26


def test_writes_that_began_before_the_first_index(create, plain_rival, plain_name):
    pg = create(2)
    indexed.define(plain_rival, plain_name)
    with plain_rival.connection.transaction():
        plain_rival.run("""UPDATE t SET tag = 'x' WHERE id = 1;
                           SET LOCAL phx_fdw.on_conflict = 'update';
                           INSERT INTO t VALUES (2, 'y', 2), (3, 'z', 3)""")
        pg.run(indexed.CREATE_INDEX)
    assert_reads(pg, [(1, "x", 1), (2, "y", 2), (3, "z", 3)])


def test_a_blind_write_that_arrives_after_the_first_index(create, plain_rival, plain_name, proxy):
    pg = create(2)
    indexed.define(plain_rival, plain_name, more=", on_conflict 'update'")
    plain_rival.connect_through(proxy.address)
    with Stepped(plain_rival, proxy, plain_name, "INSERT INTO t VALUES (2, 'y', 2)") as stalled:
        pg.run("SET phx_fdw.writer_wait = '1s'")
        pg.run(indexed.CREATE_INDEX)
        stalled.finish()
    assert_reads(pg, [(1, "b", 1), (2, "y", 2)])


@pytest.mark.parametrize("when", ["created", "altered"])
def test_entries_expire_with_their_rows(create, hbase, plain_name, when):
    """Rows are written with their age, and a shorter TTL stands in for the passing of time."""
    pg = create(0, '{"TTL": 3000}' if when == "created" else None)
    now = int(time.time() * 1000)
    for number, seconds in (1, 2000), (2, 2000), (3, 10):
        hbase.put(plain_name, indexed.row_cells(number, "a", number, now - 1000 * seconds))
    pg.run(indexed.CREATE_INDEX)
    if when == "altered":
        pg.run("""SELECT phx_alter_table('t', properties => '{"TTL": 3000}')""")
    pg.run("UPDATE t SET note = 'renews the whole row' WHERE id = 2")

    cells = hbase.dump(plain_name)
    for number in 1, 2, 3:
        own = [c for c in cells if c.row.endswith(row_key(number)) and c.family != indexed.STAMPS]
        assert {cell.family for cell in own} == {"0", ENTRIES}
        assert len({cell.timestamp for cell in own}) == 1
    families = hbase.hbase("describe", plain_name)[0][0].split("{NAME => ")
    assert ["TTL => '3000 " in family for family in families[1:]] == [True, True, False]

    if when == "created":
        pg.run("""SELECT phx_alter_table('t', properties => '{"TTL": 1000}')""")
        assert_reads(pg, [(2, "a", 2), (3, "a", 3)])
        assert audit(pg) == Audit(2)


def test_min_versions_keep_entries_as_they_do_rows(create, hbase, plain_name):
    pg = create(0, '{"TTL": 1000, "MIN_VERSIONS": 1, "VERSIONS": 2}')
    hbase.put(plain_name, indexed.row_cells(1, "a", 1, int(time.time() - 2000) * 1000))
    pg.run(indexed.CREATE_INDEX)
    assert_reads(pg, [(1, "a", 1)])


def test_a_change_of_ttl_can_be_cancelled_and_run_again(create):
    pg = create(2)
    pg.run(indexed.CREATE_INDEX)
    alter = """SELECT phx_alter_table('t', properties => '{"TTL": 3000}')"""
    with Session(pg.database) as builder, ThreadPoolExecutor(1) as pool:
        builder.run("SET phx_fdw.writer_wait = '1min'")
        failure = pool.submit(builder.failure, alter)
        while not (failure.done() or pg.rows(PROGRESS)):
            time.sleep(0.02)
        pg.run(f"SELECT pg_cancel_backend({builder.pid})")
        assert failure.result().sqlstate == "57014"
    pg.run(alter)
    assert_reads(pg, [(1, "b", 1), (2, "c", 2)])


def test_a_split_among_the_entries_is_no_anchor(create, hbase, plain_name):
    pg = create(100)
    pg.run(indexed.CREATE_INDEX)
    built = entries(hbase, plain_name)
    hbase.hbase("split", plain_name, built[50].row.hex())
    pg.run(REALIGN)
    assert entries(hbase, plain_name) == built
    assert_reads(pg)
    hbase.hbase("split", plain_name, row_key(61).hex())
    pg.run(REALIGN)
    assert audit(pg) == Audit(100)


@pytest.mark.parametrize(
    ("coarse", "fine", "value"),
    [
        ("timestamptz(0)", "timestamptz", "2024-01-02 10:20:30.4+00"),
        ("date", "timestamptz", "2024-01-02 10:20:30.4+00"),
        ("time", "timestamptz", "2024-01-02 10:20:30.4+00"),
        ("numeric(8, 1)", "numeric", "1.26"),
        ("uuid", "text", "A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11"),
    ],
)
def test_an_index_made_through_a_coarser_type(plain_pg, hbase, plain_name, coarse, fine, value):
    hbase.hbase("create", plain_name, "0")
    for name, declared in ("coarse", coarse), ("t", fine):
        indexed.define(plain_pg, plain_name, name, f"id int, v {declared}", ", encoding 'java'")
    plain_pg.run(f"INSERT INTO t VALUES (1, '{value}')")
    plain_pg.run(
        "SELECT phx_create_index('coarse', 'by_v', 'v'); SET phx_fdw.allow_full_scan = off"
    )
    query = f"SELECT id FROM t WHERE v = '{value}'"
    if coarse in ("date", "time", "uuid"):
        plain_pg.run("RESET phx_fdw.allow_full_scan")
        assert "Index" not in plain_pg.scan(query)
    assert plain_pg.column(query) == [1]


def test_an_index_on_an_enum(plain_pg, plain_name):
    plain_pg.run("CREATE TYPE mood AS ENUM ('sad', 'glad', '')")
    indexed.define(plain_pg, plain_name, columns="id int, v mood", more=", encoding 'text'")
    plain_pg.run("SELECT phx_create_table('t'), phx_create_index('t', 'by_v', 'v')")
    plain_pg.run("INSERT INTO t VALUES (1, 'sad'), (2, 'glad'), (3, 'sad'), (4, NULL)")
    for test, ids in ("= 'glad'", [2]), ("IN ('', 'sad')", [1, 3]), ("<> ''", [1, 2, 3]):
        assert sorted(plain_pg.column(f"SELECT id FROM t WHERE v {test}")) == ids
    assert plain_pg.scan("SELECT id FROM t WHERE v = 'glad'")["Index"] == "by_v"
    assert plain_pg.column("SELECT id FROM t WHERE v < 'glad' ORDER BY id") == [1, 3]


def test_large_rows_are_not_all_held_at_once(create):
    pg = create(0)
    pg.run(indexed.CREATE_INDEX)
    pg.run("INSERT INTO t SELECT i, 'a', i, repeat('x', 100000) FROM generate_series(1, 1000) i")
    with Session(pg.database) as fresh:
        assert audit(fresh) == Audit(1000)
        fresh.run("TRUNCATE t")
        assert fresh.peak_megabytes() < 90


@pytest.mark.native
def test_a_write_is_not_sent_again_without_a_new_index(create, plain_rival, plain_name, proxy):
    pg = create(2)
    indexed.define(plain_rival, plain_name, more=", on_conflict 'update'")
    plain_rival.connect_through(proxy.address)
    plain_rival.run("ALTER SERVER hbase OPTIONS (ADD operation_timeout '20s')")

    def build_and_lose_the_write():
        pg.run("SET phx_fdw.writer_wait = '1s'")
        pg.run(indexed.CREATE_INDEX)
        raise HangUp

    proxy.before_write[0] = build_and_lose_the_write
    plain_rival.run("INSERT INTO t VALUES (2, 'y', 2)")
    assert all(b"_phx_" in write.frame for write in proxy.writes[1:])
    assert_reads(pg, [(1, "b", 1), (2, "y", 2)])


def test_history_shows_only_rows_and_a_new_table_has_no_index(create):
    pg = create(2, '{"HISTORY": "FOREVER"}')
    pg.run(indexed.CREATE_INDEX)
    since = pg.value("SELECT clock_timestamp()::text FROM pg_sleep(0.005)")
    for change in "UPDATE t SET tag = 'x' WHERE id = 1", "DELETE FROM t WHERE id = 2":
        pg.run(change)
        pg.run("SELECT pg_sleep(0.005)")
    changes = f"SELECT operation, before->>'tag', after->>'tag' FROM phx_changes('t', '{since}')"
    assert pg.rows(changes) == [("update", "b", "x"), ("delete", "c", None)]
    with pg.setting("phx_fdw.as_of", since):
        assert pg.rows("SELECT id FROM t WHERE tag IN ('b', 'c', 'x') ORDER BY tag") == [(1,), (2,)]
    assert_reads(pg, [(1, "x", 1)])

    pg.run("SELECT phx_drop_table('t')")
    pg.run("SELECT phx_create_table('t')")
    pg.run("INSERT INTO t VALUES (1, 'a')")
    assert states(pg) == []


def test_a_row_may_have_the_key_of_an_entry(plain_pg, hbase, plain_name):
    pg = plain_pg
    indexed.define(pg, plain_name, columns="id bytea, tag text")
    pg.run("SELECT phx_create_table('t')")
    pg.run("SELECT phx_create_index('t', 'by_tag', 'tag')")
    pg.run("INSERT INTO t VALUES ('k', 'a')")
    (entry,) = entries(hbase, plain_name)
    twin = f"'\\x{entry.row.hex()}'"
    assert pg.rows(f"SELECT * FROM t WHERE id = {twin}") == []
    for change, tags in [
        (f"INSERT INTO t VALUES ({twin}, 'b')", ["a", "b"]),
        (f"DELETE FROM t WHERE id = {twin}", ["a"]),
        (f"INSERT INTO t VALUES ({twin}, 'c'); DELETE FROM t WHERE id = 'k'", ["c"]),
    ]:
        pg.run(change)
        assert pg.column("SELECT tag FROM t WHERE tag IN ('a', 'b', 'c') ORDER BY tag") == tags
        assert audit(pg) == Audit(len(tags))


def test_writers_race_with_readers_repair_a_build_and_a_realign(
    create, plain_rival, hbase, plain_name
):
    """Rows with an even id never change."""
    pg = create(40)
    pg.run(indexed.CREATE_INDEX)
    indexed.define(plain_rival, plain_name)
    steady = pg.rows("SELECT id, tag, n FROM t WHERE id % 2 = 0 ORDER BY id")
    done = threading.Event()

    def write(session, rng):
        number, tag = rng.randrange(1, 40, 4), rng.choice("abcxyz")
        upsert = f"""SET LOCAL phx_fdw.on_conflict = 'update';
                     INSERT INTO t VALUES ({number}, '{tag}', {ord(tag)})"""
        update = f"UPDATE t SET tag = '{tag}', n = {ord(tag)} WHERE id IN ({number}, {40 - number})"
        session.run(rng.choice([upsert, upsert, update, f"DELETE FROM t WHERE id = {number}"]))

    def read(session, rng):
        columns = rng.choice(["id, tag, n", "*"])
        rows = [
            r[:3] for r in session.rows(f"SELECT {columns} FROM t WHERE tag BETWEEN 'a' AND 'z'")
        ]
        assert sorted(row for row in rows if row[0] % 2 == 0) == steady
        assert all(n == ord(tag) or (n, ord(tag)) == (i, 97 + i % 26) for i, tag, n in rows)

    def repair(session, _):
        found = audit(session, repair=True)
        assert (found.missing, found.stale) == (0, 0)

    def repeat(seed, work, server):
        rng = Random(seed)
        successes = 0
        with Session(server.database, server.host) as session:
            while not done.wait(0.005):
                try:
                    work(session, rng)
                    successes += 1
                except psycopg.Error as error:
                    # Each server's writers are outsiders to the other, and can defeat its undo.
                    if error.sqlstate not in ("40001", "08007"):
                        raise
        return successes

    roles = [(write, pg), (write, plain_rival), (read, pg), (repair, plain_rival)]
    with ThreadPoolExecutor(len(roles)) as pool:
        racers = [pool.submit(repeat, seed, *role) for seed, role in enumerate(roles)]
        try:
            pg.run("SET phx_fdw.writer_wait = '1s'")
            hbase.hbase("split", plain_name, row_key(20).hex())
            pg.run("SELECT phx_create_index('t', 'by_n', 'n DESC', 'tag')")
            pg.run(REALIGN)
        finally:
            done.set()
        assert all(racer.result() > 0 for racer in racers)
    assert_reads(pg)
    for index in "by_tag", "by_n":
        assert audit(pg, index, repair=True)[1:3] == (0, 0)
        assert audit(pg, index) == Audit(pg.value("SELECT count(*) FROM t"))
