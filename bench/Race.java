package bench;

import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** Times a workload on each side in turn, and checks that all received the same. */
record Race(Workload workload, Map<Side, Client> clients) {
  static final int ROUNDS = 9;

  /** Returns each side's median in milliseconds. */
  Map<Side, Double> run() throws Exception {
    List<Side> order = new ArrayList<>(clients.keySet());
    Map<Side, List<Double>> times = new EnumMap<>(Side.class);
    for (Side side : order) {
      warmUp(side);
      times.put(side, new ArrayList<>());
    }

    for (int round = 1; round <= ROUNDS; round++) {
      Map<Side, Long> checksums = new EnumMap<>(Side.class);
      StringBuilder progress = new StringBuilder(workload.name() + ": round " + round);
      for (Side side : order) {
        Tally tally = once(side, round);
        times.get(side).add(tally.millis());
        checksums.put(side, tally.checksum);
        progress.append(String.format(", %s %.1f ms", side, tally.millis()));
      }
      System.err.println(progress);
      if (checksums.values().stream().distinct().count() > 1) {
        throw new IllegalStateException(workload.name() + ": checksums differ: " + checksums);
      }
      // Whoever goes first finds the caches coldest, so take turns.
      Collections.rotate(order, 1);
    }

    Map<Side, Double> medians = new EnumMap<>(Side.class);
    times.forEach((side, all) -> medians.put(side, all.stream().sorted().toList().get(ROUNDS / 2)));
    return medians;
  }

  private void warmUp(Side side) throws Exception {
    System.err.println(workload.name() + ": warming up " + side);
    for (int run = 1; run <= workload.warmUps(); run++) {
      once(side, -run);
    }
  }

  private Tally once(Side side, int seed) throws Exception {
    Tally tally = new Tally();
    workload.task().run(side, clients.get(side), new Random(seed), tally);
    tally.stopClock();
    tally.expectRows(workload.rows(), workload.name() + " on " + side);
    return tally;
  }
}
