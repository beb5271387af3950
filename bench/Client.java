package bench;

import java.util.List;

/** One side's connection to a table. Each method reads every value of its rows into the tally. */
interface Client extends AutoCloseable {
  static Client open(Side side, Orders table) throws Exception {
    return switch (side) {
      case PHX_FDW -> new PostgresClient(table);
      case PHOENIX -> new PhoenixClient(table);
      case HBASE -> new HBaseClient(table);
    };
  }

  void scan(Tally tally) throws Exception;

  void lookup(Orders.Key key, Tally tally) throws Exception;

  /** All orders of one customer. */
  void range(String customer, Tally tally) throws Exception;

  /** One order of each customer, in one statement. */
  void lookupMany(List<String> customers, int order, Tally tally) throws Exception;
}
