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

  /** It takes minutes too, and runs only when it is asked for. */
  private static final String COPY = "copy";

  /** So does this. */
  private static final String LOOKUP_MEMORY = "lookup-memory";

  /** And this. */
  private static final String INDEX_GROWTH = "index-growth";

  private static final String INDEX_READS = "index-reads";
  private static final String INDEX_WRITES = "index-writes";
  private static final String INDEX_PAGES = "index-pages";
  private static final String TABLE_GROUP = "table-group";
  private static final String TPCH = "tpch";
  private static final String GATEWAY = "gateway";
  private static final String CHANGES = "changes";
  private static final String SWEEP = "sweep";

  /** Stands for all of {@link WriteWorkload#ALL}. */
  private static final String WRITES = "writes";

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
    known.addAll(QueryWorkload.ALL.stream().map(QueryWorkload::name).toList());
    known.addAll(List.of(SWEEP, GATEWAY, CHANGES, MEMORY, LOOKUP_MEMORY));
    known.addAll(WriteWorkload.ALL.stream().map(WriteWorkload::name).toList());
    known.addAll(List.of(WRITES, COPY, INDEX_READS, INDEX_GROWTH, INDEX_WRITES, INDEX_PAGES, TABLE_GROUP, TPCH));
    List<String> names = choose("workload", workloadList, known);
    List<String> sideNames =
        choose("side", sideList, Arrays.stream(Side.values()).map(Side::toString).toList());
    List<Side> sides = Arrays.stream(Side.values()).filter(s -> sideNames.contains(s.toString())).toList();
    boolean named = !workloadList.isBlank();

    Report report = new Report();
    read(names, sides, named, report);
    for (QueryWorkload workload : QueryWorkload.ALL) {
      if (names.contains(workload.name()) && !sides.equals(List.of(Side.HBASE))) {
        query(workload, sides, report);
      }
    }
    if (names.contains(SWEEP) && sides.contains(Side.PHX_FDW)) {
      Workload.TABLE.load();
      PostgresClient.importTables();
      try (PostgresClient client = new PostgresClient(Workload.TABLE)) {
        JoinSweep.run(client, report);
      }
    }
    if (names.contains(GATEWAY) && sides.contains(Side.PHX_FDW)) {
      Workload.TABLE.load();
      Gateway.race(Workload.TABLE, report);
    }
    if (names.contains(CHANGES) && sides.contains(Side.PHX_FDW)) {
      Workload.TABLE.load();
      Changes.race(Workload.TABLE, report);
    }
    if (named && names.contains(LOOKUP_MEMORY) && sides.contains(Side.PHX_FDW)) {
      lookUp(report);
    }
    for (boolean indexed : List.of(false, true)) {
      write(names, sides, indexed, report);
    }
    if (named && names.contains(COPY) && sides.contains(Side.PHX_FDW)) {
      copy(report);
    }
    for (int regions : IndexReads.REGIONS) {
      useIndexes(names, sides, named, regions, report);
    }
    if (names.contains(TABLE_GROUP) && !sides.equals(List.of(Side.HBASE))) {
      TableGroup.race(sides, report);
    }
    if (names.contains(TPCH) && !sides.equals(List.of(Side.HBASE))) {
      Tpch.race(sides, report);
    }
    report.print();
  }

  private static void useIndexes(List<String> names, List<Side> sides, boolean named, int regions, Report report)
      throws Exception {
    if (names.contains(INDEX_READS)) {
      IndexReads.race(regions, sides, report);
    }
    if (named && names.contains(INDEX_GROWTH) && sides.contains(Side.PHX_FDW)) {
      IndexReads.raceWithTenTimesTheRows(regions, report);
    }
    if (names.contains(INDEX_WRITES)) {
      IndexWrites.race(regions, sides, report);
    }
    if (names.contains(INDEX_PAGES) && sides.contains(Side.PHX_FDW)) {
      Pages.race(regions, report);
    }
  }

  private static void read(List<String> names, List<Side> sides, boolean named, Report report)
      throws Exception {
    List<Workload> chosen = Workload.ALL.stream().filter(w -> names.contains(w.name())).toList();
    if (chosen.isEmpty() && !names.contains(MEMORY)) {
      return;
    }
    List<Orders> tables = new ArrayList<>(List.of(Workload.TABLE));
    if (named && names.contains(MEMORY)) {
      tables.add(Orders.TEN_MILLION);
    }
    for (Orders table : tables) {
      table.load();
    }
    if (sides.contains(Side.PHX_FDW)) {
      PostgresClient.importTables();
    }

    Map<Side, Client> clients = new EnumMap<>(Side.class);
    for (Side side : sides) {
      clients.put(side, Client.open(side, Workload.TABLE));
    }
    for (Workload workload : chosen) {
      report.addTimes(workload.name(), workload.title(), workload.target(), workload.race(clients).run());
    }
    if (sides.contains(Side.PHX_FDW) && names.contains(MEMORY)) {
      for (Orders table : tables) {
        report.addMemory("scan", table.rows(), Memory.ofScan(table), Memory.SCAN_TARGET_MB);
      }
    }
    for (Client client : clients.values()) {
      client.close();
    }
  }

  private static void query(QueryWorkload workload, List<Side> sides, Report report) throws Exception {
    Orders table = workload.table();
    table.load();
    if (workload.isFar()) {
      DelayProxy.start();
    }
    Map<Side, SqlClient> clients = new EnumMap<>(Side.class);
    if (sides.contains(Side.PHX_FDW)) {
      if (workload.isFar()) {
        PostgresClient.importTables("masters '" + DelayProxy.address() + "'");
      } else {
        PostgresClient.importTables();
      }
      clients.put(Side.PHX_FDW, new PostgresClient(table));
    }
    if (sides.contains(Side.PHOENIX)) {
      clients.put(Side.PHOENIX, workload.isFar() ? PhoenixClient.throughProxy(table) : new PhoenixClient(table));
    }
    report.addTimes(workload.name(), workload.title(), workload.target(), workload.race(clients).run());
    for (Client client : clients.values()) {
      client.close();
    }
  }

  private static void write(List<String> names, List<Side> sides, boolean indexed, Report report)
      throws Exception {
    List<WriteWorkload> chosen =
        WriteWorkload.ALL.stream()
            .filter(w -> w.indexed() == indexed && (names.contains(w.name()) || names.contains(WRITES)))
            .toList();
    if (chosen.isEmpty() || sides.equals(List.of(Side.HBASE))) {
      return;
    }
    try (WriteTable table = new WriteTable(indexed)) {
      Map<Side, SqlClient> clients = new EnumMap<>(Side.class);
      if (sides.contains(Side.PHX_FDW)) {
        PostgresClient.importTables();
        clients.put(Side.PHX_FDW, new PostgresClient(table.orders));
      }
      if (sides.contains(Side.PHOENIX)) {
        clients.put(Side.PHOENIX, new PhoenixClient(table.orders));
      }
      for (WriteWorkload workload : chosen) {
        report.addTimes(workload.name(), workload.title(), workload.target(), workload.race(table, clients).run());
      }
      for (Client client : clients.values()) {
        client.close();
      }
    }
  }

  private static void lookUp(Report report) throws Exception {
    Workload.TABLE.load();
    for (boolean byGateway : List.of(false, true)) {
      if (byGateway) {
        PostgresClient.importTables(Gateway.serverOptions());
      } else {
        PostgresClient.importTables();
      }
      for (int count : List.of(10_000, 1_000_000)) {
        String verb = byGateway ? "look up, through the gateway," : "look up";
        report.addMemory(verb, count, Memory.ofLookups(Workload.TABLE, count), Memory.LOOKUP_TARGET_MB);
      }
    }
  }

  private static void copy(Report report) throws Exception {
    for (int rows : List.of(1_000_000, 5_000_000)) {
      try (WriteTable table = new WriteTable(false)) {
        PostgresClient.importTables();
        report.addMemory("COPY", rows, Memory.ofCopy(table, rows), Memory.COPY_TARGET_MB);
      }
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
