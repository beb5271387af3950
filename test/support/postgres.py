"""Throw-away PostgreSQL databases, and the questions that tests ask of a session."""

import itertools
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, Self

import psycopg
import pytest

from support.cluster import Cluster

Rows = list[tuple[Any, ...]]

_serial = itertools.count(1)


class Failure(NamedTuple):
    sqlstate: str
    message: str
    detail: str
    hint: str
    context: str


def literal(text: str | None) -> str:
    return "NULL" if text is None else "'" + text.replace("'", "''") + "'"


def listed(options: dict[str, str]) -> str:
    return ", ".join(f"{option} {literal(value)}" for option, value in options.items())


class Session:
    """One backend, in auto-commit mode."""

    def __init__(self, database: str, host: str | None = None) -> None:
        self.database = database
        self.host = host
        self.connection = psycopg.connect(
            dbname=database,
            host=host,
            autocommit=True,
            prepare_threshold=None,
            client_encoding="UTF8",
            # The timeout turns a hang into a failed test.
            options="-c timezone=UTC -c datestyle=ISO -c statement_timeout=120s -c jit=off",
        )
        self.notices: list[str | None] = []
        self.connection.add_notice_handler(
            lambda notice: self.notices.append(notice.message_primary)
        )
        self.pid = self.connection.info.backend_pid

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.connection.close()

    def run(self, sql: str) -> None:
        self.connection.execute(sql)

    def changed(self, sql: str) -> int:
        return self.connection.execute(sql).rowcount

    def rows(self, sql: str) -> Rows:
        return self.connection.execute(sql).fetchall()

    def column(self, sql: str) -> list[Any]:
        return [value for (value,) in self.rows(sql)]

    def value(self, sql: str) -> Any:
        (value,) = self.column(sql)
        return value

    def failure(self, sql: str) -> Failure:
        """Runs a statement that must fail, and must leave the backend alive."""
        try:
            self.run(sql)
        except psycopg.Error as error:
            if self.connection.broken:
                raise
            d = error.diag
            parts = d.sqlstate, d.message_primary, d.message_detail, d.message_hint, d.context
            return Failure(*(part or "" for part in parts))
        raise AssertionError(f"no error from: {sql}")

    def need_icu(self) -> None:
        if not self.value("SELECT bool_or(collname = 'und-x-icu') FROM pg_collation"):
            pytest.skip("this PostgreSQL was built without ICU")

    def nodes(self, sql: str, kind: str) -> list[dict[str, Any]]:
        """Runs a query and returns its plan's nodes of one type."""
        plan = self.value(f"EXPLAIN (ANALYZE, VERBOSE, FORMAT JSON) {sql}")[0]["Plan"]
        return list(_nodes(plan, kind))

    def scan(self, sql: str) -> dict[str, Any]:
        """Runs a query and returns its one Foreign Scan node, or {} if the planner needs none."""
        (node,) = self.nodes(sql, "Foreign Scan") or [{}]
        return node

    def estimate(self, sql: str) -> float:
        return float(self.value(f"EXPLAIN (FORMAT JSON) {sql}")[0]["Plan"]["Plan Rows"])

    def fetched(self, sql: str) -> int:
        node = self.scan(sql)
        return int(node["Rows Fetched"]) if node else 0

    def requests(self) -> Any:
        """How many its open sockets have carried, or None if it has none."""
        return self.value("SELECT sum(requests) FROM phx_connections()")

    def create_server(self, name: str, **options: str) -> None:
        self.run(f"CREATE SERVER {name} FOREIGN DATA WRAPPER phx_fdw OPTIONS ({listed(options)})")

    def server_options(self) -> dict[str, str]:
        return dict(
            self.rows("""SELECT o.* FROM pg_foreign_server, pg_options_to_table(srvoptions) o
                         WHERE srvname = 'hbase'""")
        )

    def set_server_options(self, **options: str) -> None:
        """Replaces all those of the server `hbase`."""
        changes = [f"DROP {option}" for option in self.server_options()]
        self.run(f"ALTER SERVER hbase OPTIONS ({', '.join(changes)}, {listed(options)})")

    def connect_through(self, address: str) -> None:
        options = self.server_options().items()
        kept = {name: value for name, value in options if not re.match("zookeeper|thrift", name)}
        self.set_server_options(**kept, masters=address)
        self.run("SELECT phx_disconnect()")

    def import_schema(self, schema: str, server: str = "hbase", into: str = "public") -> None:
        self.run(f"CREATE SCHEMA IF NOT EXISTS {into}")
        self.run(f'IMPORT FOREIGN SCHEMA "{schema}" FROM SERVER {server} INTO {into}')

    @contextmanager
    def setting(self, name: str, value: str) -> Iterator[None]:
        self.run(f"SET {name} = {literal(value)}")
        try:
            yield
        finally:
            self.run(f"RESET {name}")

    def _kilobytes(self) -> dict[str, int]:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return {name: int(kb) for name, kb in re.findall(r"(\w+):\s+(\d+) kB", status)}

    def private_megabytes(self) -> float:
        return self._kilobytes()["RssAnon"] / 1024

    def peak_megabytes(self) -> float:
        """The most private memory that the backend has held."""
        size = self._kilobytes()
        return (size["VmHWM"] - size["RssFile"] - size["RssShmem"]) / 1024

    def extra_descriptors(self) -> int:
        """How many more sockets and wait sets the backend holds than a new one does."""
        with Session(self.database, self.host) as fresh:
            # Only the server's own user may list them.
            fresh.run("CREATE TEMP TABLE listing (line text, pid int)")
            for pid in (self.pid, fresh.pid):
                fresh.run(f"""
                    COPY listing (line) FROM PROGRAM 'ls -l /proc/{pid}/fd || true';
                    UPDATE listing SET pid = {pid} WHERE pid IS NULL""")
            held = fresh.column("SELECT pid FROM listing WHERE line ~ 'socket:|eventpoll'")
        return held.count(self.pid) - held.count(fresh.pid)


@contextmanager
def new_database(cluster: Cluster, options: str = "", host: str | None = None) -> Iterator[Session]:
    """A session in a new database that has the extension and the server `hbase`."""
    name = f"phx_test_{os.getpid()}_{next(_serial)}"
    _administer(f"CREATE DATABASE {name} TEMPLATE template0 {options}", host)
    try:
        with Session(name, host) as session:
            session.run("CREATE EXTENSION phx_fdw")
            session.create_server("hbase", **cluster.server_options())
            yield session
    finally:
        _administer(f"DROP DATABASE {name} WITH (FORCE)", host)


def _administer(sql: str, host: str | None) -> None:
    with Session("postgres", host) as session:
        session.run(sql)


def _nodes(node: dict[str, Any], kind: str) -> Iterator[dict[str, Any]]:
    if node["Node Type"] == kind:
        yield node
    for child in node.get("Plans", []):
        yield from _nodes(child, kind)
