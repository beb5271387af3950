package bench;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.regex.Pattern;

/** The join at many sizes: the plan that PostgreSQL chooses, beside each that can be forced. */
final class JoinSweep {
  static final double TARGET_RATIO = 1.5;

  private static final List<Integer> SIZES =
      List.of(1, 10, 100, 1_000, 10_000, 30_000, 100_000, 300_000, 1_000_000);

  /** A request for each row would take minutes beyond this. */
  private static final int MAX_LOOPED_ROWS = 10_000;

  private static final double LEAST_MILLIS = 400;

  private static final Pattern REQUESTS = Pattern.compile("Requests: (\\d+)");

  enum Plan {
    CHOSEN("", ""),
    BATCHED("Batched Key Join", "phx_fdw.enable_batched_join"),
    LOOP("Nested Loop", "enable_nestloop"),
    HASH("Hash Join", "enable_hashjoin"),
    MERGE("Merge Join", "enable_mergejoin");

    final String node;
    final String setting;

    Plan(String node, String setting) {
      this.node = node;
      this.setting = setting;
    }
  }

  static void run(PostgresClient client, Report report) throws Exception {
    Orders table = client.table;
    String query = "SELECT count(*), sum(amount), max(note) FROM " + table.fullName() + " " + PostgresClient.JOIN_WANTED;
    for (int size : SIZES) {
      Set<Plan> plans = EnumSet.allOf(Plan.class);
      if (size > MAX_LOOPED_ROWS) {
        plans.remove(Plan.LOOP);
      }
      client.setWanted(table.randomKeys(new Random(size), size));
      Map<Plan, Double> medians =
          new Race<>("sweep of " + size, plans, 1, 3, (plan, seed) -> time(client, plan, query)).run();

      force(client, Plan.CHOSEN);
      String explained = explain(client, query);
      Plan chosen =
          Arrays.stream(Plan.values()).skip(1).filter(p -> explained.contains(p.node)).findFirst().orElseThrow();
      int requests = REQUESTS.matcher(explained).results().mapToInt(r -> Integer.parseInt(r.group(1))).sum();
      report.addSweep(size, chosen, requests, medians);
    }
  }

  private static void force(PostgresClient client, Plan forced) throws SQLException {
    try (Statement statement = client.connection.createStatement()) {
      for (Plan plan : EnumSet.complementOf(EnumSet.of(Plan.CHOSEN))) {
        statement.execute("SET " + plan.setting + " = " + (forced == Plan.CHOSEN || forced == plan));
      }
    }
  }

  /** A short run would mostly show how cold the plan before it left the caches, so it is repeated. */
  private static Tally time(PostgresClient client, Plan plan, String query) throws SQLException {
    force(client, plan);
    List<Tally> runs = new ArrayList<>();
    for (double spent = 0; spent < LEAST_MILLIS; spent += runs.get(runs.size() - 1).millis()) {
      runs.add(runOnce(client, query));
    }
    runs.sort(Comparator.comparingDouble(Tally::millis));
    return runs.get(runs.size() / 2);
  }

  /** It is planned each time, as a statement that is not prepared would be. */
  private static Tally runOnce(PostgresClient client, String query) throws SQLException {
    Tally tally = new Tally();
    try (Statement statement = client.connection.createStatement();
        ResultSet row = statement.executeQuery(query)) {
      row.next();
      tally.add("", row.getInt(1), row.getBigDecimal(2), "", 0, row.getString(3));
    }
    tally.stopClock();
    return tally;
  }

  private static String explain(PostgresClient client, String query) throws SQLException {
    StringBuilder lines = new StringBuilder();
    try (Statement statement = client.connection.createStatement();
        ResultSet row = statement.executeQuery("EXPLAIN ANALYZE " + query)) {
      while (row.next()) {
        lines.append(row.getString(1)).append('\n');
      }
    }
    return lines.toString();
  }
}
