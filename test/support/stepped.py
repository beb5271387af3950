"""A statement whose writes to one HBase table go through the proxy only when a test lets them."""

import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Self

from support.postgres import Session
from support.proxy import Proxy

_PATIENCE_SECONDS = 60
_MOST_WRITES = 100


class Stepped:
    """Starts the statement, and returns when that is about to write or has ended."""

    def __init__(self, pg: Session, proxy: Proxy, table: str, sql: str) -> None:
        self._proxy = proxy
        self._region_prefix = f"{table},".encode()
        self._changed = threading.Condition()
        self._allowed = self._arrived = self._answered = 0
        first = len(proxy.writes)
        for number in range(first, first + _MOST_WRITES):
            proxy.before_write[number] = lambda number=number: self._hold(number)
        self._pool = ThreadPoolExecutor(1)
        self.outcome = self._pool.submit(pg.run, sql)
        self.outcome.add_done_callback(self._wake)
        self.advance(0)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._release()
        self._pool.shutdown()

    def advance(self, writes: int = 1) -> None:
        """Lets some take effect, and waits until the next is held or the statement has ended."""
        with self._changed:
            self._allowed += writes
            self._changed.notify_all()
            assert self._changed.wait_for(self._is_still, _PATIENCE_SECONDS)

    def finish(self) -> None:
        """Raises the statement's error, if it has one."""
        self._release()
        self.outcome.result()

    def _is_still(self) -> bool:
        return self.outcome.done() or self._arrived > self._allowed <= self._answered

    def _release(self) -> None:
        with self._changed:
            self._allowed = _MOST_WRITES
            self._changed.notify_all()

    def _wake(self, _: object) -> None:
        with self._changed:
            self._changed.notify_all()

    def _count_answer(self) -> None:
        with self._changed:
            self._answered += 1
            self._changed.notify_all()

    def _hold(self, number: int) -> None:
        if self._region_prefix not in self._proxy.writes[number].frame:
            return
        self._proxy.after_write[number] = self._count_answer
        with self._changed:
            self._arrived += 1
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._arrived <= self._allowed)
