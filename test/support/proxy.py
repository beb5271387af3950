"""A stand-in for a broken server: it relays HBase's RPC on loopback and spoils chosen calls."""

import contextlib
import socket
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, BinaryIO, Literal, NamedTuple

from support import versions
from support.cluster import Cluster
from support.listener import Acceptor, shut, spawn

Stage = Literal["bootstrap", "meta", "catalog", "data", "master", "survey"]
# A query can do without the other two: finding the master, and the planner's sizes and sample.
STAGES: tuple[Stage, ...] = ("bootstrap", "meta", "catalog", "data")

_STAGE_OF_METHOD: dict[str, Stage] = {
    "GetMetaRegionLocations": "bootstrap",
    "GetActiveMaster": "master",
    "GetRegionLoad": "survey",
}

_CATALOGS = b"SYSTEM.CATALOG,", b"SYSTEM.CHILD_LINK,", b"_phx_fdw_layouts,"

_PREAMBLE = b"HBas\x00\x50"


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


def _fields(message: bytes, number: int) -> Iterator[bytes]:
    """The values of one field, in a message that has only varints and length-delimited ones."""
    while message:
        tag, message = _take_varint(message)
        if tag & 7 == 0:
            integer, message = _take_varint(message)
            value = varint(integer)
        else:
            value, message = _take_delimited(message)
        if tag >> 3 == number:
            yield value


def _field(message: bytes, number: int) -> bytes | None:
    return next(_fields(message, number), None)


def _mutates(request: bytes) -> bool:
    header, body = _take_delimited(request)
    method = next(_fields(header, 3))
    if method == b"ExecService":
        return _field(next(_fields(_take_delimited(body)[0], 2)), 3) == b"MutateRows"
    if method != b"Multi":
        return method == b"Mutate"
    regions = _fields(_take_delimited(body)[0], 1)
    return any(any(_fields(action, 2)) for region in regions for action in _fields(region, 3))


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


@dataclass(frozen=True)
class Write:
    """A request that carries mutations."""

    frame: bytes
    greeting: bytes


@dataclass(frozen=True)
class Request:
    stage: Stage
    method: str
    message: bytes
    mutates: bool = False

    @property
    def scan(self) -> bytes | None:
        """The Scan that it opens."""
        return _field(self.message, 2) if self.method == "Scan" else None

    @property
    def scanner(self) -> bytes | None:
        """The scanner that it goes on with, or closes."""
        return _field(self.message, 3) if self.method == "Scan" else None

    @property
    def wants_rows(self) -> bool:
        return self.method != "Scan" or _field(self.message, 4) != varint(0)

    @property
    def caches_blocks(self) -> bool:
        return _field(self.scan or b"", 8) == varint(1)


class HangUp(Exception):
    """Raised by a fault to send some last bytes and close the connection."""

    def __init__(self, last_words: bytes = b"") -> None:
        self.last_words = last_words


Fault = Callable[[Reply], bytes]
"""Returns what to send in place of a reply."""


def silence(_: Reply) -> bytes:
    return b""


def denial(reply: Reply) -> bytes:
    return reply.as_exception("org.apache.hadoop.hbase.security.AccessDeniedException", fatal=True)


class _Call(NamedTuple):
    request: Request
    write_number: int | None


class Proxy(Acceptor):
    """Give `address` as `masters`. The region server answers for the master too, and its address
    is replaced with ours in every reply, so all of a client's traffic comes this way.

    `before_write[n]` runs before the n-th write, counted from 0, goes to the server, and
    `after_write[n]` before its reply goes back. By raising HangUp they lose the one or the other.
    `before_call` and `after_call` do the same for the next call of a method, and `before_each`
    for every request.
    """

    def __init__(self, cluster: Cluster, upstream: int | None = None) -> None:
        self.faults: dict[Stage, Fault] = {}
        self.spoiled = threading.Event()
        self.greetings: list[bytes] = []
        self.requests: list[Request] = []
        self.data_replies: list[Reply] = []
        self.most_in_flight = 0
        self.writes: list[Write] = []
        self.before_write: dict[int, Callable[[], object]] = {}
        self.after_write: dict[int, Callable[[], object]] = {}
        self.before_call: dict[str, Callable[[], object]] = {}
        self.after_call: dict[str, Callable[[], object]] = {}
        self.before_each: Callable[[Request], object] = lambda _: None
        self.reachable = True
        self._scanners: dict[bytes | None, Stage] = {}
        self._master = cluster.master_port
        self._upstream = upstream or cluster.region_server_port
        super().__init__(_listen_like(self._upstream))
        self.address = f"localhost:{self.port}"

    def open_scanners(self) -> set[bytes | None]:
        """Those of the data that have more rows, and that nobody has asked to close."""
        latest = {_field(reply.message, 2): reply.message for reply in self.data_replies}
        yes = varint(1)
        unfinished = {n for n, last in latest.items() if _field(last, 3) == _field(last, 8) == yes}
        return unfinished - {each.scanner for each in self.requests if not each.wants_rows}

    def deliver(self, write: Write) -> None:
        """Hands the server a write that had seemed lost, and waits until it is done."""
        with socket.create_connection(("127.0.0.1", self._upstream)) as server:
            server.sendall(_PREAMBLE + framed(write.greeting) + framed(write.frame))
            with server.makefile("rb") as stream:
                read_frame(stream)

    def _port_for(self, client: socket.socket) -> int:
        """In HBase 2.4, only a master tells where meta is."""
        if versions.IS_OLD and b"ClientMetaService" in client.recv(1024, socket.MSG_PEEK):
            return self._master
        return self._upstream

    def _welcome(self, client: socket.socket) -> None:
        server = socket.socket()
        if not self.reachable or server.connect_ex(("127.0.0.1", self._port_for(client))):
            client.close()
            server.close()
            return
        for each in (client, server):
            each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._sockets.append(each)
        calls: dict[int, _Call] = {}
        spawn(self._relay_requests, client, server, calls)
        spawn(self._relay_replies, client, server, calls)

    def _relay_requests(
        self, client: socket.socket, server: socket.socket, calls: dict[int, _Call]
    ) -> None:
        try:
            with client.makefile("rb") as stream:
                preamble = stream.read(len(_PREAMBLE))
                self.greetings.append(greeting := read_frame(stream))
                server.sendall(preamble + framed(greeting))
                while True:
                    request = read_frame(stream)
                    number = None
                    if _mutates(request):
                        self.writes.append(Write(request, greeting))
                        number = len(self.writes) - 1
                        _run_hook(self.before_write, number)
                    self.requests.append(parsed := self._parse(request))
                    _run_hook(self.before_call, parsed.method)
                    self.before_each(parsed)
                    calls[_call_id(request)] = _Call(parsed, number)
                    self.most_in_flight = max(self.most_in_flight, _reads_among(calls))
                    server.sendall(framed(request))
        except HangUp:
            pass
        finally:
            shut(client, server)

    def _relay_replies(
        self, client: socket.socket, server: socket.socket, calls: dict[int, _Call]
    ) -> None:
        try:
            with server.makefile("rb") as stream:
                while True:
                    frame = read_frame(stream)
                    call = calls[_call_id(frame)]
                    if call.write_number is not None:
                        _run_hook(self.after_write, call.write_number)
                    _run_hook(self.after_call, call.request.method)
                    answer = self._answer(frame, call.request)
                    del calls[_call_id(frame)]
                    client.sendall(answer)
        except HangUp as end:
            client.sendall(end.last_words)
        finally:
            shut(client, server)

    def _parse(self, frame: bytes) -> Request:
        header, body = _take_delimited(frame)
        request = Request("data", next(_fields(header, 3)).decode(), _take_delimited(body)[0])
        stage = self._scanners.get(request.scanner) or _stage_of(request)
        return replace(request, stage=stage, mutates=_mutates(frame))

    def _redirect(self, frame: bytes, stage: Stage) -> bytes:
        if stage == "bootstrap":
            frame = frame.replace(b"\x10" + varint(self._upstream), b"\x10" + varint(self.port))
        elif stage == "meta":
            for separator in ":,":
                ours, theirs = (f"localhost{separator}{n}" for n in (self.port, self._upstream))
                frame = frame.replace(theirs.encode(), ours.encode())
        return frame

    def _answer(self, frame: bytes, request: Request) -> bytes:
        stage = request.stage
        frame = self._redirect(frame, stage)
        _, body = _take_delimited(frame)
        if not body:
            return framed(frame)
        reply = Reply(_call_id(frame), *_take_delimited(body))
        if (
            stage in ("catalog", "survey")
            and request.scan
            and (scanner := _field(reply.message, 2))
        ):
            self._scanners[scanner] = stage
        if stage == "data":
            self.data_replies.append(reply)
        if fault := self.faults.get(stage):
            self.spoiled.set()
            return fault(reply)
        return framed(frame)


def _run_hook(hooks: dict[Any, Callable[[], object]], occasion: int | str) -> None:
    if hook := hooks.pop(occasion, None):
        hook()


def _listen_like(port: int) -> socket.socket:
    """Listens on a port that is as long as the given one, both as text and as a varint."""
    for candidate in range(port + 100, port + 1100):
        if (len(str(candidate)), len(varint(candidate))) == (len(str(port)), len(varint(port))):
            with contextlib.suppress(OSError):
                return socket.create_server(("127.0.0.1", candidate))
    raise OSError(f"no free port near {port}; choose another PHX_PORT")


def _is_sample(scan: bytes) -> bool:
    """It has no attributes, and asks for the reply size that src/catalog/sample.c sets."""
    return not _field(scan, 2) and _field(scan, 10) == varint(512 * 1024)


def _stage_of(request: Request) -> Stage:
    if request.method in _STAGE_OF_METHOD:
        return _STAGE_OF_METHOD[request.method]
    if b"hbase:meta,,1" in request.message:
        return "meta"
    if any(table in request.message for table in _CATALOGS):
        return "catalog"
    if b"SYSTEM.STATS," in request.message or _is_sample(request.scan or b""):
        return "survey"
    return "data"


def _reads_among(calls: dict[int, _Call]) -> int:
    requests = [call.request for call in list(calls.values())]
    return sum(request.stage == "data" and request.wants_rows for request in requests)


def read_frame(stream: BinaryIO) -> bytes:
    size = int.from_bytes(stream.read(4))
    frame = stream.read(size)
    if size == 0 or len(frame) < size:
        raise ConnectionError("closed")
    return frame
