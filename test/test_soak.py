"""The short form of `make soak`: each change of regions or connections once; no server dies."""

import pytest
from support.faults.ledger import Ledger
from support.faults.soak import SEED, Soak
from support.faults.tables import new_tables


@pytest.mark.native
def test_short_soak(cluster, scratch):
    with new_tables(cluster, scratch) as tables:
        soak = Soak(Ledger(tables, SEED))
        crowd = soak.run_briefly()
        print(soak.report(crowd))
        soak.check()
    assert crowd.examples == {}
    assert crowd.done["addition"] > 0
