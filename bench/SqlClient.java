package bench;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;

/** What the two JDBC sides share: the same statements, each prepared once. */
abstract class SqlClient implements Client {
  final Connection connection;
  private final Orders table;
  private final Map<String, PreparedStatement> prepared = new HashMap<>();

  SqlClient(Connection connection, Orders table) {
    this.connection = connection;
    this.table = table;
  }

  PreparedStatement select(String where) throws SQLException {
    PreparedStatement statement = prepared.get(where);
    if (statement == null) {
      statement = connection.prepareStatement(table.select() + " " + where);
      prepared.put(where, statement);
    }
    return statement;
  }

  static void read(PreparedStatement statement, Tally tally) throws SQLException {
    try (ResultSet row = statement.executeQuery()) {
      while (row.next()) {
        tally.add(
            row.getString(1),
            row.getInt(2),
            row.getBigDecimal(3),
            row.getString(4),
            row.getInt(5),
            row.getString(6));
      }
    }
  }

  @Override
  public void lookup(Orders.Key key, Tally tally) throws SQLException {
    PreparedStatement statement = select("WHERE customer_id = ? AND order_id = ?");
    statement.setString(1, key.customer());
    statement.setInt(2, key.order());
    read(statement, tally);
  }

  @Override
  public void range(String customer, Tally tally) throws SQLException {
    PreparedStatement statement = select("WHERE customer_id = ?");
    statement.setString(1, customer);
    read(statement, tally);
  }

  @Override
  public void close() throws SQLException {
    connection.close();
  }
}
