package bench;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** The latency of a single-row write, with one index of each kind and with none. */
final class IndexWrites {
  private static final int STATEMENTS = Scale.of(1_000);
  private static final int WARM_UPS = 5;
  private static final int ROUNDS = 9;

  private static final String OURS = "phx_fdw";
  private static final String PARTED = "phx_fdw, entries parted from rows";
  private static final String NO_INDEX = "phx_fdw, no index";
  private static final String LOCAL = "Phoenix, local index";
  private static final String GLOBAL = "Phoenix, global index";

  /**
   * An entry's bytes as one more cell of the row, in a family of their own, with no stamp and no
   * flag. Any real entry costs more than that, so this overstates what the flag adds.
   */
  private static final String NO_FLAG = "phx_fdw, entry and row with no flag";

  private static final String KEY = "customer_id = ? AND order_id = ?";

  private final int regions;
  private final Map<String, SqlClient> clients = new LinkedHashMap<>();

  private IndexWrites(int regions) {
    this.regions = regions;
  }

  static void race(int regions, List<Side> sides, Report report) throws Exception {
    IndexWrites writes = new IndexWrites(regions);
    if (sides.contains(Side.PHX_FDW)) {
      writes.createPlainTables();
    }
    if (sides.contains(Side.PHOENIX)) {
      writes.createPhoenixTable(LOCAL, "LOCAL");
      writes.createPhoenixTable(GLOBAL, "");
    }
    for (boolean updates : List.of(false, true)) {
      Race.Trial<String> trial = (side, seed) -> writes.once(side, updates, seed);
      Map<String, Double> millis =
          new Race<>("index-writes", writes.clients.keySet(), WARM_UPS, ROUNDS, trial).runEach(STATEMENTS);
      String title = "%s with one index, %d regions".formatted(updates ? "UPDATE" : "INSERT", regions);
      report.addRatio(title, millis, OURS, NO_INDEX, Target.NONE);
      report.addRatio(title, millis, OURS, NO_FLAG, Target.atMostTimes(1.15));
      report.addRatio(title, millis, OURS, LOCAL, Target.timesFaster(1));
      report.addRatio(title, millis, OURS, GLOBAL, Target.timesFaster(1));
      report.addRatio(title + ", split and not realigned", millis, PARTED, NO_FLAG, Target.NONE);
    }
    writes.verifyAndDrop();
  }

  private Orders table(String name) {
    return Orders.sized("WRITES_" + name, Orders.MILLION.rows(), regions);
  }

  private void createPlainTables() throws Exception {
    PostgresClient.importTables();
    for (String side : List.of(OURS, PARTED, NO_INDEX, NO_FLAG)) {
      PlainOrders plain = new PlainOrders(table("PLAIN" + clients.size()));
      String name = plain.orders().fullName();
      PostgresClient client = plain.open(side.equals(NO_FLAG) ? ", entry text OPTIONS (family 'e')" : "");
      client.createPlainTable(name, side.equals(PARTED) ? List.of() : plain.orders().splitPoints());
      if (hasIndex(side)) {
        plain.createIndex(client);
      }
      if (side.equals(PARTED)) {
        List<String> points = new ArrayList<>(List.of(Orders.customer(0)));
        points.addAll(plain.orders().splitPoints());
        Storage.split(name, points);
      }
      clients.put(side, client);
    }
  }

  private static boolean hasIndex(String side) {
    return side.equals(OURS) || side.equals(PARTED);
  }

  private void createPhoenixTable(String side, String kind) throws SQLException {
    Orders table = table("PHOENIX" + kind);
    try (Connection phoenix = PhoenixClient.connect("")) {
      table.create(phoenix, PlainOrders.phoenixIndex(table, kind));
    }
    clients.put(side, new PhoenixClient(table));
  }

  /** The updates are of the rows that the inserts wrote with the same seed. */
  private Tally once(String side, boolean updates, int seed) throws SQLException {
    SqlClient client = clients.get(side);
    Random random = new Random(seed);
    List<Order> orders =
        random.ints(0, client.table.customers()).distinct().limit(STATEMENTS).boxed().toList().stream()
            .map(customer -> Order.random(customer, WARM_UPS + seed, random))
            .toList();

    Tally tally = new Tally();
    for (Order order : orders) {
      if (updates) {
        update(side, client, order);
      } else {
        insert(side, client, order);
      }
    }
    tally.stopClock();
    for (Order order : orders) {
      client.lookup(new Orders.Key(order.customer(), order.id()), tally);
    }
    tally.expectRows(STATEMENTS, side);
    return tally;
  }

  /** Phoenix does not look for a duplicate, as phx_fdw must. */
  private static void insert(String side, SqlClient client, Order order) throws SQLException {
    if (side.equals(NO_FLAG)) {
      client.execute(
          "INSERT INTO %s VALUES (?, ?, ?, ?, ?, ?, ?)",
          order.customer(), order.id(), order.amount(), order.status(), order.quantity(), order.note(),
          entry(order, order.quantity()));
    } else if (client instanceof PhoenixClient) {
      client.execute("UPSERT INTO %s VALUES (?, ?, ?, ?, ?, ?)", order);
    } else {
      client.insert(order);
    }
  }

  private static void update(String side, SqlClient client, Order order) throws SQLException {
    int quantity = order.quantity() + 1;
    String sql =
        client instanceof PhoenixClient
            ? "UPSERT INTO %s (quantity, customer_id, order_id) VALUES (?, ?, ?)"
            : "UPDATE %s SET quantity = ? WHERE " + KEY;
    if (side.equals(NO_FLAG)) {
      sql = "UPDATE %s SET quantity = ?, entry = ? WHERE " + KEY;
      client.execute(sql, quantity, entry(order, quantity), order.customer(), order.id());
    } else {
      client.execute(sql, quantity, order.customer(), order.id());
    }
  }

  private static String entry(Order order, int quantity) {
    return quantity + " " + order.amount() + " " + quantity + " " + order.amount() + " " + order.status();
  }

  private void verifyAndDrop() throws SQLException {
    long rows = (long) STATEMENTS * (WARM_UPS + ROUNDS);
    for (var entry : clients.entrySet()) {
      SqlClient client = entry.getValue();
      String name = client.table.fullName();
      String audit =
          "SELECT entries, missing + stale + uncertain, misplaced FROM phx_verify_index('%s', '%s')"
              .formatted(name, PlainOrders.INDEX);
      String expected = rows + " 0 " + (entry.getKey().equals(PARTED) ? rows : 0);
      if (hasIndex(entry.getKey()) && !client.lines(audit).equals(List.of(expected))) {
        throw new IllegalStateException(entry.getKey() + " left its index with " + client.lines(audit));
      }
      client.run(client instanceof PhoenixClient ? "DROP TABLE " + name : "SELECT phx_drop_table('" + name + "')");
      client.close();
    }
  }
}
