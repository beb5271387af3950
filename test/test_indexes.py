"""Writes keep Phoenix's secondary indexes as its own driver would, or are refused."""

import re
import time

import pytest
from support import schemas, vectors, versions
from support.agent import PhoenixError
from support.cluster import running_cluster
from support.postgres import new_database

SHAPES = {shape["name"]: shape for shape in vectors.load("indexes")}


def schema_of(shape, *first):
    name = f"IX_{shape['name'].upper().replace('_', '')}"
    steps = [
        tuple(line[1:].split()) if line.startswith("\\") else ("script", line.replace("$", name))
        for line in (*first, *shape["phoenix"])
    ]
    return schemas.Schema(name, tuple(steps))


def lacking(shape):
    return versions.lacking(";".join(shape["phoenix"]))


@pytest.fixture(scope="module", autouse=True)
def built(cluster):
    shapes = [shape for shape in SHAPES.values() if not lacking(shape)]
    schemas.provide(cluster, [*map(schema_of, shapes), schemas.script_schema("indexes")])


def import_as(pg, schema, tenant=None):
    """Imports a Phoenix schema into one of the same name, through a server of its own."""
    pg.run(f"DROP SERVER IF EXISTS {schema} CASCADE")
    pg.create_server(schema, **pg.server_options())
    if tenant:
        pg.run(f"CREATE USER MAPPING FOR PUBLIC SERVER {schema} OPTIONS (tenant_id '{tenant}')")
    pg.import_schema(schema, schema, into=schema)


def value(kind, n):
    """The n-th value of a PostgreSQL type, in SQL that Phoenix reads too."""
    if n is None:
        return "NULL"
    if kind.startswith("timestamp"):
        return f"DATE '2020-01-0{n}'"
    if kind.startswith(("text", "char")):
        return f"'v{n}'"
    if kind == "boolean":
        return str(n % 2 == 0)
    return f"{n}.5" if kind.startswith(("numeric", "double")) else str(n)


class Shape:
    """One table or view with its indexes, which either side can write."""

    def __init__(self, pg, agent, shape, schema):
        self.pg, self.agent, self.schema = pg, agent, schema
        self.name = f"{schema}.{shape['table']}"
        self.ddl = " ".join(f"{line};" for line in shape["phoenix"])
        self.constants = shape.get("constants", {})

        import_as(pg, schema, shape.get("tenant"))
        agent.request("tenant", shape.get("tenant"))
        self.types = dict(
            pg.rows(f"""SELECT attname, format_type(atttypid, NULL) FROM pg_attribute
                        WHERE attrelid = '{self.name}'::regclass AND attnum > 0 ORDER BY attnum""")
        )
        self.selected = shape.get("select", ", ".join(self.types))
        self.read_directly = shape.get("read_directly", False)
        self.keys = [c for c in self.types if c in ("id", "j", "k", "l")]
        self.others = [c for c in self.types if c not in self.keys]

    def literals(self, row, changes):
        numbers = {key: self.constants.get(key, row) for key in self.keys} | changes
        return {column: value(self.types[column], n) for column, n in numbers.items()}

    def steps(self):
        """Lists of (verb, row, {column: the number of its value})."""
        yield [("INSERT", row, dict.fromkeys(self.others, row)) for row in (1, 2, 3, 4, 7)] + [
            ("INSERT", 5, {}),
            ("INSERT", 6, {self.others[0]: 6}),
        ]
        # Phoenix's driver leaves the old index rows of an immutable table behind.
        if "IMMUTABLE_ROWS" not in self.ddl:
            singly = list(enumerate(self.others))
            yield [("UPDATE", 1 + i % 2, {column: 8}) for i, column in singly] + [
                ("UPDATE", 5, dict.fromkeys(self.others, 9)),
                ("UPDATE", 7, dict.fromkeys(self.others, 1)),
            ]
            nullable = [(i, c) for i, c in singly if self.takes_null(c)]
            yield [("UPDATE", 2 + i % 2, {column: None}) for i, column in nullable]
        yield [("DELETE", row, {}) for row in (1, 3, 6)]
        yield [("DELETE", row, {}) for row in (2, 4, 5, 7)]

    def takes_null(self, column):
        """Phoenix mishandles a NULL in an indexed column of fixed width that has a DEFAULT."""
        return not re.search(rf"\b{column.upper()} (CHAR\(\d+\)|INTEGER) DEFAULT", self.ddl)

    def statement(self, verb, row, changes, *, ours):
        given = self.literals(row, changes)
        where = " AND ".join(f"{key} = {given[key]}" for key in self.keys)
        if verb == "DELETE":
            return f"DELETE FROM {self.name} WHERE {where}"
        if verb == "UPDATE" and ours:
            settings = ", ".join(f"{column} = {given[column]}" for column in changes)
            return f"UPDATE {self.name} SET {settings} WHERE {where}"
        return (
            f"{'INSERT' if ours else 'UPSERT'} INTO {self.name} ({', '.join(given)})"
            f" VALUES ({', '.join(given.values())})"
        )

    def cells(self, since):
        """Only new ones, since the index rows that Phoenix leaves on purpose outlast a run."""
        prefixes = self.schema, f"_IDX_{self.schema}"
        names = [name for prefix in prefixes for (name,) in self.agent.hbase("tables", prefix)]
        pattern = rf"(_IDX_)?{self.schema}[.:]"
        return {
            (name, *cell[:4])
            for name in names
            if re.match(pattern, name)
            for cell in self.agent.dump(name)
            if cell.timestamp >= since
        }

    def check_queries(self):
        for index, where in re.findall(r"INDEX (I\d?) ON [^;]*?( WHERE [^;]*)?;", self.ddl):
            rest = f"{self.selected} FROM {self.name}{where}"
            through = f"SELECT /*+ INDEX({self.name} {index}) */ {rest}"
            if self.read_directly:
                through = f'SELECT ":ID" FROM {self.schema}.{index}'
            try:
                found, plain = map(self.agent.sql, (through, f"SELECT /*+ NO_INDEX */ {rest}"))
            except PhoenixError as error:
                # Phoenix 5.1 cannot compile some joins from an index back to its table.
                if versions.IS_OLD and re.match("ERROR (203|514) ", str(error)):
                    continue
                raise
            assert sorted(found, key=repr) == sorted(plain, key=repr), index

    def history(self, *, ours):
        """The cells after each step."""
        self.agent.sql(f"DELETE FROM {self.name}")
        # Over old delete markers in several families, the server leaves stale local index rows.
        if "LOCAL" in self.ddl and " B.W " in self.ddl:
            self.agent.hbase("flush", f"{self.schema}.T")
            self.agent.hbase("compact", f"{self.schema}.T")
        time.sleep(0.005)
        since = int(time.time() * 1000)
        for step in self.steps():
            for change in step:
                (self.pg.run if ours else self.agent.sql)(self.statement(*change, ours=ours))
            yield self.cells(since)
            self.check_queries()

    def compare(self):
        theirs = list(self.history(ours=False))
        assert theirs[0]
        for step, cells in enumerate(self.history(ours=True)):
            assert cells == theirs[step], f"step {step}"


@pytest.mark.parametrize("name", SHAPES)
def test_same_cells(shared_pg, phoenix, name):
    versions.need(*lacking(SHAPES[name]))
    Shape(shared_pg, phoenix, SHAPES[name], schema_of(SHAPES[name]).name).compare()


def test_partial_index_on_a_packed_table(shared_pg, phoenix):
    """Here Phoenix's driver ignores the condition, so there is nothing to compare with."""
    versions.need("partial indexes")
    import_as(shared_pg, "T_INDEXES")
    shared_pg.run("DELETE FROM t_indexes.packed")
    shared_pg.run("INSERT INTO t_indexes.packed VALUES (1, 'a', 1), (2, 'b', 3), (3, 'c', NULL)")
    assert phoenix.sql("SELECT * FROM t_indexes.large") == [("B", "2")]


def test_namespace_mapping():
    mapped = running_cluster("namespaces")
    schema = schema_of(SHAPES["inherited"], "CREATE SCHEMA IF NOT EXISTS $")
    schemas.provide(mapped, [schema])
    with new_database(mapped) as pg, mapped.agent() as agent:
        Shape(pg, agent, SHAPES["inherited"], schema.name).compare()


@pytest.mark.parametrize(
    ("table", "values", "named", "reason"),
    [
        ("reversed", "1, 'a'", "BACKWARDS", "REVERSE(V)"),
        ("rounded", "1, 1", "HALVES", "N > 1.5"),
        ("stamped", "now(), 1, 'a'", "BY_STAMP", "ROW_TIMESTAMP"),
        ("transformed", "1, 'a'", "TRANSFORMED", "being transformed"),
        ("animals", "2, 1, 'a'", "BY_TOY", "KITTENS"),
        ("cats", "1, 1, 'a'", "BY_TOY", "KITTENS"),
        ("named", "2, 1, 'named'", "BY_TOY", "KITTENS"),
        ("notes", "'other', 1, 'a'", "BY_NOTE", 'tenant "acme"'),
    ],
)
def test_refused(shared_pg, table, values, named, reason):
    if feature := {"rounded": "partial indexes", "transformed": "transforms"}.get(table):
        versions.need(feature)
    import_as(shared_pg, "T_INDEXES")
    failure = shared_pg.failure(f"INSERT INTO t_indexes.{table} VALUES ({values})")
    assert failure.sqlstate == "0A000"
    assert f'"T_INDEXES.{named}"' in failure.message
    assert reason in failure.detail
    assert failure.hint


@pytest.mark.parametrize(
    ("tenant", "table", "values"), [(None, "dogs", "2, 1, 'a'"), ("acm", "notes", "1, 'a'")]
)
def test_indexed_view_that_shares_no_row(shared_pg, tenant, table, values):
    import_as(shared_pg, "T_INDEXES", tenant)
    shared_pg.run(f"DELETE FROM t_indexes.{table}")
    shared_pg.run(f"INSERT INTO t_indexes.{table} VALUES ({values})")
    assert shared_pg.value(f"SELECT count(*) FROM t_indexes.{table}") == 1


def test_own_tenants_view(shared_pg):
    import_as(shared_pg, "T_INDEXES", "acme")
    assert "BY_NOTE" in shared_pg.failure("INSERT INTO t_indexes.notes VALUES (1, 'a')").message


@pytest.fixture
def warm(pg, phoenix, scratch):
    """A session that has already written to the table T, which had no index then."""
    phoenix.sql(f"CREATE TABLE {scratch}.t (id INTEGER PRIMARY KEY, v VARCHAR)")
    pg.import_schema(scratch)
    pg.run("INSERT INTO t VALUES (1, 'a')")
    return pg


def indexed(phoenix, index):
    return "".join(v for (v,) in phoenix.sql(f'SELECT "0:V" FROM {index}'))


def test_index_comes_and_goes_between_statements(warm, phoenix, scratch):
    phoenix.sql(f"CREATE INDEX i ON {scratch}.t (v)")
    warm.run("INSERT INTO t VALUES (2, 'b')")
    assert indexed(phoenix, f"{scratch}.i") == "ab"
    phoenix.sql(f"DROP INDEX i ON {scratch}.t")
    warm.run("INSERT INTO t VALUES (3, 'c')")
    assert warm.column("SELECT v FROM t ORDER BY id") == ["a", "b", "c"]


def test_index_comes_and_goes_before_commit(warm, phoenix, scratch):
    warm.run("BEGIN; INSERT INTO t VALUES (2, 'b'); UPDATE t SET v = 'z' WHERE id = 1")
    phoenix.sql(f"CREATE INDEX i ON {scratch}.t (v)")
    warm.run("COMMIT")
    assert indexed(phoenix, f"{scratch}.i") == "bz"
    warm.run("BEGIN; INSERT INTO t VALUES (3, 'c')")
    phoenix.sql(f"DROP INDEX i ON {scratch}.t")
    warm.run("COMMIT")
    assert warm.column("SELECT v FROM t ORDER BY id") == ["z", "b", "c"]


def test_index_states(warm, phoenix, scratch):
    def index_rows():
        return len({cell.row for cell in phoenix.dump(f"{scratch}.I")})

    phoenix.sql(f"CREATE INDEX i ON {scratch}.t (v) ASYNC")
    warm.run("INSERT INTO t VALUES (2, 'b')")
    assert index_rows() == 1
    phoenix.sql(f"ALTER INDEX i ON {scratch}.t DISABLE")
    warm.run("INSERT INTO t VALUES (3, 'c')")
    assert index_rows() == 1
    phoenix.sql(f"ALTER INDEX i ON {scratch}.t REBUILD")
    warm.run("INSERT INTO t VALUES (4, 'd')")
    assert indexed(phoenix, f"{scratch}.i") == "abcd"


def test_view_gains_an_index(warm, phoenix, scratch):
    phoenix.sql(f"CREATE VIEW {scratch}.w AS SELECT * FROM {scratch}.t")
    warm.run("BEGIN; INSERT INTO t VALUES (2, 'b')")
    phoenix.sql(f"CREATE LOCAL INDEX i ON {scratch}.w (v)")
    assert warm.failure("COMMIT").sqlstate == "0A000"
    phoenix.sql(f"ALTER INDEX i ON {scratch}.w DISABLE")
    warm.run("INSERT INTO t VALUES (3, 'c')")
    phoenix.sql(f"CREATE VIEW {scratch}.x AS SELECT * FROM {scratch}.w")
    phoenix.sql(f"CREATE LOCAL INDEX j ON {scratch}.x (v)")
    assert f'"{scratch}.J"' in warm.failure("INSERT INTO t VALUES (4, 'd')").message
    assert warm.column("SELECT v FROM t ORDER BY id") == ["a", "c"]
