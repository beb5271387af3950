package bench;

import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/**
 * Writing that both SQL sides do, each run with keys of its own.
 *
 * @param name selects it in {@code make bench T=name}
 */
record WriteWorkload(String name, String title, boolean indexed, Work work, Target target) {
  static final List<WriteWorkload> ALL =
      List.of(
          new WriteWorkload("upserts", "100,000 upserts", false, Work.UPSERTS, Target.timesPhoenix(3)),
          new WriteWorkload(
              "inserts", "100,000 inserts that detect duplicates", false, Work.INSERTS, Target.timesPhoenix(2)),
          new WriteWorkload(
              "indexed-upserts", "100,000 upserts, with a global index", true, Work.UPSERTS, Target.NONE),
          new WriteWorkload(
              "indexed-inserts", "100,000 inserts, with a global index", true, Work.INSERTS, Target.NONE),
          new WriteWorkload("insert", "1,000 single-row INSERTs", false, Work.INSERT, Target.NONE),
          new WriteWorkload("update", "1,000 single-row UPDATEs", false, Work.UPDATE, Target.NONE),
          new WriteWorkload("delete", "1,000 single-row DELETEs", false, Work.DELETE, Target.NONE));

  private static final String NEW_STATUS = "lost";
  private static final int WARM_UP_ROWS = 30_000;

  enum Work {
    UPSERTS(100_000, 1, 3),
    INSERTS(100_000, 1, 3),
    INSERT(1_000, 3, 3),
    UPDATE(1_000, 3, 3),
    DELETE(1_000, 3, 3);

    final int rows;
    final int warmUps;
    final int rounds;

    Work(int rows, int warmUps, int rounds) {
      this.rows = rows;
      this.warmUps = warmUps;
      this.rounds = rounds;
    }
  }

  Race<Side> race(WriteTable table, Map<Side, SqlClient> clients) {
    return new Race<>(
        name,
        clients.keySet(),
        work.warmUps,
        work.rounds,
        (side, seed) -> {
          int rows = seed < 0 ? Math.min(work.rows, WARM_UP_ROWS) : work.rows;
          return once(clients.get(side), table.newBatch(rows, seed));
        });
  }

  private Tally once(SqlClient client, WriteTable.Batch batch) throws Exception {
    if (work == Work.UPDATE || work == Work.DELETE) {
      client.load(batch, false);
    }

    Tally clock = new Tally();
    if (work == Work.UPSERTS || work == Work.INSERTS) {
      client.load(batch, work == Work.INSERTS);
    } else {
      for (Order order : batch) {
        switch (work) {
          case INSERT -> client.insert(order);
          case UPDATE -> client.setStatus(order, NEW_STATUS);
          default -> client.delete(order);
        }
      }
    }
    clock.stopClock();

    batch.verify(
        switch (work) {
          case UPDATE -> order -> order.withStatus(NEW_STATUS);
          case DELETE -> order -> null;
          default -> UnaryOperator.identity();
        });
    return clock;
  }
}
