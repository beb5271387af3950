package bench;

import java.io.BufferedReader;
import java.io.Writer;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;

/** A scan through the Thrift2 gateway, beside happybase's through the Thrift1 gateway. */
final class Gateway {
  static final double TARGET_RATIO = 2;
  private static final String OURS = "phx_fdw";
  private static final String THEIRS = "happybase";
  private static final int WARM_UPS = 2;
  private static final int ROUNDS = 5;

  /** Returns its address. */
  private static String start(String mode) throws Exception {
    return Script.ask("dev/gateway", "start", mode);
  }

  static String serverOptions() throws Exception {
    return "thrift '" + start("buffered-binary") + "'";
  }

  static void race(Orders table, Report report) throws Exception {
    PostgresClient.importTables(serverOptions());
    Process python = Script.launch("bench/happybase", start("thrift1"), table.fullName());
    try (PostgresClient client = new PostgresClient(table);
        Writer orders = python.outputWriter();
        BufferedReader counts = python.inputReader()) {
      Race.Trial<String> scan =
          (side, seed) -> {
            Tally tally = new Tally();
            if (side.equals(OURS)) {
              client.scan(tally);
            } else {
              orders.append('\n').flush();
              tally.rows = Long.parseLong(counts.readLine());
            }
            tally.stopClock();
            tally.expectRows(table.rows(), "the scan by " + side);
            tally.checksum = 0; // happybase decodes nothing
            return tally;
          };
      Map<String, Double> medians =
          new Race<>("gateway", new LinkedHashSet<>(List.of(OURS, THEIRS)), WARM_UPS, ROUNDS, scan).run();
      report.addGateway(medians.get(OURS), medians.get(THEIRS));
    }
  }
}
