package bench;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Runs the workloads that the arguments name, on the sides that SIDES names; by default, all. */
public final class Bench {
  /** Its larger table takes minutes to load, so that is left out unless it is asked for. */
  private static final String MEMORY = "memory";

  public static void main(String[] args) {
    Locale.setDefault(Locale.ROOT);
    // The clients' own threads would keep the JVM alive.
    try {
      run(String.join(" ", args), System.getenv().getOrDefault("SIDES", ""));
      System.exit(0);
    } catch (Exception | Error e) {
      e.printStackTrace();
      System.exit(1);
    }
  }

  private static void run(String workloadList, String sideList) throws Exception {
    List<String> known = new ArrayList<>(Workload.ALL.stream().map(Workload::name).toList());
    known.add(MEMORY);
    List<String> names = choose("workload", workloadList, known);
    List<String> sides =
        choose("side", sideList, Arrays.stream(Side.values()).map(Side::toString).toList());
    boolean ours = sides.contains(Side.PHX_FDW.toString());

    List<Orders> tables = new ArrayList<>(List.of(Workload.TABLE));
    if (!workloadList.isBlank() && names.contains(MEMORY)) {
      tables.add(Orders.TEN_MILLION);
    }
    for (Orders table : tables) {
      table.load();
    }
    if (ours) {
      PostgresClient.importTables();
    }

    Map<Side, Client> clients = new EnumMap<>(Side.class);
    for (Side side : Side.values()) {
      if (sides.contains(side.toString())) {
        clients.put(side, Client.open(side, Workload.TABLE));
      }
    }
    Report report = new Report();
    for (Workload workload : Workload.ALL) {
      if (names.contains(workload.name())) {
        report.addTimes(workload, new Race(workload, clients).run());
      }
    }
    if (ours && names.contains(MEMORY)) {
      for (Orders table : tables) {
        report.addMemory(table, Memory.peakMegabytes(table));
      }
    }
    report.print();
    for (Client client : clients.values()) {
      client.close();
    }
  }

  /** Splits a list at spaces and commas. An empty one means all that are known. */
  private static List<String> choose(String kind, String list, List<String> known) {
    List<String> chosen = list.isBlank() ? known : List.of(list.trim().split("[ ,]+"));
    for (String name : chosen) {
      if (!known.contains(name)) {
        System.err.printf("error: no %s \"%s\"; there are %s%n", kind, name, String.join(", ", known));
        System.exit(2);
      }
    }
    return chosen;
  }
}
