"""Under default settings, statements outlive what happens to regions and to their servers."""

import signal

import pytest
from support.faults import reads
from support.faults.ambush import readers
from support.faults.route import Route
from support.faults.servers import MASTER, META, SURVIVOR, VICTIM
from support.faults.tables import REGION_STARTS, SPARE, split_key

CATALOGS = [META, "SYSTEM.CATALOG", "_phx_fdw_layouts"]


@pytest.fixture
def strike(ambush, builders, writers, ledger, tables):
    """Holds sessions of all sorts in mid-statement for a fault, which none of them may notice."""

    def run(fault):
        ambush.start(builders)
        ambush.start(readers() + writers)
        fault()
        assert ambush.errors() == {}
        ledger.check()
        with tables.session() as pg:
            for kind in SPARE:
                reads.assert_index_is_right(pg, kind, "by_n")

    return run


def test_the_queries_go_the_intended_ways(tables):
    with tables.session() as pg:
        for read in reads.READS:
            assert read.plan in "\n".join(pg.column(f"EXPLAIN {read.sql}")), read.sql
        assert len(set(pg.column("SELECT server FROM phx_regions('plain')"))) == 2


def test_moves(strike, servers, tables):
    servers.place(VICTIM, CATALOGS)

    def move():
        servers.spread(tables.hbase_names(), odd=SURVIVOR, even=VICTIM)
        servers.place(SURVIVOR, CATALOGS)

    strike(move)


def test_killed_server(strike, servers):
    servers.place(SURVIVOR, CATALOGS)
    strike(lambda: servers.end(VICTIM))


def test_killed_server_of_meta(strike, servers):
    servers.place(VICTIM, CATALOGS)
    strike(lambda: servers.end(VICTIM))


def test_server_frozen_until_leases_expire(strike, ambush, servers):
    servers.place(VICTIM, CATALOGS)
    strike(lambda: servers.freeze(VICTIM, ambush.release))


def test_server_of_meta_frozen_for_good(strike, ambush, servers, tables):
    """As when its host loses power: no connection is closed or refused.

    A session that was idle meanwhile waits for it once, and not for each region that it held.
    """

    def read_all():
        for read in reads.READS:
            read.run(idle)

    def freeze():
        servers.send(VICTIM, signal.SIGSTOP)
        try:
            servers.declare_dead(VICTIM)
            ambush.release()
            servers.place(SURVIVOR, CATALOGS + tables.hbase_names())
            before = route.connections()
            read_all()
            assert route.connections() <= before + 1
            assert ambush.errors() == {}
        finally:
            servers.end(VICTIM)

    servers.place(VICTIM, CATALOGS)
    with (
        Route(servers.cluster, servers.region_ports) as route,
        tables.session(route.options) as idle,
    ):
        read_all()
        strike(freeze)


def test_stopped_master(strike, ambush, writers, servers, tables):
    """Only builds may have to wait for its return."""

    def stop():
        servers.end(MASTER)
        ambush.release()
        ambush.await_ends(readers() + writers)
        with tables.session() as newcomer:
            for victim in readers() + writers:
                victim.work(newcomer)
        servers.revive()

    strike(stop)


def test_merges_and_splits(strike, tables):
    """Each region's bounds change. The old ones are restored for the other tests."""
    try:
        strike(lambda: tables.command_each(["merge"], ["split", split_key(REGION_STARTS[2])]))
    finally:
        tables.command_each(*(["split", split_key(start)] for start in REGION_STARTS[1:]))
