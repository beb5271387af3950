package bench;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** The results, as Markdown tables and a chart. */
final class Report {
  private final StringBuilder times = new StringBuilder();
  private final StringBuilder sweep = new StringBuilder();
  private final StringBuilder gateway = new StringBuilder();
  private final StringBuilder changes = new StringBuilder();
  private final StringBuilder ratios = new StringBuilder();
  private final StringBuilder requests = new StringBuilder();
  private final StringBuilder memory = new StringBuilder();
  private final StringBuilder tpch = new StringBuilder();
  private final Map<Tpch.Racer, Double> tpchTotals = new EnumMap<>(Tpch.Racer.class);
  private final Chart chart = new Chart();

  void addTimes(String name, String title, Target target, Map<Side, Double> medians) {
    double ours = medians.getOrDefault(Side.PHX_FDW, Double.NaN);
    double phoenix = medians.getOrDefault(Side.PHOENIX, Double.NaN);
    double hbase = medians.getOrDefault(Side.HBASE, Double.NaN);
    chart.add(name, phoenix / ours);
    times.append(
        row(
            title,
            number("%,.1f ms", ours),
            number("%,.1f ms", phoenix),
            number("%,.1f ms", hbase),
            number("%.2f×", phoenix / ours),
            number("%.2f×", hbase / ours),
            target.judge(ours, phoenix)));
  }

  void addSweep(int rows, JoinSweep.Plan chosen, int requests, Map<JoinSweep.Plan, Double> medians) {
    List<String> cells = new ArrayList<>(List.of(String.format("%,d", rows), chosen.node, String.valueOf(requests)));
    for (JoinSweep.Plan plan : JoinSweep.Plan.values()) {
      cells.add(number("%,.1f ms", medians.getOrDefault(plan, Double.NaN)));
    }
    double ratio = medians.get(JoinSweep.Plan.CHOSEN) / Collections.min(medians.values());
    cells.add(number("%.2f×", ratio) + Target.verdict(ratio <= JoinSweep.TARGET_RATIO));
    sweep.append(row(cells.toArray(new String[0])));
  }

  void addGateway(double ours, double happybase) {
    gateway.append(
        row(
            "scan every row and column",
            number("%,.1f ms", ours),
            number("%,.1f ms", happybase),
            number("%.2f×", happybase / ours),
            number("%.0f× happybase", Gateway.TARGET_RATIO) + Target.verdict(happybase / ours >= Gateway.TARGET_RATIO)));
  }

  void addChanges(double feed, double scan) {
    changes.append(
        row(
            String.format("list %,d recent changes", Changes.COUNT),
            number("%,.1f ms", feed),
            number("%,.1f ms", scan),
            number("%.3f", feed / scan),
            "under " + Changes.TARGET_SHARE + Target.verdict(feed / scan < Changes.TARGET_SHARE)));
  }

  /** Compares two of the sides, if the peer ran. */
  void addRatio(String title, Map<String, Double> medians, String side, String peer, Target target) {
    double ours = medians.getOrDefault(side, Double.NaN);
    Double theirs = medians.get(peer);
    if (theirs != null) {
      ratios.append(
          row(
              title,
              number("%,.3f ms", ours),
              peer,
              number("%,.3f ms", theirs),
              number("%,.2f×", theirs / ours),
              number("%.3f×", ours / theirs),
              target.judge(ours, theirs)));
    }
  }

  void addRequests(String title, int count, int target) {
    requests.append(row(title, String.valueOf(count), target + Target.verdict(count == target)));
  }

  void addMemory(String verb, int rows, Memory used, int targetMegabytes) {
    memory.append(
        row(
            String.format("%s %,d rows", verb, rows),
            number("%,.1f s", used.millis() / 1000),
            number("%.2f µs", used.millis() * 1000 / rows),
            number("%.1f MB", used.megabytes()),
            "under " + targetMegabytes + " MB" + Target.verdict(used.megabytes() < targetMegabytes)));
  }

  /** The verdict says why Phoenix has no time. It then has no total either. */
  void addTpch(String title, Map<Tpch.Racer, Double> medians, String verdict) {
    for (Tpch.Racer racer : Tpch.Racer.values()) {
      tpchTotals.merge(racer, medians.getOrDefault(racer, Double.NaN), Double::sum);
    }
    tpch.append(tpchRow(title, medians, verdict));
  }

  private static String tpchRow(String title, Map<Tpch.Racer, Double> millis, String verdict) {
    double ours = millis.getOrDefault(Tpch.Racer.ANALYZED, Double.NaN);
    double local = millis.get(Tpch.Racer.LOCAL);
    double phoenix = millis.getOrDefault(Tpch.Racer.PHOENIX, Double.NaN);
    return row(
        title,
        number("%,.0f ms", ours),
        number("%,.0f ms", millis.getOrDefault(Tpch.Racer.UNANALYZED, Double.NaN)),
        number("%,.0f ms", local),
        number("%,.0f ms", phoenix) + verdict,
        number("%.1f×", ours / local),
        number("%.2f×", phoenix / ours));
  }

  void print() throws IOException {
    print(times, "Work", "phx_fdw", "Phoenix JDBC", "HBase client", "vs Phoenix", "vs HBase", "Target");
    if (!times.isEmpty()) {
      System.out.printf(
          "%nMedians on %d cores. A ratio above 1 means that phx_fdw is faster.%n",
          Runtime.getRuntime().availableProcessors());
    }
    print(sweep, "Local rows", "Plan", "Requests", "Chosen", "Batched", "Loop", "Hash", "Merge", "vs the best, at most 1.5×");
    print(gateway, "Through a gateway", "phx_fdw", "happybase", "vs happybase", "Target");
    print(changes, "History", "phx_changes", "A full scan", "Share", "Target");
    print(ratios, "One statement", "phx_fdw", "Peer", "Its time", "Speed over it", "Time over it", "Target");
    print(requests, "Work", "Requests", "Target");
    print(memory, "Work", "Time", "Time per row", "Peak private memory of the backend", "Target");
    if (!tpch.isEmpty()) {
      tpch.append(tpchRow("all", tpchTotals, ""));
    }
    print(tpch, "Derived from TPC-H", "phx_fdw", "Without ANALYZE", "Local tables", "Phoenix JDBC", "Time over local", "vs Phoenix");
    if (!chart.isEmpty()) {
      Path file = Path.of(System.getenv("PHX_STATE"), "speed.svg");
      chart.write(file);
      System.out.println("\nThe chart is " + file);
    }
  }

  private static void print(StringBuilder rows, String... headings) {
    if (!rows.isEmpty()) {
      System.out.print("\n" + row(headings) + "| --- ".repeat(headings.length) + "|\n" + rows);
    }
  }

  private static String row(String... cells) {
    return "| " + String.join(" | ", cells) + " |\n";
  }

  private static String number(String format, double value) {
    return Double.isNaN(value) ? "" : String.format(format, value);
  }
}
