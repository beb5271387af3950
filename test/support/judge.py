"""Compares a foreign table's answers with those of its local copy, as text and by type."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from support.generate.queries import Query
from support.postgres import Session

Row = tuple[bytes | None, ...]


class Answer(NamedTuple):
    types: list[int]
    rows: list[Row]


def answer(pg: Session, sql: str) -> Answer:
    result = pg.connection.execute(sql).pgresult
    columns = range(result.nfields)
    rows = [tuple(result.get_value(r, c) for c in columns) for r in range(result.ntuples)]
    return Answer([result.ftype(c) for c in columns], rows)


@contextmanager
def settings(pg: Session, assignments: Iterable[str]) -> Iterator[None]:
    """Leaves a transaction that is open as it was, even after an error."""
    with pg.connection.transaction(force_rollback=True):
        pg.run(";".join(f"SET LOCAL {assignment}" for assignment in assignments))
        yield


class Judge:
    """Knows what the local copy answers to one query."""

    def __init__(self, pg: Session, query: Query) -> None:
        self.query = query
        with settings(pg, []):
            self.expected = answer(pg, query.plain("local"))
            whole = (
                answer(pg, query.plain("local", limited=False)) if query.limit else self.expected
            )
        self.allowed = self._counted(whole.rows)

    def fault(self, got: Answer) -> str | None:
        expected = self.expected
        if got.types != expected.types:
            return f"types {got.types}, not {expected.types}"
        surplus = self._counted(got.rows) - self.allowed
        if surplus or len(got.rows) != len(expected.rows):
            missing = self._counted(expected.rows) - self._counted(got.rows)
            return (
                f"{len(got.rows)} rows for {len(expected.rows)}:"
                f" missing {list(missing)[:3]}, surplus {list(surplus)[:3]}"
            )
        width = self.query.sorted_by
        for n, (ours, theirs) in enumerate(zip(got.rows, expected.rows, strict=True)):
            if _unsigned_zeros(ours[:width]) != _unsigned_zeros(theirs[:width]):
                return f"row {n} is sorted by {ours[:width]}, not {theirs[:width]}"
        return None

    def _counted(self, rows: list[Row]) -> Counter[Row]:
        return Counter(map(_unsigned_zeros, rows) if self.query.picks_among_equals else rows)


def _unsigned_zeros(row: Row) -> Row:
    return tuple(b"0" if value == b"-0" else value for value in row)
