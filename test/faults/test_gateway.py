"""Sessions behind a Thrift gateway, with cursors open, while it or a region server is lost."""

from contextlib import contextmanager

import pytest
from support.faults.crowd import Crowd
from support.faults.ledger import IN_DOUBT
from support.faults.reads import READS
from support.faults.servers import VICTIM

MODE = "buffered-binary"


@contextmanager
def open_cursors(pg):
    with pg.connection.transaction():
        begun = []
        for number, read in enumerate(READS):
            pg.run(f"DECLARE c{number} CURSOR FOR {read.sql}")
            begun.append(pg.rows(f"FETCH 1 c{number}"))
        yield
        for number, read in enumerate(READS):
            read.check(pg, begun[number] + pg.rows(f"FETCH ALL c{number}"))


@pytest.mark.parametrize("lost", ["gateway", "server"])
def test_loss_behind_a_gateway(servers, ledger, tables, lost):
    """A gateway sends writes again by itself, which can leave an addition in doubt."""
    options = servers.cluster.gateway(MODE)
    with (
        tables.session(options) as pg,
        Crowd(ledger, [options] * 6, builds=False) as crowd,
        open_cursors(pg),
    ):
        crowd.await_turns(2)
        if lost == "gateway":
            servers.cluster.restart_gateway(MODE)
        else:
            servers.end(VICTIM)
        crowd.await_turns(4)
    assert {sqlstate for _, sqlstate in crowd.errors} <= {IN_DOUBT}, crowd.examples
    ledger.check()
