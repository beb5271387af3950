"""What is past a stated size or nesting is refused at once, in a backend whose memory is capped."""

import json
import time
from dataclasses import replace

import pytest
from support.agent import Cell
from support.postgres import Session
from support.proxy import delimited, framed, varint
from support.relay import Relay

pytestmark = pytest.mark.native

FAMILIES = ["0"]

CAP_MEGABYTES = 150
QUICK_SECONDS = 10
GARBAGE, TOO_COMPLEX = "08P01", "54001"


def refusal(pg, sql):
    """Only the server's own user may set the limit. Past it, the error would be 53200."""
    with Session(pg.database) as other:
        limit = f"prlimit --pid {pg.pid} --data={CAP_MEGABYTES << 20}"
        other.run(f"COPY (SELECT WHERE false) TO PROGRAM '{limit}'")
    began = time.monotonic()
    failure = pg.failure(sql)
    assert time.monotonic() - began < QUICK_SECONDS
    return failure


NATIVE = {
    "frame over 256 MB": lambda _: (2**28 + 1).to_bytes(4) + bytes(100),
    "message over 8 MB": lambda r: replace(r, message=b"\x7a" + delimited(bytes(2**23))).frame(),
    "message that inflates": lambda r: replace(r, message=b"\x2a\0" * 4_000_000).frame(),
    "header that inflates": lambda _: framed(delimited(b"\x12\0" * 4_000_000)),
}


@pytest.mark.parametrize("reply", NATIVE)
def test_native_reply(shop_pg, proxy, reply):
    proxy.faults["data"] = NATIVE[reply]
    assert refusal(shop_pg, "TABLE digits").sqlstate == GARBAGE


def compact_reply(method, result):
    return b"\x82\x41\0" + delimited(method) + result + b"\0"


SCAN, DESCRIBE = b"getScannerResults", b"getTableDescriptor"
ONE_RESULT = b"\x09\0\x1c"
EMPTY_CELL = b"\x18\0\x18\0\x18\0\0"
GATEWAY = {
    "17 levels": (SCAN, lambda: ONE_RESULT + b"\x9c" * 17 + bytes(18), "malformed"),
    "too many cells": (
        SCAN,
        lambda: ONE_RESULT + b"\x29\xfc" + varint(4_000_001) + EMPTY_CELL * 4_000_001 + b"\0",
        "4000000 cells",
    ),
    "descriptor over 8 MB": (
        DESCRIBE,
        lambda: b"\x0c\0\x3b" + varint(2**22) + b"\x88" + bytes(2**23) + b"\0",
        "8 MB",
    ),
}


@pytest.mark.parametrize("reply", GATEWAY)
def test_gateways_reply(plain_cluster, plain_pg, plain_table, reply):
    method, result, detail = GATEWAY[reply]
    plain_pg.run(f"""CREATE FOREIGN TABLE t (k text) SERVER hbase
                         OPTIONS (hbase_table '{plain_table}', primary_key 'k')""")
    with Relay(plain_cluster, "framed-compact") as relay:
        plain_pg.set_server_options(**relay.options)
        message = relay.wrap(compact_reply(method, result()))
        relay.spoil(lambda request, ask: message, method, delimited(plain_table.encode()))
        sql = "SELECT phx_alter_table('t')" if method == DESCRIBE else "TABLE t"
        failure = refusal(plain_pg, sql)
    assert (failure.sqlstate, detail in failure.detail) == (GARBAGE, True), failure


def test_stored_layout(plain_pg, hbase, plain_name):
    plain_pg.run(f"""CREATE FOREIGN TABLE t (k text) SERVER hbase
                         OPTIONS (hbase_table '{plain_name}', primary_key 'k');
                     SELECT phx_create_table('t')""")
    for text, sqlstate in [("[" * 1_000_000, TOO_COMPLEX), (json.dumps("x" * 2**21), "22P03")]:
        hbase.put("_phx_fdw_layouts", [Cell(plain_name.encode(), "0", b"layout", text.encode())])
        plain_pg.run("SELECT phx_disconnect()")
        assert refusal(plain_pg, "TABLE t").sqlstate == sqlstate
    hbase.put("_phx_fdw_layouts", [Cell(plain_name.encode(), "0", b"layout", b"null")])


def test_view_text(pg, phoenix, scratch):
    def put(condition):
        text = f"SELECT * FROM T WHERE {condition}".encode()
        cell = Cell(f"\0{scratch}\0V".encode(), "0", b"VIEW_STATEMENT", text)
        phoenix.put("SYSTEM.CATALOG", [cell])
        pg.run("SELECT phx_disconnect()")

    def nested(levels):
        return "(" * levels + "D = 1" + ") IN (TRUE, TRUE)" * levels

    phoenix.sql(f"""CREATE TABLE {scratch}.T (D INTEGER PRIMARY KEY);
                    UPSERT INTO {scratch}.T VALUES (1); UPSERT INTO {scratch}.T VALUES (2);
                    CREATE VIEW {scratch}.V AS SELECT * FROM {scratch}.T WHERE D > 0""")
    pg.import_schema(scratch)
    try:
        for condition in nested(40), "(" * 500_000, "D IN (" + "1, " * 400_000 + "1)":
            put(condition)
            assert refusal(pg, "TABLE v").sqlstate == TOO_COMPLEX
        put(nested(4))
        assert pg.column("TABLE v") == [1]
    finally:
        put("D > 0")
