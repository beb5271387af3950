"""What HBase's own access control allows and refuses, on the cluster that has it."""

import os
import time

import pytest
from support import schemas
from support.secured import COUNT, login, map_user

pytestmark = pytest.mark.native


@pytest.mark.parametrize(
    ("query", "rows"),
    [
        ("SELECT name FROM items ORDER BY id DESC", [("chain",), ("bell",), ("anvil",)]),
        ("SELECT name FROM items WHERE id = 2", [("bell",)]),
        ("SELECT id FROM items WHERE price > 25", [(1,)]),
        ("SELECT price FROM items WHERE name = 'bell'", [(20,)]),
        ("SELECT count(*), sum(price) FROM items", [(3, 60)]),
        ("SELECT name FROM (VALUES (1), (7)) v (id) JOIN items USING (id)", [("anvil",)]),
        ("SELECT name FROM cheap", [("chain",)]),
        ("SELECT name FROM phx_indexes('items')", [("BY_NAME",)]),
        ("SELECT entries, missing FROM phx_verify_index('items', 'by_name')", [(3, 0)]),
        ("SELECT count(*) FROM phx_regions('items'), phx_drift('items')", [(0,)]),
        ("SELECT id FROM phx_page(NULL::items, phx_page_open('items'), 1)", [(1,)]),
        ("SELECT bool_and(ok) FROM phx_check('hbase')", [(True,)]),
    ],
)
def test_read_is_enough(secure_pg, query, rows):
    map_user(secure_pg, **login("reader"))
    secure_pg.import_schema("T_SECURED", into="own")
    secure_pg.run("SET search_path = own, public; ANALYZE items")
    assert secure_pg.rows(query) == rows


def test_read_is_enough_for_uncertain_entries(secure_pg, secure_cluster, janitor):
    name = f"scratch{os.getpid()}x{int(time.time())}"
    query = "SELECT id FROM parts WHERE colour = 7 ORDER BY id"
    secure_pg.run(f"""
        CREATE FOREIGN TABLE parts (id int, colour int) SERVER hbase
            OPTIONS (hbase_table '{name}', primary_key 'id');
        SET phx_fdw.writer_wait = 0""")
    secure_pg.run("SELECT phx_create_table('parts')")
    try:
        secure_pg.run("INSERT INTO parts SELECT n, n / 2 FROM generate_series(1, 2000) n")
        secure_pg.run("SELECT phx_create_index('parts', 'by_colour', 'colour')")
        with secure_cluster.agent() as agent:
            agent.hbase("grant", name, "reader", "R")
            agent.hbase("grant", "_phx_fdw_layouts", "reader", "R")
            entries = [cell for cell in agent.dump(name) if cell.value.startswith(b"\x01")]
            secure_pg.run("UPDATE parts SET colour = -1 WHERE id = 15")
            # As if writers had died after marking every entry, the one that has gone included.
            agent.put(name, [cell._replace(value=b"\0", timestamp=None) for cell in entries])
        # Now a reader takes them for abandoned, and tries to clear them.
        time.sleep(3.1)

        map_user(secure_pg, **login("reader"))
        secure_pg.run("SET phx_fdw.allow_full_scan = off")
        assert secure_pg.column(query) == [14]
        assert secure_pg.column("SELECT id FROM parts WHERE colour = -1") == [15]
        scan = secure_pg.scan(query)
        assert (scan["Index"], scan.get("Entries Repaired", 0)) == ("by_colour", 0)
        audit = "SELECT uncertain FROM phx_verify_index('parts', 'by_colour')"
        assert secure_pg.value(audit) == 2000

        map_user(secure_pg, **login("admin"))
        assert secure_pg.scan(query)["Entries Repaired"] == 2
    finally:
        janitor.submit(schemas.drop, secure_cluster, name)


@pytest.mark.parametrize(
    ("user", "statement"),
    [
        ("stranger", "TABLE items"),
        ("stranger", "SELECT * FROM items WHERE id = 1"),
        ("stranger", COUNT),
        ("stranger", "ANALYZE items"),
        ("brief", "IMPORT FOREIGN SCHEMA t_secured FROM SERVER hbase INTO public"),
        ("reader", "INSERT INTO items VALUES (4, 'drum', 5)"),
        ("reader", "INSERT INTO items SELECT n FROM generate_series(10, 99) n"),
        ("reader", "SET phx_fdw.on_conflict = 'update'; INSERT INTO items VALUES (1), (4)"),
        ("reader", "UPDATE items SET price = 0"),
        ("reader", "DELETE FROM items WHERE id = 1"),
        ("reader", "TRUNCATE items"),
        ("reader", "SELECT phx_drop_table('notes')"),
        ("reader", "SELECT phx_drop_index('items', 'by_name')"),
        ("reader", "SELECT phx_create_index('items', 'by_price', 'price')"),
        ("reader", """SELECT phx_alter_table('notes', properties => '{"TTL": 1}')"""),
        ("reader", "SELECT phx_changes('items', now() - interval '1s')"),
        (
            "reader",
            """CREATE FOREIGN TABLE t (k int) SERVER hbase
                   OPTIONS (hbase_table 'k', primary_key 'k');
               SELECT phx_create_table('t')""",
        ),
    ],
)
def test_denial(secure_pg, user, statement):
    map_user(secure_pg, **login(user))
    failure = secure_pg.failure(statement)
    assert failure.sqlstate == "42501", failure
    map_user(secure_pg, **login("admin"))
    assert secure_pg.rows("SELECT count(*), sum(price) FROM items") == [(3, 60)]
    assert secure_pg.column("SELECT name FROM phx_indexes('items')") == ["BY_NAME"]


def test_views_use_their_owners_mapping(secure_pg, secure_roles):
    reader = secure_roles.create("ALL ON items", **login("reader"))
    stranger = secure_roles.create("ALL ON items", **login("stranger"))
    for name, owner in (("of_reader", reader), ("of_stranger", stranger)):
        secure_pg.run(f"""
            CREATE VIEW {name} AS TABLE items;
            ALTER VIEW {name} OWNER TO {owner};
            GRANT ALL ON {name} TO PUBLIC""")
    with secure_roles.acting_as(stranger):
        assert secure_pg.value("SELECT count(*) FROM of_reader") == 3
        assert secure_pg.failure(COUNT).sqlstate == "42501"
    assert secure_pg.failure("TABLE of_stranger").sqlstate == "42501"
    assert secure_pg.failure("UPDATE of_reader SET price = 0").sqlstate == "42501"


def test_no_write_goes_out_as_another_user(secure_pg, secure_cluster, secure_roles):
    """The view's owner may write in HBase, and lets the reader set a title."""
    reader = secure_roles.create("ALL ON notes", **login("reader"))
    secure_pg.run(f"""
        CREATE VIEW titles AS SELECT id, title FROM notes;
        GRANT SELECT, UPDATE ON titles TO {reader}""")
    forgery = (
        "UPDATE notes SET body = 'forged' WHERE id = 1; UPDATE titles SET title = 't' WHERE id ="
    )
    with schemas.borrow(secure_cluster, schemas.script_schema("secured")):
        secure_pg.run("TRUNCATE notes")
        secure_pg.run("INSERT INTO notes (id) VALUES (1), (2)")
        with secure_roles.acting_as(reader):
            assert secure_pg.failure(f"{forgery} 1").sqlstate == "0A000"
            assert secure_pg.failure(f"{forgery} 2").sqlstate == "42501"
            assert secure_pg.changed("UPDATE titles SET title = 'fine' WHERE id = 1") == 1
        assert secure_pg.rows("TABLE notes") == [(1, "fine", None), (2, None, None)]


def test_nor_does_a_write_to_a_group(secure_pg, secure_cluster, secure_roles, janitor):
    name = f"scratch{os.getpid()}x{int(time.time())}g"
    secure_pg.run(f"""
        CREATE FOREIGN TABLE person (id int) SERVER hbase
            OPTIONS (hbase_table '{name}', family 'p', primary_key 'id');
        CREATE FOREIGN TABLE phone (id int, n int) SERVER hbase
            OPTIONS (parent 'person', family 'ph', primary_key 'id, n');
        CREATE VIEW people AS TABLE person;
        SET phx_fdw.writer_wait = 0""")
    reader = secure_roles.create("ALL ON people, phone", **login("reader"))
    tenant = secure_roles.create("ALL ON phone", **login("admin"), tenant_id="a")
    try:
        for table in "person", "phone":
            secure_pg.run(f"SELECT phx_create_table('{table}')")
        with secure_cluster.agent() as agent:
            for table in name, "_phx_fdw_layouts":
                agent.hbase("grant", table, "reader", "R")
        secure_pg.run("INSERT INTO person VALUES (1); INSERT INTO phone VALUES (1, 1)")
        with secure_roles.acting_as(reader):
            forgery = "INSERT INTO phone VALUES (1, 2)"
            assert secure_pg.failure(forgery).sqlstate == "42501"
            assert (
                secure_pg.failure(f"INSERT INTO people VALUES (2); {forgery}").sqlstate == "0A000"
            )
            assert secure_pg.rows("TABLE phone") == [(1, 1)]
        with secure_roles.acting_as(tenant):
            assert secure_pg.failure("TABLE phone").sqlstate == "42501"
    finally:
        janitor.submit(schemas.drop, secure_cluster, name)
