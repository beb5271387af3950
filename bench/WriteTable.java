package bench;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Iterator;
import java.util.Random;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/** A table that lasts for one run of the benchmark, and hands out keys that nobody has used. */
final class WriteTable implements AutoCloseable {
  private static final int CAPACITY = 100_000_000;

  final Orders orders;
  private final boolean indexed;
  private final Connection phoenix = PhoenixClient.connect("");
  private int customersUsed;

  WriteTable(boolean indexed) throws SQLException {
    this.indexed = indexed;
    orders = new Orders(indexed ? "WRITES_INDEXED" : "WRITES", CAPACITY);
    System.err.println("Creating " + orders.fullName());
    orders.create(phoenix);
    if (indexed) {
      try (Statement statement = phoenix.createStatement()) {
        statement.execute("CREATE INDEX BY_STATUS ON " + orders.fullName() + " (status) INCLUDE (amount)");
      }
    }
  }

  Batch newBatch(int rows, int seed) {
    Batch batch = new Batch(customersUsed, rows, seed);
    customersUsed = batch.end;
    return batch;
  }

  @Override
  public void close() throws SQLException {
    orders.drop(phoenix);
    phoenix.close();
  }

  /** Rows that are made as they are needed. Their customers go to the regions in turn. */
  final class Batch implements Iterable<Order> {
    private final int start;
    private final int end;
    private final int rows;
    private final int seed;

    private Batch(int start, int rows, int seed) {
      this.start = start;
      this.end = start + rows / Orders.PER_CUSTOMER / Orders.REGIONS + 1;
      this.rows = rows;
      this.seed = seed;
    }

    @Override
    public Iterator<Order> iterator() {
      Random random = new Random(seed);
      return IntStream.range(0, rows)
          .mapToObj(
              row -> {
                int turn = row / Orders.PER_CUSTOMER;
                int customer = customer(turn % Orders.REGIONS, start + turn / Orders.REGIONS);
                return Order.random(customer, row % Orders.PER_CUSTOMER + 1, random);
              })
          .iterator();
    }

    /** Has Phoenix read the rows back. Each must be as the function says; null means gone. */
    void verify(UnaryOperator<Order> outcome) throws SQLException {
      Tally expected = new Tally();
      for (Order order : this) {
        Order left = outcome.apply(order);
        if (left != null) {
          left.addTo(expected);
        }
      }

      Tally found = new Tally();
      long entries = 0;
      for (int region = 0; region < Orders.REGIONS; region++) {
        try (PreparedStatement query = inRegion(orders.select() + " WHERE", region)) {
          SqlClient.read(query, found);
        }
        entries += indexed ? countIndexEntries(region) : 0;
      }
      found.expectRows(expected.rows, "reading back " + orders.fullName());
      if (found.checksum != expected.checksum || (indexed && entries != expected.rows)) {
        throw new IllegalStateException(orders.fullName() + " or its index is not as it was written");
      }
    }

    private long countIndexEntries(int region) throws SQLException {
      String count =
          "SELECT /*+ INDEX(%s BY_STATUS) */ count(*) FROM %1$s WHERE status IN ('%s') AND"
              .formatted(orders.fullName(), String.join("', '", Order.STATUSES));
      try (PreparedStatement query = inRegion(count, region);
          ResultSet row = query.executeQuery()) {
        row.next();
        return row.getLong(1);
      }
    }

    private PreparedStatement inRegion(String sql, int region) throws SQLException {
      PreparedStatement query = phoenix.prepareStatement(sql + " customer_id >= ? AND customer_id < ?");
      query.setString(1, Orders.customer(customer(region, start)));
      query.setString(2, Orders.customer(customer(region, end)));
      return query;
    }

    private int customer(int region, int offset) {
      return region * (orders.customers() / Orders.REGIONS) + offset;
    }
  }
}
