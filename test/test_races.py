"""No update is lost, among our sessions or against Phoenix's clients."""

from concurrent.futures import ThreadPoolExecutor
from random import Random

import psycopg
import pytest
from support import accounts
from support.accounts import OPENING, TABLE, A, B, balances
from support.postgres import Session

DUPLICATE, CONFLICT = "23505", "40001"
NEW = 201


def in_sessions(pg, count, work):
    """Runs work(session, number) in that many sessions at once, and returns the results."""

    def run(number):
        with Session(pg.database) as session:
            return work(session, number)

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(run, range(count)))


@pytest.fixture(params=["postgres", "phoenix"])
def rival(request, bank, phoenix):
    """Commits a statement that is given as Phoenix spells it, with `accounts` for the table."""
    if request.param == "phoenix":
        yield lambda sql: phoenix.sql(sql.replace("accounts", TABLE))
        return
    with Session(bank.database) as session:
        session.run("SET phx_fdw.on_conflict = 'update'")
        yield lambda sql: session.run(sql.replace("UPSERT", "INSERT"))


def test_additions_never_conflict(bank, phoenix):
    def add(session, _):
        for _ in range(1000):
            assert session.changed(f"UPDATE accounts SET balance = balance + 1 WHERE id = {A}") == 1

    in_sessions(bank, 8, add)
    assert balances(phoenix)[A] == OPENING[A] + 8000


def test_additions_beside_those_of_phoenix(bank, cluster, phoenix):
    atomic = f"UPSERT INTO {TABLE} (id) VALUES ({A}) ON DUPLICATE KEY UPDATE balance = balance + 1"

    def add(session, number):
        with cluster.agent() as agent:
            for _ in range(200):
                if number == 0:
                    agent.sql(atomic)
                else:
                    session.run(f"UPDATE accounts SET balance = balance + 1 WHERE id = {A}")

    in_sessions(bank, 3, add)
    assert balances(phoenix)[A] == OPENING[A] + 600


def test_each_key_has_one_inserter(bank, phoenix):
    def insert(session, number):
        won = {}
        for key in range(200, 400):
            try:
                session.run(f"INSERT INTO accounts VALUES ({key}, {number})")
                won[key] = number
            except psycopg.errors.UniqueViolation:
                pass
        return won

    winners = [pair for won in in_sessions(bank, 4, insert) for pair in won.items()]
    assert len(winners) == 200
    assert balances(phoenix) == OPENING | dict(winners)


def test_transfers_keep_the_total(bank, phoenix):
    """Every attempt that fails must fail before it writes, so no write of it may ever be seen."""
    keys = [A, 101, 201, 301]
    accounts.put(phoenix, dict.fromkeys(keys, 100))

    def transfer(session, number):
        rng = Random(number)
        notices, moved, failed = [], dict.fromkeys(keys, 0), set()
        session.connection.add_notice_handler(lambda notice: notices.append(notice.message_primary))
        done = 0
        while done < 100:
            mark = f"{number}.{done}.{len(failed)}"
            changes = dict(zip(rng.sample(keys, 2), (-7, 7), strict=True))
            try:
                with session.connection.transaction():
                    for key, change in changes.items():
                        row = f"WHERE id = {key}"
                        ((old, note),) = session.rows(
                            f"SELECT balance, note FROM accounts {row} FOR UPDATE"
                        )
                        seen.add(note)
                        session.run(
                            f"UPDATE accounts SET balance = {old + change}, note = '{mark}' {row}"
                        )
            except psycopg.errors.SerializationFailure:
                failed.add(mark)
                continue
            done += 1
            for key, change in changes.items():
                moved[key] += change
        assert notices == []
        return moved, failed

    seen = set()
    moved, failed = zip(*in_sessions(bank, 6, transfer), strict=True)
    assert balances(phoenix) == OPENING | {k: 100 + sum(each[k] for each in moved) for k in keys}
    assert any(failed)
    assert seen.isdisjoint(set().union(*failed))


def test_commits_in_opposite_orders_do_not_deadlock(bank, phoenix):
    def add(session, number):
        for _ in range(100):
            keys = (A, B) if number % 2 else (B, A)
            session.run(
                ";".join(f"UPDATE accounts SET balance = balance + 1 WHERE id = {k}" for k in keys)
            )

    in_sessions(bank, 4, add)
    assert balances(phoenix) == {A: 500, B: 500}


@pytest.mark.parametrize("rows", [1, 2, 50])
def test_second_insert_of_a_key_fails_at_commit(bank, phoenix, rival, rows):
    bank.run(
        f"BEGIN; INSERT INTO accounts SELECT {NEW} + i, 1 FROM generate_series(0, {rows - 1}) i"
    )
    rival(f"UPSERT INTO accounts (id, balance) VALUES ({NEW}, 2)")
    failure = bank.failure("COMMIT")
    assert (failure.sqlstate, str(NEW) in failure.detail) == (DUPLICATE, True), failure
    assert balances(phoenix) == OPENING | {NEW: 2}


@pytest.mark.parametrize("rows", [1, 2, 50])
def test_second_insert_of_a_key_is_skipped_if_asked(bank, phoenix, rival, rows):
    keys = range(NEW, NEW + rows)
    bank.run(f"""BEGIN;
        INSERT INTO accounts SELECT generate_series({NEW}, {keys[-1]}), 1, 'ours'
            ON CONFLICT DO NOTHING""")
    rival(f"UPSERT INTO accounts (id, balance) VALUES ({NEW}, 2)")
    bank.run("COMMIT")
    assert balances(phoenix) == OPENING | dict.fromkeys(keys, 1) | {NEW: 2}
    assert bank.value(f"SELECT note FROM accounts WHERE id = {NEW}") is None


CHECKED = {
    "update": f"UPDATE accounts SET balance = 0 WHERE id = {A}",
    "new key": f"UPDATE accounts SET id = 3 WHERE id = {A}",
    "delete": f"DELETE FROM accounts WHERE id = {A}",
    "for update": f"SELECT FROM accounts WHERE id = {A} FOR UPDATE",
    "for share": f"SELECT FROM accounts WHERE id = {A} FOR SHARE",
    "addition, returned": f"UPDATE accounts SET balance = balance + 1 WHERE id = {A} RETURNING *",
    "addition, tested": f"UPDATE accounts SET balance = balance - 1 WHERE id = {A} AND balance > 0",
    "addition, then read": f"""UPDATE accounts SET balance = balance + 1 WHERE id = {A};
        SELECT balance FROM accounts""",
}
CHANGES = {
    "changed": f"UPSERT INTO accounts (id, balance) VALUES ({A}, 5)",
    "set to NULL": f"UPSERT INTO accounts (id, balance) VALUES ({A}, NULL)",
    "deleted": f"DELETE FROM accounts WHERE id = {A}",
}


@pytest.mark.parametrize("alone", [True, False], ids=["alone", "with another row"])
@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("statement", CHECKED)
def test_row_changed_before_commit(bank, phoenix, rival, statement, change, alone):
    bank.run(f"BEGIN; {CHECKED[statement]}")
    if not alone:
        bank.run(f"UPDATE accounts SET balance = 0 WHERE id = {B}")
    rival(CHANGES[change])
    before = phoenix.dump(TABLE)
    assert bank.failure("COMMIT").sqlstate == CONFLICT
    # The timestamps would show a write that was undone.
    assert phoenix.dump(TABLE) == before


def test_cell_added_before_commit(bank, phoenix, rival):
    bank.run(f"BEGIN; UPDATE accounts SET balance = 0 WHERE id = {A} AND note IS NULL")
    rival(f"UPSERT INTO accounts (id, note) VALUES ({A}, 'frozen')")
    assert bank.failure("COMMIT").sqlstate == CONFLICT
    assert balances(phoenix) == OPENING


def test_second_read_does_not_hide_a_change(bank, phoenix, rival):
    bank.run(f"BEGIN; {CHECKED['for update']}")
    rival(CHANGES["changed"])
    bank.run(CHECKED["update"])
    assert bank.failure("COMMIT").sqlstate == CONFLICT


def test_harmless_changes_do_not_conflict(bank, phoenix, rival):
    bank.run(f"""BEGIN;
        SELECT * FROM accounts;
        UPDATE accounts SET balance = 0 WHERE id = {A};
        SAVEPOINT s; DELETE FROM accounts WHERE id = {B}; ROLLBACK TO s""")
    rival(f"UPSERT INTO accounts (id, balance) VALUES ({A}, {OPENING[A]})")
    rival(f"UPSERT INTO accounts (id, balance) VALUES ({B}, 5)")
    bank.run("COMMIT")
    assert balances(phoenix) == {A: 0, B: 5}


@pytest.mark.parametrize(("change", "left"), [("changed", {A: 6}), ("set to NULL", {A: None})])
def test_addition_is_computed_again(bank, phoenix, rival, change, left):
    bank.run(f"BEGIN; UPDATE accounts SET balance = balance + 1 WHERE id = {A}")
    rival(CHANGES[change])
    bank.run("COMMIT")
    assert balances(phoenix) == OPENING | left


def test_addition_does_not_revive_a_row(bank, phoenix, rival):
    bank.run(f"BEGIN; UPDATE accounts SET balance = balance + 1 WHERE id = {A}")
    rival(CHANGES["deleted"])
    assert bank.failure("COMMIT").sqlstate == CONFLICT
    assert balances(phoenix) == {B: OPENING[B]}


def test_addition_overflows_at_commit(bank, phoenix, rival):
    bank.run(f"BEGIN; UPDATE accounts SET balance = balance + 1 WHERE id = {A}")
    bank.run(f"DELETE FROM accounts WHERE id = {B}")
    rival(f"UPSERT INTO accounts (id, balance) VALUES ({A}, {2**63 - 1})")
    assert bank.failure("COMMIT").sqlstate == "22003"
    assert balances(phoenix) == OPENING | {A: 2**63 - 1}


def test_others_see_nothing_before_commit(bank, phoenix):
    bank.run(f"BEGIN; TRUNCATE accounts; INSERT INTO accounts VALUES ({NEW}, 1)")
    assert balances(phoenix) == OPENING
    bank.run("COMMIT")
    assert balances(phoenix) == {NEW: 1}


def test_conflict_rolls_back_local_tables_too(bank, rival):
    bank.run("CREATE TABLE journal (n int)")
    bank.run(f"BEGIN; INSERT INTO journal VALUES (1); {CHECKED['update']}")
    rival(CHANGES["changed"])
    assert bank.failure("COMMIT").sqlstate == CONFLICT
    assert bank.rows("TABLE journal") == []
