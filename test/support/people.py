"""The table group of `person` and `phone`."""

from support.postgres import Session

PERSON = "id int, name text COLLATE \"C\", bio text OPTIONS (family 'cold')"
PHONE = "id int, line int, number text, memo text OPTIONS (family 'memos')"
JOIN = "FROM person JOIN phone USING (id)"


def declare_child(pg: Session, name: str, columns: str, key: str, options: str) -> None:
    pg.run(f"""CREATE FOREIGN TABLE {name} ({columns}) SERVER hbase
               OPTIONS (primary_key '{key}', {options})""")


def declare(pg: Session, table: str, on_delete: str = "restrict") -> None:
    pg.run(f"""SET phx_fdw.writer_wait = 0;
               CREATE FOREIGN TABLE person ({PERSON}) SERVER hbase
               OPTIONS (hbase_table '{table}', family 'p', primary_key 'id')""")
    options = f"parent 'person', family 'ph', on_delete '{on_delete}'"
    declare_child(pg, "phone", PHONE, "id, line", options)


def create(pg: Session, table: str, on_delete: str = "restrict") -> None:
    declare(pg, table, on_delete)
    pg.run("SELECT phx_create_table('person', '{100}'); SELECT phx_create_table('phone')")


def fill(pg: Session, people: int, phones_each: int) -> None:
    pg.run(f"""INSERT INTO person SELECT i, 'name' || i, 'bio' FROM generate_series(1, {people}) i;
               INSERT INTO phone SELECT id, i, id || '-' || i, 'memo'
               FROM person, generate_series(1, {phones_each}) i""")


def assert_sound(pg: Session, child: str = "phone") -> None:
    """No child lacks its parent, and the counters equal the children."""
    query = f"SELECT id, count(*) FROM {child} GROUP BY id ORDER BY id"
    assert pg.scan(query)["Reads Counters"]
    counted = pg.rows(query)
    with pg.setting("phx_fdw.pushdown", "off"):
        assert counted == pg.rows(query)
        assert pg.rows(f"SELECT id FROM {child} EXCEPT SELECT id FROM person") == []
