"""A server that has HBase's Kerberos key, and then breaks the rules as a test tells it."""

import os
import socket
from collections.abc import Callable

import gssapi

from support.listener import Listener, swallow
from support.proxy import framed
from support.secured import STATE

AUTHENTICATION, INTEGRITY, PRIVACY = 1, 2, 4
SUCCESS = bytes(4)

Sequel = Callable[[gssapi.SecurityContext], bytes]


def offer(mask: int, size: int = 65536) -> bytes:
    return bytes([mask]) + size.to_bytes(3)


class Impostor(Listener):
    """Makes the offer, and once that is answered sends what `sequel` returns."""

    def __init__(self, offered: bytes, sequel: Sequel = lambda _: b"") -> None:
        os.environ["KRB5_CONFIG"] = str(STATE / "kdc" / "krb5.conf")
        self.answers: list[bytes] = []
        self._offer = offered
        self._sequel = sequel
        super().__init__(self._shake_hands)

    def _shake_hands(self, client: socket.socket) -> None:
        store = {"keytab": str(STATE / "kdc" / "hbase.keytab"), "rcache": "none:"}
        context = gssapi.SecurityContext(creds=gssapi.Credentials(usage="accept", store=store))
        with client.makefile("rb") as stream:

            def token() -> bytes:
                return stream.read(int.from_bytes(stream.read(4)))

            stream.read(6)
            client.sendall(SUCCESS + framed(context.step(token())))
            token()
            client.sendall(SUCCESS + framed(context.wrap(self._offer, False).message))
            if answer := token():
                self.answers.append(context.unwrap(answer).message)
                client.sendall(self._sequel(context))
        swallow(client)
