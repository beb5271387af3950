"""pg_dump and a restore keep every definition, and the restored database works."""

import re
import subprocess

import pytest
from support.cluster import ROOT
from support.postgres import new_database

# Nothing connects to these servers or reads these tables.
UNUSED = r"""
CREATE SERVER secured FOREIGN DATA WRAPPER phx_fdw OPTIONS (
    zookeeper 'zk1.invalid,zk2.invalid:2181/hbase', kerberos_service 'hbase/_HOST@EXAMPLE.ORG',
    kerberos_protection 'privacy', sslmode 'verify-full', sslrootcert '/keys/ca.pem',
    connect_timeout '3s', operation_timeout '1min', max_requests '4', cache_blocks 'false',
    updatable 'false', truncatable 'false');
CREATE SERVER direct FOREIGN DATA WRAPPER phx_fdw OPTIONS (masters 'master.invalid:16000');
CREATE SERVER gateway FOREIGN DATA WRAPPER phx_fdw OPTIONS (
    thrift 'gateway.invalid', thrift_transport 'framed', thrift_protocol 'compact');
CREATE USER MAPPING FOR CURRENT_USER SERVER secured OPTIONS (
    principal 'app@EXAMPLE.ORG', keytab '/keys/app.keytab', sslcert '/keys/app.pem',
    sslkey '/keys/app.key');
CREATE USER MAPPING FOR PUBLIC SERVER direct OPTIONS ("user" 'app', tenant_id 'o''hara');
GRANT USAGE ON FOREIGN SERVER direct TO PUBLIC;
CREATE FOREIGN TABLE tuned (id int OPTIONS (column_name 'Id'), "a b" text DEFAULT 'é\')
    SERVER secured OPTIONS (schema_name '', table_name 'Tuned', max_requests '2',
        cache_blocks 'true', updatable 'true', truncatable 'true', on_conflict 'update');
"""

# The dropped column gives those after it other numbers in the restored table.
PLAIN = r"""
CREATE SCHEMA crm;
CREATE FOREIGN TABLE crm.tickets (
    dropped int, queue text OPTIONS (width '6', pad '.') COLLATE "C", id int,
    status text OPTIONS (qualifier '\x00ff') COLLATE "C" NOT NULL DEFAULT 'open',
    hours bigint OPTIONS (family 'h', encoding 'java', column_name 'spent') CHECK (hours > 0),
    changed timestamptz OPTIONS (timestamp_of 'status'),
    extra jsonb OPTIONS (family 'x', qualifier_prefix 'e:', value_type 'integer')
) SERVER hbase OPTIONS (hbase_table '{name}_tickets', primary_key 'queue, id', family 'd',
                        encoding 'text', key_separator '|', salt_buckets '2');
ALTER FOREIGN TABLE crm.tickets DROP COLUMN dropped;
CREATE FOREIGN TABLE crm.person (id bigint, name text) SERVER hbase
    OPTIONS (hbase_table '{name}_person', family 'p', primary_key 'id');
CREATE FOREIGN TABLE crm.phone (id bigint, line int DEFAULT 1, number text) SERVER hbase
    OPTIONS (parent 'person', family 'ph', primary_key 'id, line', on_delete 'cascade');
CREATE FOREIGN TABLE crm.cells (row_key bytea, qualifier text, value bytea) SERVER hbase
    OPTIONS (hbase_table '{name}_person', family 'p', layout 'cells', versions 'all');
"""

FILL = """
SET phx_fdw.writer_wait = 0;
SELECT phx_create_table('crm.tickets');
SELECT phx_create_index('crm.tickets', 'by_status', 'status', include => 'hours');
SELECT phx_create_table('crm.person');
SELECT phx_create_table('crm.phone');
INSERT INTO crm.tickets (queue, id, status, hours, extra)
    SELECT 'help', n, 's' || n % 10, n, jsonb_build_object('n', n) FROM generate_series(1, 50) n;
INSERT INTO crm.person VALUES (1, 'Ann'), (2, 'Bob');
INSERT INTO crm.phone VALUES (1, 1, '555-0101'), (1, 2, '555-0102'), (2, 1, '555-0103');
"""

# pg_dump sorts each object's options.
DEFINITIONS = """
WITH object (place, name, definition, options) AS (
    SELECT 'SERVER', srvname::text, srvacl::text, srvoptions FROM pg_foreign_server
    UNION ALL
    SELECT 'MAPPING', srvname, usename, umoptions FROM pg_user_mappings
    UNION ALL
    SELECT 'TABLE', ftrelid::regclass::text, srvname, ftoptions
    FROM pg_foreign_table JOIN pg_foreign_server s ON s.oid = ftserver
    UNION ALL
    SELECT 'COLUMN', attrelid::regclass || '.' || attname,
           (format_type(atttypid, atttypmod), attcollation::regcollation, attnotnull,
            pg_get_expr(adbin, adrelid))::text, attfdwoptions
    FROM pg_foreign_table JOIN pg_attribute ON attrelid = ftrelid
    LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
    WHERE attnum > 0 AND NOT attisdropped
    UNION ALL
    SELECT 'CONSTRAINT', conname, pg_get_constraintdef(oid), NULL
    FROM pg_foreign_table JOIN pg_constraint ON conrelid = ftrelid
)
SELECT place, name, definition, ARRAY(SELECT unnest(options) ORDER BY 1) FROM object ORDER BY 1, 2
"""


def script(source, target):
    dump = subprocess.check_output(["pg_dump", source.database])
    psql = ["psql", "-Xq", "-v", "ON_ERROR_STOP=1", target.database]
    subprocess.run(psql, input=dump, check=True, stdout=subprocess.PIPE)


def archive(source, target):
    dump = subprocess.check_output(["pg_dump", "--format=custom", source.database])
    restore = ["pg_restore", "--clean", "--if-exists", "--single-transaction"]
    subprocess.run([*restore, "--dbname", target.database], input=dump, check=True)


@pytest.fixture
def empty(cluster):
    with new_database(cluster) as session:
        session.run("DROP EXTENSION phx_fdw CASCADE")
        yield session


def every_option():
    """Each option with each place where it may stand."""
    source = (ROOT / "src/connection/option_spec.c").read_text()
    return {
        (place, name)
        for name, places in re.findall(r'\{"(\w+)", (ON_[^,]*)', source)
        for place in re.findall(r"ON_(\w+)", places)
        if place != "IMPORT"
    }


@pytest.mark.parametrize("copy", [script, archive])
def test_every_definition_is_kept(pg, empty, copy):
    pg.run(UNUSED + PLAIN.format(name="unused"))
    definitions = pg.rows(DEFINITIONS)
    used = {(place, o.partition("=")[0]) for place, _, _, options in definitions for o in options}
    assert used == every_option()
    copy(pg, empty)
    assert empty.rows(DEFINITIONS) == definitions


def test_the_restored_database_works(bank, empty, phoenix, scratch):
    bank.run("ALTER FOREIGN TABLE accounts ALTER balance SET DEFAULT 25")
    bank.run(PLAIN.format(name=scratch))
    for statement in FILL.strip().split(";\n"):
        bank.run(statement)
    old_session = bank.value("SELECT phx_page_open('crm.tickets')")
    pg = empty
    script(bank, pg)
    # This drops the foreign tables first, which must leave HBase alone.
    archive(bank, pg)

    assert pg.rows(DEFINITIONS) == bank.rows(DEFINITIONS)
    for table in "accounts", "crm.tickets", "crm.person", "crm.phone", "crm.cells":
        assert pg.rows(f"TABLE {table}") == bank.rows(f"TABLE {table}") != []

    pg.run("INSERT INTO accounts (id) VALUES (77)")
    assert phoenix.sql("SELECT balance FROM t_bank.accounts WHERE id = 77") == [("25",)]

    pg.run("""INSERT INTO crm.tickets (queue, id, hours) VALUES ('help', 51, 51);
              UPDATE crm.tickets SET status = 'open' WHERE id < 4;
              DELETE FROM crm.tickets WHERE id = 2""")
    query = "SELECT hours FROM crm.tickets WHERE status = 'open'"
    with pg.setting("phx_fdw.allow_full_scan", "off"):
        assert "by_status" in str(pg.scan(query))
        assert sorted(pg.column(query)) == [1, 3, 51]
    verify = "SELECT entries, missing, stale FROM phx_verify_index('crm.tickets', 'by_status')"
    assert bank.rows(verify) == [(50, 0, 0)]

    page = "SELECT hours FROM phx_page(NULL::crm.tickets, '{}', 2)"
    assert pg.failure(page.format(old_session)).sqlstate == "42704"
    session = pg.value("SELECT phx_page_open('crm.tickets', $$status = 'open'$$, 'hours DESC')")
    assert [pg.column(page.format(session)) for _ in range(3)] == [[51, 3], [1], []]

    assert pg.failure("INSERT INTO crm.phone VALUES (3, 1, '555-0104')").sqlstate == "23503"
    pg.run("""INSERT INTO crm.person VALUES (3, 'Cy');
              INSERT INTO crm.phone (id, number) VALUES (3, '555-0104');
              DELETE FROM crm.person WHERE id = 1""")
    join = "SELECT name, line, number FROM crm.person JOIN crm.phone USING (id) ORDER BY id"
    assert "Group Members" in pg.scan(join)
    assert pg.rows(join) == [("Bob", 1, "555-0103"), ("Cy", 1, "555-0104")]
    assert bank.value("SELECT count(*) FROM crm.phone") == 2
