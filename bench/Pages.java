package bench;

import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.Map;

/** A deep page beside an early one. A rollback lets each be fetched again and again. */
final class Pages {
  private static final int DEEP = 1_000;
  private static final int SIZE = Math.min(50, IndexReads.ROWS / DEEP);
  private static final int REPEATS = Scale.of(50);
  private static final int WARM_UPS = 5;
  private static final int ROUNDS = 9;
  private static final String EARLY_PAGE = "page 2";
  private static final String DEEP_PAGE = "page 1,000";

  static void race(int regions, Report report) throws Exception {
    PostgresClient.importTables();
    try (PostgresClient client = IndexReads.openIndexed(IndexReads.ROWS, regions)) {
      race(client, "customer_id, order_id", "key order, %d regions".formatted(regions), report);
      race(client, PlainOrders.INDEXED, "index order, %d regions".formatted(regions), report);
    }
  }

  private static void race(PostgresClient client, String order, String title, Report report) throws Exception {
    Map<String, PreparedStatement> pages = new LinkedHashMap<>();
    pages.put(EARLY_PAGE, openAt(client, order, 2));
    pages.put(DEEP_PAGE, openAt(client, order, DEEP));
    client.connection.setAutoCommit(false);
    Race.Trial<String> trial =
        (side, seed) -> {
          Tally tally = new Tally();
          for (int i = 0; i < REPEATS; i++) {
            SqlClient.read(pages.get(side), tally);
            client.connection.rollback();
          }
          tally.stopClock();
          tally.expectRows(REPEATS * SIZE, side);
          tally.checksum = 0; // they read different rows
          return tally;
        };
    Map<String, Double> millis = new Race<>("index-pages", pages.keySet(), WARM_UPS, ROUNDS, trial).runEach(REPEATS);
    client.connection.setAutoCommit(true);
    report.addRatio(DEEP_PAGE + " in " + title, millis, DEEP_PAGE, EARLY_PAGE, Target.atMostTimes(1.2));
  }

  private static PreparedStatement openAt(PostgresClient client, String order, int page) throws SQLException {
    String name = client.table.fullName();
    String session = client.lines("SELECT phx_page_open('%s', order_by => '%s')".formatted(name, order)).get(0);
    PreparedStatement next = client.prepare("SELECT * FROM phx_page(NULL::%s, '%s', %d)".formatted(name, session, SIZE));
    for (int i = 1; i < page; i++) {
      SqlClient.read(next, new Tally());
    }
    return next;
  }
}
