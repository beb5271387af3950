"""One message of each statement is delayed, cut, never delivered or garbled."""

import time

import pytest
from support.faults import reads
from support.faults.ambush import readers
from support.faults.ledger import IN_DOUBT
from support.faults.route import cut, garble
from support.faults.tables import SPARE

PROTOCOL_VIOLATION = "08P01"


def delay(frame):
    time.sleep(1)
    return frame


def at(victims, side):
    return [victim._replace(moment=victim.moment._replace(side=side)) for victim in victims]


@pytest.mark.parametrize(("action", "side"), [(delay, "reply"), (cut, "request"), (cut, "reply")])
def test_passing_trouble_goes_unnoticed(ambush, builders, writers, ledger, tables, action, side):
    ambush.start(at(builders + readers() + writers, side), action)
    assert ambush.errors() == {}
    ledger.check()
    with tables.session() as pg:
        for kind in SPARE:
            reads.assert_index_is_right(pg, kind, "by_n")


def test_stalled_connections_are_replaced(ambush, writers, ledger):
    """Held requests arrive only after their statements have ended, and must do no harm."""
    ambush.start(readers() + writers, ambush.hold)
    ambush.await_ends(readers() + writers)
    assert ambush.errors() == {}
    ledger.check()


def test_garbled_replies(ambush, writers, ledger):
    """A commit that gets one is undone, unless a write to a Phoenix index was lost with it."""
    victims = at(readers() + writers, "reply")
    ambush.start(victims, garble)
    errors = {name: error.sqlstate for name, error in ambush.errors().items()}
    for name, sqlstate in errors.items():
        assert sqlstate == PROTOCOL_VIOLATION or (sqlstate == IN_DOUBT and "to phoenix" in name)
    assert {writer.name for writer in writers} <= set(errors)
    ledger.check()
