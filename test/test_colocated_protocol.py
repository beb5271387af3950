"""A co-located index stays right wherever a writer stops, and whatever happens meanwhile.

The writer is on a second PostgreSQL server, behind the proxy. Readers and rivals are on the first.
"""

import itertools
import time
from contextlib import ExitStack
from random import Random

import psycopg
import pytest
from support import indexed
from support.indexed import ENTRY_PREFIX, Audit, assert_reads, audit, mark, row_cells, row_key
from support.postgres import Session, new_database
from support.proxy import HangUp, Proxy
from support.second_server import crash
from support.stepped import Stepped

FAMILIES = ["0"]

# The index is built on one region. Splits then leave these three:
#   entries of tags below 'm' | the other entries, and rows below FAR | rows from FAR on
FAR = 1_000_000

# Where the rows start, the old and the new tag, and the requests of a write that changes the tag.
FORMS = {
    "atomic": (0, "p", "q", ["all"]),
    "row apart": (FAR, "p", "q", ["marks", "row", "settle"]),
    "entries apart": (FAR, "p", "b", ["mark new", "mark old", "row", "commit new", "remove old"]),
}
STEPS = [(form, n) for form, (*_, requests) in FORMS.items() for n in range(len(requests))]

LEASE_SECONDS = 1
ABANDONED_SECONDS = 3
MINUTE_AGO = int(time.time() - 60) * 1000

_serial = itertools.count(10, 10)


@pytest.fixture(scope="module")
def first_pg(plain_cluster, plain_table):
    with new_database(plain_cluster) as pg, plain_cluster.agent() as hbase:
        indexed.define(pg, plain_table)
        pg.run(indexed.CREATE_INDEX)
        for key in row_key(FAR), ENTRY_PREFIX + b"m":
            hbase.hbase("split", plain_table, key.hex())
        yield pg


@pytest.fixture(scope="module")
def second_pg(plain_cluster, plain_table, rival_host):
    with new_database(plain_cluster, host=rival_host) as pg:
        indexed.define(pg, plain_table)
        yield pg


@pytest.fixture
def pg(first_pg):
    """Afterwards the index must be right, and a repair must leave no doubt in it."""
    first_pg.run("TRUNCATE t")
    audit(first_pg, repair=True)
    yield first_pg
    assert_reads(first_pg)
    audit(first_pg, repair=True)
    assert audit(first_pg)[:4] == (first_pg.value("SELECT count(*) FROM t"), 0, 0, 0)


@pytest.fixture
def near():
    """The first of ten ids that have never been written."""
    return next(_serial)


@pytest.fixture
def far(near):
    return FAR + near


@pytest.fixture
def proxy(plain_cluster):
    with Proxy(plain_cluster) as relay:
        yield relay


@pytest.fixture
def writer(pg, second_pg, proxy):
    with Session(second_pg.database, second_pg.host) as session:
        session.set_server_options(masters=proxy.address)
        session.run("SET phx_fdw.writer_wait = 0")
        yield session


@pytest.fixture
def start(writer, proxy, plain_table):
    """Starts a statement of the writer, and lets that many of its writes take effect."""
    with ExitStack() as stack:

        def stepped(sql, writes=0):
            statement = stack.enter_context(Stepped(writer, proxy, plain_table, sql))
            statement.advance(writes)
            return statement

        yield stepped


@pytest.fixture
def start_rival(pg, plain_cluster, plain_table):
    """The same on the first server."""
    with new_database(plain_cluster) as rival, Proxy(plain_cluster) as proxy, ExitStack() as stack:
        indexed.define(rival, plain_table)
        rival.connect_through(proxy.address)

        def stepped(sql, writes=0):
            statement = stack.enter_context(Stepped(rival, proxy, plain_table, sql))
            statement.advance(writes)
            return statement

        yield stepped


def put(number, tag, n=1):
    return f"INSERT INTO t VALUES ({number}, '{tag}', {n})"


def upsert(number, tag):
    return f"SET LOCAL phx_fdw.on_conflict = 'update'; {put(number, tag)}"


def retag(number, tag):
    return f"UPDATE t SET tag = '{tag}' WHERE id = {number}"


def add(number, amount):
    return f"UPDATE t SET n = n + {amount} WHERE id = {number}"


def repaired(pg):
    return pg.scan(indexed.READS[0].format("t"))["Entries Repaired"]


def hang_up():
    raise HangUp


# Writers that stop


@pytest.mark.parametrize("form", FORMS)
def test_a_write_takes_its_steps_and_leaves_no_doubt(pg, writer, proxy, near, form):
    offset, old, new, requests = FORMS[form]
    pg.run(put(offset + near, old))
    writer.run(retag(offset + near, new))
    assert len(proxy.writes) == len(requests)
    assert (b"MutateRows" in proxy.writes[0].frame) == (form == "atomic")
    assert audit(pg) == Audit(1, misplaced=form != "atomic")

    writer.run(f"UPDATE t SET note = 'in no entry' WHERE id = {offset + near}")
    assert len(proxy.writes) == len(requests) + 1


@pytest.mark.parametrize(("form", "step"), STEPS)
def test_writer_is_killed(pg, writer, proxy, start, near, form, step):
    offset, old, new, requests = FORMS[form]
    kept, moved, counted, deleted, inserted = range(offset + near, offset + near + 5)
    before = [(number, old, 1) for number in (kept, moved, counted, deleted)]
    after = [(kept, old, 1), (moved, new, 1), (counted, old, 2), (inserted, new, 1)]
    pg.run(f"INSERT INTO t VALUES {str(before)[1:-1]}; {put(inserted, new)}")
    # With a stamp, it shares the others' request.
    pg.run(f"DELETE FROM t WHERE id = {inserted}")
    changes = [retag(moved, new), add(counted, 1), f"DELETE FROM t WHERE id = {deleted}"]
    start(";".join([*changes, put(inserted, new)]), step)
    crash(writer)
    proxy.cut_connections()

    is_written = "row" in requests[:step]
    assert_reads(pg, after if is_written else before)
    marks = audit(pg).uncertain
    assert (marks > 0) == (step > 0)
    if is_written:
        assert repaired(pg) == marks
        assert audit(pg)[:4] == (len(after), 0, 0, 0)


@pytest.mark.parametrize("lost", ["request", "reply"])
@pytest.mark.parametrize(("form", "step"), STEPS[:4])
def test_lost_and_late_messages(pg, writer, proxy, near, form, step, lost):
    offset, old, new, _ = FORMS[form]
    number = offset + near
    pg.run(put(number, old))
    writer.run("ALTER SERVER hbase OPTIONS (operation_timeout '3s')")
    hooks = proxy.before_write if lost == "request" else proxy.after_write
    hooks[step] = hang_up
    writer.run(f"UPDATE t SET tag = '{new}', n = n + 1 WHERE id = {number}")
    assert not hooks
    assert_reads(pg, [(number, new, 2)])

    pg.run(f"UPDATE t SET tag = '{old}', n = 1 WHERE id = {number}")
    for write in reversed(proxy.writes):
        proxy.deliver(write)
        assert_reads(pg, [(number, old, 1)])


@pytest.mark.parametrize(("form", "step"), [("atomic", 0), ("row apart", 1)])
@pytest.mark.parametrize(("lost", "amount"), [("request", 1), ("reply", -1)])
def test_a_lost_write_is_not_judged_by_values(pg, writer, proxy, near, form, step, lost, amount):
    number = FORMS[form][0] + near
    pg.run(put(number, "p"))

    def interfere():
        pg.run(add(number, amount))
        hang_up()

    (proxy.before_write if lost == "request" else proxy.after_write)[step] = interfere
    writer.run(add(number, 1))
    assert_reads(pg, [(number, "p", 2 + amount)])


@pytest.mark.parametrize(
    "change", ["UPDATE t SET tag = 'q'", "UPDATE t SET id = id + 2", "DELETE FROM t"]
)
@pytest.mark.parametrize("tag", ["p", "b"])
def test_undo(pg, start, near, far, change, tag):
    pg.run(f"{put(near, tag)}; {put(far, 'p')}")
    statement = start(change, 1)
    pg.run(retag(far, "r"))
    with pytest.raises(psycopg.errors.SerializationFailure):
        statement.finish()
    assert_reads(pg, [(near, tag, 1), (far, "r", 1)])


# Readers


@pytest.fixture
def abandoned(pg, hbase, plain_table, far):
    """A row, and the marks of a writer that was about to change its tag a minute ago."""
    hbase.put(plain_table, row_cells(far, "p", 1, MINUTE_AGO))
    hbase.put(plain_table, [mark(far, tag, MINUTE_AGO + 5) for tag in "pq"])
    assert audit(pg).uncertain == 2


def test_a_reader_fences_the_row_of_old_marks(pg, hbase, plain_table, abandoned, far):
    assert repaired(pg) == 2
    assert audit(pg) == Audit(1, misplaced=1)
    cells = [cell for cell in hbase.dump(plain_table) if cell.row == row_key(far)]
    assert {cell.family: cell.timestamp for cell in cells} == {
        "0": MINUTE_AGO,
        indexed.STAMPS: MINUTE_AGO + 5,
    }


@pytest.mark.parametrize(
    "ban", ["SET TRANSACTION READ ONLY", "ALTER FOREIGN TABLE t OPTIONS (updatable 'false')"]
)
def test_a_reader_that_may_not_write_repairs_nothing(pg, abandoned, far, ban):
    with pg.connection.transaction(force_rollback=True):
        pg.run(ban)
        assert pg.rows(indexed.READS[0].format("t")) == [(far, "p", 1)]
        assert repaired(pg) == 0
    assert audit(pg).uncertain == 2


def test_a_reader_leaves_the_marks_of_a_live_writer(pg, hbase, plain_table, far):
    pg.run(put(far, "p"))
    hbase.put(plain_table, [mark(far, "q", int(time.time() + 20) * 1000)])
    assert repaired(pg) == 0
    assert audit(pg).uncertain == 1
    assert_reads(pg, [(far, "p", 1)])
    pg.run("TRUNCATE t")


def test_a_failed_repair_does_not_fail_the_query(pg, writer, proxy, abandoned, far):
    proxy.before_write = dict.fromkeys(range(100), hang_up)
    assert writer.rows(indexed.READS[0].format("t")) == [(far, "p", 1)]
    assert proxy.writes
    assert audit(pg).uncertain == 2


# Each of these breaks a simpler protocol


def test_a_late_commit_does_not_revive_an_entry(pg, start, far):
    pg.run(put(far, "p"))
    first = start(retag(far, "q"), 2)
    pg.run(retag(far, "r"))
    first.finish()
    assert_reads(pg, [(far, "r", 1)])


def test_a_late_removal_spares_a_newer_mark(pg, start, start_rival, far):
    pg.run(put(far, "p"))
    first = start(retag(far, "b"), 4)
    second = start_rival(retag(far, "p"), 2)
    first.finish()
    second.advance()
    assert_reads(pg, [(far, "p", 1)])


def test_two_atomic_upserts_that_read_the_same_row(pg, start, start_rival, near):
    pg.run(put(near, "p"))
    first, second = start(upsert(near, "q")), start_rival(upsert(near, "r"))
    first.finish()
    second.finish()
    assert_reads(pg, [(near, "r", 1)])


@pytest.mark.parametrize("writes", [0, 1])
@pytest.mark.parametrize(
    "repair", [indexed.READS[0].format("t"), "SELECT phx_verify_index('t', 'by_tag', true)"]
)
def test_a_late_repair_does_not_revive_an_entry(pg, start, abandoned, far, repair, writes):
    repairer = start(repair, writes)
    assert not repairer.outcome.done()
    pg.run(retag(far, "r"))
    repairer.finish()
    assert_reads(pg, [(far, "r", 1)])


def test_a_stalled_writer_fails_at_the_fence(pg, start, far):
    pg.run(put(far, "p"))
    stalled = start(retag(far, "q"), 1)
    time.sleep(ABANDONED_SECONDS)
    assert repaired(pg) == 2
    stalled.advance()
    assert_reads(pg, [(far, "p", 1)])
    stalled.finish()
    assert_reads(pg, [(far, "q", 1)])


def test_a_delete_leaves_a_stamp(pg, start, far):
    stalled = start(put(far, "p"), 1)
    pg.run(put(far, "p"))
    pg.run("DELETE FROM t")
    stalled.advance()
    assert_reads(pg, [])
    stalled.finish()
    assert_reads(pg, [(far, "p", 1)])


def test_a_loser_leaves_its_marks(pg, start, start_rival, far):
    pg.run(put(far, "p"))
    winner = start(retag(far, "q"), 1)
    loser = start_rival(retag(far, "q"), 1)
    winner.advance()
    with pytest.raises(psycopg.errors.SerializationFailure):
        loser.finish()
    assert_reads(pg, [(far, "q", 1)])


def test_delete_markers_outlast_a_compaction(pg, writer, proxy, hbase, plain_table, far):
    writer.run(put(far, "p"))
    pg.run(retag(far, "q"))
    hbase.hbase("compact", plain_table)
    proxy.deliver(proxy.writes[-1])
    assert_reads(pg, [(far, "q", 1)])


@pytest.mark.parametrize("seed", range(8))
def test_random_interleavings(pg, start, start_rival, near, seed):
    rng = Random(seed)
    number = rng.choice([0, FAR, FAR]) + near
    pg.run(put(number, "p"))

    def some_write():
        tag = rng.choice("bpq")
        delete = f"DELETE FROM t WHERE id = {number}"
        return rng.choice([upsert(number, tag)] * 3 + [retag(number, tag), add(number, 1), delete])

    running = statements = [start(some_write()), start_rival(some_write())]
    while running := [statement for statement in running if not statement.outcome.done()]:
        rng.choice(running).advance()
        assert_reads(pg)
        if rng.random() < 0.2:
            rng.choice([repaired, lambda pg: audit(pg, repair=True)])(pg)
    errors = [error for statement in statements if (error := statement.outcome.exception())]
    assert [error.sqlstate for error in errors] in ([], ["40001"])


# Builds


def test_a_late_build_and_a_writer_that_knows_of_it(pg, start, near):
    pg.run(f"{put(near, 'p')}; {put(near + 1, 'p')}")
    # The first write tries the endpoint.
    builder = start("SELECT phx_create_index('t', 'late', 'n')", 1)
    assert pg.rows("SELECT name, state FROM phx_indexes('t')")[-1] == ("late", "building")
    assert "Index" not in pg.scan("SELECT id FROM t WHERE n = 1")
    pg.run(f"{add(near, 1)}; DELETE FROM t WHERE id = {near + 1}")
    builder.finish()
    assert audit(pg, "late")[:4] == (1, 0, 0, 0)
    pg.run("SELECT phx_drop_index('t', 'late')")


def test_a_writer_with_the_old_definition(pg, start, near):
    pg.run(f"{put(near, 'p')}; {put(near + 1, 'p')}")
    stalled = start(f"{add(near, 1)}; DELETE FROM t WHERE id = {near + 1}; {put(near + 2, 'q')}")
    pg.run(f"SET phx_fdw.writer_wait = '{LEASE_SECONDS}s'")
    pg.run("SELECT phx_create_index('t', 'new', 'n'); SET phx_fdw.writer_wait = 0")
    stalled.finish()
    assert audit(pg, "new")[:4] == (2, 0, 0, 0)
    pg.run("SELECT phx_drop_index('t', 'new')")
