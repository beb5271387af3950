"""The cluster with Kerberos and TLS, its credentials, and a tap on the way to it."""

import itertools
import os
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from support.listener import Listener, shut, spawn
from support.postgres import Session, listed

STATE = Path(os.environ["PHX_STATE"])
SERVICE = "hbase/_HOST@PHX.TEST"
COUNT = "SELECT count(*) FROM items"

_serial = itertools.count()


def login(name: str) -> dict[str, str]:
    """The options of a user mapping for one of dev/kdc's principals."""
    return {"principal": f"{name}@PHX.TEST", "keytab": str(STATE / "kdc" / f"{name}.keytab")}


def pem(name: str) -> str:
    return str(STATE / "certificates" / name)


def certificate(name: str = "client") -> dict[str, str]:
    return {"sslcert": pem(f"{name}.crt"), "sslkey": pem(f"{name}.key")}


def map_user(pg: Session, role: str = "CURRENT_USER", **options: str) -> None:
    pg.run(f"DROP USER MAPPING IF EXISTS FOR {role} SERVER hbase")
    if options:
        pg.run(f"CREATE USER MAPPING FOR {role} SERVER hbase OPTIONS ({listed(options)})")


def logins_of(name: str) -> int:
    """How often the KDC has given the principal its first ticket."""
    lines = (STATE / "kdc" / "log").read_text().splitlines()
    return sum("AS_REQ" in line and "ISSUE" in line and f" {name}@" in line for line in lines)


def findings(pg: Session) -> dict[str, tuple[bool | None, str]]:
    """The last row of phx_check for each step."""
    return {step: (ok, detail) for step, ok, detail in pg.rows("SELECT * FROM phx_check('hbase')")}


class Roles:
    """Makes roles that are no superusers, and drops them in the end."""

    def __init__(self, pg: Session) -> None:
        self._pg = pg
        self._names: list[str] = []

    def create(self, *grants: str, **mapping: str) -> str:
        self._names.append(name := f"phx_role_{os.getpid()}_{next(_serial)}")
        self._pg.run(f"CREATE ROLE {name}")
        for grant in grants:
            self._pg.run(f"GRANT {grant} TO {name}")
        map_user(self._pg, name, **mapping)
        return name

    @contextmanager
    def acting_as(self, name: str) -> Iterator[None]:
        self._pg.run(f"SET SESSION AUTHORIZATION {name}")
        try:
            yield
        finally:
            self._pg.run("RESET SESSION AUTHORIZATION")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pg.run("ROLLBACK")
        for name in self._names:
            self._pg.run(f"DROP OWNED BY {name} CASCADE; DROP ROLE {name}")


class Tap(Listener):
    """Relays bytes and keeps them. As `masters`, it sees the request for meta's server."""

    def __init__(self, port: int, host: str = "127.0.0.1") -> None:
        self.sent = bytearray()
        self.received = bytearray()
        self.alter: Callable[[bytes], bytes] = lambda reply: reply
        self.trickles = False
        self._upstream = port
        super().__init__(self._relay, host)

    def _relay(self, client: socket.socket) -> None:
        with socket.create_connection(("127.0.0.1", self._upstream)) as server:
            spawn(self._pass_requests, client, server)
            while data := server.recv(65536):
                self.received += data
                data = self.alter(data)
                step = 3 if self.trickles else len(data)
                for at in range(0, len(data), step):
                    client.sendall(data[at : at + step])
                    time.sleep(0.0002)

    def _pass_requests(self, client: socket.socket, server: socket.socket) -> None:
        while data := client.recv(65536):
            self.sent += data
            server.sendall(data)
        shut(server)
