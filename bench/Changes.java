package bench;

import java.sql.ResultSet;
import java.sql.Statement;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** The feed of a few recent changes, beside a scan of their whole table. */
final class Changes {
  static final int COUNT = 1_000;
  static final double TARGET_SHARE = 0.1;
  private static final String FEED = "feed";
  private static final String SCAN = "scan";
  private static final int WARM_UPS = 3;
  private static final int ROUNDS = 9;

  static void race(Orders table, Report report) throws Exception {
    String name = table.fullName();
    String keep = "SELECT phx_alter_table('" + name + "', properties => '{\"HISTORY\": %d}')";
    String add =
        "UPDATE " + name + " o SET quantity = quantity + %d FROM wanted w"
            + " WHERE (w.customer_id, w.order_id) = (o.customer_id, o.order_id)";
    PostgresClient.importTables();
    try (PostgresClient client = new PostgresClient(table);
        Statement statement = client.connection.createStatement()) {
      client.setWanted(table.randomKeys(new Random(1), COUNT));
      statement.execute(keep.formatted(3600));
      statement.execute("CREATE TABLE began AS SELECT clock_timestamp() AS since");
      statement.execute(add.formatted(1));
      Race.Trial<String> trial =
          (side, seed) -> {
            Tally tally = new Tally();
            if (side.equals(SCAN)) {
              client.scan(tally);
            } else {
              readFeed(statement, name, tally);
            }
            tally.stopClock();
            tally.expectRows(side.equals(SCAN) ? table.rows() : COUNT, "the " + side);
            tally.checksum = 0; // they read different things
            return tally;
          };
      Map<String, Double> medians =
          new Race<>("changes", new LinkedHashSet<>(List.of(FEED, SCAN)), WARM_UPS, ROUNDS, trial).run();
      report.addChanges(medians.get(FEED), medians.get(SCAN));

      statement.execute(add.formatted(-1));
      statement.execute(keep.formatted(0));
    }
    Storage.compact(name);
  }

  private static void readFeed(Statement statement, String name, Tally tally) throws Exception {
    try (ResultSet rows = statement.executeQuery("SELECT * FROM phx_changes('" + name + "', (TABLE began))")) {
      while (rows.next()) {
        tally.checksum += rows.getString("before").length() + rows.getString("after").length();
        tally.rows++;
      }
    }
  }
}
