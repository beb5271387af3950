"""A stand-in for a troubled gateway: it relays Thrift on loopback and spoils chosen calls."""

import re
import socket
from collections.abc import Callable
from typing import BinaryIO

from support.cluster import Cluster
from support.listener import Acceptor, shut, spawn
from support.proxy import HangUp, framed, read_frame

# The types of the binary protocol.
BINARY, STRUCT, MAP, LIST = 11, 12, 13, 15
_WIDTHS = {2: 1, 3: 1, 4: 8, 6: 2, 8: 4, 10: 8}

Fault = Callable[[bytes, Callable[[], bytes]], bytes]
"""Gets a request, and what asks the gateway and returns its reply. Returns the bytes to send."""


class _Message:
    """Reads one message of the binary protocol, whose end only its contents tell."""

    def __init__(self, stream: BinaryIO) -> None:
        self.stream = stream
        self.bytes = bytearray()
        for kind in (8, BINARY, 8, STRUCT):
            self._value(kind)

    def _number(self, width: int) -> int:
        data = self.stream.read(width)
        if len(data) < width:
            raise ConnectionError("closed")
        self.bytes += data
        return int.from_bytes(data[:4])

    def _value(self, kind: int) -> None:
        if kind == STRUCT:
            while field := self._number(1):
                self._number(2)
                self._value(field)
        elif kind in (MAP, LIST):
            kinds = [self._number(1) for _ in range(2 if kind == MAP else 1)]
            for each in kinds * self._number(4):
                self._value(each)
        else:
            self._number(self._number(4) if kind == BINARY else _WIDTHS[kind])


def method_of(message: bytes) -> str:
    found = re.search(rb"[a-z][A-Za-z]{7,}", message)
    return found[0].decode() if found else ""


class Relay(Acceptor):
    """Give `options` to a server. `fault` gets the requests that hold all of `trigger`'s parts."""

    def __init__(self, cluster: Cluster, mode: str) -> None:
        self.fault: Fault | None = None
        self.trigger: tuple[bytes, ...] = ()
        self.requests: list[bytes] = []
        self.is_framed = mode.startswith("framed")
        options = cluster.gateway(mode)
        self._upstream = int(options["thrift"].split(":")[1])
        super().__init__(socket.create_server(("127.0.0.1", 0)))
        self.address = f"127.0.0.1:{self.port}"
        self.options = options | {"thrift": self.address}

    def spoil(self, fault: Fault, *trigger: bytes, once: bool = False) -> None:
        def first_time(request: bytes, ask: Callable[[], bytes]) -> bytes:
            self.fault = None
            return fault(request, ask)

        self.trigger = trigger
        self.fault = first_time if once else fault

    def methods(self) -> list[str]:
        return [method_of(request) for request in self.requests]

    def wrap(self, message: bytes) -> bytes:
        return framed(message) if self.is_framed else message

    def _read(self, stream: BinaryIO) -> bytes:
        return read_frame(stream) if self.is_framed else bytes(_Message(stream).bytes)

    def _welcome(self, client: socket.socket) -> None:
        server = socket.create_connection(("127.0.0.1", self._upstream))
        self._sockets += [client, server]
        spawn(self._relay, client, server)

    def _relay(self, client: socket.socket, server: socket.socket) -> None:
        def ask() -> bytes:
            server.sendall(self.wrap(request))
            return self._read(replies)

        try:
            with client.makefile("rb") as requests, server.makefile("rb") as replies:
                while True:
                    self.requests.append(request := self._read(requests))
                    fault = self.fault if all(part in request for part in self.trigger) else None
                    client.sendall(fault(request, ask) if fault else self.wrap(ask()))
        except HangUp as end:
            client.sendall(end.last_words)
        finally:
            shut(client, server)
