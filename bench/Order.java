package bench;

import java.math.BigDecimal;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.Random;

/** One row of {@link Orders}. */
record Order(String customer, int id, BigDecimal amount, String status, int quantity, String note) {
  static final String[] STATUSES = {"new", "paid", "shipped", "delivered", "returned"};

  static Order random(int customer, int id, Random random) {
    return new Order(
        Orders.customer(customer),
        id,
        BigDecimal.valueOf(random.nextInt(1_000_000), 2),
        STATUSES[random.nextInt(STATUSES.length)],
        1 + random.nextInt(100),
        "delivery note " + Long.toHexString(random.nextLong()));
  }

  Order withStatus(String changed) {
    return new Order(customer, id, amount, changed, quantity, note);
  }

  void bind(PreparedStatement statement) throws SQLException {
    statement.setString(1, customer);
    statement.setInt(2, id);
    statement.setBigDecimal(3, amount);
    statement.setString(4, status);
    statement.setInt(5, quantity);
    statement.setString(6, note);
  }

  String copyLine() {
    return customer + '\t' + id + '\t' + amount + '\t' + status + '\t' + quantity + '\t' + note + '\n';
  }

  void addTo(Tally tally) {
    tally.add(customer, id, amount, status, quantity, note);
  }
}
