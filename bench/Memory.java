package bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.function.UnaryOperator;

/** How long a new backend took over some work, and the most private memory that it held. */
record Memory(double millis, double megabytes) {
  static final int SCAN_TARGET_MB = 64;
  static final int LOOKUP_TARGET_MB = 8;
  static final int COPY_TARGET_MB = 128;

  static Memory ofScan(Orders table) throws Exception {
    System.err.println("memory: scanning " + table.fullName());
    try (PostgresClient client = new PostgresClient(table)) {
      return watch(
          client,
          () -> {
            Tally tally = new Tally();
            client.scan(tally);
            tally.expectRows(table.rows(), "the scan of " + table.fullName());
            return null;
          });
    }
  }

  static Memory ofLookups(Orders table, int count) throws Exception {
    System.err.printf("lookup-memory: %,d lookups%n", count);
    try (PostgresClient client = new PostgresClient(table)) {
      return watch(
          client,
          () -> {
            Tally tally = new Tally();
            for (Orders.Key key : table.randomKeys(new Random(1), count)) {
              client.lookup(key, tally);
            }
            tally.expectRows(count, "the lookups");
            return null;
          });
    }
  }

  static Memory ofCopy(WriteTable table, int rows) throws Exception {
    System.err.printf("copy: loading %,d rows%n", rows);
    WriteTable.Batch batch = table.newBatch(rows, 1);
    try (PostgresClient client = new PostgresClient(table.orders)) {
      Memory used =
          watch(
              client,
              () -> {
                client.load(batch, true);
                return null;
              });
      batch.verify(UnaryOperator.identity());
      return used;
    }
  }

  /** Linux keeps no high-water mark of RssAnon, so it is sampled. */
  private static Memory watch(PostgresClient client, Callable<Void> work) throws Exception {
    Path status = Path.of("/proc/" + client.backendPid() + "/status");
    FutureTask<Void> task = new FutureTask<>(work);
    Tally clock = new Tally();
    new Thread(task).start();

    long peak = 0;
    while (!task.isDone()) {
      peak = Math.max(peak, privateKilobytes(status));
      Thread.sleep(2);
    }
    clock.stopClock();
    task.get();
    return new Memory(clock.millis(), peak / 1024.0);
  }

  private static long privateKilobytes(Path status) throws IOException {
    return Files.readAllLines(status).stream()
        .filter(line -> line.startsWith("RssAnon:"))
        .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
        .sum();
  }
}
