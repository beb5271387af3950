"""A client for dev/java/Agent.java: Phoenix's own driver and HBase's Java client."""

import re
import socket
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, Self

from support import versions

Row = tuple[str | None, ...]
Request = tuple[str | None, ...]

_NULL = "\\N"
_ESCAPES = {"\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r"}
_UNESCAPES = {escaped: plain for plain, escaped in _ESCAPES.items()}
_TRANSLATION = str.maketrans(_ESCAPES)
_TIMEOUT_SECONDS = 300


class PhoenixError(Exception):
    """Phoenix or HBase refused a request."""


class Cell(NamedTuple):
    row: bytes
    family: str
    qualifier: bytes
    value: bytes
    timestamp: int | None = None


def put_request(table: str, cells: Iterable[Cell]) -> Request:
    fields = []
    for row, family, qualifier, value, timestamp in cells:
        fields += [row.hex(), family, qualifier.hex(), value.hex(), str(timestamp or "now")]
    return ("hbase", "put", table, *fields)


def _escape(field: str | None) -> str:
    return _NULL if field is None else field.translate(_TRANSLATION)


def _unescape(field: str) -> str | None:
    return None if field == _NULL else re.sub(r"\\.", lambda match: _UNESCAPES[match[0]], field)


class Agent:
    """One connection, for one thread at a time."""

    def __init__(self, port: int, token_file: Path) -> None:
        with socket.create_connection(("127.0.0.1", port), _TIMEOUT_SECONDS) as connection:
            self._stream = connection.makefile("rw", encoding="utf-8", newline="\n")
        self.request(token_file.read_text().strip())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stream.close()

    def request(self, *fields: str | None) -> list[Row]:
        if fields[0] == "script":
            fields = ("script", versions.adapted(str(fields[1])))
        self._stream.write("\t".join(map(_escape, fields)) + "\n")
        self._stream.flush()
        rows: list[Row] = []
        while line := self._stream.readline():
            kind, *values = map(_unescape, line.removesuffix("\n").split("\t"))
            if kind == "ok":
                return rows
            if kind == "error":
                raise PhoenixError(values[0])
            if kind == "row":
                rows.append(tuple(values))
        raise ConnectionError("the agent hung up")

    def sql(self, script: str) -> list[Row]:
        return self.request("script", script)

    def hbase(self, command: str, table: str, *arguments: str) -> list[Row]:
        return self.request("hbase", command, table, *arguments)

    def put(self, table: str, cells: Iterable[Cell]) -> None:
        self.request(*put_request(table, cells))

    def dump(self, table: str) -> list[Cell]:
        unhex = bytes.fromhex
        rows = (map(str, row) for row in self.hbase("dump", table))
        return [Cell(unhex(r), f, unhex(q), unhex(v), int(t)) for r, f, q, v, t in rows]
