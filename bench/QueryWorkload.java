package bench;

import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Random;

/**
 * A query that only the two SQL sides can run.
 *
 * @param isFar whether HBase is reached through the {@link DelayProxy}
 */
record QueryWorkload(
    String name, String title, Orders table, boolean isFar, int warmUps, Target target, Task task) {
  private static final int ROUNDS = 9;
  private static final int JOINED_KEYS = 10_000;
  private static final String JOIN_TITLE = "join 10,000 local keys, beside one IN list";

  static final List<QueryWorkload> ALL =
      List.of(
          near("join", JOIN_TITLE, 30, Target.timesPhoenix(1.3), QueryWorkload::join),
          near("filter", "a cell filter that keeps 1%", 5, Target.timesPhoenix(1.5), QueryWorkload::filter),
          near(
              "count",
              "count(*)",
              5,
              Target.timesPhoenix(1),
              (client, random) -> summarize(client, "SELECT 'all', count(*), 0.00 FROM %s")),
          near(
              "groups",
              "count and sum by status",
              5,
              Target.timesPhoenix(1),
              (client, random) ->
                  summarize(client, "SELECT status, count(*), sum(amount) FROM %s GROUP BY status")),
          new QueryWorkload(
              "last",
              "the last 10 rows of a salted table, 200 times",
              Orders.SALTED,
              false,
              30,
              Target.timesPhoenix(1),
              QueryWorkload::lastRows),
          far("far-join", "the join, 1 ms from HBase", 10, QueryWorkload::join),
          far("far-scan", "the scan, 1 ms from HBase", 2, QueryWorkload::scan));

  interface Task {
    /** Within a round, every side's random gives the same numbers. */
    Tally run(SqlClient client, Random random) throws Exception;
  }

  private static QueryWorkload near(String name, String title, int warmUps, Target target, Task task) {
    return new QueryWorkload(name, title, Orders.MILLION, false, warmUps, target, task);
  }

  private static QueryWorkload far(String name, String title, int warmUps, Task task) {
    return new QueryWorkload(name, title, Orders.MILLION, true, warmUps, Target.NONE, task);
  }

  Race<Side> race(Map<Side, SqlClient> clients) {
    return new Race<>(
        name,
        clients.keySet(),
        warmUps,
        ROUNDS,
        (side, seed) -> {
          Tally tally = task.run(clients.get(side), new Random(seed));
          tally.stopClock();
          return tally;
        });
  }

  /** Filling the local table is no part of the time. */
  private static Tally join(SqlClient client, Random random) throws Exception {
    List<String> customers = client.table.randomCustomers(random, JOINED_KEYS);
    int order = 1 + random.nextInt(Orders.PER_CUSTOMER);
    if (client instanceof PostgresClient postgres) {
      postgres.setWanted(customers.stream().map(customer -> new Orders.Key(customer, order)).toList());
    }
    Tally tally = new Tally();
    if (client instanceof PostgresClient postgres) {
      SqlClient.read(postgres.select(PostgresClient.JOIN_WANTED), tally);
    } else {
      client.lookupMany(customers, order, tally);
    }
    tally.expectRows(JOINED_KEYS, "the join");
    return tally;
  }

  private static Tally scan(SqlClient client, Random random) throws Exception {
    Tally tally = new Tally();
    client.scan(tally);
    tally.expectRows(client.table.rows(), "the scan");
    return tally;
  }

  private static Tally filter(SqlClient client, Random random) throws SQLException {
    Tally tally = new Tally();
    PreparedStatement statement = client.select("WHERE quantity = ?");
    statement.setInt(1, 1 + random.nextInt(100));
    SqlClient.read(statement, tally);
    return tally;
  }

  private static Tally summarize(SqlClient client, String sql) throws SQLException {
    Tally tally = new Tally();
    try (ResultSet row = client.prepare(sql).executeQuery()) {
      while (row.next()) {
        tally.add("", row.getInt(2), row.getBigDecimal(3), row.getString(1), 0, "");
      }
    }
    return tally;
  }

  private static Tally lastRows(SqlClient client, Random random) throws SQLException {
    Tally tally = new Tally();
    for (int i = 0; i < 200; i++) {
      SqlClient.read(client.select("ORDER BY customer_id DESC, order_id DESC LIMIT 10"), tally);
    }
    tally.expectRows(2_000, "the last rows");
    return tally;
  }
}
