"""Queries over the fixed rows, whose answers no writer changes; and index builds."""

from collections import Counter
from typing import NamedTuple

from support.faults.tables import INDEXED, KINDS, WIDE_ID
from support.postgres import Rows, Session


class Read(NamedTuple):
    """`plan` is a part of EXPLAIN that shows that the query goes the intended way."""

    name: str
    kind: str
    template: str
    plan: str

    @property
    def sql(self) -> str:
        return self.template.format(self.kind)

    def check(self, pg: Session, rows: Rows) -> None:
        expected = pg.rows(self.template.format(f"fixed.{self.kind}"))
        missing, surplus = Counter(expected) - Counter(rows), Counter(rows) - Counter(expected)
        assert not missing and not surplus, (
            f"{self.sql} lacks {missing.total()} rows, as {list(missing)[:3]},"
            f" and has {surplus.total()} too many, as {list(surplus)[:3]}"
        )
        assert "ORDER BY" not in self.template or rows == expected, f"{self.sql} is out of order"

    def run(self, pg: Session) -> None:
        self.check(pg, pg.rows(self.sql))


_SCAN = "SELECT id, k, tag, n, length(note) FROM {} WHERE owner = 0"
_LOOKUP = "SELECT id, k, n FROM wanted JOIN {} USING (id, k)"
_BY_TAG = "FROM {} WHERE tag = 'e'"
_MEMBERS = f"""SELECT id, k, length(note) FROM {{}} JOIN parents USING (id)
               WHERE owner = 0 AND name = 'name' AND id >= {WIDE_ID - 5}"""
_TOTALS = "SELECT {}count(*), sum(n) FROM {{}} WHERE owner = 0 {}"

READS = [
    *(Read("scan", kind, _SCAN, "Foreign Scan") for kind in KINDS),
    Read("backward scan", "phoenix", _SCAN + " ORDER BY id DESC, k DESC", "Key Order"),
    Read("ordered scan", "children", _SCAN + " ORDER BY id, k", "Foreign Scan"),
    *(Read("key join", kind, _LOOKUP, "Batched Key Join") for kind in ("phoenix", "plain")),
    Read("group join", "children", _MEMBERS, "Group Members"),
    Read("aggregate", "phoenix", _TOTALS.format("", ""), "Server Aggregate"),
    Read("grouping", "phoenix", _TOTALS.format("id, ", "GROUP BY id"), "Server Aggregate"),
    *(Read("covered index scan", kind, f"SELECT id, k, n {_BY_TAG}", "Index:") for kind in INDEXED),
    Read("index scan", "indexed", f"SELECT id, k, note {_BY_TAG}", "Index:"),
]


def assert_index_is_right(pg: Session, kind: str, index: str) -> None:
    """Nobody may be writing to the table."""
    found = pg.rows(f"SELECT missing, stale FROM phx_verify_index('{kind}', '{index}')")
    assert found == [(0, 0)], f"{index} of {kind} has (missing, stale) entries: {found}"


def build_index(pg: Session, kind: str) -> None:
    pg.run(f"SELECT phx_create_index('{kind}', 'by_n', 'n')")


def drop_built_index(pg: Session, kind: str) -> None:
    if "by_n" in pg.column(f"SELECT lower(name) FROM phx_indexes('{kind}')"):
        pg.run(f"SELECT phx_drop_index('{kind}', 'by_n')")
