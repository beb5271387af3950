package bench;

import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Random;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.CompactionState;
import org.apache.phoenix.jdbc.PhoenixConnection;

/** A table of orders in four regions, or in salt buckets. Its name is the same on both SQL sides. */
record Orders(String name, int rows, int saltBuckets) {
  static final int PER_CUSTOMER = 20;
  static final int REGIONS = 4;
  static final Orders MILLION = new Orders("ORDERS", 1_000_000);
  static final Orders TEN_MILLION = new Orders("ORDERS_10M", 10_000_000);
  static final Orders SALTED = new Orders("ORDERS_SALTED", 1_000_000, 8);

  Orders(String name, int rows) {
    this(name, rows, 0);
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

  /** Loads and compacts the table, unless an earlier run finished doing so. */
  void load() throws Exception {
    Path done = Path.of(System.getenv("PHX_HBASE_DIR"), fullName() + ".loaded");
    if (Files.exists(done)) {
      return;
    }
    try (Connection phoenix = PhoenixClient.connect("")) {
      create(phoenix);
      fill(phoenix);
      compact(phoenix);
    }
    Files.createFile(done);
  }

  void drop(Connection phoenix) throws SQLException {
    try (Statement statement = phoenix.createStatement()) {
      statement.execute("DROP TABLE IF EXISTS " + fullName());
    }
  }

  void create(Connection phoenix) throws SQLException {
    int quarter = customers() / REGIONS;
    String regions =
        saltBuckets > 0
            ? "SALT_BUCKETS = " + saltBuckets
            : "SPLIT ON ('%s', '%s', '%s')".formatted(customer(quarter), customer(2 * quarter), customer(3 * quarter));
    drop(phoenix);
    try (Statement statement = phoenix.createStatement()) {
      statement.execute(
          """
          CREATE TABLE %s (
            customer_id VARCHAR NOT NULL, order_id INTEGER NOT NULL,
            amount DECIMAL(12, 2), status VARCHAR, quantity INTEGER, note VARCHAR,
            CONSTRAINT pk PRIMARY KEY (customer_id, order_id)
          ) %s"""
              .formatted(fullName(), regions));
    }
  }

  private void fill(Connection phoenix) throws SQLException {
    Random random = new Random(1);
    try (PreparedStatement upsert =
        phoenix.prepareStatement("UPSERT INTO " + fullName() + " VALUES (?, ?, ?, ?, ?, ?)")) {
      for (int row = 0; row < rows; row++) {
        if (row % 100_000 == 0) {
          System.err.printf("Loading %s (once): %,d of %,d rows%n", fullName(), row, rows);
        }
        Order.random(row / PER_CUSTOMER, row % PER_CUSTOMER + 1, random).bind(upsert);
        upsert.executeUpdate();
        if (row % 5_000 == 0) {
          phoenix.commit();
        }
      }
    }
    phoenix.commit();
  }

  void compact(Connection phoenix) throws Exception {
    System.err.println("Compacting " + fullName());
    TableName table = TableName.valueOf(fullName());
    try (Admin admin = phoenix.unwrap(PhoenixConnection.class).getQueryServices().getAdmin()) {
      admin.flush(table);
      // The request is only queued, and is dropped while another compaction holds the files.
      do {
        admin.majorCompact(table);
        do {
          Thread.sleep(2_000);
        } while (admin.getCompactionState(table) != CompactionState.NONE);
      } while (!hasOneFilePerRegion(admin, table));
    }
  }

  private static boolean hasOneFilePerRegion(Admin admin, TableName table) throws Exception {
    for (var server : admin.getRegionServers()) {
      for (var region : admin.getRegionMetrics(server, table)) {
        if (region.getStoreFileCount() != 1) {
          return false;
        }
      }
    }
    return true;
  }
}
