package bench;

import java.sql.SQLException;
import java.util.Iterator;
import java.util.stream.Stream;

/** Orders in a plain HBase table, which Phoenix does not know. */
record PlainOrders(Orders orders) {
  static final String INDEX = "by_quantity";
  static final String INDEXED = "quantity, amount";
  static final String INCLUDED = "status";

  private static final int ROWS_PER_COPY = 500_000;

  /** Maps the table in the benchmark's database. Any more columns start with a comma. */
  PostgresClient open(String moreColumns) throws Exception {
    PostgresClient client = new PostgresClient(orders);
    client.run(
        """
        CREATE FOREIGN TABLE %1$s (
          customer_id text COLLATE "C", order_id int, amount numeric(12, 2) NOT NULL, status text,
          quantity int NOT NULL, note text %2$s
        ) SERVER hbase OPTIONS (hbase_table '%1$s', primary_key 'customer_id, order_id');
        SET phx_fdw.writer_wait = 0"""
            .formatted(orders.fullName(), moreColumns));
    return client;
  }

  /** The same, once the table has the rows that Phoenix's would have. */
  PostgresClient openLoaded(boolean indexed) throws Exception {
    PostgresClient client = open("");
    Storage.loadOnce(
        orders.fullName(),
        () -> {
          client.createPlainTable(orders.fullName(), orders.splitPoints());
          Iterator<Order> all = orders.all().iterator();
          for (int left = orders.rows(); left > 0; left -= ROWS_PER_COPY) {
            client.load(Stream.generate(all::next).limit(Math.min(left, ROWS_PER_COPY))::iterator, false);
          }
          if (indexed) {
            createIndex(client);
          }
        });
    return client;
  }

  void createIndex(PostgresClient client) throws SQLException {
    client.run("SELECT phx_create_index('%s', '%s', '%s', '%s')".formatted(orders.fullName(), INDEX, INDEXED, INCLUDED));
  }

  /** The same index on a Phoenix table. The kind is LOCAL or empty. */
  static String phoenixIndex(Orders table, String kind) {
    return "CREATE %s INDEX %s_I ON %s (%s) INCLUDE (%s)"
        .formatted(kind, table.name(), table.fullName(), INDEXED, INCLUDED);
  }
}
