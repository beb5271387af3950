package bench;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;
import org.apache.phoenix.jdbc.PhoenixConnection;

/** Phoenix's thick driver. */
final class PhoenixClient extends SqlClient {
  private static final String UPSERT = "UPSERT INTO %s VALUES (?, ?, ?, ?, ?, ?)";
  private static final String INSERT = UPSERT + " ON DUPLICATE KEY IGNORE";

  /** Rows in a commit, and in a request: left to itself, Phoenix sends only 100 at a time. */
  private static final int BATCH_ROWS = 10_000;

  private static int opened;

  PhoenixClient(Orders table) throws SQLException {
    // The driver shares one HBase connection and catalog cache among equal URLs. A name of its
    // own makes this connection as new as the other sides' are.
    this(connect(":/hbase:client" + ++opened + ";UpsertBatchSize=" + BATCH_ROWS), table);
  }

  private PhoenixClient(Connection connection, Orders table) throws SQLException {
    super(connection, table);
    connection.setAutoCommit(true);
  }

  static PhoenixClient throughProxy(Orders table) throws SQLException {
    return new PhoenixClient(
        DriverManager.getConnection("jdbc:phoenix+rpc:" + DelayProxy.address().replace(":", "\\:")), table);
  }

  static Connection connect(String suffix) throws SQLException {
    return DriverManager.getConnection("jdbc:phoenix:" + System.getenv("PHX_ZOOKEEPER") + suffix);
  }

  @Override
  public void scan(Tally tally) throws SQLException {
    read(select(""), tally);
  }

  /** Phoenix turns IN into point lookups, but not = ANY. */
  @Override
  public void lookupMany(List<String> customers, int order, Tally tally) throws SQLException {
    PreparedStatement statement =
        select("WHERE order_id = ? AND customer_id IN (?" + ",?".repeat(customers.size() - 1) + ")");
    statement.setInt(1, order);
    for (int i = 0; i < customers.size(); i++) {
      statement.setString(i + 2, customers.get(i));
    }
    read(statement, tally);
  }

  @Override
  void load(Iterable<Order> orders, boolean detectDuplicates) throws SQLException {
    PreparedStatement statement = prepare(detectDuplicates ? INSERT : UPSERT);
    int rows = 0;
    connection.setAutoCommit(false);
    for (Order order : orders) {
      order.bind(statement);
      statement.addBatch();
      if (++rows % BATCH_ROWS == 0) {
        statement.executeBatch();
        connection.commit();
      }
    }
    statement.executeBatch();
    connection.commit();
    connection.setAutoCommit(true);
  }

  @Override
  void insert(Order order) throws SQLException {
    execute(INSERT, order);
  }

  /** Phoenix has no UPDATE. This does less, since it does not ask whether the row exists. */
  @Override
  void setStatus(Order order, String status) throws SQLException {
    execute(
        "UPSERT INTO %s (customer_id, order_id, status) VALUES (?, ?, ?)",
        order.customer(), order.id(), status);
  }

  @Override
  public void close() throws SQLException {
    // The driver would hand closed services out again, to a URL that has no name of its own.
    boolean isNamed = connection.getMetaData().getURL().contains(":client");
    var services = connection.unwrap(PhoenixConnection.class).getQueryServices();
    super.close();
    if (isNamed) {
      services.close();
    }
  }
}
