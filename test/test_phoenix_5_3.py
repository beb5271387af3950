"""What came with Phoenix 5.3, on an older server: Python writes the catalog and the rows."""

import itertools
import random
import struct

import pytest
from support import vectors
from support.agent import Cell
from support.proxy import Proxy

TYPE_NUMBERS = {"VARCHAR": 12, "JSON": 5000, "BSON": 7000, "VARBINARY_ENCODED": 9000}
DOCUMENTS = vectors.load("documents")
MUTABLE = b"\x90\x01\x00"  # table_is_immutable, in index.proto

# Every byte that has a meaning in a separator or an escape, in either order.
SHORT = [bytes(v) for n in (1, 2) for v in itertools.product(b"\x00\x01\xfe\xff", repeat=n)]
BINARIES = [*SHORT, b"a", b"a\0", b"a\0\0", b"a\0\1", b"a\0\xff", b"a\1", b"a\xff\xfe", b"b"]


def integer(value):
    return (value + 2**31).to_bytes(4, "big")


def escaped(value):
    return value.replace(b"\0", b"\0\xff")


def inverted(value):
    return bytes(255 - byte for byte in value)


def constant(value):
    return "NULL::bytea" if value is None else f"'\\x{value.hex()}'::bytea"


def document(elements):
    return struct.pack("<i", len(elements) + 5) + elements + b"\0"


def nested(levels):
    return document(b"\3a\0" + nested(levels - 1) if levels > 1 else b"")


def decoded(stored):
    return f"phx_decode({constant(stored)}, 'BSON', NULL::jsonb)"


@pytest.fixture
def amend(phoenix, scratch):
    """Changes a cell of the catalog, and puts back what Phoenix needs to drop the table."""
    originals = []

    def change(path, qualifier, value, original):
        row = "\0".join(["", scratch, *path]).encode()
        phoenix.put("SYSTEM.CATALOG", [Cell(row, "0", qualifier, value)])
        originals.append(Cell(row, "0", qualifier, original))

    yield change
    for cell in originals:
        phoenix.put("SYSTEM.CATALOG", [cell])


@pytest.fixture
def create(pg, phoenix, scratch, amend):
    """Makes the table T, whose columns of the new types are first VARCHAR, and imports it."""

    def make(columns, key, options=""):
        kinds = {name: kind.split()[0] for name, kind in columns.items()}
        new = {name: kind for name, kind in kinds.items() if kind in TYPE_NUMBERS}
        listed = [
            f"{name} {kind.replace(new[name], 'VARCHAR') if name in new else kind}"
            for name, kind in columns.items()
        ]
        phoenix.sql(f"""CREATE TABLE {scratch}.T ({", ".join(listed)},
                        CONSTRAINT pk PRIMARY KEY ({key})) COLUMN_ENCODED_BYTES=0{options}""")
        for name, kind in new.items():
            path = ["T", name] if name in key.replace(",", "").split() else ["T", name, "0"]
            amend(path, b"DATA_TYPE", integer(TYPE_NUMBERS[kind]), integer(TYPE_NUMBERS["VARCHAR"]))
        pg.import_schema(scratch)

    return make


def row_key(a, n, b, descending, buckets):
    """Of (a, n, b), where a NULL at the end is dropped."""
    key = escaped(a or b"") + b"\0\1"
    key = (inverted(key) if "A" in descending else key) + integer(n)
    if b is not None:
        key += inverted(escaped(b) + b"\0\1") if "B" in descending else escaped(b)
    code = 1
    for byte in struct.unpack(f"{len(key)}b", key):
        code = (31 * code + byte + 2**31) % 2**32 - 2**31
    return bytes([abs(code) % buckets]) + key if buckets else key


def random_condition(chance, column):
    if column == "n":
        return f"n {chance.choice(['=', '<', '>='])} {chance.randrange(3)}"
    one, other = (constant(chance.choice([b"", *BINARIES])) for _ in range(2))
    return chance.choice(
        [
            *(f"{column} {symbol} {one}" for symbol in ("=", "=", "=", "<>", "<", "<=", ">", ">=")),
            f"{column} BETWEEN {one} AND {other}",
            f"{column} IN ({one}, {other})",
            f"{column} LIKE {one} || '%'::bytea",
            f"{column} IS NULL",
            f"{column} IS NOT NULL",
        ]
    )


@pytest.mark.parametrize(("descending", "buckets"), [("", 0), ("AB", 0), ("A", 3), ("B", 0)])
def test_encoded_binaries_beside_a_local_copy(pg, phoenix, scratch, create, descending, buckets):
    encoded = "VARBINARY_ENCODED"
    first = f"{encoded} NOT NULL" if "A" in descending else encoded
    create(
        {"A": first, "N": "INTEGER NOT NULL", "B": encoded, "V": encoded},
        ", ".join(f"{part} DESC" if part in descending else part for part in "ANB"),
        f", SALT_BUCKETS={buckets}" if buckets else "",
    )
    chance = random.Random(descending)
    rows = [
        (a, n, b, chance.choice([None, *BINARIES]))
        for a in BINARIES + [None] * ("A" not in descending)
        for n in range(3)
        for b in [None, *chance.sample(BINARIES, 12)]
    ]
    cells = []
    for a, n, b, v in rows:
        key = row_key(a, n, b, descending, buckets)
        cells.append(Cell(key, "0", b"_0", b"x"))
        cells += [Cell(key, "0", b"V", escaped(v))] if v else []
    phoenix.put(f"{scratch}.T", cells)
    pg.run("CREATE TABLE copy (a bytea, n int, b bytea, v bytea)")
    pg.connection.cursor().executemany("INSERT INTO copy VALUES (%s, %s, %s, %s)", rows)

    def compare(query):
        expected = pg.rows(query.format("copy"))
        assert pg.rows(query.format("t")) == expected, query
        return expected

    for pushdown, rounds in ("on", 150), ("off", 5):
        pg.run(f"SET phx_fdw.pushdown = {pushdown}")
        for _ in range(rounds):
            pinned = f"a = {constant(chance.choice(BINARIES))} AND n = 1 AND "
            tests = [random_condition(chance, c) for c in chance.sample("aanbbv", 2)]
            where = chance.choice(
                [tests[0], " AND ".join(tests), " OR ".join(tests), pinned + tests[0]]
            )
            turn = chance.choice(["", "DESC"])
            turns = {part: "" if (part in descending) == bool(turn) else "DESC" for part in "ANB"}
            order = ", ".join(
                f"{part} {way} NULLS {chance.choice(['FIRST', 'LAST'])}"
                for part, way in turns.items()
            )
            limit = chance.choice(["ALL", 7])
            compare(f"SELECT * FROM {{}} WHERE {where} ORDER BY {order} LIMIT {limit}")
            compare(f"SELECT count(*), count(v), sum(n) FROM {{}} WHERE {where}")
        for column in "anbv":
            compare(f"SELECT {column}, count(*) FROM {{}} GROUP BY 1 ORDER BY 1")
            compare(f"SELECT {column} FROM {{}} ORDER BY 1 LIMIT 200")
        compare("SELECT count(*) FROM copy c JOIN {} USING (a, n, b) WHERE c.v = '\\x00'")

    pg.run("RESET phx_fdw.pushdown")
    for where in (
        "a = '\\x6100'",
        "a > '\\x61' AND a <= '\\x6101'",
        "a = '\\xfffe' AND n = 1 AND b >= '\\x0001'",
        "v = '\\x00'",
    ):
        found = compare(f"SELECT * FROM {{}} WHERE {where} ORDER BY a, n, b")
        assert pg.fetched(f"SELECT * FROM t WHERE {where}") == len(found) > 0
    assert not pg.nodes("SELECT * FROM t WHERE a > '\\x00' ORDER BY a LIMIT 3", "Sort")


def test_bytes_of_an_encoded_binary(shared_pg):
    kind = "'VARBINARY_ENCODED'"
    assert shared_pg.value(f"SELECT phx_encode('\\x010002'::bytea, {kind})") == b"\1\0\xff\2"
    assert shared_pg.value(f"SELECT phx_decode('\\xfeff00', {kind}, NULL::bytea, true)") == b"\1\0"
    for stored in "00", "0100", "0001":
        failure = shared_pg.failure(f"SELECT phx_decode('\\x{stored}', {kind}, NULL::bytea)")
        assert failure.sqlstate == "22P03"


def test_documents_in_cells_and_keys(pg, phoenix, scratch, create):
    create({"N": "INTEGER NOT NULL", "K": "BSON", "J": "JSON", "B": "BSON"}, "N, K")
    cells = [Cell(integer(-1), "0", b"_0", b"x")]
    pg.run("CREATE TABLE copy AS SELECT -1 n, NULL::jsonb k, NULL::jsonb j, NULL::jsonb b")
    for n, case in enumerate(DOCUMENTS):
        stored = bytes.fromhex(case["hex"])
        for qualifier, value in (b"_0", b"x"), (b"J", stored), (b"B", stored):
            cells.append(Cell(integer(n) + stored, "0", qualifier, value))
        pg.connection.execute("INSERT INTO copy VALUES (%s, %s, %s, %s)", [n, *[case["value"]] * 3])
    phoenix.put(f"{scratch}.T", cells)
    for query in (
        "SELECT n, k::text, j::text, b::text FROM {} ORDER BY n",
        "SELECT n FROM {} WHERE j->>'a' = '1' OR k = '{{}}' OR b IS NULL ORDER BY n",
        "SELECT n FROM {} WHERE j IS NOT NULL AND k IS NOT NULL ORDER BY b LIMIT 3",
        "SELECT j, count(b) FROM {} GROUP BY j ORDER BY j",
        "SELECT k, count(*) FROM {} GROUP BY k ORDER BY k",
    ):
        assert pg.rows(query.format("t")) == pg.rows(query.format("copy")) != [], query


def test_bad_documents(shared_pg):
    whole = bytes.fromhex(DOCUMENTS[1]["hex"])
    for stored, sqlstate in [
        *((whole[:length], "22P03") for length in range(1, len(whole))),
        *((document(whole[4:length]), "22P03") for length in (5, 7, 9, 20)),
        (whole + b"\0", "22P03"),
        (b"\xff\xff\xff\xff\0", "22P03"),
        (document(b"\x14a\0"), "22P03"),
        (document(b"\x08a\0\2"), "22P03"),
        (document(b"\2a\0\0\0\0\0"), "22P03"),
        (document(b"\2a\0\2\0\0\0\xff\0"), "22021"),
        (document(b"\2a\0\2\0\0\0\0\0"), "22P05"),
        (document(b"\x0ca\0\1\0\0\0\0" + bytes(12)), "0A000"),
        (nested(101), "54000"),
        (document(b"\x0a\0" * 1_000_001), "54000"),
    ]:
        assert shared_pg.failure(f"SELECT {decoded(stored)}").sqlstate == sqlstate, stored[:40]
    huge = "decode(repeat('00', 17000000), 'hex')"
    assert shared_pg.failure(f"SELECT phx_decode({huge}, 'JSON', NULL::jsonb)").sqlstate == "54000"
    assert shared_pg.value(f"SELECT {decoded(nested(100))}::text").count("{") == 100
    assert shared_pg.failure("SELECT phx_encode('{}'::jsonb, 'JSON')").sqlstate == "0A000"


@pytest.mark.parametrize("kind", ["VARBINARY_ENCODED", "JSON", "BSON"])
def test_a_new_type_makes_its_table_read_only(pg, phoenix, scratch, create, kind):
    create({"K": "INTEGER NOT NULL", "N": "INTEGER", "V": kind}, "K")
    pg.run("ALTER FOREIGN TABLE t OPTIONS (SET updatable 'true')")
    for sql in (
        "INSERT INTO t (k) VALUES (1)",
        "UPDATE t SET n = 1",
        "DELETE FROM t",
        "SELECT phx_create_index('t', 'i', 'n')",
    ):
        assert f'Column "V" has type {kind}' in pg.failure(sql).detail, sql
    assert phoenix.dump(f"{scratch}.T") == []


@pytest.mark.parametrize(
    ("kind", "key"), [("VARBINARY_ENCODED", "A DESC, N"), ("BSON", "N, A DESC")]
)
def test_keys_that_cannot_be_read(pg, scratch, create, kind, key):
    columns = {"A": kind, "N": "INTEGER NOT NULL"}
    create({part[0]: columns[part[0]] for part in key.split(", ")}, key)
    assert f"{kind} DESC" in refusal(pg, scratch, "T", "TABLE mine")


def refusal(pg, schema, table, sql):
    pg.run(f"""CREATE FOREIGN TABLE IF NOT EXISTS mine (n int) SERVER hbase
               OPTIONS (schema_name '{schema}', table_name '{table}')""")
    failure = pg.failure(sql)
    assert failure.sqlstate == "0A000"
    assert f'"{schema}.{table}"' in failure.message
    return failure.detail


@pytest.mark.parametrize(
    ("qualifier", "value", "original", "reason"),
    [(b"TTL", b"V = 'old'", b"", "conditional TTL"), (b"TABLE_TYPE", b"c", b"u", "CDC stream")],
)
def test_refused_objects(pg, phoenix, scratch, amend, qualifier, value, original, reason):
    phoenix.sql(f"CREATE TABLE {scratch}.T (N INTEGER PRIMARY KEY, V VARCHAR)")
    amend(["T"], qualifier, value, original)
    for sql in "TABLE mine", "INSERT INTO mine VALUES (1)":
        assert reason in refusal(pg, scratch, "T", sql)


def test_a_cdc_index_is_neither_read_nor_left_behind(pg, phoenix, scratch):
    phoenix.sql(f"""CREATE TABLE {scratch}.T (N INTEGER PRIMARY KEY, V VARCHAR);
                    CREATE INDEX PHOENIX_CDC_INDEX_C ON {scratch}.T (V);
                    UPSERT INTO {scratch}.T VALUES (1, 'a')""")
    pg.import_schema(scratch)
    assert "Index" not in pg.scan("SELECT n FROM t WHERE v = 'a'")
    for sql in "INSERT INTO t VALUES (2, 'b')", "UPDATE t SET v = 'b'", "DELETE FROM t":
        failure = pg.failure(sql)
        assert (failure.sqlstate, "CDC stream" in failure.detail) == ("0A000", True)
        assert "PHOENIX_CDC_INDEX_C" in failure.message
    assert pg.rows("TABLE t") == [(1, "a")]


@pytest.mark.native
@pytest.mark.parametrize("kind", ["", "LOCAL"])
def test_an_overwritten_immutable_row_leaves_no_entry(cluster, pg, phoenix, scratch, kind):
    """From 5.3.1 the server reads the old row only if it is told that the table is mutable."""
    phoenix.sql(f"""CREATE IMMUTABLE TABLE {scratch}.T (N INTEGER PRIMARY KEY, V VARCHAR);
                    CREATE {kind} INDEX I ON {scratch}.T (V)""")
    pg.import_schema(scratch)
    with Proxy(cluster) as proxy:
        pg.connect_through(proxy.address)
        pg.run("SET phx_fdw.on_conflict = 'update'")
        pg.run("INSERT INTO t VALUES (1, 'a'), (2, 'a')")
        pg.run("INSERT INTO t VALUES (1, 'b')")
        pg.run("UPDATE t SET v = 'c' WHERE n = 2")
        sent = [request.message for request in proxy.requests if b"IdxProtoMD" in request.message]
    assert len(sent) >= 3
    assert all(MUTABLE in message for message in sent)
    assert phoenix.sql(f'SELECT "0:V" FROM {scratch}.I') == [("b",), ("c",)]
