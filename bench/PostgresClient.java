package bench;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.stream.Stream;
import org.postgresql.PGConnection;
import org.postgresql.copy.PGCopyOutputStream;

/** phx_fdw as an application meets it: through PostgreSQL's JDBC driver, over TCP. */
final class PostgresClient extends SqlClient {
  private static final String DATABASE = "phx_bench";
  static final String JOIN_WANTED = "JOIN wanted USING (customer_id, order_id)";

  PostgresClient(Orders table) throws IOException, SQLException {
    super(connect(DATABASE), table);
  }

  private static Connection connect(String database) throws IOException, SQLException {
    return DriverManager.getConnection(
        "jdbc:postgresql://127.0.0.1:" + System.getenv("PGPORT") + "/" + database,
        System.getenv("PGUSER"),
        Files.readString(Path.of(System.getenv("PHX_PG_DIR"), "password")));
  }

  /** Makes the database afresh, so that it matches the extension that is installed now. */
  static void importTables() throws IOException, SQLException {
    importTables("zookeeper '" + System.getenv("PHX_ZOOKEEPER") + "'");
  }

  static void importTables(String serverOptions) throws IOException, SQLException {
    try (Connection admin = connect("postgres");
        Statement statement = admin.createStatement()) {
      statement.execute("DROP DATABASE IF EXISTS " + DATABASE + " WITH (FORCE)");
      statement.execute("CREATE DATABASE " + DATABASE);
    }
    try (Connection bench = connect(DATABASE);
        Statement statement = bench.createStatement()) {
      statement.execute(
          """
          CREATE EXTENSION phx_fdw;
          CREATE SERVER hbase FOREIGN DATA WRAPPER phx_fdw OPTIONS (%s);
          CREATE TABLE wanted (customer_id text, order_id int);
          CREATE SCHEMA bench;
          IMPORT FOREIGN SCHEMA bench FROM SERVER hbase INTO bench"""
              .formatted(serverOptions));
    }
  }

  /** Fills the local table that joins start from. */
  void setWanted(List<Orders.Key> keys) throws IOException, SQLException {
    execute("TRUNCATE wanted");
    copy("wanted", keys.stream().map(key -> List.of(key.customer(), String.valueOf(key.order()))));
    execute("VACUUM ANALYZE wanted");
  }

  void copy(String name, Stream<List<String>> rows) throws IOException, SQLException {
    String copy = "COPY " + name + " FROM STDIN";
    try (OutputStream out = new PGCopyOutputStream(connection.unwrap(PGConnection.class), copy)) {
      for (List<String> row : (Iterable<List<String>>) rows::iterator) {
        out.write((String.join("\t", row) + '\n').getBytes(StandardCharsets.UTF_8));
      }
    }
  }

  /** The file's first line has the names of the columns. */
  void copy(String name, Path csv) throws IOException, SQLException {
    String copy = "COPY " + name + " FROM STDIN (FORMAT csv, HEADER)";
    try (OutputStream out = new PGCopyOutputStream(connection.unwrap(PGConnection.class), copy)) {
      Files.copy(csv, out);
    }
  }

  /** In place of any that is left over. The foreign table and the HBase table share the name. */
  void createPlainTable(String name, List<String> splitPoints) throws Exception {
    if (Storage.exists(name)) {
      run("SELECT phx_drop_table('" + name + "')");
    }
    run("SELECT phx_create_table('%s', '{%s}')".formatted(name, String.join(",", splitPoints)));
  }

  int backendPid() throws SQLException {
    try (Statement statement = connection.createStatement();
        ResultSet row = statement.executeQuery("SELECT pg_backend_pid()")) {
      row.next();
      return row.getInt(1);
    }
  }

  /** The driver streams only in a transaction and with a fetch size; else it holds every row. */
  @Override
  public void scan(Tally tally) throws SQLException {
    PreparedStatement statement = select("");
    statement.setFetchSize(10_000);
    connection.setAutoCommit(false);
    read(statement, tally);
    connection.setAutoCommit(true);
  }

  @Override
  public void lookupMany(List<String> customers, int order, Tally tally) throws SQLException {
    PreparedStatement statement = select("WHERE order_id = ? AND customer_id = ANY (?)");
    statement.setInt(1, order);
    statement.setArray(2, connection.createArrayOf("text", customers.toArray(new String[0])));
    read(statement, tally);
  }

  @Override
  void load(Iterable<Order> orders, boolean detectDuplicates) throws IOException, SQLException {
    connection.setAutoCommit(false);
    if (!detectDuplicates) {
      execute("SET LOCAL phx_fdw.on_conflict = 'update'");
    }
    String copy = "COPY " + table.fullName() + " FROM STDIN";
    try (OutputStream out = new PGCopyOutputStream(connection.unwrap(PGConnection.class), copy)) {
      for (Order order : orders) {
        out.write(order.copyLine().getBytes(StandardCharsets.UTF_8));
      }
    }
    connection.commit();
    connection.setAutoCommit(true);
  }

  @Override
  void insert(Order order) throws SQLException {
    execute("INSERT INTO %s VALUES (?, ?, ?, ?, ?, ?)", order);
  }

  @Override
  void setStatus(Order order, String status) throws SQLException {
    execute(
        "UPDATE %s SET status = ? WHERE customer_id = ? AND order_id = ?",
        status, order.customer(), order.id());
  }
}
