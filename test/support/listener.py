"""What the tests' own servers on loopback have in common."""

import contextlib
import socket
import threading
from collections.abc import Callable
from typing import Self


def shut(*sockets: socket.socket) -> None:
    for each in sockets:
        with contextlib.suppress(OSError):
            each.shutdown(socket.SHUT_RDWR)


def spawn(work: Callable[..., None], *arguments: object) -> None:
    """Runs the work in the background until one of its sockets closes."""

    def run() -> None:
        with contextlib.suppress(OSError):
            work(*arguments)

    threading.Thread(target=run, daemon=True).start()


def swallow(client: socket.socket) -> None:
    while client.recv(65536):
        pass


class Acceptor:
    """Hands each new connection to `_welcome`, and closes all of `_sockets` at the end."""

    def __init__(self, listening: socket.socket) -> None:
        self._sockets = [listening]
        self.port: int = listening.getsockname()[1]
        spawn(self._accept)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        shut(*self._sockets)
        for each in self._sockets:
            each.close()

    def cut_connections(self) -> None:
        shut(*self._sockets[1:])

    def _accept(self) -> None:
        while True:
            self._welcome(self._sockets[0].accept()[0])

    def _welcome(self, client: socket.socket) -> None:
        raise NotImplementedError


class Listener(Acceptor):
    """Serves each connection in the background, and closes it afterwards."""

    def __init__(self, serve: Callable[[socket.socket], None], host: str = "127.0.0.1") -> None:
        self._serve = serve
        super().__init__(socket.create_server((host, 0)))
        self.address = f"{'localhost' if host == '127.0.0.1' else host}:{self.port}"

    def _welcome(self, client: socket.socket) -> None:
        self._sockets.append(client)
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        spawn(self._run, client)

    def _run(self, client: socket.socket) -> None:
        try:
            self._serve(client)
        finally:
            shut(client)
