"""Writes and changes of tables through a gateway, which tests one cell and retries by itself."""

import json
import re
import time

import pytest
from support import accounts
from support.accounts import A, B
from support.agent import Cell
from support.postgres import new_database
from support.proxy import HangUp
from support.relay import Relay

ADD = f"UPDATE accounts SET balance = balance + 1, note = 'ours' WHERE id = {A}"
GUARDED = b"checkAndMutate"

# A gateway waits 100 ms before it tries again.
GATEWAY_PAUSE_SECONDS = 0.15


@pytest.fixture
def relay(cluster, bank):
    with Relay(cluster, "buffered-binary") as relay:
        bank.set_server_options(**relay.options, operation_timeout="4s")
        yield relay


def lose_request(request, ask):
    raise HangUp


def lose_reply(request, ask):
    ask()
    raise HangUp


def repeat(request, ask):
    ask()
    time.sleep(GATEWAY_PAUSE_SECONDS)
    return ask()


@pytest.mark.parametrize("fault", [lose_request, lose_reply, repeat])
def test_write_is_applied_once(bank, phoenix, relay, fault):
    for statement in (
        ADD if fault != repeat else f"UPDATE accounts SET balance = 101 WHERE id = {A}",
        "INSERT INTO accounts VALUES (3, 7)",
        f"DELETE FROM accounts WHERE id = {B}",
    ):
        relay.spoil(fault, GUARDED, once=True)
        bank.run(statement)
        assert relay.fault is None
    assert accounts.balances(phoenix) == {A: 101, 3: 7}


def test_lost_request_that_runs_late_counts_once(bank, phoenix, relay):
    """It lands after we have read the row, and just before we send it again."""

    def run_twice(request, ask):
        ask()
        return ask()

    def lose_and_keep(request, ask):
        relay.spoil(run_twice, GUARDED, once=True)
        raise HangUp

    relay.spoil(lose_and_keep, GUARDED, once=True)
    bank.run(ADD)
    assert relay.methods().count("checkAndMutate") == 2
    assert accounts.balances(phoenix)[A] == 101


def test_undo_cannot_rule_out_a_late_request(bank, phoenix, relay):
    def lose_and_spoil_the_other_row(request, ask):
        accounts.put(phoenix, {B: 5})
        raise HangUp

    bank.run("BEGIN; UPDATE accounts SET balance = 1")
    relay.spoil(lose_and_spoil_the_other_row, GUARDED, once=True)
    assert bank.failure("COMMIT").sqlstate == "08007"


def test_a_rivals_equal_addition_is_not_taken_for_ours(bank, phoenix, relay):
    def add_first_and_refuse_slowly(request, ask):
        accounts.put(phoenix, {A: 101})
        time.sleep(GATEWAY_PAUSE_SECONDS)
        return ask()

    relay.spoil(add_first_and_refuse_slowly, GUARDED, once=True)
    failure = bank.failure(f"UPDATE accounts SET balance = balance + 1 WHERE id = {A}")
    assert failure.sqlstate == "08007"


def test_addition_beside_another_writer(plain_cluster, plain_pg, hbase, plain_name):
    """The guard must test the sum, and not the other changed cell that comes first."""

    def add_after_trial(request, ask):
        reply = ask()
        hbase.put(plain_name, [Cell(b"k", "d", b"n", b"101")])
        return reply

    hbase.hbase("create", plain_name, "d")
    hbase.put(plain_name, [Cell(b"k", "d", b"a", b"old"), Cell(b"k", "d", b"n", b"100")])
    plain_pg.run(f"""
        CREATE FOREIGN TABLE t (k text, a text, n int) SERVER hbase OPTIONS (
            hbase_table '{plain_name}', primary_key 'k', family 'd', encoding 'text')""")
    with Relay(plain_cluster, "buffered-binary") as relay:
        plain_pg.set_server_options(**relay.options)
        # A cold gateway would be too slow for its refusal to be certain.
        plain_pg.run(
            "INSERT INTO t VALUES ('warm', '', 0); UPDATE t SET n = n + 1 WHERE k = 'warm'"
        )
        relay.spoil(add_after_trial, b"existsAll", once=True)
        plain_pg.run("UPDATE t SET a = 'new', n = n + 1 WHERE k = 'k'")
        assert plain_pg.rows("SELECT a, n FROM t WHERE k = 'k'") == [("new", 102)]


def test_conflict_in_a_cell_that_the_guard_cannot_test(bank, phoenix, relay):
    bank.run(f"BEGIN; UPDATE accounts SET note = balance::text WHERE id = {A}")
    accounts.put(phoenix, {A: 5})
    assert bank.failure("COMMIT").sqlstate == "40001"
    assert "checkAndMutate" not in relay.methods()


def test_write_after_the_gateway_closed_idle_connections(bank, phoenix, relay):
    bank.run(f"BEGIN; {ADD}")
    relay.cut_connections()
    greetings = relay.methods().count("getThriftServerType")
    bank.run("COMMIT")
    assert relay.methods().count("getThriftServerType") == greetings, "a request failed"
    assert accounts.balances(phoenix)[A] == 101


def test_frames_stay_within_the_gateways_limit(cluster, bank, phoenix):
    insert = "INSERT INTO accounts SELECT n, 0, repeat('x', %d) FROM generate_series(3, %d) n"
    bank.set_server_options(**cluster.gateway("framed-compact"))
    failure = bank.failure(insert % (3 << 20, 3))
    assert (failure.sqlstate, "thrift_transport" in failure.hint) == ("54000", True), failure
    bank.run("SET phx_fdw.on_conflict = 'update'")
    bank.run(insert % (400_000, 12))
    bank.run("UPDATE accounts SET balance = 1")
    assert accounts.balances(phoenix) == dict.fromkeys(range(1, 13), 1)


def test_tables_through_a_framed_gateway(plain_cluster, plain_pg, hbase, plain_name):
    def describe():
        return hbase.hbase("describe", plain_name)[0][0]

    plain_pg.set_server_options(**plain_cluster.gateway("framed-compact"))
    define = f"""CREATE FOREIGN TABLE t (k int, v text) SERVER hbase
                     OPTIONS (hbase_table '{plain_name}', primary_key 'k')"""
    plain_pg.run(define)
    for arguments in "'{5}'", """NULL, '{"MAX_FILESIZE": 100000000}'""":
        failure = plain_pg.failure(f"SELECT phx_create_table('t', {arguments})")
        assert (failure.sqlstate, "thrift_transport" in failure.hint) == ("0A000", True), failure
        assert hbase.hbase("tables", plain_name) == []

    properties = {
        "BLOCKCACHE": "false",
        "BLOCKSIZE": "8192",
        "BLOOMFILTER": "ROWCOL",
        "COMPRESSION": "GZ",
        "DATA_BLOCK_ENCODING": "ROW_INDEX_V1",
        "DURABILITY": "ASYNC_WAL",
        "IN_MEMORY": "true",
        "KEEP_DELETED_CELLS": "TTL",
        "MIN_VERSIONS": "2",
        "TTL": "86400",
        "VERSIONS": "3",
    }
    plain_pg.run(f"SELECT phx_create_table('t', NULL, '{json.dumps(properties)}')")
    created = describe()
    assert [
        name for name, value in properties.items() if f"{name} => '{value}" not in created
    ] == []
    changes = json.dumps({"VERSIONS": 5, "DURABILITY": "SYNC_WAL"})
    plain_pg.run(f"SELECT phx_alter_table('t', NULL, '{changes}')")
    pairs = r"'?[\w.-]+'? => '[^']*'"
    expected = created.replace(" VERSIONS => '3'", " VERSIONS => '5'").replace("ASYNC_", "SYNC_")
    assert sorted(re.findall(pairs, describe())) == sorted(re.findall(pairs, expected))

    # It would be lost if it were left out, and corrupted if it were sent.
    with new_database(plain_cluster.through("buffered-binary")) as other:
        other.run(define)
        other.run("""SELECT phx_alter_table('t', NULL, '{"MAX_FILESIZE": 100000000}')""")
    failure = plain_pg.failure("""SELECT phx_alter_table('t', NULL, '{"DURABILITY": null}')""")
    assert failure.sqlstate == "0A000", failure
    assert "MAX_FILESIZE => '100000000" in describe()
