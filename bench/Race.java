package bench;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Times a workload on each side in turn, and checks that all received the same. */
record Race<S>(String name, Set<S> sides, int warmUps, int rounds, Trial<S> trial) {
  interface Trial<S> {
    /** Within a round, every side gets the same seed. That of a warm-up is negative. */
    Tally run(S side, int seed) throws Exception;
  }

  /** Returns each side's median in milliseconds. */
  Map<S, Double> run() throws Exception {
    List<S> order = new ArrayList<>(sides);
    Map<S, List<Double>> times = new LinkedHashMap<>();
    for (S side : order) {
      warmUp(side);
      times.put(side, new ArrayList<>());
    }

    for (int round = 1; round <= rounds; round++) {
      Map<S, Long> checksums = new LinkedHashMap<>();
      StringBuilder progress = new StringBuilder(name + ": round " + round);
      for (S side : order) {
        Tally tally = trial.run(side, round);
        times.get(side).add(tally.millis());
        checksums.put(side, tally.checksum);
        progress.append(String.format(", %s %.1f ms", side, tally.millis()));
      }
      System.err.println(progress);
      if (checksums.values().stream().distinct().count() > 1) {
        throw new IllegalStateException(name + ": checksums differ: " + checksums);
      }
      // Whoever goes first finds the caches coldest, so take turns.
      Collections.rotate(order, 1);
    }

    Map<S, Double> medians = new LinkedHashMap<>();
    times.forEach((side, all) -> medians.put(side, all.stream().sorted().toList().get(rounds / 2)));
    return medians;
  }

  /** The same for one of the statements, of which each run has that many. */
  Map<S, Double> runEach(int statements) throws Exception {
    Map<S, Double> medians = run();
    medians.replaceAll((side, millis) -> millis / statements);
    return medians;
  }

  private void warmUp(S side) throws Exception {
    if (warmUps > 0) {
      System.err.println(name + ": warming up " + side);
    }
    for (int run = 1; run <= warmUps; run++) {
      trial.run(side, -run);
    }
  }
}
