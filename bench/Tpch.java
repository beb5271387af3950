package bench;

import java.math.BigDecimal;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/** Queries derived from TPC-H: through phx_fdw, on local tables, and in Phoenix. */
final class Tpch {
  private static final int ROUNDS = Scale.of(3);
  private static final int PHOENIX_SECONDS = 60;

  /** Phoenix cuts an average off after four places. */
  private static final BigDecimal PHOENIX_TOLERANCE = new BigDecimal("0.0001");

  /** Phoenix goes first, so that little is run again without it if it fails. */
  enum Racer {
    PHOENIX("tpch"),
    ANALYZED("analyzed"),
    UNANALYZED("unanalyzed"),
    LOCAL("local");

    /** Where its large tables are. */
    final String schema;

    Racer(String schema) {
      this.schema = schema;
    }
  }

  /** Phoenix's failures are reported, and do not fail the run. */
  private static final class PhoenixFailure extends Exception {
    PhoenixFailure(String verdict, Exception cause) {
      super(verdict, cause);
    }
  }

  private final PostgresClient postgres;
  private final PhoenixClient phoenix;

  private Tpch(PostgresClient postgres, PhoenixClient phoenix) {
    this.postgres = postgres;
    this.phoenix = phoenix;
  }

  /** The local tables give the answers, and take part whatever the sides. */
  static void race(List<Side> sides, Report report) throws Exception {
    Set<Racer> racers = EnumSet.of(Racer.LOCAL);
    if (sides.contains(Side.PHX_FDW)) {
      racers.addAll(List.of(Racer.ANALYZED, Racer.UNANALYZED));
    }
    if (sides.contains(Side.PHOENIX)) {
      racers.add(Racer.PHOENIX);
    }

    PostgresClient.importTables();
    try (PostgresClient postgres = new PostgresClient(Orders.MILLION);
        PhoenixClient phoenix = new PhoenixClient(Orders.MILLION)) {
      load(postgres);
      Tpch tpch = new Tpch(postgres, phoenix);
      for (TpchQuery query : TpchQuery.all()) {
        tpch.race(query, EnumSet.copyOf(racers), report);
      }
    }
  }

  private static void load(PostgresClient postgres) throws Exception {
    Path data = Path.of(Script.ask("bench/tpchgen"));
    System.err.println("tpch: loading the local tables");
    for (Racer racer : List.of(Racer.ANALYZED, Racer.UNANALYZED, Racer.LOCAL)) {
      postgres.run("CREATE SCHEMA " + racer.schema);
    }
    for (TpchTable table : TpchTable.ALL) {
      table.loadIntoPhoenix(postgres, data);
      table.loadLocally(postgres, Racer.LOCAL.schema, data);
      if (table.isLarge()) {
        table.importInto(postgres, Racer.UNANALYZED.schema);
        table.importInto(postgres, Racer.ANALYZED.schema);
        postgres.run("ANALYZE " + Racer.ANALYZED.schema + "." + table.name());
      }
    }
  }

  private void race(TpchQuery query, Set<Racer> racers, Report report) throws Exception {
    List<List<String>> answer = ask(Racer.LOCAL, query);
    if (answer.isEmpty() || answer.get(0).contains(null)) {
      throw new IllegalStateException("query " + query.number() + " finds nothing in the local tables");
    }

    Race.Trial<Racer> trial = (racer, seed) -> once(racer, query, answer);
    String name = "tpch " + query.number();
    String verdict = "";
    Map<Racer, Double> medians = new EnumMap<>(Racer.class);
    try {
      medians.putAll(new Race<>(name, racers, 0, ROUNDS, trial).run());
    } catch (PhoenixFailure failure) {
      verdict = failure.getMessage();
      System.err.println(name + ": Phoenix: " + verdict + ": " + failure.getCause());
      racers.remove(Racer.PHOENIX);
      medians.putAll(new Race<>(name, racers, 0, ROUNDS, trial).run());
    }
    report.addTpch(query.title(), medians, verdict);
  }

  private Tally once(Racer racer, TpchQuery query, List<List<String>> answer) throws Exception {
    Tally clock = new Tally();
    List<List<String>> rows = ask(racer, query);
    clock.stopClock();
    if (racer == Racer.PHOENIX ? !isClose(rows, answer) : !rows.equals(answer)) {
      IllegalStateException difference =
          new IllegalStateException(
              "query %d on %s gave %s instead of %s".formatted(query.number(), racer, rows, answer));
      throw racer == Racer.PHOENIX ? new PhoenixFailure("wrong answer", difference) : difference;
    }
    return clock;
  }

  private List<List<String>> ask(Racer racer, TpchQuery query) throws SQLException, PhoenixFailure {
    if (racer != Racer.PHOENIX) {
      postgres.run("SET search_path = " + racer.schema + ", " + Racer.LOCAL.schema);
      return postgres.rows(query.postgres(), 0);
    }
    Tally clock = new Tally();
    try {
      return phoenix.rows(query.phoenix(), PHOENIX_SECONDS);
    } catch (SQLException | RuntimeException e) {
      clock.stopClock();
      throw new PhoenixFailure(clock.millis() < PHOENIX_SECONDS * 1000 ? "failed" : "over " + PHOENIX_SECONDS + " s", e);
    }
  }

  private static boolean isClose(List<List<String>> rows, List<List<String>> answer) {
    List<String> values = rows.stream().flatMap(List::stream).toList();
    List<String> wanted = answer.stream().flatMap(List::stream).toList();
    return values.size() == wanted.size()
        && IntStream.range(0, values.size()).allMatch(i -> isClose(values.get(i), wanted.get(i)));
  }

  /** Phoenix prints a day with its time, and an integer with commas. */
  private static boolean isClose(String value, String wanted) {
    if (value != null && wanted.matches("-?\\d+(\\.\\d+)?")) {
      BigDecimal error = new BigDecimal(value.replace(",", "")).subtract(new BigDecimal(wanted));
      return error.abs().compareTo(PHOENIX_TOLERANCE) <= 0;
    }
    return wanted.equals(value) || (wanted + " 00:00:00.000").equals(value);
  }
}
