"""A plain table `t` with the co-located index `by_tag`, and a local table that judges it."""

from collections.abc import Iterable
from typing import NamedTuple

from support.agent import Cell
from support.judge import settings
from support.postgres import Session

COLUMNS = 'id int, tag text COLLATE "C", n int, note text'
CREATE_INDEX = "SELECT phx_create_index('t', 'by_tag', 'tag', include => 'n')"
ENTRIES, STAMPS = "_phx_i", "_phx_s"

# The id of a table's first index, and what comes before a tag in it, if built on one region.
_FIRST_ID = (1).to_bytes(4)
ENTRY_PREFIX = b"\0" + _FIRST_ID + b"\2"

# Covered, not covered, counted and ordered. Every tag is one small letter.
_TAGGED = "WHERE tag BETWEEN 'a' AND 'z'"
READS = [
    f"SELECT id, tag, n FROM {{}} {_TAGGED}",
    f"SELECT * FROM {{}} {_TAGGED}",
    f"SELECT count(*) FROM {{}} {_TAGGED}",
    f"SELECT tag, n FROM {{}} {_TAGGED} ORDER BY tag LIMIT 10000",
]


class Audit(NamedTuple):
    entries: int
    missing: int = 0
    stale: int = 0
    uncertain: int = 0
    misplaced: int = 0


def define(
    pg: Session, table: str, name: str = "t", columns: str = COLUMNS, more: str = ""
) -> None:
    pg.run(f"""CREATE FOREIGN TABLE {name} ({columns})
               SERVER hbase OPTIONS (hbase_table '{table}', primary_key 'id' {more})""")
    pg.run("SET phx_fdw.writer_wait = 0")


def row_key(number: int) -> bytes:
    return (number + 2**31).to_bytes(4)


def row_cells(number: int, tag: str, n: int, time: int | None = None) -> list[Cell]:
    """As a program would write them that knows of no index."""
    values = {b"_0": b"x", b"tag": tag.encode(), b"n": row_key(n)}
    return [Cell(row_key(number), "0", name, value, time) for name, value in values.items()]


def mark(number: int, tag: str, time: int) -> Cell:
    """An uncertain entry."""
    key = ENTRY_PREFIX + tag.encode() + b"\0" + row_key(number)
    return Cell(key, ENTRIES, _FIRST_ID, b"\0", time)


def audit(pg: Session, index: str = "by_tag", *, repair: bool = False) -> Audit:
    return Audit(*pg.rows(f"SELECT * FROM phx_verify_index('t', '{index}', {repair})")[0])


def assert_reads(pg: Session, rows: Iterable[tuple[int, str, int]] | None = None) -> None:
    """The index answers as a copy of the table does, which has these rows. Repairs nothing."""
    with settings(pg, ["phx_fdw.pushdown = off"]):
        stored = pg.rows("SELECT id, tag, n, note FROM t")
    assert rows is None or sorted(row[:3] for row in stored) == sorted(rows)
    with settings(pg, []):
        pg.run(f"CREATE TEMP TABLE copy ({COLUMNS})")
        with pg.connection.cursor().copy("COPY copy FROM STDIN") as copy:
            for row in stored:
                copy.write_row(row)
        pg.run("SET TRANSACTION READ ONLY")
        for read in READS:
            assert pg.scan(read.format("t")).get("Index") == "by_tag", read
            ours, theirs = (sorted(pg.rows(read.format(name)), key=str) for name in ("t", "copy"))
            assert ours == theirs, read
    found = audit(pg)
    assert (found.missing, found.stale) == (0, 0)
