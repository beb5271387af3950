"""`make soak`. Its name keeps it out of the suite. PHX_SOAK_SECONDS and PHX_SEED vary it."""

import os

from support.faults.soak import Soak

SECONDS = int(os.environ.get("PHX_SOAK_SECONDS", "600"))


def test_soak(servers, ledger, tables, capsys):
    soak = Soak(ledger)
    crowd = soak.run(servers, SECONDS)
    with capsys.disabled():
        print(soak.report(crowd))
    soak.check()
    assert crowd.examples == {}
    assert crowd.done["addition"] > 0
