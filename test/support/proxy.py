"""A stand-in for a broken server: it relays HBase's RPC on loopback and spoils chosen replies."""

import contextlib
import socket
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import BinaryIO, Literal, Self

from support.cluster import Cluster

Stage = Literal["bootstrap", "meta", "catalog", "data"]
STAGES: tuple[Stage, ...] = ("bootstrap", "meta", "catalog", "data")

_PREAMBLE_SIZE = 6


def varint(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + varint(number >> 7)


def delimited(data: bytes) -> bytes:
    return varint(len(data)) + data


def framed(data: bytes) -> bytes:
    return len(data).to_bytes(4) + data


def _take_varint(data: bytes) -> tuple[int, bytes]:
    if data[0] < 0x80:
        return data[0], data[1:]
    high, rest = _take_varint(data[1:])
    return high << 7 | data[0] & 0x7F, rest


def _take_delimited(data: bytes) -> tuple[bytes, bytes]:
    size, rest = _take_varint(data)
    return rest[:size], rest[size:]


def _call_id(frame: bytes) -> int:
    header, _ = _take_delimited(frame)
    return _take_varint(header[1:])[0]


@dataclass(frozen=True)
class Reply:
    call_id: int
    message: bytes
    cells: bytes

    def header(self, cell_bytes: int) -> bytes:
        cell_block = b"\x1a" + delimited(b"\x08" + varint(cell_bytes)) if cell_bytes else b""
        return delimited(b"\x08" + varint(self.call_id) + cell_block)

    def frame(self) -> bytes:
        return framed(self.header(len(self.cells)) + delimited(self.message) + self.cells)

    def with_cells(self, cells: bytes) -> bytes:
        return replace(self, cells=cells).frame()

    def as_exception(self, class_name: str, *, fatal: bool) -> bytes:
        name = class_name.encode()
        exception = b"\x0a" + delimited(name) + b"\x12" + delimited(name + b": on purpose")
        exception += b"\x28" + varint(fatal)
        return framed(delimited(b"\x08" + varint(self.call_id) + b"\x12" + delimited(exception)))


class HangUp(Exception):
    """Raised by a fault to send some last bytes and close the connection."""

    def __init__(self, last_words: bytes = b"") -> None:
        self.last_words = last_words


Fault = Callable[[Reply], bytes]
"""Returns what to send in place of a reply."""


def silence(_: Reply) -> bytes:
    return b""


class Proxy:
    """Give `address` as `masters`. The region server answers for the master too, and its address
    is replaced with ours in every reply, so all of a client's traffic comes this way."""

    def __init__(self, cluster: Cluster) -> None:
        self.faults: dict[Stage, Fault] = {}
        self.spoiled = threading.Event()
        self.greetings: list[bytes] = []
        self.data_replies: list[Reply] = []
        self._upstream = cluster.region_server_port
        self._listener = _listen_like(self._upstream)
        self._port: int = self._listener.getsockname()[1]
        self._sockets = [self._listener]
        self.address = f"localhost:{self._port}"
        _spawn(self._accept)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        _shut(*self._sockets)
        for each in self._sockets:
            each.close()

    def cut_connections(self) -> None:
        _shut(*self._sockets[1:])

    def _accept(self) -> None:
        while True:
            client, _ = self._listener.accept()
            server = socket.create_connection(("127.0.0.1", self._upstream))
            for each in (client, server):
                each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self._sockets.append(each)
            stages: dict[int, Stage] = {}
            _spawn(self._relay_requests, client, server, stages)
            _spawn(self._relay_replies, client, server, stages)

    def _relay_requests(
        self, client: socket.socket, server: socket.socket, stages: dict[int, Stage]
    ) -> None:
        try:
            with client.makefile("rb") as stream:
                preamble = stream.read(_PREAMBLE_SIZE)
                self.greetings.append(greeting := _read_frame(stream))
                server.sendall(preamble + framed(greeting))
                while True:
                    request = _read_frame(stream)
                    stages[_call_id(request)] = _stage_of(request)
                    server.sendall(framed(request))
        finally:
            _shut(client, server)

    def _relay_replies(
        self, client: socket.socket, server: socket.socket, stages: dict[int, Stage]
    ) -> None:
        try:
            with server.makefile("rb") as stream:
                while True:
                    frame = _read_frame(stream)
                    client.sendall(self._answer(frame, stages[_call_id(frame)]))
        except HangUp as end:
            client.sendall(end.last_words)
        finally:
            _shut(client, server)

    def _answer(self, frame: bytes, stage: Stage) -> bytes:
        if stage == "bootstrap":
            frame = frame.replace(b"\x10" + varint(self._upstream), b"\x10" + varint(self._port))
        elif stage == "meta":
            for separator in ":,":
                ours, theirs = (f"localhost{separator}{n}" for n in (self._port, self._upstream))
                frame = frame.replace(theirs.encode(), ours.encode())
        _, body = _take_delimited(frame)
        if not body:
            return framed(frame)
        reply = Reply(_call_id(frame), *_take_delimited(body))
        if stage == "data":
            self.data_replies.append(reply)
        if fault := self.faults.get(stage):
            self.spoiled.set()
            return fault(reply)
        return framed(frame)


def _listen_like(port: int) -> socket.socket:
    """Listens on a port that is as long as the given one, both as text and as a varint."""
    for candidate in range(port + 100, port + 1100):
        if (len(str(candidate)), len(varint(candidate))) == (len(str(port)), len(varint(port))):
            with contextlib.suppress(OSError):
                return socket.create_server(("127.0.0.1", candidate))
    raise OSError(f"no free port near {port}; choose another PHX_PORT")


def _stage_of(request: bytes) -> Stage:
    if b"GetMetaRegionLocations" in request:
        return "bootstrap"
    if b"hbase:meta,,1" in request:
        return "meta"
    return "catalog" if b"SYSTEM.CATALOG," in request else "data"


def _read_frame(stream: BinaryIO) -> bytes:
    size = int.from_bytes(stream.read(4))
    frame = stream.read(size)
    if size == 0 or len(frame) < size:
        raise ConnectionError("closed")
    return frame


def _shut(*sockets: socket.socket) -> None:
    for each in sockets:
        with contextlib.suppress(OSError):
            each.shutdown(socket.SHUT_RDWR)


def _spawn(work: Callable[..., None], *arguments: object) -> None:
    """Runs the work in the background until one of its sockets closes."""

    def run() -> None:
        with contextlib.suppress(OSError):
            work(*arguments)

    threading.Thread(target=run, daemon=True).start()
