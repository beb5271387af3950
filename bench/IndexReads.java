package bench;

import java.math.BigDecimal;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** Two conditions that match about 100 rows: by a co-located index, a local one, and a scan. */
final class IndexReads {
  static final List<Integer> REGIONS = List.of(4, 32);
  static final int ROWS = Scale.of(1_000_000);

  private static final int MATCHES = 100;
  private static final int QUANTITIES = 100;
  private static final int CENTS = 1_000_000;
  private static final int QUERIES = Scale.of(100);
  private static final int WARM_UPS = 10;
  private static final int ROUNDS = 9;

  private static final String OURS = "phx_fdw";
  private static final String SMALL = "phx_fdw, a tenth of the rows";
  private static final String LOCAL = "Phoenix, local index";
  private static final String OUR_SCAN = "phx_fdw, filtered scan";
  private static final String PHOENIX_SCAN = "Phoenix, filtered scan";

  /** Its plan must have the given words, or lack them, as {@code usesIndex} says. */
  private record Reader(SqlClient client, String hint, String indexInPlan, boolean usesIndex) {
    static Reader ours(PostgresClient client, boolean usesIndex) {
      return new Reader(client, "", "Index: " + PlainOrders.INDEX, usesIndex);
    }

    String select(boolean covered) {
      return "SELECT %s customer_id, order_id, amount, status, quantity, %s FROM %s"
          .formatted(hint, covered ? "'-'" : "note", client.table.fullName());
    }

    void checkPlan(boolean covered) throws SQLException {
      String plan = client.plan(select(covered) + " WHERE quantity = 1 AND amount >= 1 AND amount < 2");
      if (plan.contains(indexInPlan) != usesIndex) {
        throw new IllegalStateException("not the plan that was to be measured:\n" + plan);
      }
    }

    Tally ask(boolean covered, int queries, int seed) throws SQLException {
      PreparedStatement query = client.prepare(select(covered) + " WHERE quantity = ? AND amount >= ? AND amount < ?");
      int width = (int) Math.min((long) CENTS * MATCHES * QUANTITIES / client.table.rows(), CENTS);
      Random random = new Random(seed);
      Tally tally = new Tally();
      for (int i = 0; i < queries; i++) {
        int least = random.nextInt(CENTS - width + 1);
        query.setInt(1, 1 + random.nextInt(QUANTITIES));
        query.setBigDecimal(2, BigDecimal.valueOf(least, 2));
        query.setBigDecimal(3, BigDecimal.valueOf(least + width, 2));
        SqlClient.read(query, tally);
      }
      tally.stopClock();
      return tally;
    }
  }

  static PostgresClient openIndexed(int rows, int regions) throws Exception {
    return new PlainOrders(Orders.sized("COLOCATED", rows, regions)).openLoaded(true);
  }

  static void race(int regions, List<Side> sides, Report report) throws Exception {
    Map<String, Reader> byIndex = new LinkedHashMap<>();
    Map<String, Reader> byScan = new LinkedHashMap<>();
    if (sides.contains(Side.PHX_FDW)) {
      PostgresClient.importTables();
      byIndex.put(OURS, Reader.ours(openIndexed(ROWS, regions), true));
      byScan.put(OUR_SCAN, Reader.ours(new PlainOrders(Orders.sized("PLAIN", ROWS, regions)).openLoaded(false), false));
    }
    if (sides.contains(Side.PHOENIX)) {
      Orders table = Orders.sized("LOCAL", ROWS, regions);
      table.load(PlainOrders.phoenixIndex(table, "LOCAL"));
      String hint = "/*+ INDEX(%s %s_I) */".formatted(table.fullName(), table.name());
      byIndex.put(LOCAL, new Reader(new PhoenixClient(table), hint, "RANGE SCAN", true));
      byScan.put(PHOENIX_SCAN, new Reader(new PhoenixClient(table), "/*+ NO_INDEX */", "RANGE SCAN", false));
    }

    for (boolean covered : List.of(true, false)) {
      Map<String, Double> millis = time(byIndex, covered, QUERIES, WARM_UPS, true);
      millis.putAll(time(byScan, covered, 1, 2, true));
      String title = title(covered, regions);
      report.addRatio(title, millis, OURS, LOCAL, Target.timesFaster(2));
      report.addRatio(title, millis, OURS, OUR_SCAN, Target.timesFaster(100));
      report.addRatio(title, millis, OURS, PHOENIX_SCAN, Target.timesFaster(100));
    }
    close(byIndex);
    close(byScan);
  }

  static void raceWithTenTimesTheRows(int regions, Report report) throws Exception {
    PostgresClient.importTables();
    Map<String, Reader> readers = new LinkedHashMap<>();
    readers.put(SMALL, Reader.ours(openIndexed(ROWS, regions), true));
    readers.put(OURS, Reader.ours(openIndexed(10 * ROWS, regions), true));
    for (boolean covered : List.of(true, false)) {
      Map<String, Double> millis = time(readers, covered, QUERIES, WARM_UPS, false);
      report.addRatio(title(covered, regions) + ", ten times the rows", millis, OURS, SMALL, Target.atMostTimes(1.5));
    }
    close(readers);
  }

  private static String title(boolean covered, int regions) {
    return "two conditions, %s, %d regions".formatted(covered ? "covered" : "not covered", regions);
  }

  /** Milliseconds for one query. */
  private static Map<String, Double> time(
      Map<String, Reader> readers, boolean covered, int queries, int warmUps, boolean sameRows) throws Exception {
    for (Reader reader : readers.values()) {
      reader.checkPlan(covered);
    }
    Race.Trial<String> trial =
        (side, seed) -> {
          Tally tally = readers.get(side).ask(covered, queries, seed);
          if (tally.rows < queries * MATCHES / 2 || tally.rows > queries * MATCHES * 2) {
            tally.expectRows(queries * MATCHES, side);
          }
          tally.checksum = sameRows ? tally.checksum : 0;
          return tally;
        };
    return new Race<>("index-reads", readers.keySet(), warmUps, ROUNDS, trial).runEach(queries);
  }

  private static void close(Map<String, Reader> readers) throws SQLException {
    for (Reader reader : readers.values()) {
      reader.client.close();
    }
  }
}
