"""A way to all region servers through proxies, with a trap for a chosen message."""

import threading
from collections.abc import Callable
from typing import Literal, NamedTuple, Self

from support.cluster import Cluster
from support.proxy import HangUp, Proxy, Request, Stage, framed


class Moment(NamedTuple):
    """One of the reads or writes of tables' rows on the first server, counted from 0."""

    side: Literal["request", "reply"]
    kind: Literal["read", "write"]
    number: int


Action = Callable[[bytes], bytes]
"""Gets a frame and returns the one to pass on, unless it raises HangUp."""


def cut(frame: bytes) -> bytes:
    """A request is lost whole, and a reply from its middle."""
    raise HangUp(framed(frame)[: len(frame) // 2])


def garble(frame: bytes) -> bytes:
    """HBase's RPC has no checksum, so only damage to the structure can be noticed."""
    return b"\xff" * 8 + frame[8:]


class Trap:
    """One that lasts also takes every later message of its server."""

    def __init__(self, moment: Moment, action: Action, *, lasts: bool = False) -> None:
        self.moment, self.action, self.lasts = moment, action, lasts
        self.sprung = threading.Event()
        self._to_pass = moment.number
        self._lock = threading.Lock()

    def meet(self, side: str, request: Request, frame: bytes) -> bytes:
        if self.lasts and self.sprung.is_set():
            return self.action(frame)
        kind = "write" if request.mutates else "read"
        if (side, kind) != self.moment[:2] or request.stage != "data" or not request.wants_rows:
            return frame
        with self._lock:
            self._to_pass -= 1
            if self._to_pass != -1:
                return frame
        self.sprung.set()
        return self.action(frame)


class _Leg(Proxy):
    def __init__(self, cluster: Cluster, port: int, legs: list[Self]) -> None:
        self.trap: Trap | None = None
        self._legs = legs
        super().__init__(cluster, port)

    def _parse(self, frame: bytes) -> Request:
        request = super()._parse(frame)
        # A soak would fill the memory with these.
        for record in self.requests, self.data_replies, self.writes:
            record.clear()
        if trap := self.trap:
            trap.meet("request", request, frame)
        return request

    def _redirect(self, frame: bytes, stage: Stage) -> bytes:
        for leg in self._legs:
            frame = Proxy._redirect(leg, frame, stage)
        return frame

    def _answer(self, frame: bytes, request: Request) -> bytes:
        trap = self.trap
        passed = trap.meet("reply", request, frame) if trap else frame
        return super()._answer(frame, request) if passed is frame else framed(passed)


class Route:
    """Give `options` to a server. A trap can delay or cut a request, but alter only a reply."""

    def __init__(self, cluster: Cluster, ports: list[int]) -> None:
        self._legs: list[_Leg] = []
        for port in ports:
            self._legs.append(_Leg(cluster, port, self._legs))
        self.options = {"masters": ",".join(leg.address for leg in reversed(self._legs))}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for leg in self._legs:
            leg.__exit__()

    def set_trap(self, trap: Trap) -> None:
        self._legs[0].trap = trap

    def connections(self) -> int:
        """How many have been made to the first server for rows."""
        return sum(b"ClientService" in greeting for greeting in self._legs[0].greetings)

    def cut_connections(self) -> None:
        for leg in self._legs:
            leg.cut_connections()
