"""The same view of a session's requests, whether they go to HBase itself or to a gateway."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import pytest

from support.cluster import Cluster
from support.postgres import Session
from support.proxy import Proxy, Request, framed
from support.relay import Relay, method_of

GATEWAY_MODE = "framed-compact"
both_transports = pytest.mark.parametrize("transport", ["native", "gateway"])

_PURPOSE = rb"hbase:meta|SYSTEM\.[A-Z_]+|_phx_fdw_layouts|_RebuildIndexes|_Aggs"


class Wiretap:
    """`on_request` gets each one's kind before the server does, and may raise HangUp."""

    def __init__(self, line: Proxy | Relay) -> None:
        self.line = line
        self.on_request: Callable[[str], object] = lambda _: None
        if isinstance(line, Proxy):
            line.before_each = self._hear_rpc
        else:
            line.spoil(self._hear_thrift)

    def _hear(self, method: str, request: bytes) -> None:
        purposes = {purpose.decode() for purpose in re.findall(_PURPOSE, request)}
        self.on_request(" ".join([method, *sorted(purposes)]))

    def _hear_rpc(self, request: Request) -> None:
        if request.wants_rows:
            self._hear("ScanMore" if request.scanner else request.method, request.message)

    def _hear_thrift(self, request: bytes, ask: Callable[[], bytes]) -> bytes:
        self._hear(method_of(request), request)
        return framed(ask())

    def open_scanners(self) -> int:
        if isinstance(self.line, Proxy):
            return len(self.line.open_scanners())
        methods = self.line.methods()
        return methods.count("openScanner") - methods.count("closeScanner")


@contextmanager
def wiretap(cluster: Cluster, pg: Session, transport: str) -> Iterator[Wiretap]:
    """No wait of the session's ends by itself meanwhile."""
    with Proxy(cluster) if transport == "native" else Relay(cluster, GATEWAY_MODE) as line:
        options = line.options if isinstance(line, Relay) else {"masters": line.address}
        pg.set_server_options(**options, connect_timeout="1h", operation_timeout="1h")
        yield Wiretap(line)
