"""Phoenix schemas for tests. They are slow to create, so they outlive the run."""

import fcntl
import hashlib
import re
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass

from support.agent import Agent, PhoenixError, Request
from support.cluster import ROOT, Cluster

SCRIPTS = ROOT / "test" / "phoenix"

# Creating a table is mostly waiting for HBase's master.
_BUILDERS = 6

# Kept in the cluster itself, so that it is lost whenever the schemas are.
_LEDGER = "PHX_TEST_SCHEMAS"
_CREATE_LEDGER = f"CREATE TABLE IF NOT EXISTS {_LEDGER} (NAME VARCHAR PRIMARY KEY, DIGEST VARCHAR)"


@dataclass(frozen=True)
class Schema:
    """It owns the Phoenix schema NAME, and the schemas and schemaless tables named NAME_*.

    A step is a request to the agent, or ("split within", table, n, length), which splits the table
    at the first `length` bytes of its n-th row key.
    """

    name: str
    steps: tuple[Request, ...]

    @property
    def digest(self) -> str:
        return hashlib.sha256(repr(self.steps).encode()).hexdigest()


def script_schema(topic: str) -> Schema:
    """Reads test/phoenix/TOPIC.sql: Phoenix SQL, and after a backslash a request to the agent."""
    steps: list[Request] = []
    for piece in re.split(r"(?m)^(\\.*)$", (SCRIPTS / f"{topic}.sql").read_text()):
        steps.append(tuple(piece[1:].split()) if piece.startswith("\\") else ("script", piece))
    return Schema(f"T_{topic.upper()}", tuple(steps))


def provide(cluster: Cluster, schemas: Iterable[Schema]) -> None:
    """Builds the schemas that are missing or were built from another definition."""
    with _locked(cluster, _LEDGER), cluster.agent() as agent:
        agent.sql(_CREATE_LEDGER)
    with ThreadPoolExecutor(_BUILDERS) as pool:
        list(pool.map(lambda schema: _provide_one(cluster, schema), schemas))


@contextmanager
def borrow(cluster: Cluster, schema: Schema) -> Iterator[None]:
    """Provides a schema, and keeps other runs away from it so that its rows may be changed."""
    provide(cluster, [schema])
    with _locked(cluster, schema.name):
        yield


def empty(agent: Agent, *tables: str) -> None:
    agent.sql(";".join(f"DELETE FROM {table}" for table in tables))
    # A delete marker also hides what is written in the same millisecond.
    time.sleep(0.002)


def drop(cluster: Cluster, name: str) -> None:
    """Drops all that a schema of this name would own."""

    def owned(candidate: str) -> bool:
        return re.match(rf"(?i){name}($|[_.:])", candidate) is not None

    with cluster.agent() as agent:
        _drop_from_catalog(cluster, agent, owned)
        for (table,) in agent.hbase("tables", name):
            if owned(str(table)):
                agent.hbase("drop", str(table))


def discard(cluster: Cluster, schema: Schema) -> None:
    with _locked(cluster, schema.name), cluster.agent() as agent:
        _forget(cluster, agent, schema)


def _forget(cluster: Cluster, agent: Agent, schema: Schema) -> None:
    agent.sql(f"DELETE FROM {_LEDGER} WHERE NAME = '{schema.name}'")
    drop(cluster, schema.name)


def _provide_one(cluster: Cluster, schema: Schema) -> None:
    with _locked(cluster, schema.name), cluster.agent() as agent:
        built = agent.sql(f"SELECT DIGEST FROM {_LEDGER} WHERE NAME = '{schema.name}'")
        if built == [(schema.digest,)]:
            return
        _forget(cluster, agent, schema)
        with cluster.agent() as builder:
            for step in schema.steps:
                if step[0] == "split within":
                    _split_within(builder, *map(str, step[1:]))
                else:
                    builder.request(*step)
        agent.sql(f"UPSERT INTO {_LEDGER} VALUES ('{schema.name}', '{schema.digest}')")


def _split_within(agent: Agent, table: str, row: str, length: str) -> None:
    # A local index's entries are not the table's rows.
    keys = sorted({cell.row for cell in agent.dump(table) if not cell.family.startswith("L#")})
    agent.hbase("split", table, keys[int(row)][: int(length)].hex())


def _drop_from_catalog(cluster: Cluster, agent: Agent, owned: Callable[[str], bool]) -> None:
    headers = agent.sql(
        "SELECT TENANT_ID, TABLE_SCHEM, TABLE_NAME, TABLE_TYPE FROM SYSTEM.CATALOG"
        " WHERE TABLE_TYPE IN ('u', 'v')"
    )
    pending = [header for header in headers if owned(str(header[1] or header[2]))]
    # Phoenix refuses to drop a parent, and CASCADE leaves its children to a background task.
    while pending:
        refused = []
        for header in pending:
            tenant, schema, table, kind = header
            name = f'"{schema}"."{table}"' if schema else f'"{table}"'
            with cluster.agent() as owner:
                owner.request("tenant", tenant)
                try:
                    owner.sql(f"DROP {'VIEW' if kind == 'v' else 'TABLE'} IF EXISTS {name}")
                except PhoenixError:
                    refused.append(header)
                    if refused == pending:
                        raise
        pending = refused


@contextmanager
def _locked(cluster: Cluster, name: str) -> Iterator[None]:
    """Keeps two runs from building the same thing at once."""
    directory = cluster.directory / "locks"
    directory.mkdir(exist_ok=True)
    with (directory / name).open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield
