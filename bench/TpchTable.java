package bench;

import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * A table of TPC-H, with the same columns, key and index in Phoenix and in PostgreSQL.
 *
 * @param splitPoints those of a large table, which phx_fdw reads from Phoenix; else empty
 * @param index what follows the table's name in CREATE INDEX, or empty
 */
record TpchTable(String name, String columns, String key, String splitPoints, String index) {
  private static final String BY_ORDER = "150000, 300000, 450000";

  static final List<TpchTable> ALL =
      List.of(
          small("region", "r_regionkey INTEGER NOT NULL, r_name VARCHAR(25), r_comment VARCHAR(152)"),
          small(
              "nation",
              "n_nationkey INTEGER NOT NULL, n_name VARCHAR(25), n_regionkey INTEGER, n_comment VARCHAR(152)"),
          small(
              "supplier",
              """
              s_suppkey INTEGER NOT NULL, s_name VARCHAR(25), s_address VARCHAR(40), s_nationkey INTEGER,
              s_phone VARCHAR(15), s_acctbal DECIMAL(15, 2), s_comment VARCHAR(101)"""),
          small(
              "customer",
              """
              c_custkey INTEGER NOT NULL, c_name VARCHAR(25), c_address VARCHAR(40), c_nationkey INTEGER,
              c_phone VARCHAR(15), c_acctbal DECIMAL(15, 2), c_mktsegment VARCHAR(10), c_comment VARCHAR(117)"""),
          small(
              "part",
              """
              p_partkey INTEGER NOT NULL, p_name VARCHAR(55), p_mfgr VARCHAR(25), p_brand VARCHAR(10),
              p_type VARCHAR(25), p_size INTEGER, p_container VARCHAR(10), p_retailprice DECIMAL(15, 2),
              p_comment VARCHAR(23)"""),
          new TpchTable(
              "partsupp",
              """
              ps_partkey INTEGER NOT NULL, ps_suppkey INTEGER NOT NULL, ps_availqty INTEGER,
              ps_supplycost DECIMAL(15, 2), ps_comment VARCHAR(199)""",
              "ps_partkey, ps_suppkey",
              "5000, 10000, 15000",
              ""),
          new TpchTable(
              "orders",
              """
              o_orderkey INTEGER NOT NULL, o_custkey INTEGER, o_orderstatus VARCHAR(1),
              o_totalprice DECIMAL(15, 2), o_orderdate DATE, o_orderpriority VARCHAR(15), o_clerk VARCHAR(15),
              o_shippriority INTEGER, o_comment VARCHAR(79)""",
              "o_orderkey",
              BY_ORDER,
              ""),
          // Without the index, queries 17 and 20 read the table hundreds of times, even a local one.
          new TpchTable(
              "lineitem",
              """
              l_orderkey INTEGER NOT NULL, l_partkey INTEGER, l_suppkey INTEGER, l_linenumber INTEGER NOT NULL,
              l_quantity DECIMAL(15, 2), l_extendedprice DECIMAL(15, 2), l_discount DECIMAL(15, 2),
              l_tax DECIMAL(15, 2), l_returnflag VARCHAR(1), l_linestatus VARCHAR(1), l_shipdate DATE,
              l_commitdate DATE, l_receiptdate DATE, l_shipinstruct VARCHAR(25), l_shipmode VARCHAR(10),
              l_comment VARCHAR(44)""",
              "l_orderkey, l_linenumber",
              BY_ORDER,
              "(l_partkey, l_suppkey) INCLUDE (l_quantity, l_shipdate)"));

  /** Its key is its first column. */
  private static TpchTable small(String name, String columns) {
    return new TpchTable(name, columns, columns.split(" ")[0], "", "");
  }

  boolean isLarge() {
    return !splitPoints.isEmpty();
  }

  void loadLocally(PostgresClient postgres, String schema, Path data) throws Exception {
    String table = schema + "." + name;
    postgres.run("CREATE TABLE %s (%s)".formatted(table, columns));
    postgres.copy(table, data.resolve(name + ".csv"));
    postgres.run("ALTER TABLE %s ADD PRIMARY KEY (%s)".formatted(table, key));
    if (!index.isEmpty()) {
      postgres.run("CREATE INDEX ON %s %s".formatted(table, index));
    }
    postgres.run("VACUUM ANALYZE " + table);
  }

  /** Once. Phoenix makes the table and builds the index, and phx_fdw writes the rows. */
  void loadIntoPhoenix(PostgresClient postgres, Path data) throws Exception {
    String table = "TPCH." + name.toUpperCase();
    Storage.loadOnce(
        table,
        () -> {
          runInPhoenix("DROP TABLE IF EXISTS " + table);
          runInPhoenix(
              "CREATE TABLE %s (%s CONSTRAINT pk PRIMARY KEY (%s))".formatted(table, columns, key)
                  + (isLarge() ? " SPLIT ON (" + splitPoints + ")" : ""));
          postgres.run("CREATE SCHEMA loading; SET phx_fdw.on_conflict = 'update'");
          importInto(postgres, "loading");
          postgres.copy("loading." + name, data.resolve(name + ".csv"));
          postgres.run("DROP SCHEMA loading CASCADE; RESET phx_fdw.on_conflict");
        });
    if (!index.isEmpty()) {
      Storage.loadOnce(
          table + "_INDEX",
          () -> {
            runInPhoenix("DROP INDEX IF EXISTS %s_index ON %s".formatted(name, table));
            runInPhoenix("CREATE INDEX %s_index ON %s %s".formatted(name, table, index));
          });
    }
  }

  /** IMPORT takes a DATE for an instant, but these are days. */
  void importInto(PostgresClient postgres, String schema) throws SQLException {
    postgres.run("IMPORT FOREIGN SCHEMA tpch LIMIT TO (%s) FROM SERVER hbase INTO %s".formatted(name, schema));
    for (MatchResult day : Pattern.compile("(\\w+) DATE").matcher(columns).results().toList()) {
      postgres.run("ALTER FOREIGN TABLE %s.%s ALTER %s TYPE date".formatted(schema, name, day.group(1)));
    }
  }

  private static void runInPhoenix(String sql) throws SQLException {
    try (Connection phoenix = PhoenixClient.connect("");
        Statement statement = phoenix.createStatement()) {
      statement.execute(sql);
    }
  }
}
