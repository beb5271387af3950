"""Random transactions must give the same rows, counts and errors as on a local table.

PHX_SEED and PHX_TRANSACTIONS (for each table) choose another or a longer run.
"""

import os
from collections import Counter
from random import Random

import psycopg
import pytest
from support import schemas
from support.generate import statements
from support.postgres import Session

SEED = int(os.environ.get("PHX_SEED", "1"))
TRANSACTIONS = int(os.environ.get("PHX_TRANSACTIONS", "250"))


def outcome(session, sql, *, recover):
    """With `recover`, an error spoils only the statement, as under psql's ON_ERROR_ROLLBACK."""
    if recover:
        session.run("SAVEPOINT statement")
    try:
        cursor = session.connection.execute(sql)
    except psycopg.Error as error:
        if session.connection.broken:
            raise
        if recover:
            session.run("ROLLBACK TO statement")
        return error.sqlstate
    return cursor.statusmessage, Counter(cursor.fetchall() if cursor.description else [])


def run_transactions(pg, local, rng, count):
    for _ in range(count):
        story = [f"-- from {local.column('SELECT t::text FROM t ORDER BY a, b')}"]
        for statement in statements.transaction(rng):
            status = local.connection.info.transaction_status
            recover = status == psycopg.pq.TransactionStatus.INTRANS and rng.random() < 0.9
            story.append(f"{'SAVEPOINT statement; ' * recover}{statement.foreign};")
            expected = outcome(local, statement.local, recover=recover)
            assert outcome(pg, statement.foreign, recover=recover) == expected, "\n".join(story)
        assert Counter(pg.rows("TABLE t")) == Counter(local.rows("TABLE t")), "\n".join(story)


@pytest.fixture
def local(cluster, pg, phoenix, table):
    """A second session. To it `t` is a local table, and to `pg` a foreign one."""
    with schemas.borrow(cluster, schemas.script_schema("random")), Session(pg.database) as session:
        schemas.empty(phoenix, f"T_RANDOM.{table}")
        for name in ("upserted", "t"):
            pg.run(f"""
                IMPORT FOREIGN SCHEMA t_random LIMIT TO ({table}) FROM SERVER hbase INTO public;
                ALTER FOREIGN TABLE {table} RENAME TO {name}""")
        pg.run("ALTER FOREIGN TABLE upserted OPTIONS (on_conflict 'update')")
        session.run("CREATE TEMP TABLE t (LIKE public.t INCLUDING DEFAULTS, PRIMARY KEY (a, b))")
        yield session


@pytest.mark.parametrize("table", ["plain", "salted", "named", "preset", "packed"])
def test_transactions_end_as_on_a_local_table(pg, local, phoenix, table):
    run_transactions(pg, local, Random(f"{SEED} {table}"), TRANSACTIONS)

    shown = "a::text, b, n::text, s, trim_scale(d)::text"
    in_phoenix = phoenix.sql(f"SELECT a, b, n, s, d FROM T_RANDOM.{table}")
    assert Counter(in_phoenix) == Counter(local.rows(f"SELECT {shown} FROM t"))


@pytest.mark.parametrize(
    "options",
    [
        "primary_key 'a, b', encoding 'text', key_separator '|'",
        "primary_key 'a DESC, b', encoding 'java', salt_buckets '3'",
        "primary_key 'a, b DESC'",
    ],
    ids=["text", "java", "phoenix"],
)
def test_transactions_on_a_plain_table(plain_pg, plain_name, options):
    columns = "a int NOT NULL, b text NOT NULL, n bigint, s varchar(5), d numeric(9,2)"
    for name, conflict in ("upserted", "update"), ("t", "error"):
        plain_pg.run(f"""
            CREATE FOREIGN TABLE {name} ({columns} OPTIONS (family 'g')) SERVER hbase
                OPTIONS (hbase_table '{plain_name}', {options}, on_conflict '{conflict}')""")
    plain_pg.run("SELECT phx_create_table('t')")
    with Session(plain_pg.database) as local:
        local.run(f"CREATE TEMP TABLE t ({columns}, PRIMARY KEY (a, b))")
        run_transactions(plain_pg, local, Random(f"{SEED} {options}"), TRANSACTIONS // 2)
