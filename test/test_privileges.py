"""What a role that is no superuser can do, and what remote text can do to IMPORT."""

import subprocess

import pytest
from support.cluster import ROOT
from support.postgres import literal
from support.secured import Roles, map_user

USAGE = "USAGE ON FOREIGN SERVER hbase"

READING = [
    "phx_drift('orders')",
    "phx_indexes('orders')",
    "phx_verify_index('orders', 'i')",
    "phx_changes('orders', now())",
    "phx_page_open('orders')",
    "phx_regions('orders')",
]
CHANGING = [
    "phx_create_table('absent')",
    "phx_alter_table('absent')",
    "phx_drop_table('absent')",
    "phx_create_index('absent', 'i', 'k')",
    "phx_drop_index('absent', 'i')",
    "phx_realign_index('absent', 'i')",
    "phx_verify_index('absent', 'i', repair => true)",
]
TESTED_SINGLY = {"phx_check", "phx_page", "phx_page_close", "phx_connections", "phx_disconnect"}
TOUCHING_NOTHING = {"phx_encode", "phx_decode", "phx_fdw_handler", "phx_fdw_validator"}


@pytest.fixture
def roles(pg):
    with Roles(pg) as roles:
        yield roles


@pytest.mark.parametrize(
    "option", ["user", "principal", "keytab", "sslcert", "sslkey", "tenant_id"]
)
def test_only_a_superuser_sets_a_mapping(pg, roles, option):
    role = roles.create(USAGE)
    mapping = "USER MAPPING FOR CURRENT_USER SERVER hbase"
    with roles.acting_as(role):
        assert pg.failure(f"CREATE {mapping} OPTIONS ({option} 'x')").sqlstate == "42501"
        assert pg.failure(f"CREATE {mapping}").sqlstate == "42501"
    map_user(pg, role, **{option: "x"})
    with roles.acting_as(role):
        assert pg.failure(f"ALTER {mapping} OPTIONS (SET {option} 'y')").sqlstate == "42501"
        assert pg.failure(f"ALTER {mapping} OPTIONS (DROP {option})").sqlstate == "42501"


def test_no_dropping_to_the_principal(pg, roles):
    role = roles.create(USAGE, principal="proxy", keytab="/k", user="reader")
    with roles.acting_as(role):
        failure = pg.failure("ALTER USER MAPPING FOR CURRENT_USER SERVER hbase OPTIONS (DROP user)")
    assert failure.sqlstate == "42501"


def test_only_a_superuser_names_a_file(pg, roles):
    role = roles.create("USAGE ON FOREIGN DATA WRAPPER phx_fdw")
    create = "CREATE SERVER own FOREIGN DATA WRAPPER phx_fdw OPTIONS (masters 'localhost', "
    with roles.acting_as(role):
        assert pg.failure(f"{create} sslrootcert '/ca')").sqlstate == "42501"
        pg.run(f"{create} sslrootcert 'system', kerberos_service 'hbase/_HOST')")
        assert pg.failure("ALTER SERVER own OPTIONS (SET sslrootcert '/ca')").sqlstate == "42501"
        assert pg.failure("ALTER SERVER own OPTIONS (keytab '/k')").sqlstate == "HV00D"


def test_every_function_is_listed_here(pg):
    named = {call.split("(")[0] for call in READING + CHANGING} | TESTED_SINGLY | TOUCHING_NOTHING
    assert set(pg.column("SELECT proname FROM pg_proc WHERE proname ~ '^phx_'")) == named
    assert not pg.value("SELECT bool_or(prosecdef) FROM pg_proc WHERE proname ~ '^phx_'")


def test_reading_needs_select(shop_pg, roles):
    with roles.acting_as(roles.create(USAGE, "INSERT, UPDATE, SELECT (order_id) ON orders")):
        for call in READING:
            assert shop_pg.failure(f"SELECT {call}").sqlstate == "42501", call


def test_changing_needs_ownership_and_usage(pg, roles):
    pg.run("CREATE FOREIGN TABLE absent (k int) SERVER hbase")
    user, owner = roles.create(USAGE, "ALL ON absent"), roles.create()
    pg.run(f"ALTER FOREIGN TABLE absent OWNER TO {owner}")
    for role in user, owner:
        with roles.acting_as(role):
            for call in CHANGING:
                assert pg.failure(f"SELECT {call}").sqlstate == "42501", call


def test_check_needs_usage(pg, roles):
    with roles.acting_as(roles.create()):
        assert pg.failure("SELECT phx_check('hbase')").sqlstate == "42501"
    with roles.acting_as(roles.create(USAGE)):
        assert pg.value("SELECT bool_and(ok) FROM phx_check('hbase')")


def test_pages_belong_to_their_role(shop_pg, roles):
    session = shop_pg.value("SELECT phx_page_open('orders')")
    with roles.acting_as(roles.create("SELECT ON orders")):
        for call in f"phx_page(NULL::orders, '{session}', 1)", f"phx_page_close('{session}')":
            assert shop_pg.failure(f"SELECT {call}").sqlstate == "42501"


def test_connections_belong_to_their_role(shop_pg, roles):
    shop_pg.run("CREATE VIEW shown AS TABLE orders")
    with roles.acting_as(roles.create("SELECT ON shown")):
        assert shop_pg.value("SELECT count(*) FROM shown") == 1000
        assert shop_pg.rows("SELECT phx_connections()") == []
        assert shop_pg.value("SELECT phx_disconnect()") is False
    assert shop_pg.value("SELECT count(*) FROM phx_connections()") > 0


@pytest.fixture
def tenant(pg, roles, scratch, phoenix):
    """A role of the tenant "a", with all privileges on a table that "b" shares."""
    phoenix.sql(f"""
        CREATE TABLE {scratch}.notes (tenant VARCHAR NOT NULL, id INTEGER NOT NULL, body VARCHAR,
            CONSTRAINT pk PRIMARY KEY (tenant, id)) MULTI_TENANT=true""")
    pg.import_schema(scratch)
    pg.run("""SELECT phx_alter_table('notes', properties => '{"HISTORY": 3600}')""")
    pg.run(f"""
        CREATE FOREIGN TABLE cells (k bytea) SERVER hbase
            OPTIONS (hbase_table '{scratch}.NOTES', primary_key 'k')""")
    return roles.create("ALL ON notes, cells", tenant_id="a")


def test_tenant_stays_inside(pg, roles, tenant):
    began = pg.value("SELECT pg_sleep(0.01)::text || clock_timestamp()")
    pg.run("INSERT INTO notes VALUES ('a', 1, 'own'), ('b', 1, 'secret'), ('b', 2, 'secret')")
    pg.run("ANALYZE notes")
    assert pg.value("SELECT reltuples FROM pg_class WHERE relname = 'notes'") == 3
    with roles.acting_as(tenant):
        for query in (
            "TABLE notes",
            f"SELECT after FROM phx_changes('notes', '{began}')",
            "SELECT * FROM phx_page(NULL::notes, phx_page_open('notes', 'true OR id = 2'), 9)",
        ):
            assert "own" in (shown := str(pg.rows(query)))
            assert "secret" not in shown
        assert pg.rows("SELECT * FROM pg_stats WHERE tablename = 'notes'") == []
        for statement in (
            "INSERT INTO notes VALUES ('b', 3)",
            "SET phx_fdw.on_conflict = 'update'; INSERT INTO notes VALUES ('b', 1, 'mine')",
            "UPDATE notes SET tenant = 'b', id = 9",
            "TABLE cells",
            "SELECT phx_regions('notes')",
            "SELECT phx_check('hbase')",
            "DROP USER MAPPING FOR CURRENT_USER SERVER hbase",
            "ALTER USER MAPPING FOR CURRENT_USER SERVER hbase OPTIONS (DROP tenant_id)",
            "CREATE SERVER own FOREIGN DATA WRAPPER phx_fdw OPTIONS (masters 'localhost')",
            "ALTER FOREIGN TABLE notes OPTIONS (SET table_name 'OTHER')",
        ):
            assert pg.failure(statement).sqlstate == "42501", statement
        assert pg.changed("UPDATE notes SET body = 'mine'") == 1
        pg.run("TRUNCATE notes")
    assert pg.rows("TABLE notes") == [("b", 1, "secret"), ("b", 2, "secret")]


HOSTILE = "x\\'); DROP TABLE victim; --"


def test_import_of_hostile_phoenix_names(pg, phoenix, scratch):
    """Phoenix itself stores the DEFAULT of "broken" with its quotes out of step."""
    name, text = HOSTILE, HOSTILE.replace("\\", "")
    phoenix.sql(f"""
        CREATE TABLE {scratch}.t ("k{name}" INTEGER PRIMARY KEY, "{name}" VARCHAR, w VARCHAR,
            d VARCHAR DEFAULT {literal(text)});
        CREATE VIEW {scratch}."v{name}" AS SELECT * FROM {scratch}.t WHERE w = {literal(text)};
        CREATE VIEW {scratch}.other (broken VARCHAR DEFAULT 'x\\\\''); DROP TABLE victim; --')
            AS SELECT * FROM {scratch}.t;
        UPSERT INTO {scratch}.t VALUES (1, 'one', {literal(text)});
        UPSERT INTO {scratch}.t VALUES (2, 'two', 'other')""")
    pg.run("CREATE TABLE victim ()")
    for conforming, schema in ("on", "public"), ("off", "other"):
        with pg.setting("standard_conforming_strings", conforming):
            pg.import_schema(scratch, into=schema)
        rows = pg.rows(f'SELECT "k{name}", "{name}", d FROM {schema}."v{name}"')
        assert rows == [(1, "one", text)]
    assert pg.failure("SELECT broken FROM other").sqlstate == "0A000"
    defaults = pg.column("SELECT DISTINCT pg_get_expr(adbin, adrelid) FROM pg_attrdef")
    assert defaults == [f"{literal(text)}::text"]

    pg.run(f'ALTER FOREIGN TABLE t DROP COLUMN "{name}"')
    pg.run(pg.value("SELECT phx_drift('t')"))
    assert pg.value(f'SELECT count("{name}") FROM t') == 2
    assert pg.rows("TABLE victim") == []


def test_import_of_hostile_hbase_names(plain_pg, hbase, discard):
    name = "a\"'); DROP TABLE victim; --"
    quoted = '"' + name.replace('"', '""') + '"'
    foreign, stored = (f"{plain_pg.database}_{kind}" for kind in ("foreign", "stored"))
    discard(foreign)
    hbase.hbase("create", foreign, name)
    plain_pg.run(f"""
        CREATE TABLE victim ();
        CREATE FOREIGN TABLE made ({quoted} int, v int OPTIONS (qualifier {literal(HOSTILE)}))
            SERVER hbase OPTIONS (hbase_table '{stored}', primary_key {literal(quoted)});
        SELECT phx_create_table('made')""")
    try:
        plain_pg.run("INSERT INTO made VALUES (1, 2)")
        plain_pg.run(f"""
            IMPORT FOREIGN SCHEMA "default" LIMIT TO ({foreign}, {stored}) FROM SERVER hbase
                INTO public OPTIONS (source 'hbase')""")
        assert plain_pg.rows(f"SELECT {quoted} FROM {foreign}") == []
        assert plain_pg.rows(f"SELECT {quoted}, v FROM {stored}") == [(1, 2)]
        assert plain_pg.rows("TABLE victim") == []
    finally:
        plain_pg.run("SELECT phx_drop_table('made')")


def test_pgspot():
    """A relocatable script cannot qualify its own table. It fails if another has the name."""
    scripts = [str(path) for path in ROOT.glob("phx_fdw--*.sql")]
    report = subprocess.run(
        [ROOT / "dev/pgspot", *scripts], stdout=subprocess.PIPE, text=True
    ).stdout
    assert "Errors: 0" in report
    assert "Unknown: 0" in report
    complaints = {line.split(" at line")[0] for line in report.splitlines() if line[:2] == "PS"}
    assert complaints == {"PS017: Unqualified object reference: phx_page_sessions"}
