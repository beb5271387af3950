"""A table that is disabled or dropped in mid-statement gives an error, never a wrong answer."""

import pytest
from support.faults import ambush as ambushes
from support.faults import reads
from support.faults.ledger import IN_DOUBT, Ledger
from support.faults.tables import KINDS, SPARE, new_tables

DISABLED, DROPPED = "55000", "42P01"


def sqlstates(ambush):
    return {name: error.sqlstate for name, error in ambush.errors().items()}


def test_disabled_tables(ambush, builders, writers, ledger, tables):
    readers = [reader for reader in ambushes.readers() if reader.moment.side == "request"]
    # A build that waits only for replies may need the table no more.
    builders = [each._replace(moment=each.moment._replace(side="request")) for each in builders]
    ambush.start(builders)
    ambush.start(readers + writers)
    tables.command_each(["disable"])
    try:
        errors = sqlstates(ambush)
    finally:
        tables.command_each(["enable"])
    assert {errors.get(victim.name) for victim in readers + builders} == {DISABLED}
    assert set(errors.values()) == {DISABLED, IN_DOUBT}
    ledger.check()
    with tables.session() as pg:
        for kind in SPARE:
            reads.build_index(pg, kind)
            reads.assert_index_is_right(pg, kind, "by_n")


def test_a_commit_is_undone_in_the_tables_that_are_left(ambush, writers, ledger, tables):
    """It is held in its first table, and then finds its last disabled."""
    first_write = writers[0].moment
    ambush.start([writers[-1]._replace(moment=first_write)])
    with tables.cluster.agent() as agent:
        agent.hbase("disable", tables.hbase_name("plain"))
        try:
            errors = sqlstates(ambush)
        finally:
            agent.hbase("enable", tables.hbase_name("plain"))
    assert list(errors.values()) == [DISABLED]
    ledger.check()


@pytest.fixture
def doomed(servers, tables):
    with new_tables(servers.cluster, f"{tables.name}X") as doomed:
        servers.spread(list(map(doomed.hbase_name, KINDS)))
        yield Ledger(doomed)


def test_dropped_tables(servers, doomed):
    readers = [reader for reader in ambushes.readers() if reader.moment.side == "request"]
    with ambushes.new_ambush(doomed, servers.region_ports) as ambush:
        ambush.start(readers + ambushes.writers(doomed))
        doomed.tables.command_each(["drop"])
        errors = sqlstates(ambush)
    assert {errors.get(reader.name) for reader in readers} == {DROPPED}
    assert set(errors.values()) == {DROPPED, IN_DOUBT}
