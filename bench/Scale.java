package bench;

/** PHX_BENCH_SHRINK divides the counts of rows and statements of the workloads on indexes and groups, and the rounds of tpch. */
final class Scale {
  private static final int DIVISOR = Integer.parseInt(System.getenv().getOrDefault("PHX_BENCH_SHRINK", "1"));

  static int of(int fullSize) {
    return Math.max(fullSize / DIVISOR, 1);
  }
}
