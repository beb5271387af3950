package bench;

import java.util.List;
import java.util.Map;
import java.util.Random;

/**
 * A piece of reading that every side does. To add one, add it to {@link #ALL}, and give {@link Client}
 * a method for it if none fits.
 *
 * @param name selects it in {@code make bench T=name}
 * @param rows how many each side must receive
 * @param warmUps untimed runs on each side; Phoenix keeps getting faster for 20,000 statements
 */
record Workload(String name, String title, long rows, int warmUps, Target target, Task task) {
  static final Orders TABLE = Orders.MILLION;
  private static final int ROUNDS = 9;

  static final List<Workload> ALL =
      List.of(
          new Workload(
              "scan",
              "scan every row and column",
              TABLE.rows(),
              3,
              Target.timesPhoenix(3),
              (side, client, random, tally) -> client.scan(tally)),
          new Workload(
              "lookups",
              "1,000 key lookups, one statement each",
              1_000,
              30,
              Target.timesPhoenix(3),
              (side, client, random, tally) -> {
                for (int i = 0; i < 1_000; i++) {
                  client.lookup(key(random), tally);
                }
              }),
          new Workload(
              "ranges",
              "1,000 ranges of 20 rows",
              1_000 * Orders.PER_CUSTOMER,
              30,
              Target.timesPhoenix(2.5),
              (side, client, random, tally) -> {
                for (int i = 0; i < 1_000; i++) {
                  client.range(key(random).customer(), tally);
                }
              }),
          new Workload(
              "keys",
              "10,000 keys in one statement",
              10_000,
              30,
              Target.NONE,
              (side, client, random, tally) ->
                  client.lookupMany(TABLE.randomCustomers(random, 10_000), key(random).order(), tally)),
          new Workload(
              "connect",
              "connect and run a first query",
              1,
              50,
              Target.underMillis(50),
              (side, client, random, tally) -> {
                try (Client fresh = Client.open(side, TABLE)) {
                  fresh.lookup(key(random), tally);
                  tally.stopClock();
                }
              }));

  interface Task {
    /** Within a round, every side's random gives the same numbers. */
    void run(Side side, Client client, Random random, Tally tally) throws Exception;
  }

  Race<Side> race(Map<Side, Client> clients) {
    return new Race<>(
        name,
        clients.keySet(),
        warmUps,
        ROUNDS,
        (side, seed) -> {
          Tally tally = new Tally();
          task.run(side, clients.get(side), new Random(seed), tally);
          tally.stopClock();
          tally.expectRows(rows, name + " on " + side);
          return tally;
        });
  }

  private static Orders.Key key(Random random) {
    return new Orders.Key(
        Orders.customer(random.nextInt(TABLE.customers())), 1 + random.nextInt(Orders.PER_CUSTOMER));
  }
}
