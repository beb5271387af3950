"""Random statements on a table `t` of test/phoenix/random.sql.

No outcome depends on the order in which rows are visited, and no statement can fail in two ways.
"""

from collections.abc import Iterator
from random import Random
from typing import NamedTuple

_KEYS = [(a, b) for a in range(-3, 10) for b in ("x", "xy", "y")]
_SAVEPOINTS = ["p", "q"]


class Statement(NamedTuple):
    foreign: str
    local: str


def transaction(rng: Random) -> Iterator[Statement]:
    if rng.random() < 0.3:
        yield _write(rng)
        return
    yield _same("BEGIN")
    for _ in range(rng.randint(1, 12)):
        if rng.random() < 0.25:
            yield _same(_read(rng))
        elif rng.random() < 0.2:
            yield _same(f"SAVEPOINT {rng.choice(_SAVEPOINTS)}")
        elif rng.random() < 0.15:
            yield _same(f"{rng.choice(['ROLLBACK TO', 'RELEASE'])} {rng.choice(_SAVEPOINTS)}")
        else:
            yield _write(rng)
    yield _same(rng.choice(["COMMIT", "COMMIT", "COMMIT", "ROLLBACK"]))


def _same(sql: str) -> Statement:
    return Statement(sql, sql)


def _read(rng: Random) -> str:
    return rng.choice(
        [
            f"SELECT * FROM t WHERE {_condition(rng)}",
            f"SELECT {rng.choice('abnsd')} FROM t WHERE {_condition(rng)}",
            f"SELECT * FROM t WHERE {_condition(rng)} FOR UPDATE",
            "SELECT count(*), sum(n) FROM t",
            f"DECLARE c CURSOR FOR SELECT * FROM t WHERE {_condition(rng)}",
            "FETCH ALL c",
        ]
    )


def _write(rng: Random) -> Statement:
    kind = rng.choices([_insert, _upsert, _update, _add, _move, _delete, _failing], _WEIGHTS)[0]
    statement = kind(rng)
    if rng.random() < 0.25 and not statement.local.startswith("TRUNCATE"):
        return Statement(*(f"{sql} RETURNING t.*" for sql in statement))
    return statement


_WEIGHTS = [5, 3, 4, 4, 2, 3, 2]


def _value(rng: Random, column: str) -> str:
    values = {"n": ["0", "7", "-5", "40"], "s": ["'a'", "'bb'", "'none'"], "d": ["1.5", "-0.25"]}
    return rng.choice([*values[column], "NULL"])


def _cells(rng: Random, least: int) -> list[str]:
    return rng.sample(["n", "s", "d"], rng.randint(least, 3))


def _values(rng: Random, cells: list[str], keys: list[tuple[int, str]]) -> str:
    rows = (", ".join([str(a), f"'{b}'", *(_value(rng, c) for c in cells)]) for a, b in keys)
    return f"({', '.join(['a', 'b', *cells])}) VALUES ({'), ('.join(rows)})"


def _one_key(rng: Random) -> str:
    a, b = rng.choice(_KEYS)
    return f"t.a = {a} AND t.b = '{b}'"


def _condition(rng: Random) -> str:
    a, b = rng.choice(_KEYS)
    return rng.choice(
        [
            _one_key(rng),
            _one_key(rng),
            f"t.a = {a}",
            f"t.a BETWEEN {a} AND {a + 3}",
            f"t.a IN ({a}, {a + 2}) AND t.b IN ('x', 'y')",
            f"t.b = '{b}' AND t.a > {a}",
            f"t.n > {a}",
            "t.s IS NULL",
            "true",
        ]
    )


def _insert(rng: Random) -> Statement:
    if rng.random() < 0.1:
        copied = f"SELECT 6 - a, b, n FROM t WHERE {_condition(rng)}"
        return _same(f"INSERT INTO t (a, b, n) {copied} ON CONFLICT DO NOTHING")
    keys = rng.choices(_KEYS, k=rng.choice([1, 1, 2, 3, 40]))
    skip = " ON CONFLICT DO NOTHING" if len(keys) > 3 or rng.random() < 0.3 else ""
    return _same(f"INSERT INTO t {_values(rng, _cells(rng, 0), keys)}{skip}")


def _upsert(rng: Random) -> Statement:
    cells = _cells(rng, 0)
    values = _values(rng, cells, rng.sample(_KEYS, rng.choice([1, 1, 3, 10])))
    assignments = ", ".join(f"{column} = excluded.{column}" for column in ["a", *cells])
    return Statement(
        f"INSERT INTO upserted AS t {values}",
        f"INSERT INTO t {values} ON CONFLICT (a, b) DO UPDATE SET {assignments}",
    )


def _update(rng: Random) -> Statement:
    computed = {"n": "t.n % 50 * 2 + t.a", "s": "t.b", "d": "t.n % 100"}
    assignments = ", ".join(
        f"{c} = {rng.choice([_value(rng, c), computed[c], 'DEFAULT'])}" for c in _cells(rng, 1)
    )
    joined = "FROM t other WHERE other.a = t.a + 1 AND" if rng.random() < 0.2 else "WHERE"
    return _same(f"UPDATE t SET {assignments} {joined} {_condition(rng)}")


def _add(rng: Random) -> Statement:
    additions = [
        "n = n + 1",
        "n = n - 3",
        "d = d + 0.005",
        "n = n + 2, d = d - 1",
        "n = n + 1, s = 'a'",
    ]
    return _same(f"UPDATE t SET {rng.choice(additions)} WHERE {_one_key(rng)}")


def _move(rng: Random) -> Statement:
    a, b = rng.choice(_KEYS)
    return _same(
        rng.choice(
            [
                f"UPDATE t SET a = {a}, b = '{b}' WHERE {_one_key(rng)}",
                f"UPDATE t SET a = 6 - a, s = NULL WHERE a > 3 AND {_condition(rng)}",
                f"UPDATE t SET b = '{b}' WHERE b <> '{b}' AND {_condition(rng)}",
            ]
        )
    )


def _delete(rng: Random) -> Statement:
    if rng.random() < 0.1:
        return _same("TRUNCATE t")
    joined = "USING t other WHERE other.n = t.n AND" if rng.random() < 0.2 else "WHERE"
    return _same(f"DELETE FROM t {joined} {_condition(rng)}")


def _failing(rng: Random) -> Statement:
    """These fail at some row, perhaps after they have written others."""
    a, _ = rng.choice(_KEYS)
    series = "FROM generate_series(-3, 9) i ON CONFLICT DO NOTHING"
    return _same(
        rng.choice(
            [
                f"UPDATE t SET n = 100 / (a - {a}) WHERE {_condition(rng)}",
                f"UPDATE t SET s = repeat('s', greatest(a, 1)) WHERE {_condition(rng)}",
                f"UPDATE t SET a = nullif(a, {a})",
                f"INSERT INTO t (a, b) SELECT nullif(i, {a}), 'y' {series}",
                f"INSERT INTO t (a, b, n) SELECT i, 'x', 1 / (i - {a}) {series}",
            ]
        )
    )
