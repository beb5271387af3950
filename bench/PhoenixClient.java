package bench;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;
import org.apache.phoenix.jdbc.PhoenixConnection;

/** Phoenix's thick driver. */
final class PhoenixClient extends SqlClient {
  private static int opened;

  PhoenixClient(Orders table) throws SQLException {
    // The driver shares one HBase connection and catalog cache among equal URLs. A name of its
    // own makes this connection as new as the other sides' are.
    super(connect(":/hbase:client" + ++opened), table);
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
  public void close() throws SQLException {
    var services = connection.unwrap(PhoenixConnection.class).getQueryServices();
    super.close();
    services.close();
  }
}
