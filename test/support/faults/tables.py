"""A table of each kind, all with the same columns and the same fixed rows.

Owner 0 has the fixed rows, whose tags no other row has. Each writer is another owner.
"""

import itertools
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from support.cluster import Cluster
from support.postgres import Session, new_database

# Phoenix's with a global index, one with a co-located index, one without stamps, and a member.
KINDS = "phoenix", "indexed", "plain", "children"
INDEXED = "phoenix", "indexed"
# Like the first two, but no writer's commit waits for a build on these.
SPARE = "phoenix_spare", "indexed_spare"

IDS = range(64)
REGION_STARTS = IDS[::16]
# A region has more rows than a scan's first reply, and the wide parent needs several replies.
ROWS_PER_ID, WIDE_ID, WIDE_ROWS = 36, 31, 2500
COUNTER_OWNER = -1

_COLUMNS = 'id int, k int, owner int, tag text COLLATE "C", n bigint, note text'
_FIXED = f"""SELECT id, k, 0 AS owner, chr(97 + (id + k) % 13) COLLATE "C" AS tag,
                    (id * k)::bigint AS n, repeat('x', 20) AS note
             FROM generate_series(0, {IDS[-1]}) id, generate_series(1, {ROWS_PER_ID}) k"""
_WIDE = f"""SELECT {WIDE_ID}, {ROWS_PER_ID} + k, 0, 'a', k, repeat('x', 2500)
            FROM generate_series(1, {WIDE_ROWS}) k"""


def split_key(number: int) -> str:
    return (number + 2**31).to_bytes(4).hex()


class Tables:
    """The schema `fixed` has local copies of the fixed rows."""

    def __init__(self, cluster: Cluster, pg: Session, name: str, kinds: tuple[str, ...]) -> None:
        self.cluster, self.pg, self.name, self.kinds = cluster, pg, name, kinds
        self._routes = itertools.count()

    def hbase_name(self, kind: str) -> str:
        if kind.startswith("phoenix"):
            return f"{self.name}.{kind.upper()}"
        return f"{self.name}_{'parents' if kind == 'children' else kind}"

    def hbase_names(self) -> list[str]:
        return [*map(self.hbase_name, self.kinds), f"{self.name}.BY_TAG"]

    def command_each(self, *commands: list[str]) -> None:
        """Runs the agent's HBase commands on all the tables at once."""

        def run(kind: str) -> None:
            with self.cluster.agent() as agent:
                for command, *arguments in commands:
                    agent.hbase(command, self.hbase_name(kind), *arguments)

        with ThreadPoolExecutor(len(self.kinds)) as pool:
            list(pool.map(run, self.kinds))

    def session(self, options: dict[str, str] | None = None) -> Session:
        """A new session with a server of its own, and foreign tables named after the kinds."""
        pg, route = Session(self.pg.database), f"route{next(self._routes)}"
        pg.create_server(route, **options or self.cluster.server_options())
        pg.run(f"""
            CREATE SCHEMA {route};
            SET search_path = {route}, public;
            SET phx_fdw.writer_wait = 0;
            SET enable_sort = off;
            SET statement_timeout = '5min';
            CREATE FOREIGN TABLE parents (id int, name text) SERVER {route}
                OPTIONS (hbase_table '{self.hbase_name("children")}', primary_key 'id')""")
        for kind in self.kinds:
            place = f"hbase_table '{self.hbase_name(kind)}'"
            if kind.startswith("phoenix"):
                place = f"schema_name '{self.name}'"
            elif kind == "children":
                place = "parent 'parents', family 'c'"
            pg.run(f"""CREATE FOREIGN TABLE {kind} ({_COLUMNS}) SERVER {route}
                       OPTIONS ({place}, primary_key 'id, k')""")
        return pg

    def create(self, kind: str) -> None:
        splits = "'{" + ",".join(map(str, REGION_STARTS[1:])) + "}'"
        with self.session() as pg:
            if kind == "children":
                pg.run(f"SELECT phx_create_table('parents', {splits})")
                pg.run("SELECT phx_create_table('children')")
                pg.run("INSERT INTO parents SELECT DISTINCT id, 'name' FROM fixed.plain")
            else:
                pg.run(f"SELECT phx_create_table('{kind}', {splits})")
            if kind == "indexed":
                pg.run("SELECT phx_create_index('indexed', 'by_tag', 'tag', include => 'n')")
            elif kind == "phoenix":
                with self.cluster.agent() as phoenix:
                    phoenix.sql(f"""CREATE INDEX by_tag ON {self.name}.PHOENIX (tag) INCLUDE (n)
                                    SPLIT ON ('c', 'q', 'u')""")
            pg.run(f"INSERT INTO {kind} SELECT * FROM fixed.{kind}")
            pg.run(f"""INSERT INTO {kind} SELECT id, 0, {COUNTER_OWNER}, 'z', 0
                       FROM unnest(ARRAY{list(REGION_STARTS)}) id""")


@contextmanager
def new_tables(cluster: Cluster, name: str, kinds: tuple[str, ...] = KINDS) -> Iterator[Tables]:
    # The driver's first connection creates Phoenix's catalog.
    with cluster.agent() as phoenix:
        phoenix.sql("SELECT 1")
    with new_database(cluster) as pg:
        pg.run("CREATE SCHEMA fixed")
        for kind in kinds:
            pg.run(f"CREATE TABLE fixed.{kind} AS {_FIXED}")
        pg.run(f"""
            INSERT INTO fixed.children {_WIDE};
            CREATE TABLE wanted AS SELECT id, k FROM fixed.plain WHERE k = 7;
            ANALYZE wanted""")
        tables = Tables(cluster, pg, name, kinds)
        with ThreadPoolExecutor(len(kinds)) as pool:
            list(pool.map(tables.create, kinds))
        yield tables
