"""Writers that remember what they were told, and the check that HBase agrees."""

import threading
from collections import Counter
from collections.abc import Iterable, Sequence
from random import Random

import psycopg

from support.faults import reads
from support.faults.tables import COUNTER_OWNER, INDEXED, KINDS, REGION_STARTS, Tables
from support.judge import settings
from support.postgres import Session

IN_DOUBT = "08007"

Key = tuple[str, int, int]  # kind, id, k
State = tuple[str, int] | None  # tag and n, if the row exists

_TAGS = "nopqrstuvwxy"
_KEYS_PER_OWNER = 1_000_000
_ROWS_PER_ID = 3


class Writer:
    """It alone writes its rows, so it knows each. One that is in doubt is not written again."""

    def __init__(self, owner: int, seed: int) -> None:
        self.owner = owner
        self.rng = Random(f"{seed} {owner}")
        self.rows: dict[Key, State] = {}
        self.doubts: dict[Key, set[State]] = {}
        self._last_k = owner * _KEYS_PER_OWNER

    def _change(self, kind: str, id: int) -> tuple[Key, State, str]:
        held = [key for key in self.rows if key[:2] == (kind, id)]
        tag, amount = self.rng.choice(_TAGS), self.rng.randint(1, 99)
        if self.rng.randrange(_ROWS_PER_ID) >= len(held):
            self._last_k += 1
            values = f"{id}, {self._last_k}, {self.owner}, '{tag}', {amount}"
            return (kind, id, self._last_k), (tag, amount), f"INSERT INTO {kind} VALUES ({values})"
        key = self.rng.choice(held)
        (old_tag, n), where = self.rows[key], f"WHERE id = {id} AND k = {key[2]}"
        return key, *self.rng.choice(
            [
                ((old_tag, n + amount), f"UPDATE {kind} SET n = n + {amount} {where}"),
                ((tag, n), f"UPDATE {kind} SET tag = '{tag}' {where}"),
                (None, f"DELETE FROM {kind} {where}"),
            ]
        )

    def commit(self, pg: Session, kinds: Sequence[str], ids: Sequence[int]) -> None:
        """Changes a row with each id in each table, in one transaction."""
        changes = [self._change(kind, id) for kind in kinds for id in ids]
        try:
            with pg.connection.transaction():
                for _, _, sql in changes:
                    assert pg.changed(sql) == 1, f"the row is lost: {sql}"
        except psycopg.Error as error:
            if error.sqlstate == IN_DOUBT:
                for key, state, _ in changes:
                    self.doubts[key] = {self.rows.pop(key, None), state}
            raise
        for key, state, _ in changes:
            self.rows[key] = state
            if state is None:
                del self.rows[key]

    def check(self, pg: Session, kinds: Iterable[str] = KINDS) -> None:
        for kind in kinds:
            self.compare(kind, pg.rows(f"{_ROWS.format(kind)} WHERE owner = {self.owner}"))

    def compare(self, kind: str, rows: list[tuple]) -> None:
        found = {(kind, id, k): (tag, n) for _, id, k, tag, n in rows}
        assert len(found) == len(rows), f"a row of {kind} came twice"
        for key in {*found, *self.rows, *self.doubts}:
            allowed = self.doubts.get(key, {self.rows.get(key)})
            assert (
                key[0] != kind or found.get(key) in allowed
            ), f"{key} is {found.get(key)}, not {allowed}"


_ROWS = "SELECT owner, id, k, tag, n FROM {}"


class Ledger:
    def __init__(self, tables: Tables, seed: int = 1) -> None:
        self.tables, self.seed = tables, seed
        self.writers: list[Writer] = []
        self._added: Counter[tuple[str, int]] = Counter()
        self._perhaps_added: Counter[tuple[str, int]] = Counter()
        self._lock = threading.Lock()

    def new_writer(self) -> Writer:
        self.writers.append(Writer(len(self.writers) + 1, self.seed))
        return self.writers[-1]

    def count(self, pg: Session, kind: str, id: int) -> None:
        """Adds 1 to one of the counters that all sessions share."""
        try:
            assert pg.changed(f"UPDATE {kind} SET n = n + 1 WHERE id = {id} AND k = 0") == 1
        except psycopg.Error as error:
            with self._lock:
                self._perhaps_added[kind, id] += error.sqlstate == IN_DOUBT
            raise
        with self._lock:
            self._added[kind, id] += 1

    def check(self) -> None:
        """All that must hold once nobody writes."""
        with self.tables.session() as pg:
            for kind in KINDS:
                with settings(pg, ["phx_fdw.pushdown = off"]):
                    rows = pg.rows(_ROWS.format(kind))
                self._check_rows(pg, kind, rows)
            self._check_group_counters(pg)
            for kind in INDEXED:
                reads.assert_index_is_right(pg, kind, "by_tag")

    def _check_rows(self, pg: Session, kind: str, rows: list[tuple]) -> None:
        fixed = pg.rows(_ROWS.format(f"fixed.{kind}"))
        assert sorted(row for row in rows if row[0] == 0) == sorted(fixed)
        for writer in self.writers:
            writer.compare(kind, [row for row in rows if row[0] == writer.owner])
        counters = {id: n for owner, id, _, _, n in rows if owner == COUNTER_OWNER}
        for id in REGION_STARTS:
            least, slack = self._added[kind, id], self._perhaps_added[kind, id]
            assert least <= counters[id] <= least + slack, (
                f"counter {id} of {kind} is {counters[id]} after {least} additions"
                f" and {slack} in doubt"
            )

    def _check_group_counters(self, pg: Session) -> None:
        count = "SELECT count(*) FROM children"
        assert "Reads Counters" in "".join(pg.column(f"EXPLAIN {count}"))
        with settings(pg, ["phx_fdw.pushdown = off"]):
            children = pg.rows("SELECT id, count(*) FROM children GROUP BY id")
        assert children == [(id, pg.value(f"{count} WHERE id = {id}")) for id, _ in children]
        assert pg.value(count) == sum(number for _, number in children)
