package bench;

import java.math.BigDecimal;
import java.sql.ResultSet;
import java.sql.SQLException;

/** What one run received, and how long it took. The checksum ignores the order of rows. */
final class Tally {
  private final long started = System.nanoTime();
  private long nanos;
  long rows;
  long checksum;

  void add(String customer, int order, BigDecimal amount, String status, int quantity, String note) {
    long hash = customer.hashCode();
    hash = 31 * hash + order;
    hash = 31 * hash + amount.movePointRight(2).longValueExact();
    hash = 31 * hash + status.hashCode();
    hash = 31 * hash + quantity;
    hash = 31 * hash + note.hashCode();
    addRow(hash);
  }

  /** For values whose text is the same on all sides. */
  void addAll(ResultSet result) throws SQLException {
    int columns = result.getMetaData().getColumnCount();
    while (result.next()) {
      long hash = 0;
      for (int column = 1; column <= columns; column++) {
        hash = 31 * hash + result.getString(column).hashCode();
      }
      addRow(hash);
    }
  }

  private void addRow(long hash) {
    // Not linear, so that values which change places between rows change the sum.
    checksum += hash * (hash >>> 17 | 1);
    rows++;
  }

  void expectRows(long expected, String what) {
    if (rows != expected) {
      throw new IllegalStateException(what + " gave " + rows + " rows instead of " + expected);
    }
  }

  /** The first call counts, so a task can leave its clean-up out of the time. */
  void stopClock() {
    if (nanos == 0) {
      nanos = System.nanoTime() - started;
    }
  }

  double millis() {
    return nanos / 1e6;
  }
}
