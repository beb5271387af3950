"""One set of tables on the two region servers, which every test finds spread over both."""

import os
import time

import pytest
from support.faults import ambush as ambushes
from support.faults import reads
from support.faults.ledger import Ledger
from support.faults.servers import Servers
from support.faults.soak import SEED
from support.faults.tables import KINDS, SPARE, new_tables


@pytest.fixture(scope="session")
def servers():
    return Servers()


@pytest.fixture(scope="session")
def ledger(servers):
    name = f"FAULTS{os.getpid()}X{int(time.time())}"
    with new_tables(servers.cluster, name, KINDS + SPARE) as tables:
        yield Ledger(tables, SEED)


@pytest.fixture(scope="session")
def writers(ledger):
    return ambushes.writers(ledger)


@pytest.fixture
def tables(servers, ledger):
    servers.revive()
    servers.spread(ledger.tables.hbase_names())
    return ledger.tables


@pytest.fixture
def ambush(servers, ledger, writers, tables):
    with ambushes.new_ambush(ledger, servers.region_ports) as ambush:
        yield ambush


@pytest.fixture
def builders(tables):
    with tables.session() as pg:
        for kind in SPARE:
            reads.drop_built_index(pg, kind)
    return ambushes.builders()
