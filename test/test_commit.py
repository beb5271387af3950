"""A commit succeeds, or leaves nothing behind, or says 08007, whatever goes wrong in it."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from support import accounts
from support.accounts import OPENING, TABLE, A, B, balances
from support.postgres import Session, new_database
from support.proxy import HangUp, Proxy, denial

DUPLICATE, CONFLICT, CANCELLED, IN_DOUBT = "23505", "40001", "57014", "08007"
# A write request is given a quarter of operation_timeout.
DEADLINE_SECONDS = 0.75
NEW = 201
BATCH = range(190, 240)

INSERT_BATCH = f"INSERT INTO accounts SELECT generate_series({BATCH[0]}, {BATCH[-1]}), 1"
ADD = f"UPDATE accounts SET balance = balance + 1 WHERE id = {A}"
UPSERT = f"SET LOCAL phx_fdw.on_conflict = 'update'; INSERT INTO accounts VALUES ({NEW}, 1)"
TRANSFER = f"""UPDATE accounts SET balance = 90 WHERE id = {A};
    UPDATE accounts SET balance = 110 WHERE id = {B}"""

# Each with the balances that it leaves.
UNDOABLE = {
    "insert": (f"INSERT INTO accounts VALUES ({NEW}, 1, 'new')", OPENING | {NEW: 1}),
    "batch of inserts": (INSERT_BATCH, OPENING | dict.fromkeys(BATCH, 1)),
    "update": (f"UPDATE accounts SET balance = 1, note = 'n' WHERE id = {A}", OPENING | {A: 1}),
    "set to NULL": (f"UPDATE accounts SET balance = NULL WHERE id = {A}", OPENING | {A: None}),
    "addition": (ADD, OPENING | {A: 101}),
    "new key": (f"UPDATE accounts SET id = {NEW} WHERE id = {A}", {NEW: 100, B: 100}),
    "delete": (f"DELETE FROM accounts WHERE id = {A}", {B: 100}),
    "transfer": (TRANSFER, {A: 90, B: 110}),
}
FINAL = {"upsert": (UPSERT, OPENING | {NEW: 1}), "truncate": ("TRUNCATE accounts", {})}
WRITES = UNDOABLE | FINAL


@pytest.fixture
def proxy(cluster, bank):
    with Proxy(cluster) as relay:
        bank.connect_through(relay.address)
        bank.run(f"ALTER SERVER hbase OPTIONS (operation_timeout '{4 * DEADLINE_SECONDS}s')")
        yield relay


@pytest.fixture
def other(bank):
    with Session(bank.database) as session:
        yield session


@pytest.fixture
def background():
    with ThreadPoolExecutor(2) as pool:
        yield pool.submit


@pytest.fixture
def warnings(bank):
    sqlstates = []
    bank.connection.add_notice_handler(lambda notice: sqlstates.append(notice.sqlstate))
    return sqlstates


def lose(*first):
    """A hook for the proxy, which calls some functions and then drops the connection."""

    def hook():
        for function in first:
            function()
        raise HangUp

    return hook


def values(phoenix):
    return [cell._replace(timestamp=None) for cell in phoenix.dump(TABLE)]


def assert_in_doubt(failure):
    assert failure.sqlstate == IN_DOUBT, failure
    assert "accounts" in (failure.message + failure.detail).lower(), failure


def await_lock_wait(observer, session):
    query = f"SELECT wait_event_type FROM pg_stat_activity WHERE pid = {session.pid}"
    for _ in range(1000):
        if observer.value(query) == "Lock":
            return
        time.sleep(0.005)
    raise AssertionError("the session does not wait for a lock")


# Lost messages


@pytest.mark.parametrize("lost", ["request", "reply"])
@pytest.mark.parametrize("write", WRITES)
def test_lost_message(bank, phoenix, proxy, write, lost):
    statements, left = WRITES[write]
    hooks = proxy.before_write if lost == "request" else proxy.after_write
    hooks[0] = lose()
    bank.run(f"BEGIN; {statements}; COMMIT")
    assert not hooks
    assert balances(phoenix) == left


def test_reply_that_never_comes(bank, phoenix, proxy):
    def swallow_one(_):
        proxy.faults.clear()
        return b""

    proxy.after_write[0] = lambda: proxy.faults.update(data=swallow_one)
    bank.run(ADD)
    assert proxy.spoiled.is_set()
    assert balances(phoenix)[A] == 101


@pytest.mark.parametrize("statement", [UNDOABLE["insert"][0], INSERT_BATCH], ids=["one", "batch"])
def test_lost_insert_is_not_taken_for_an_outsiders(bank, phoenix, proxy, statement):
    proxy.before_write[0] = lose(lambda: accounts.put(phoenix, {NEW: 5}))
    assert bank.failure(statement).sqlstate in (DUPLICATE, IN_DOUBT)
    assert balances(phoenix)[NEW] == 5


@pytest.mark.parametrize("applied", [False, True], ids=["request", "reply"])
def test_outsider_adds_while_an_addition_is_lost(bank, phoenix, proxy, applied):
    """The row then holds neither the old value nor ours, and nobody can tell whether we added."""
    hooks = proxy.after_write if applied else proxy.before_write
    hooks[0] = lose(lambda: accounts.put(phoenix, {A: 110 + applied}))
    assert_in_doubt(bank.failure(ADD))
    assert balances(phoenix)[A] == 110 + applied


def test_late_copy_of_a_lost_request(bank, other, phoenix, proxy, background):
    """Had we sent it again and let the next session subtract, the first copy would add twice."""
    lost = threading.Event()
    proxy.before_write[0] = lose(lost.set)
    adding = background(bank.run, ADD)
    assert lost.wait(30)
    subtracting = background(other.run, ADD.replace("+", "-"))
    time.sleep(DEADLINE_SECONDS / 2)
    proxy.deliver(proxy.writes[0])
    adding.result()
    subtracting.result()
    assert balances(phoenix) == OPENING


@pytest.mark.parametrize("write", UNDOABLE)
def test_lost_request_that_overtakes_its_repeat(bank, phoenix, proxy, write):
    """A server that is held up can apply a request after its deadline."""
    statements, left = UNDOABLE[write]
    proxy.before_write[0] = lose()
    proxy.before_write[1] = lambda: proxy.deliver(proxy.writes[0])
    if write == "addition":  # a rival who added as much would have left the same
        assert_in_doubt(failure := bank.failure(f"BEGIN; {statements}; COMMIT"))
        assert "either its first try or another client" in failure.detail
    else:
        bank.run(f"BEGIN; {statements}; COMMIT")
    assert not proxy.before_write
    assert balances(phoenix) == left


@pytest.mark.parametrize("write", ["update", "upsert"])
def test_writes_that_are_always_lost_end_in_time(bank, phoenix, proxy, write):
    def lose_writes(request):
        if request.mutates:
            raise HangUp

    proxy.before_each = lose_writes
    failure = bank.failure(f"BEGIN; {WRITES[write][0]}; COMMIT")
    assert failure.sqlstate in ("08006", IN_DOUBT)
    assert balances(phoenix) == OPENING


def test_lost_write_to_an_indexed_table_stays_in_doubt(bank, phoenix, proxy, scratch):
    """The server may still be waiting for the index's."""
    phoenix.sql(f"""CREATE TABLE {scratch}.T (k INTEGER PRIMARY KEY, v INTEGER);
                    CREATE INDEX i ON {scratch}.T (v)""")
    bank.import_schema(scratch)
    proxy.before_write[0] = lose()
    proxy.before_write[1] = lambda: proxy.faults.update(data=denial)
    assert bank.failure("INSERT INTO t VALUES (1, 1)").sqlstate == IN_DOUBT


# Outsiders


@pytest.mark.parametrize("write", UNDOABLE)
def test_outsider_forces_an_undo(bank, phoenix, proxy, write):
    """It changes a row after we have validated it."""
    accounts.put(phoenix, {301: 5})
    before = values(phoenix)
    accounts.put(phoenix, {301: 0})
    proxy.before_write[0] = lambda: accounts.put(phoenix, {301: 5})
    bank.run(f"BEGIN; {UNDOABLE[write][0]}; DELETE FROM accounts WHERE id = 301")
    assert bank.failure("COMMIT").sqlstate == CONFLICT
    assert values(phoenix) == before

    bank.run(f"BEGIN; {UNDOABLE[write][0]}; DELETE FROM accounts WHERE id = 301; COMMIT")
    assert balances(phoenix) == UNDOABLE[write][1]


@pytest.mark.parametrize("write", FINAL)
def test_what_cannot_be_undone_goes_last(bank, phoenix, proxy, scratch, write):
    phoenix.sql(f"CREATE TABLE {scratch}.Z (k INTEGER PRIMARY KEY)")
    bank.import_schema(scratch)
    proxy.before_write[0] = lambda: phoenix.sql(f"UPSERT INTO {scratch}.Z VALUES (1)")
    bank.run(f"BEGIN; INSERT INTO z VALUES (1); {FINAL[write][0]}")
    assert bank.failure("COMMIT").sqlstate == DUPLICATE
    assert balances(phoenix) == OPENING


@pytest.mark.parametrize("balance", [1, 5], ids=["same values", "other values"])
def test_outsider_inserts_into_a_batch(bank, phoenix, proxy, balance):
    proxy.before_write[0] = lambda: accounts.put(phoenix, {NEW: balance})
    assert bank.failure(INSERT_BATCH).sqlstate == DUPLICATE
    assert balances(phoenix) == OPENING | {NEW: balance}


def test_outsider_inserts_into_a_batch_that_may_skip(bank, phoenix, proxy):
    proxy.before_write[0] = lambda: accounts.put(phoenix, {NEW: 5})
    bank.run(f"{INSERT_BATCH} ON CONFLICT DO NOTHING")
    assert balances(phoenix) == OPENING | dict.fromkeys(BATCH, 1) | {NEW: 5}


def test_outsider_makes_an_addition_start_again(bank, phoenix, proxy):
    proxy.before_write[0] = lambda: accounts.put(phoenix, {A: 5})
    proxy.before_write[1] = lambda: accounts.put(phoenix, {A: 50})
    bank.run(ADD)
    assert balances(phoenix)[A] == 51


def test_outsider_defeats_an_undo(bank, phoenix, proxy):
    proxy.before_write[0] = lambda: accounts.put(phoenix, {B: 5})
    proxy.after_write[0] = lambda: accounts.put(phoenix, {A: 7})
    assert_in_doubt(bank.failure(TRANSFER))
    assert balances(phoenix) == {A: 7, B: 5}


@pytest.mark.parametrize("lost", ["request", "reply"])
def test_lost_message_of_an_undo(bank, phoenix, proxy, lost):
    proxy.before_write[0] = lambda: accounts.put(phoenix, {B: 5})
    hooks = proxy.before_write if lost == "request" else proxy.after_write
    hooks[1] = lose()
    assert bank.failure(TRANSFER).sqlstate == CONFLICT
    assert not hooks
    assert balances(phoenix) == OPENING | {B: 5}


# Our own sessions


def test_nobody_builds_on_a_commit_that_is_undone(bank, other, phoenix, proxy, background):
    def build_on_it():
        assert other.value(f"SELECT balance FROM accounts WHERE id = {A}") == 90
        other.run(f"BEGIN; UPDATE accounts SET balance = balance * 2 WHERE id = {A}")
        commits.append(background(other.failure, "COMMIT"))
        with Session(bank.database) as observer:
            await_lock_wait(observer, other)

    commits = []
    other.run("ALTER SERVER hbase OPTIONS (SET operation_timeout '1min')")
    proxy.before_write[0] = lambda: accounts.put(phoenix, {B: 5})
    proxy.before_write[1] = build_on_it
    assert bank.failure(TRANSFER).sqlstate == CONFLICT
    assert commits[0].result().sqlstate == CONFLICT
    assert balances(phoenix) == OPENING | {B: 5}


def test_conflict_among_sessions_needs_no_undo(bank, other, phoenix, proxy):
    """It reads one row before the other's commit, and one after it."""
    bank.run(f"BEGIN; UPDATE accounts SET balance = balance / 2 WHERE id = {B}")
    other.run(TRANSFER)
    bank.run(f"UPDATE accounts SET balance = balance * 2 WHERE id = {A}")
    sent = len(proxy.writes)
    assert bank.failure("COMMIT").sqlstate == CONFLICT
    assert len(proxy.writes) == sent


def test_locks_reach_across_databases(bank, cluster, phoenix, proxy, background):
    def compete():
        adding.append(background(stranger.run, ADD))
        with Session(bank.database) as observer:
            await_lock_wait(observer, stranger)

    adding = []
    with new_database(cluster) as stranger:
        stranger.import_schema("T_BANK")
        bank.run("ALTER SERVER hbase OPTIONS (SET operation_timeout '1min')")
        proxy.before_write[0] = compete
        bank.run(TRANSFER)
        adding[0].result()
    assert balances(phoenix) == {A: 91, B: 110}


# PostgreSQL aborts after we have written


def doom(bank, other, statements):
    """Leaves `bank` in a transaction that PostgreSQL will refuse to commit."""
    bank.run("CREATE TABLE skew (n int)")
    for session in (bank, other):
        session.run(
            "BEGIN ISOLATION LEVEL SERIALIZABLE; INSERT INTO skew SELECT count(*) FROM skew"
        )
    bank.run(statements)
    other.run("COMMIT")


@pytest.mark.parametrize("write", UNDOABLE)
def test_serialization_failure_undoes_the_commit(bank, other, phoenix, proxy, warnings, write):
    before = values(phoenix)
    doom(bank, other, UNDOABLE[write][0])
    failure = bank.failure("COMMIT")
    assert (failure.sqlstate, "read/write dependencies" in failure.message) == (CONFLICT, True)
    assert proxy.writes
    assert (values(phoenix), warnings) == (before, [])


@pytest.mark.parametrize("write", FINAL)
def test_serialization_failure_after_what_cannot_be_undone(bank, other, warnings, write):
    doom(bank, other, FINAL[write][0])
    assert bank.failure("COMMIT").sqlstate == CONFLICT
    assert warnings == [IN_DOUBT]


def test_serialization_failure_with_hbase_gone(bank, other, phoenix, proxy, warnings):
    doom(bank, other, ADD)
    proxy.before_write[1] = lose(lambda: setattr(proxy, "reachable", False))
    assert bank.failure("COMMIT").sqlstate == CONFLICT
    assert warnings == [IN_DOUBT]
    proxy.reachable = True
    assert bank.value(f"SELECT balance FROM accounts WHERE id = {A}") == 101


# Cancels


@pytest.fixture
def cancel(bank):
    def send():
        bank.connection.cancel()
        time.sleep(0.1)

    return send


@pytest.mark.parametrize("moment", ["before_write", "after_write"])
@pytest.mark.parametrize("write", ["addition", "transfer", "batch of inserts"])
def test_cancel_waits_for_the_undo(bank, phoenix, proxy, cancel, write, moment):
    getattr(proxy, moment)[0] = cancel
    bank.run(f"BEGIN; {UNDOABLE[write][0]}")
    assert bank.failure("COMMIT").sqlstate == CANCELLED
    assert balances(phoenix) == OPENING


def test_cancel_while_validating(bank, proxy):
    def cancel_instead(_):
        proxy.faults.clear()
        bank.connection.cancel()
        return b""

    bank.run(f"BEGIN; {TRANSFER}")
    proxy.faults["data"] = cancel_instead
    assert bank.failure("COMMIT").sqlstate == CANCELLED
    assert proxy.writes == []


def test_second_cancel_abandons_the_undo(bank, phoenix, proxy, cancel):
    bank.run("ALTER SERVER hbase OPTIONS (SET operation_timeout '1min')")
    proxy.after_write[0] = cancel
    proxy.before_write[1] = lose(cancel)
    started = time.monotonic()
    assert_in_doubt(bank.failure(TRANSFER))
    assert time.monotonic() - started < 5
    assert bank.value("SELECT sum(balance) FROM accounts") == 200


def test_terminated_commit_is_undone_or_reported(bank, other, phoenix, proxy, warnings):
    def terminate():
        other.run(f"SELECT pg_terminate_backend({bank.pid})")
        time.sleep(0.1)

    proxy.after_write[0] = terminate
    with pytest.raises(psycopg.OperationalError) as ended:
        bank.run(TRANSFER)
    while other.value(f"SELECT count(*) FROM pg_stat_activity WHERE pid = {bank.pid}"):
        time.sleep(0.01)
    assert balances(phoenix) == OPENING or IN_DOUBT in [*warnings, ended.value.sqlstate]


# HBase goes away or changes shape


def test_out_of_reach_before_any_write(bank, phoenix, proxy):
    bank.run(f"BEGIN; {TRANSFER}")
    proxy.reachable = False
    proxy.cut_connections()
    assert bank.failure("COMMIT").sqlstate in ("08001", "08006")
    assert balances(phoenix) == OPENING


@pytest.mark.parametrize("write", ["transfer", "upsert"])
def test_out_of_reach_after_a_write(bank, phoenix, proxy, write):
    statements, left = WRITES[write]
    proxy.after_write[0] = lose(lambda: setattr(proxy, "reachable", False))
    bank.run(f"BEGIN; {statements}")
    assert_in_doubt(bank.failure("COMMIT"))
    proxy.reachable = True
    assert dict(bank.rows("SELECT id, balance FROM accounts")) == left


def test_out_of_reach_for_a_while(bank, phoenix, proxy):
    def go_away():
        proxy.reachable = False
        threading.Timer(0.5, setattr, (proxy, "reachable", True)).start()

    proxy.after_write[0] = lose(go_away)
    bank.run(ADD)
    assert balances(phoenix)[A] == 101


@pytest.mark.parametrize("event", ["split", "merge", "reopen"])
def test_regions_change_during_a_commit(bank, phoenix, proxy, scratch, event):
    table = f"{scratch}.T"
    phoenix.sql(f"CREATE TABLE {table} (k INTEGER PRIMARY KEY, n INTEGER) SPLIT ON (200)")
    bank.import_schema(scratch)
    bank.run("ALTER SERVER hbase OPTIONS (SET operation_timeout '2min')")
    bank.run("INSERT INTO t SELECT generate_series(0, 399, 4), 0")
    arguments = [(100 + 2**31).to_bytes(4).hex()] if event == "split" else []
    proxy.before_write[len(proxy.writes)] = lambda: phoenix.hbase(event, table, *arguments)
    bank.run("""BEGIN;
        UPDATE t SET n = n + 1 WHERE k % 8 = 0;
        UPDATE t SET n = n + 1 WHERE k = 4;
        DELETE FROM t WHERE k % 8 = 4 AND k > 4;
        INSERT INTO t SELECT generate_series(1, 399, 4), 1;
        SET LOCAL phx_fdw.on_conflict = 'update';
        INSERT INTO t SELECT generate_series(2, 399, 4), 1;
        COMMIT""")
    assert not proxy.before_write
    kept = [k for k in range(400) if k % 8 in (0, 1, 2, 5, 6) or k == 4]
    assert phoenix.sql(f"SELECT * FROM {table} ORDER BY k") == [(str(k), "1") for k in kept]


def test_table_dropped_before_commit(bank, phoenix, scratch):
    phoenix.sql(f"CREATE TABLE {scratch}.T (k INTEGER PRIMARY KEY)")
    bank.import_schema(scratch)
    bank.run(f"BEGIN; {TRANSFER}; INSERT INTO t VALUES (1)")
    phoenix.sql(f"DROP TABLE {scratch}.T")
    assert bank.failure("COMMIT").sqlstate in ("42P01", CONFLICT)
    assert balances(phoenix) == OPENING
