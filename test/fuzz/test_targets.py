"""Each parser under libFuzzer, with seeds from test/vectors and from real servers."""

import re
from collections import defaultdict

import plain_tables
import pytest
from fuzzer import fuzz, row_inputs
from support import schemas, vectors
from support.relay import Relay

# Types that PostgreSQL may have in place of the one that IMPORT gives.
OTHER_TYPES = {
    "DECIMAL": ["numeric(5,1)", "bigint"],
    "BIGINT": ["smallint", "numeric(5,1)"],
    "FLOAT": ["double precision"],
    "TIMESTAMP": ["date", "time", "timestamp(2)"],
    "DATE": ["date", "time"],
    "VARCHAR": ["varchar(3)", "jsonb", "uuid"],
    "VARCHAR ARRAY": ["varchar(3)[]"],
}
INDEXED = "c0 DESC, c4, c8, c12", "c1, c2"


def import_scripts(pg, cluster, *topics):
    named = [schemas.script_schema(topic) for topic in topics]
    schemas.provide(cluster, named)
    for topic, schema in zip(topics, named, strict=True):
        pg.import_schema(schema.name, into=topic)


def test_frames(shop_pg, proxy):
    shop_pg.run("TABLE digits; SELECT * FROM orders WHERE customer_id = 'c01' AND order_id < 3")
    frames = [reply.frame() for reply in proxy.data_replies]
    frames.append(proxy.data_replies[0].as_exception("java.io.IOException", fatal=True))
    seeds = {"with length": [*frames, b"".join(frames)], "without length": [f[4:] for f in frames]}
    fuzz(shop_pg, "frames", seeds)


def test_thrift(cluster, shop_pg):
    seeds = defaultdict(list)
    for protocol in "binary", "compact":
        with Relay(cluster, f"framed-{protocol}") as relay:

            def keep(request, ask, replies=seeds[protocol], relay=relay):
                replies.append(ask())
                return relay.wrap(replies[-1])

            shop_pg.set_server_options(**relay.options)
            relay.spoil(keep)
            shop_pg.run("TABLE digits")
    fuzz(shop_pg, "thrift", seeds)


def test_sasl(pg):
    """The tokens are those of the stand-in for GSSAPI in sasl_target.c."""

    def tokens(*contents):
        return b"".join(len(content).to_bytes(4) + content for content in contents)

    success, error = (0).to_bytes(4), (1).to_bytes(4)
    handshake = b"".join(success + tokens(token) for token in (b"C", b"E", b"S\7\0\1\0"))
    refusal = error + tokens(b"SaslException", b"no")
    talks = [handshake + tokens(b"Eone", b"Stwo"), handshake + refusal, refusal]
    fuzz(pg, "sasl", dict.fromkeys(["authentication", "integrity", "privacy", "best"], talks))


def test_values(pg):
    seeds = defaultdict(list)
    for case in vectors.load("values"):
        for kind in [vectors.imported_type(case["type"]), *OTHER_TYPES.get(case["type"], [])]:
            seeds[f"{case['type']}|{case['order']}|{kind}"].append(bytes.fromhex(case["hex"]))
    seeds["BSON|ASC|jsonb"] = [bytes.fromhex(case["hex"]) for case in vectors.load("documents")]
    seeds["JSON|ASC|jsonb"] = seeds["BSON|ASC|jsonb"]
    seeds["VARBINARY_ENCODED|ASC|bytea"] = [b"\x01\x00\xff\x02"]
    seeds["VARBINARY_ENCODED|DESC|bytea"] = [b"\xfe\xff\x00\xfd"]
    fuzz(pg, "values", seeds)


def test_rows_of_phoenix(cluster, pg, phoenix):
    cases = vectors.load("tables")
    schemas.provide(cluster, map(vectors.schema_of, cases))
    seeds = {}
    for case in cases:
        pg.import_schema(case["name"].upper(), into=case["name"])
        seeds[vectors.foreign_table(case)] = row_inputs(phoenix.dump(case["hbase_table"]))[:20]
    fuzz(pg, "rows", seeds, "phoenix")


def test_rows_of_plain_tables(plain_pg, hbase, plain_name):
    hbase.hbase("create", plain_name, "0")
    seeds = {}
    for name in plain_tables.NAMES:
        plain_tables.define(plain_pg, name, plain_name)
        before = hbase.dump(plain_name)
        plain_tables.fill(plain_pg, name)
        seeds[name] = row_inputs(cell for cell in hbase.dump(plain_name) if cell not in before)
    plain_pg.run(f"""
        CREATE FOREIGN TABLE cells (
            row_key bytea, family text, qualifier text, ts timestamptz, value text) SERVER hbase
            OPTIONS (hbase_table '{plain_name}', layout 'cells')""")
    seeds["cells"] = row_inputs(hbase.dump(plain_name)[:1])
    fuzz(plain_pg, "rows", seeds, "plain")


@pytest.fixture
def indexed(plain_pg, plain_name, discard):
    """The names in HBase of tables that have a co-located index."""
    names = {name: f"{plain_name}_{name}" for name in plain_tables.NAMES[:3]}
    plain_pg.run("SET phx_fdw.writer_wait = 0")
    for name, hbase_table in names.items():
        discard(hbase_table)
        plain_tables.define(plain_pg, name, hbase_table)
        plain_pg.run(f"SELECT phx_create_table('{name}')")
        plain_pg.run(f"SELECT phx_create_index('{name}', 'i', '{INDEXED[0]}', '{INDEXED[1]}')")
        plain_tables.fill(plain_pg, name)
    return names


def test_index_entries_that_are_colocated(plain_pg, hbase, indexed):
    seeds = {
        name: [b"\0" + row for row in row_inputs(hbase.dump(hbase_table))]
        for name, hbase_table in indexed.items()
    }
    fuzz(plain_pg, "index_entries", seeds, "colocated")


def test_index_entries_of_phoenix(pg, phoenix, scratch):
    phoenix.sql(f"""
        CREATE TABLE {scratch}.T (A VARCHAR NOT NULL, B INTEGER NOT NULL, N BIGINT, F DOUBLE,
            OK BOOLEAN, D DATE, C CHAR(3), P DECIMAL(8,2), CONSTRAINT PK PRIMARY KEY (A, B DESC));
        CREATE INDEX I ON {scratch}.T (N DESC, F, OK, D, C) INCLUDE (P);
        UPSERT INTO {scratch}.T VALUES ('a', 1, -5, 0.25, true, '2026-03-01', 'ab', 1.5);
        UPSERT INTO {scratch}.T (A, B) VALUES ('b', 2)""")
    pg.import_schema(scratch)
    entries = [b"\0" + row for row in row_inputs(phoenix.dump(f"{scratch}.I"))]
    fuzz(pg, "index_entries", {"t": entries}, "phoenix")


def test_dialect(cluster, pg):
    import_scripts(pg, cluster, "views")
    scripts = "".join((schemas.SCRIPTS / f"{t}.sql").read_text() for t in ("views", "defaults"))
    conditions = re.findall(r"WHERE ([^;]*);", scripts)
    defaults = re.findall(r"DEFAULT ((?:[^,()\[]|\(.*?\)|\[.*?\])+)", scripts)
    terms = ["UPPER(s) || TRIM(c)", "SUBSTR(s, 1, 2)", "COALESCE(n, 0) * 2 + LENGTH(s)"]
    seeds = [f"VSELECT * FROM T WHERE {text}" for text in conditions]
    seeds += [f"W{text}" for text in conditions] + [f"K{text}" for text in terms]
    seeds += [chr(column) + text for column in (1, 2, 4, 6, 8, 10) for text in defaults]
    fuzz(pg, "dialect", {"views.base": [seed.encode() for seed in seeds]})


def test_stored_json(plain_pg, hbase, indexed):
    seeds = defaultdict(list)
    for cell in hbase.dump("_phx_fdw_layouts"):
        if cell.row.decode() in indexed.values():
            seeds[cell.qualifier.decode()].append(cell.value)
    assert sorted(seeds) == ["indexes", "layout"]
    fuzz(plain_pg, "stored_json", seeds)


def test_texts(pg):
    seeds = [
        b"\xff\0\0\0\x01xPBUF\x0a\x07\x0a\x03one\x10\x01\x18\x03",
        b"org.apache.hadoop.hbase.client.RetriesExhaustedException: Failed 1 action\n"
        b"Caused by: org.apache.hadoop.hbase.NotServingRegionException: gone\n\tat x",
        b"jdbc:phoenix:one,[::1]:2181:/hbase",
        b"one:1, two ,[::1]:3/parent",
        b"DECIMAL(8,2) ARRAY",
        rb"\x00ff",
        b'a, "b ""c" DESC',
    ]
    fuzz(pg, "texts", {"all": seeds})


def reads(pg, cluster):
    """Statements that read Phoenix's catalog, statistics, summaries and indexes."""
    import_scripts(pg, cluster, "reads", "defaults", "entries", "guideposts")
    return [
        "SELECT * FROM reads.sales WHERE id IN (1, 7)",
        "SELECT * FROM reads.sales ORDER BY qty LIMIT 2",
        "SELECT region, count(*), sum(big), max(price), avg(qty) FROM reads.sales GROUP BY 1",
        "SELECT * FROM defaults.fives",
        "SELECT * FROM defaults.packed WHERE id = 2",
        "SELECT * FROM entries.others WHERE d = 1",
        "SELECT * FROM phx_indexes('entries.packed')",
        "SELECT * FROM phx_regions('reads.sales')",
        "SELECT * FROM phx_drift('reads.codes')",
        "EXPLAIN SELECT * FROM guideposts.marked WHERE n < 100",
        """DO $$ BEGIN CREATE SCHEMA imported;
               IMPORT FOREIGN SCHEMA "T_READS" FROM SERVER hbase INTO imported;
               RAISE 'undo'; EXCEPTION WHEN raise_exception THEN END $$""",
    ]


def writes(pg, hbase_table):
    """Statements that create, write and index a plain table."""
    pg.run(f"""SET phx_fdw.writer_wait = 0;
               CREATE FOREIGN TABLE t (k int, n int, v text) SERVER hbase
                   OPTIONS (hbase_table '{hbase_table}', primary_key 'k')""")
    return [
        "SELECT phx_create_table('t')",
        "INSERT INTO t VALUES (1, 1, 'a'), (2, 2, 'b'), (3, 3, NULL)",
        "UPDATE t SET n = n + 1 WHERE k < 3",
        """SELECT phx_alter_table('t', NULL, '{"VERSIONS": 2}')""",
        "SELECT phx_create_index('t', 'i', 'v', 'n')",
        "DELETE FROM t WHERE v = 'a'",
        "SELECT * FROM phx_verify_index('t', 'i', repair => true)",
    ]


def history(pg, schema):
    """Statements that read the changes of a Phoenix table, alter it and write it."""
    pg.run(f"""CREATE FOREIGN TABLE h (k int, v text) SERVER hbase
                   OPTIONS (schema_name '{schema}', primary_key 'k');
               SELECT phx_create_table('h', NULL, '{{"HISTORY": "FOREVER"}}')""")
    since = pg.value("SELECT clock_timestamp() FROM pg_sleep(0.01)")
    for statement in "INSERT INTO h VALUES (1, 'a')", "UPDATE h SET v = 'b'", "DELETE FROM h":
        pg.run(statement)
    until = pg.value("SELECT clock_timestamp() FROM pg_sleep(0.01)")
    pg.run("ALTER FOREIGN TABLE h ADD added int")
    return [
        "SELECT phx_alter_table('h')",
        f"SELECT * FROM phx_changes('h', '{since}', '{until}')",
        "INSERT INTO h SELECT generate_series(10, 29)",
    ]


def fuzz_statements(pg, cluster, scratch, target, mode):
    statements = reads(pg, cluster) + writes(pg, f"{scratch}_PLAIN")
    if mode is None:
        statements += history(pg, scratch)
    # ZooKeeper's library has sockets of its own, which a recording would miss.
    masters = {"masters": f"localhost:{cluster.master_port}"}
    pg.set_server_options(**cluster.gateway(mode) if mode else masters)
    fuzz(pg, target, dict.fromkeys(statements, ()), mode or "native")


@pytest.mark.parametrize("mode", [None, "buffered-binary", "framed-compact"])
def test_replies(cluster, pg, scratch, mode):
    fuzz_statements(pg, cluster, scratch, "replies", mode)


def test_read_rows(cluster, pg, scratch):
    fuzz_statements(pg, cluster, scratch, "read_rows", None)
