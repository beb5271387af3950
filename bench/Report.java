package bench;

import java.util.Map;

/** The results, as Markdown tables. */
final class Report {
  private final StringBuilder times = new StringBuilder();
  private final StringBuilder memory = new StringBuilder();

  void addTimes(Workload workload, Map<Side, Double> medians) {
    double ours = medians.getOrDefault(Side.PHX_FDW, Double.NaN);
    double phoenix = medians.getOrDefault(Side.PHOENIX, Double.NaN);
    double hbase = medians.getOrDefault(Side.HBASE, Double.NaN);
    times.append(
        row(
            workload.title(),
            number("%,.1f ms", ours),
            number("%,.1f ms", phoenix),
            number("%,.1f ms", hbase),
            number("%.2f×", phoenix / ours),
            number("%.2f×", hbase / ours),
            workload.target().judge(ours, phoenix)));
  }

  void addMemory(Orders table, double megabytes) {
    memory.append(
        row(
            String.format("%,d", table.rows()),
            number("%.1f MB", megabytes),
            "under " + Memory.TARGET_MB + " MB" + Target.verdict(megabytes < Memory.TARGET_MB)));
  }

  void print() {
    print(times, "Work", "phx_fdw", "Phoenix JDBC", "HBase client", "vs Phoenix", "vs HBase", "Target");
    if (!times.isEmpty()) {
      System.out.printf(
          "%nMedians of %d rounds on %d cores. A ratio above 1 means that phx_fdw is faster.%n",
          Race.ROUNDS, Runtime.getRuntime().availableProcessors());
    }
    print(memory, "Rows scanned", "Peak private memory of the backend", "Target");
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
