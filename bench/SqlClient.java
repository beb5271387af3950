package bench;

import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What the two JDBC sides share: the same statements, each prepared once. */
abstract class SqlClient implements Client {
  final Connection connection;
  final Orders table;
  private final Map<String, PreparedStatement> prepared = new HashMap<>();

  SqlClient(Connection connection, Orders table) {
    this.connection = connection;
    this.table = table;
  }

  /** The text has %s for the table. */
  PreparedStatement prepare(String sql) throws SQLException {
    PreparedStatement statement = prepared.get(sql);
    if (statement == null) {
      statement = connection.prepareStatement(sql.formatted(table.fullName()));
      prepared.put(sql, statement);
    }
    return statement;
  }

  PreparedStatement select(String where) throws SQLException {
    return prepare(table.select() + " " + where);
  }

  /** Writes and commits many rows, in the way that suits the side best. */
  abstract void load(Iterable<Order> orders, boolean detectDuplicates) throws Exception;

  /** Like the next two, this commits. It leaves an existing row alone. */
  abstract void insert(Order order) throws SQLException;

  abstract void setStatus(Order order, String status) throws SQLException;

  void delete(Order order) throws SQLException {
    execute("DELETE FROM %s WHERE customer_id = ? AND order_id = ?", order.customer(), order.id());
  }

  void execute(String sql, Object... parameters) throws SQLException {
    PreparedStatement statement = prepare(sql);
    for (int i = 0; i < parameters.length; i++) {
      statement.setObject(i + 1, parameters[i]);
    }
    statement.executeUpdate();
  }

  void execute(String sql, Order order) throws SQLException {
    PreparedStatement statement = prepare(sql);
    order.bind(statement);
    statement.executeUpdate();
  }

  /** For a statement that is run once. */
  void run(String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }

  /** Each row's values as text. A limit of 0 seconds is none. */
  List<List<String>> rows(String sql, int seconds) throws SQLException {
    List<List<String>> rows = new ArrayList<>();
    try (Statement statement = connection.createStatement()) {
      if (seconds > 0) {
        statement.setQueryTimeout(seconds);
      }
      try (ResultSet row = statement.executeQuery(sql)) {
        while (row.next()) {
          List<String> values = new ArrayList<>();
          for (int column = 1; column <= row.getMetaData().getColumnCount(); column++) {
            // Phoenix would round a number's text to three places.
            values.add(row.getObject(column) instanceof BigDecimal number ? number.toPlainString() : row.getString(column));
          }
          rows.add(values);
        }
      }
    }
    return rows;
  }

  /** Each row's values, with spaces between them. */
  List<String> lines(String sql) throws SQLException {
    return rows(sql, 0).stream().map(values -> String.join(" ", values)).toList();
  }

  String plan(String sql) throws SQLException {
    return String.join("\n", lines("EXPLAIN " + sql));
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
