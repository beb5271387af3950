"""Random table groups, beside local tables that have real foreign keys.

PHX_SEED, PHX_GROUPS and PHX_ROUNDS choose another or a longer run.
"""

import os
import re
from collections import Counter
from random import Random

import psycopg
import pytest
from support.generate.groups import Writer, random_group
from support.judge import settings
from support.trial import PARALLEL

SEED = int(os.environ.get("PHX_SEED", "1"))
GROUPS = int(os.environ.get("PHX_GROUPS", "5"))
ROUNDS = int(os.environ.get("PHX_ROUNDS", "12"))
REMOTE = {name: name for name in "pabg"}
LOCAL = {name: f"local_{name}" for name in "pabg"}

FEATURES = [
    r"Group Members: \w with \w",
    r"Group Members: .* with any ",
    r"Group Members: .* having ",
    r"Group Members: .* lacking ",
    r"Group Members: \w( \w+( any)? \w){2}",
    r"(?s)Batched Key Join.*Group Members",
    r"Group Members: .*\n(.*Ranges.*\n)*.*Key Order",
    r"Parallel Foreign Scan.*\n.*\n.*Group Members",
    r"Qualifier Ranges",
    r"Reads Counters",
]


@pytest.fixture(scope="module")
def tally():
    return Counter()


def outcome(pg, sql):
    try:
        with pg.connection.transaction():
            return pg.changed(sql)
    except psycopg.IntegrityError as error:
        return error.sqlstate


def change(pg, sql, tally):
    expected = outcome(pg, sql.format(**LOCAL))
    assert outcome(pg, sql.format(**REMOTE)) == expected, sql
    tally[expected if isinstance(expected, str) else "changed"] += bool(expected)


def answer(pg, sql, ordered):
    rows = list(map(repr, pg.rows(sql)))
    return rows if ordered else sorted(rows)


def ask(pg, sql, tally):
    ordered, remote = "ORDER BY" in sql, sql.format(**REMOTE)
    expected = answer(pg, sql.format(**LOCAL), ordered)
    for mode in [], PARALLEL, ["phx_fdw.pushdown = off"]:
        with settings(pg, mode):
            plan = "\n".join(pg.column(f"EXPLAIN (COSTS off) {remote}"))
            if mode != PARALLEL or "Gather" in plan:
                assert answer(pg, remote, ordered) == expected, f"{remote}\n{mode}\n{plan}"
        tally.update(feature for feature in FEATURES if re.search(feature, plan))


@pytest.mark.parametrize("number", range(GROUPS))
def test_a_group_behaves_as_tables_with_foreign_keys(plain_pg, hbase, plain_name, tally, number):
    pg, rng = plain_pg, Random(f"group {SEED} {number}")
    members = random_group(rng, plain_name, number)
    writer = Writer(rng, members)
    for member in members.values():
        pg.run(member.create())
        print(member.create())
    for member in members.values():
        for _ in range(10):
            change(pg, writer.fill(member), tally)
    pg.run("CREATE TABLE wanted AS SELECT * FROM local_p LIMIT 2; ANALYZE wanted")

    for round_number in range(ROUNDS):
        # A plan that was made before the writes must still see them.
        join = writer.join()
        pg.run(f"DEALLOCATE ALL; PREPARE early AS {join.format(**REMOTE)}; EXECUTE early")
        with pg.connection.transaction(force_rollback=rng.random() < 0.15):
            for _ in range(rng.randint(1, 8)):
                change(pg, writer.change(), tally)
            ordered = "ORDER BY" in join
            expected = answer(pg, join.format(**LOCAL), ordered)
            assert answer(pg, "EXECUTE early", ordered) == expected, join
            ask(pg, writer.query(), tally)
        for name in members:
            for sql in f"SELECT * FROM {{{name}}}", f"SELECT count(*) FROM {{{name}}}":
                assert answer(pg, sql.format(**REMOTE), False) == answer(
                    pg, sql.format(**LOCAL), False
                )
        for _ in range(8):
            ask(pg, writer.query(), tally)
        if round_number == ROUNDS // 2:
            pg.run("ANALYZE p, a, b, g")
            hbase.hbase("flush", plain_name)
    tally["groups"] += 1


def test_the_statements_used_every_feature(tally):
    if tally["groups"] < GROUPS:
        pytest.skip("only some of the groups were tried")
    print(dict(tally))
    assert [name for name in [*FEATURES, "changed", "23503", "23505"] if not tally[name]] == []
