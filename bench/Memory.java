package bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.FutureTask;

/** The private memory of a backend that scans a table. */
final class Memory {
  static final int TARGET_MB = 64;

  /** Linux keeps no high-water mark of RssAnon, so it is sampled. */
  static double peakMegabytes(Orders table) throws Exception {
    System.err.println("memory: scanning " + table.fullName());
    try (PostgresClient client = new PostgresClient(table)) {
      Path status = Path.of("/proc/" + client.backendPid() + "/status");
      Tally tally = new Tally();
      FutureTask<Void> scan =
          new FutureTask<>(
              () -> {
                client.scan(tally);
                return null;
              });
      new Thread(scan).start();

      long peak = 0;
      while (!scan.isDone()) {
        peak = Math.max(peak, privateKilobytes(status));
        Thread.sleep(2);
      }
      scan.get();
      tally.expectRows(table.rows(), "the scan of " + table.fullName());
      return peak / 1024.0;
    }
  }

  private static long privateKilobytes(Path status) throws IOException {
    return Files.readAllLines(status).stream()
        .filter(line -> line.startsWith("RssAnon:"))
        .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
        .sum();
  }
}
