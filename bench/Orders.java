package bench;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Iterator;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A table of orders in some regions, or in salt buckets. Its name is the same on both SQL sides. */
record Orders(String name, int rows, int saltBuckets, int regions) {
  static final int PER_CUSTOMER = 20;
  static final int REGIONS = 4;
  static final Orders MILLION = new Orders("ORDERS", 1_000_000);
  static final Orders TEN_MILLION = new Orders("ORDERS_10M", 10_000_000);
  static final Orders SALTED = new Orders("ORDERS_SALTED", 1_000_000, 8, 8);

  Orders(String name, int rows) {
    this(name, rows, 0, REGIONS);
  }

  /** Its name tells its size, so that each size is loaded apart. */
  static Orders sized(String kind, int rows, int regions) {
    return new Orders(kind + "_" + rows + "_" + regions, rows, 0, regions);
  }

  record Key(String customer, int order) {}

  int customers() {
    return rows / PER_CUSTOMER;
  }

  static String customer(int number) {
    return "C" + String.valueOf(10_000_000 + number).substring(1);
  }

  List<String> randomCustomers(Random random, int count) {
    return random.ints(0, customers()).distinct().limit(count).mapToObj(Orders::customer).toList();
  }

  List<Key> randomKeys(Random random, int count) {
    return random
        .ints(0, rows)
        .distinct()
        .limit(count)
        .mapToObj(row -> new Key(customer(row / PER_CUSTOMER), row % PER_CUSTOMER + 1))
        .toList();
  }

  String fullName() {
    return "BENCH." + name;
  }

  String select() {
    return "SELECT customer_id, order_id, amount, status, quantity, note FROM " + fullName();
  }

  List<String> splitPoints() {
    return IntStream.range(1, regions).mapToObj(n -> customer(n * (customers() / regions))).toList();
  }

  /** The same on every call, in key order. */
  Stream<Order> all() {
    Random random = new Random(1);
    return IntStream.range(0, rows).mapToObj(row -> Order.random(row / PER_CUSTOMER, row % PER_CUSTOMER + 1, random));
  }

  /** Into Phoenix, once. */
  void load(String... indexes) throws Exception {
    Storage.loadOnce(
        fullName(),
        () -> {
          try (Connection phoenix = PhoenixClient.connect("")) {
            create(phoenix, indexes);
            fill(phoenix);
          }
        });
  }

  void drop(Connection phoenix) throws SQLException {
    try (Statement statement = phoenix.createStatement()) {
      statement.execute("DROP TABLE IF EXISTS " + fullName());
    }
  }

  void create(Connection phoenix, String... indexes) throws SQLException {
    String layout =
        saltBuckets > 0
            ? "SALT_BUCKETS = " + saltBuckets
            : "SPLIT ON ('%s')".formatted(String.join("', '", splitPoints()));
    drop(phoenix);
    try (Statement statement = phoenix.createStatement()) {
      statement.execute(
          """
          CREATE TABLE %s (
            customer_id VARCHAR NOT NULL, order_id INTEGER NOT NULL,
            amount DECIMAL(12, 2), status VARCHAR, quantity INTEGER, note VARCHAR,
            CONSTRAINT pk PRIMARY KEY (customer_id, order_id)
          ) %s"""
              .formatted(fullName(), layout));
      for (String index : indexes) {
        statement.execute(index);
      }
    }
  }

  private void fill(Connection phoenix) throws SQLException {
    Iterator<Order> orders = all().iterator();
    try (PreparedStatement upsert =
        phoenix.prepareStatement("UPSERT INTO " + fullName() + " VALUES (?, ?, ?, ?, ?, ?)")) {
      for (int row = 0; row < rows; row++) {
        if (row % 100_000 == 0) {
          System.err.printf("%s: %,d of %,d rows%n", fullName(), row, rows);
        }
        orders.next().bind(upsert);
        upsert.executeUpdate();
        if (row % 5_000 == 0) {
          phoenix.commit();
        }
      }
    }
    phoenix.commit();
  }
}
