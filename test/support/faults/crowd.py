"""Sessions that read and write at random until they are told to stop, and count how it went."""

import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Self

import psycopg

from support.faults import reads
from support.faults.ledger import IN_DOUBT, Ledger, Writer
from support.faults.tables import IDS, INDEXED, KINDS, REGION_STARTS
from support.postgres import Session

_PAUSE_SECONDS = 0.05


def _is_late_sum(failure: psycopg.Error) -> bool:
    """The one error that is allowed: Phoenix finished a lost addition after its deadline."""
    return (
        failure.sqlstate == IN_DOUBT
        and failure.diag.message_primary.endswith('.PHOENIX"')
        and "either its first try or another client" in failure.diag.message_detail
    )


class Crowd:
    """A session for each set of server options. If it builds, the first does nothing else."""

    def __init__(self, ledger: Ledger, routes: list[dict[str, str]], *, builds: bool) -> None:
        self.ledger = ledger
        self.done: Counter[str] = Counter()
        self.errors: Counter[tuple[str, str]] = Counter()
        self.examples: dict[str, str] = {}
        self.slowest: Counter[str] = Counter()
        self._turns = [0] * len(routes)
        self._builds = builds
        self._lock = threading.Lock()
        self._stop = threading.Event()
        self._pool = ThreadPoolExecutor(len(routes))
        self._sessions = [
            self._pool.submit(self._live, number, options, ledger.new_writer())
            for number, options in enumerate(routes)
        ]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._pool.shutdown()
        self.raise_failures()

    def raise_failures(self) -> None:
        """A wrong answer or a lost backend ends a session."""
        for session in self._sessions:
            if session.done():
                session.result()

    def await_turns(self, count: int) -> None:
        """Until each session that does not build has ended that many more operations."""
        for number, before in list(enumerate(self._turns))[self._builds :]:
            while self._turns[number] < before + count:
                self.raise_failures()
                time.sleep(_PAUSE_SECONDS)

    def _choose(self, pg: Session, writer: Writer) -> tuple[str, Callable[[], None]]:
        rng = writer.rng
        kind, read = rng.choice(KINDS), rng.choice(reads.READS)
        kinds = rng.sample(KINDS, rng.randint(2, len(KINDS)))
        weighted = {
            (read.name, lambda: read.run(pg)): 8,
            ("read of own rows", lambda: writer.check(pg, [kind])): 2,
            ("addition", lambda: self.ledger.count(pg, kind, rng.choice(REGION_STARTS))): 8,
            ("commit of a row", lambda: writer.commit(pg, [kind], rng.sample(IDS, 1))): 6,
            ("commit across tables", lambda: writer.commit(pg, kinds, rng.sample(IDS, 3))): 4,
            ("commit of 40 rows", lambda: writer.commit(pg, [kind], rng.sample(IDS, 40))): 1,
        }
        return rng.choices(list(weighted), list(weighted.values()))[0]

    def _rebuild(self, pg: Session, kind: str) -> tuple[str, Callable[[], None]]:
        def rebuild() -> None:
            reads.drop_built_index(pg, kind)
            reads.build_index(pg, kind)

        return "index build", rebuild

    def _live(self, number: int, options: dict[str, str], writer: Writer) -> None:
        with self.ledger.tables.session(options) as pg:
            while not self._stop.wait(_PAUSE_SECONDS):
                if self._builds and number == 0:
                    self._attempt(*self._rebuild(pg, INDEXED[self._turns[0] % len(INDEXED) - 1]))
                else:
                    self._attempt(*self._choose(pg, writer))
                self._turns[number] += 1

    def _attempt(self, name: str, operation: Callable[[], None]) -> None:
        began, failure = time.monotonic(), None
        try:
            operation()
        except psycopg.Error as error:
            if error.sqlstate is None:
                raise
            failure = error
        with self._lock:
            self.slowest[name] = max(self.slowest[name], time.monotonic() - began)
            self.done[name] += failure is None
            if failure:
                self.errors[name, failure.sqlstate] += 1
                example = f"{name}: {failure.diag.message_primary}. {failure.diag.message_detail}"
                if not _is_late_sum(failure):
                    self.examples.setdefault(f"{failure.sqlstate} in {name}", example)
