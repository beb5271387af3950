"""Whatever a server sends, the result is the right answer or an error, and the session lives on."""

import itertools
from dataclasses import replace
from random import Random

import psycopg
import pytest
from support.proxy import STAGES, HangUp, delimited, framed, varint

SCAN = "SELECT sum(order_id), count(status) FROM orders"
GET = "SELECT status FROM orders WHERE customer_id = 'c01' AND order_id = 1"
MULTI_GET = "SELECT count(status) FROM orders WHERE customer_id = 'c01' AND order_id IN (1, 2, 3)"
ANSWERS = {SCAN: [(10500, 1000)], GET: [("open",)], MULTI_GET: [(3,)]}
each_query = pytest.mark.parametrize("query", ANSWERS, ids=["scan", "get", "multi-get"])

GARBAGE, LOST, UNREACHABLE = "08P01", "08006", "08001"
HBASE = "org.apache.hadoop.hbase."


def hang_up(last_words=b""):
    raise HangUp(last_words)


BAD_FRAMES = {
    "another protocol": lambda _: b"HTTP/1.1 400 Bad Request\r\n\r\n",
    "huge frame": lambda _: b"\x7f\xff\xff\xff" + bytes(100),
    "negative frame": lambda _: b"\xff\xff\xff\xff" + bytes(100),
    "empty frame": lambda _: framed(b""),
    "endless varint": lambda _: framed(b"\xff" * 64),
    "header past the frame": lambda _: framed(varint(1000) + b"\x08\x01"),
    "garbage header": lambda _: framed(delimited(b"\xff\xff\xff")),
    "message past the frame": lambda r: framed(r.header(0) + varint(1000) + b"\x08\x01"),
    "garbage message": lambda r: replace(r, message=b"\xff\xff\xff").frame(),
    "cells past the frame": lambda r: framed(r.header(1 << 30) + delimited(r.message) + r.cells),
}

EARLY_CLOSES = {
    "before the reply": lambda _: hang_up(),
    "in the length": lambda r: hang_up(r.frame()[:2]),
    "in the frame": lambda r: hang_up(r.frame()[:-1]),
}


def overwrite(offset, data):
    return lambda r: r.with_cells(r.cells[:offset] + data + r.cells[offset + len(data) :])


BAD_CELLS = {
    "none": lambda r: r.with_cells(b""),
    "cut short": lambda r: r.with_cells(r.cells[:-1]),
    "zeros": lambda r: r.with_cells(bytes(len(r.cells))),
    "huge cell": overwrite(0, b"\xff\xff\xff\xf0"),
    "huge key": overwrite(4, b"\xff\xff\xff\xf0"),
    "tiny key": overwrite(4, b"\x00\x00\x00\x01"),
    "huge value": overwrite(8, b"\xff\xff\xff\xf0"),
    "row past the key": overwrite(12, b"\x7f\xff"),
}


@pytest.fixture
def pg(pg):
    pg.run("ALTER SERVER hbase OPTIONS (ADD connect_timeout '1s', ADD operation_timeout '1s')")
    return pg


def wait_patiently(pg):
    """The short timeouts only save waiting for failures; a busy machine could miss them."""
    pg.run("ALTER SERVER hbase OPTIONS (DROP connect_timeout, DROP operation_timeout)")


def failure_under(pg, proxy, stage, fault, query=SCAN):
    """Also checks that the session recovers once the server does."""
    proxy.faults[stage] = fault
    failure = pg.failure(query)
    assert proxy.spoiled.is_set()
    proxy.faults.clear()
    wait_patiently(pg)
    assert pg.rows(query) == ANSWERS[query]
    return failure


@pytest.mark.parametrize("stage", STAGES)
@pytest.mark.parametrize("fault", BAD_FRAMES)
def test_bad_frame(pg, proxy, stage, fault):
    failure = failure_under(pg, proxy, stage, BAD_FRAMES[fault])
    assert failure.sqlstate == GARBAGE, failure
    assert proxy.address in failure.message + failure.detail
    assert pg.peak_megabytes() < 64


@pytest.mark.parametrize("stage", STAGES)
@pytest.mark.parametrize("fault", EARLY_CLOSES)
def test_early_close(pg, proxy, stage, fault):
    failure = failure_under(pg, proxy, stage, EARLY_CLOSES[fault])
    assert failure.sqlstate in (LOST, UNREACHABLE), failure
    assert proxy.address in failure.message + failure.detail


@pytest.mark.parametrize(
    ("stage", "query"),
    [("meta", SCAN), ("catalog", SCAN), ("data", SCAN), ("data", GET), ("data", MULTI_GET)],
    ids=["meta", "catalog", "scan", "get", "multi-get"],
)
@pytest.mark.parametrize("fault", BAD_CELLS)
def test_bad_cell_block(pg, proxy, stage, query, fault):
    failure = failure_under(pg, proxy, stage, BAD_CELLS[fault], query)
    assert failure.sqlstate == GARBAGE, failure


def test_scan_reply_without_flags_is_not_the_end(pg, proxy):
    failure = failure_under(pg, proxy, "data", lambda r: replace(r, message=b"", cells=b"").frame())
    assert failure.sqlstate in (GARBAGE, LOST), failure


def test_reply_to_another_call_is_not_taken(pg, proxy):
    failure = failure_under(pg, proxy, "data", lambda r: replace(r, call_id=1 << 20).frame())
    assert failure.sqlstate in (GARBAGE, LOST), failure


@each_query
def test_denied_access(pg, proxy, query):
    def deny(reply):
        return reply.as_exception(HBASE + "security.AccessDeniedException", fatal=True)

    failure = failure_under(pg, proxy, "data", deny, query)
    assert failure.sqlstate == "42501", failure
    assert "on purpose" in failure.message + failure.detail


@each_query
def test_timeout_names_the_last_failure(pg, proxy, query):
    def busy(reply):
        return reply.as_exception(HBASE + "RegionTooBusyException", fatal=False)

    failure = failure_under(pg, proxy, "data", busy, query)
    assert failure.sqlstate == LOST, failure
    assert "on purpose" in failure.detail


@each_query
@pytest.mark.parametrize(
    "fault",
    [
        *EARLY_CLOSES,
        "NotServingRegionException",
        "CallQueueTooBigException",
        "ipc.ServerNotRunningYetException",
        "regionserver.RegionServerStoppedException",
    ],
)
def test_passing_failure_is_retried(pg, proxy, query, fault):
    wait_patiently(pg)
    spoil = EARLY_CLOSES.get(fault, lambda r: r.as_exception(HBASE + fault, fatal=False))
    replies = itertools.count()
    proxy.faults["data"] = lambda reply: spoil(reply) if next(replies) < 2 else reply.frame()
    assert pg.rows(query) == ANSWERS[query]
    assert next(replies) > 2


def test_scan_outlives_repeated_hang_ups(pg, proxy):
    wait_patiently(pg)
    replies = itertools.count(1)
    proxy.faults["data"] = lambda r: r.frame() if next(replies) % 5 else hang_up(r.frame()[:-9])
    rows = pg.rows("SELECT n, length(filler) FROM bulky ORDER BY n")
    assert rows == [(n, 100_000) for n in range(1000)]
    assert next(replies) > 10


# Not the earlier stages: a flipped address would send the client to some other host.
@pytest.mark.parametrize("stage", ["catalog", "data"])
def test_flipped_bytes_never_crash(pg, proxy, stage):
    rng = Random(stage)

    def flip(reply):
        part = rng.choice(["message", "cells", "cells"])
        data = bytearray(getattr(reply, part))
        if data:
            data[rng.randrange(len(data))] ^= 1 << rng.randrange(8)
        return replace(reply, **{part: bytes(data)}).frame()

    pg.run("ALTER SERVER hbase OPTIONS (SET operation_timeout '300ms')")
    proxy.faults[stage] = flip
    for query in list(ANSWERS) * 30:
        pg.run("SELECT phx_disconnect()")
        try:
            pg.run(query)
        except psycopg.Error as error:
            assert error.sqlstate and not error.sqlstate.startswith("XX"), error
    proxy.faults.clear()
    wait_patiently(pg)
    assert pg.rows(SCAN) == ANSWERS[SCAN]
