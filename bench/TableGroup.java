package bench;

import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** A table group, beside the same rows in two plain tables and in two of Phoenix's. */
final class TableGroup {
  private static final String GROUP = "phx_fdw";
  private static final String SEPARATE = "phx_fdw, separate tables";
  private static final String PHOENIX = "Phoenix";
  private static final String PHOENIX_MERGE = "Phoenix, merge join";

  private static final int LOOKUPS = Scale.of(1_000);
  private static final int PHONES = People.PERSONS * People.PHONES_EACH;
  private static final int FETCH_SIZE = 10_000;
  private static final int ROUNDS = 9;

  /** Phoenix hashes the second table, so the smaller one is there. */
  private static final String JOIN =
      "SELECT {hint} p.person_id, name, phone_id, number, phone_type"
          + " FROM {phone} c JOIN {person} p ON c.person_id = p.person_id";

  /** Phoenix does not infer the one condition from the other. */
  private static final String ONE_FAMILY = JOIN + " WHERE p.person_id = ? AND c.person_id = ?";

  /** A query with parameters is run many times, with a random person for them. */
  private record Work(String title, String sql, int rows, Target overSeparate, Target overPhoenix) {
    Work(String title, String sql, int rows, Target overSeparate) {
      this(title, sql, rows, overSeparate, Target.NONE);
    }

    int parameters() {
      return (int) sql.chars().filter(c -> c == '?').count();
    }

    int queries() {
      return parameters() > 0 ? LOOKUPS : 1;
    }
  }

  private static final Target AS_FAST = Target.atMostTimes(1.2);
  private static final List<Work> ALL =
      List.of(
          new Work("the whole join", JOIN, PHONES, Target.timesFaster(1), Target.timesFaster(3)),
          new Work("one parent with its children", ONE_FAMILY, People.PHONES_EACH, Target.NONE),
          new Work("count(*) of the children", "SELECT count(*) FROM {phone}", 1, Target.timesFaster(5)),
          new Work("scan the parents", "SELECT * FROM {person}", People.PERSONS, AS_FAST),
          new Work("scan the children", "SELECT * FROM {phone}", PHONES, AS_FAST),
          new Work("look up a parent", "SELECT * FROM {person} WHERE person_id = ?", 1, AS_FAST),
          new Work("look up a child", "SELECT * FROM {phone} WHERE person_id = ? AND phone_id = '0002'", 1, AS_FAST));

  /** The separate tables are a peer, and take part whatever the sides. */
  static void race(List<Side> sides, Report report) throws Exception {
    PostgresClient.importTables();
    Map<String, People> layouts = new LinkedHashMap<>();
    if (sides.contains(Side.PHX_FDW)) {
      layouts.put(GROUP, People.inGroup());
    }
    layouts.put(SEPARATE, People.inSeparateTables());
    if (sides.contains(Side.PHOENIX)) {
      layouts.put(PHOENIX, People.inPhoenix());
    }

    for (Work work : ALL) {
      Map<String, People> racers = new LinkedHashMap<>(layouts);
      if (work.sql.startsWith(JOIN) && layouts.containsKey(PHOENIX)) {
        racers.put(PHOENIX_MERGE, layouts.get(PHOENIX));
      }
      Race.Trial<String> trial = (side, seed) -> once(work, side, racers.get(side), seed);
      Map<String, Double> millis = new Race<>("table-group", racers.keySet(), 3, ROUNDS, trial).runEach(work.queries());
      report.addRatio(work.title, millis, GROUP, SEPARATE, work.overSeparate);
      report.addRatio(work.title, millis, GROUP, PHOENIX, work.overPhoenix);
      report.addRatio(work.title, millis, GROUP, PHOENIX_MERGE, work.overPhoenix);
    }
    if (layouts.containsKey(GROUP)) {
      report.addRequests("one parent with its children", requestsForOneFamily(layouts.get(GROUP)), 1);
    }
    for (People people : layouts.values()) {
      people.client().close();
    }
  }

  private static Tally once(Work work, String side, People people, int seed) throws SQLException {
    // The driver sends varchar, which PostgreSQL would compare with char(16) as text.
    String sql = people.client() instanceof PostgresClient ? work.sql.replace("?", "?::bpchar") : work.sql;
    PreparedStatement query = people.prepare(sql, side.equals(PHOENIX_MERGE) ? "/*+ USE_SORT_MERGE_JOIN */" : "");
    boolean streams = work.rows > FETCH_SIZE && people.client() instanceof PostgresClient;
    List<String> ids = new Random(seed).ints(work.queries(), 0, People.PERSONS).mapToObj(People::id).toList();
    if (streams) {
      query.setFetchSize(FETCH_SIZE);
    }
    people.client().connection.setAutoCommit(!streams);

    Tally tally = new Tally();
    for (String id : ids) {
      for (int i = 1; i <= work.parameters(); i++) {
        query.setString(i, id);
      }
      try (ResultSet rows = query.executeQuery()) {
        tally.addAll(rows);
      }
    }
    tally.stopClock();
    people.client().connection.setAutoCommit(true);
    tally.expectRows((long) work.rows * work.queries(), work.title + " by " + side);
    return tally;
  }

  private static int requestsForOneFamily(People people) throws SQLException {
    String sql = people.sql(ONE_FAMILY, "").replace("?", "'" + People.id(People.PERSONS / 2) + "'");
    return people.client().lines("EXPLAIN ANALYZE " + sql).stream()
        .map(String::trim)
        .filter(line -> line.startsWith("Requests: "))
        .mapToInt(line -> Integer.parseInt(line.substring("Requests: ".length())))
        .sum();
  }
}
