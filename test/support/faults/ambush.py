"""Sessions of every sort, each held at a chosen message, so that one fault strikes them all."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import NamedTuple

import psycopg

from support.faults import reads
from support.faults.ledger import Ledger
from support.faults.route import Action, Moment, Route, Trap
from support.faults.tables import KINDS, REGION_STARTS, SPARE
from support.postgres import Session

Work = Callable[[Session], None]


class Victim(NamedTuple):
    name: str
    kind: str
    work: Work
    moment: Moment


def readers() -> list[Victim]:
    """The reply is the first, and the request one that goes on with a scanner, if there is any."""
    later = {"scan": 2, "backward scan": 1, "ordered scan": 2, "group join": 2}
    return [
        Victim(
            f"{read.name} of {read.kind}",
            read.kind,
            read.run,
            Moment("request", "read", later[read.name])
            if read.name in later
            else Moment("reply", "read", 0),
        )
        for read in reads.READS
    ]


def writers(ledger: Ledger) -> list[Victim]:
    """Each has parents of its own, so that none waits for another's locks."""
    moments = Moment("reply", "write", 0), Moment("request", "write", 1)
    plans = [([kind], moment) for kind in KINDS for moment in moments]
    plans += [(KINDS, Moment(side, "write", 5)) for side in ("request", "reply")]
    victims = []
    with ledger.tables.session() as pg:
        for number, (kinds, moment) in enumerate(plans):
            # The first has the wide parent.
            ids = [start + 15 - number for start in REGION_STARTS]
            work = partial(ledger.new_writer().commit, kinds=kinds, ids=ids)
            for _ in range(3):
                work(pg)
            name = f"commit to {', '.join(kinds)} at {moment.side} {moment.number}"
            victims.append(Victim(name, kinds[0], work, moment))
    return victims


def builders() -> list[Victim]:
    moments = Moment("request", "read", 0), Moment("reply", "write", 0)
    return [
        Victim(f"build on {kind}", kind, partial(reads.build_index, kind=kind), moment)
        for kind, moment in zip(SPARE, moments, strict=True)
    ]


class Ambush:
    def __init__(self, ledger: Ledger, ports: list[int], stack: ExitStack) -> None:
        self._tables, self._ports, self._stack = ledger.tables, ports, stack
        self._pool = stack.enter_context(ThreadPoolExecutor(64))
        self._released = threading.Event()
        self._running: dict[str, Future[None]] = {}

    def hold(self, frame: bytes) -> bytes:
        self._released.wait()
        return frame

    def start(self, victims: list[Victim], action: Action | None = None) -> None:
        """Returns when all are at their moments. With no action, they stay until released."""
        traps: dict[str, Trap] = {}
        for victim in victims:
            route = self._stack.enter_context(Route(self._tables.cluster, self._ports))
            pg = self._stack.enter_context(self._tables.session(route.options))
            traps[victim.name] = Trap(victim.moment, action or self.hold, lasts=action is None)
            route.set_trap(traps[victim.name])
            self._running[victim.name] = self._pool.submit(victim.work, pg)
        for name, trap in traps.items():
            while not trap.sprung.wait(0.05):
                if self._running[name].done() and not trap.sprung.is_set():
                    self._running[name].result()
                    raise AssertionError(f"the {name} ended before its moment")

    def await_ends(self, victims: list[Victim]) -> None:
        wait([self._running[victim.name] for victim in victims])

    def release(self) -> None:
        self._released.set()

    def errors(self) -> dict[str, psycopg.Error]:
        """Lets all go on to their end. A wrong answer or a lost backend is raised."""
        self.release()
        errors = {}
        for name, running in self._running.items():
            try:
                running.result()
            except psycopg.Error as error:
                if error.sqlstate is None:
                    raise
                errors[name] = error
        return errors


@contextmanager
def new_ambush(ledger: Ledger, ports: list[int]) -> Iterator[Ambush]:
    with ExitStack() as stack:
        ambush = Ambush(ledger, ports, stack)
        try:
            yield ambush
        finally:
            ambush.release()
