"""Table groups under writers that share no lock, and under lost replies."""

from concurrent.futures import ThreadPoolExecutor
from random import Random

import psycopg
import pytest
from support import people
from support.people import assert_sound
from support.postgres import Session, new_database
from support.proxy import HangUp, Proxy
from support.stepped import Stepped

pytestmark = pytest.mark.native


@pytest.fixture(scope="module")
def table(plain_cluster, topic_name):
    with new_database(plain_cluster) as pg:
        people.create(pg, topic_name, "cascade")
        declare_pets(pg)
        pg.run("SELECT phx_create_table('pet')")
    return topic_name


def declare_pets(pg):
    people.declare_child(pg, "pet", "id int, k int, n int", "id, k", "parent 'person', family 'pe'")


@pytest.fixture
def rival(plain_rival, table):
    """Person 1 has one phone and no pet."""
    people.declare(plain_rival, table, "cascade")
    declare_pets(plain_rival)
    plain_rival.run("TRUNCATE person CASCADE")
    people.fill(plain_rival, 1, 1)
    yield plain_rival
    assert_sound(plain_rival)
    assert_sound(plain_rival, "pet")


@pytest.fixture
def pg(plain_pg, table):
    people.declare(plain_pg, table, "cascade")
    declare_pets(plain_pg)
    return plain_pg


@pytest.fixture
def relay(plain_cluster, pg):
    with Proxy(plain_cluster) as proxy:
        pg.connect_through(proxy.address)
        yield proxy


def sqlstate_of(stepped):
    try:
        stepped.finish()
    except psycopg.Error as error:
        return error.sqlstate
    return None


ADD_PHONE = "INSERT INTO phone VALUES (1, 2)"
UPSERT_PHONE = f"SET phx_fdw.on_conflict = update; {ADD_PHONE}"


@pytest.mark.parametrize(
    ("ours", "theirs", "sqlstate", "lines"),
    [
        (ADD_PHONE, "INSERT INTO phone VALUES (1, 3)", None, [1, 2, 3]),
        (ADD_PHONE, "UPDATE person SET name = 'x'; DELETE FROM phone", None, [2]),
        ("UPDATE person SET name = 'x'", ADD_PHONE, None, [1, 2]),
        (ADD_PHONE, ADD_PHONE, "23505", [1, 2]),
        (UPSERT_PHONE, ADD_PHONE, None, [1, 2]),
        (ADD_PHONE, "DELETE FROM person", "23503", []),
        ("DELETE FROM person", ADD_PHONE, None, []),
        ("DELETE FROM person", "INSERT INTO pet VALUES (1, 1)", "23503", [1]),
        ("DELETE FROM phone; UPDATE person SET id = 5", ADD_PHONE, "23503", [1, 2]),
        ("DELETE FROM phone", "UPDATE phone SET memo = 'x'", "40001", [1]),
    ],
)
def test_a_rival_comes_between_read_and_write(
    pg, relay, rival, table, ours, theirs, sqlstate, lines
):
    with Stepped(pg, relay, table, ours) as stepped:
        rival.run(theirs)
        assert sqlstate_of(stepped) == sqlstate
    assert rival.column("SELECT line FROM phone ORDER BY 1") == lines


def test_a_failed_commit_takes_back_the_other_parents(pg, relay, rival, table):
    rival.run("INSERT INTO person VALUES (200)")
    pg.run("ALTER SERVER hbase OPTIONS (ADD max_requests '1')")
    both = "DELETE FROM person WHERE id = 1; INSERT INTO phone VALUES (200, 1)"
    with Stepped(pg, relay, table, both) as stepped:
        stepped.advance()
        rival.run("DELETE FROM person WHERE id = 200")
        assert sqlstate_of(stepped) == "23503"
    assert rival.rows(f"SELECT * {people.JOIN}") == [(1, "name1", "bio", 1, "1-1", "memo")]


def test_a_lost_reply_counts_once(pg, relay, rival):
    rival.run("INSERT INTO pet VALUES (1, 1, 0)")
    pg.run("ALTER SERVER hbase OPTIONS (ADD operation_timeout '8s')")

    def overtake_and_hang_up():
        rival.run(
            "INSERT INTO phone VALUES (1, 3); UPDATE pet SET n = n - 1 WHERE (id, k) = (1, 1)"
        )
        raise HangUp

    relay.after_write[0] = overtake_and_hang_up
    pg.run(f"{ADD_PHONE}; UPDATE pet SET n = n + 1 WHERE (id, k) = (1, 1)")
    relay.deliver(relay.writes[0])
    assert rival.rows("SELECT count(*), min(n) FROM phone JOIN pet USING (id)") == [(3, 0)]


def test_one_child_is_written_without_its_siblings(pg, relay, rival):
    rival.run("INSERT INTO phone SELECT 1, i, 'sibling' FROM generate_series(2, 2000) i")
    pg.run("UPDATE phone SET memo = 'x' WHERE id = 1 AND line = 1")
    assert [len(write.frame) < 1000 for write in relay.writes] == [True]
    assert not any(b"sibling" in reply.cells for reply in relay.data_replies)


def test_racing_writers(pg, rival, hbase, table):
    def write(number):
        rng = Random(number)
        home = [pg, rival][number % 2]
        with Session(home.database, home.host) as session:
            for _ in range(120):
                id, line = rng.randint(1, 3), 10 * rng.randint(0, 3) + number
                own = f"id = {id} AND line = {line}"
                choices = [
                    f"INSERT INTO phone VALUES ({id}, {line}) ON CONFLICT DO NOTHING",
                    f"DELETE FROM phone WHERE {own}",
                    f"INSERT INTO pet VALUES ({id}, {rng.randint(1, 2)})",
                    f"DELETE FROM pet WHERE id = {id}",
                    f"INSERT INTO person VALUES ({id}) ON CONFLICT DO NOTHING",
                    "DELETE FROM person WHERE id = 3",
                ]
                try:
                    session.run(sql := rng.choice(choices))
                except (psycopg.IntegrityError, psycopg.errors.SerializationFailure) as error:
                    # Nobody else touches its phones, unless their parent goes.
                    assert error.sqlstate != "40001" or "phone" not in sql or id == 3

    with ThreadPoolExecutor(4) as pool:
        writers = [pool.submit(write, number) for number in range(4)]
        hbase.hbase("reopen", table)
        for writer in writers:
            writer.result()
    assert rival.value("SELECT count(*) FROM phone") > 0
