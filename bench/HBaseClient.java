package bench;

import java.io.IOException;
import java.math.BigDecimal;
import java.util.List;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.phoenix.schema.types.PDecimal;

/** HBase's Java client, with the table's layout written in by hand: no SQL and no catalog. */
final class HBaseClient implements Client {
  private static final byte[] SEPARATOR = {0};

  private final Connection connection = ConnectionFactory.createConnection();
  private final Table table;

  HBaseClient(Orders orders) throws IOException {
    table = connection.getTable(TableName.valueOf(orders.fullName()));
  }

  @Override
  public void scan(Tally tally) throws IOException {
    read(new Scan(), tally);
  }

  @Override
  public void lookup(Orders.Key key, Tally tally) throws IOException {
    read(table.get(get(key.customer(), key.order())), tally);
  }

  @Override
  public void range(String customer, Tally tally) throws IOException {
    read(new Scan().setStartStopRowForPrefixScan(Bytes.add(Bytes.toBytes(customer), SEPARATOR)), tally);
  }

  @Override
  public void lookupMany(List<String> customers, int order, Tally tally) throws IOException {
    for (Result row : table.get(customers.stream().map(customer -> get(customer, order)).toList())) {
      read(row, tally);
    }
  }

  @Override
  public void close() throws IOException {
    table.close();
    connection.close();
  }

  // Phoenix flips an integer's sign bit, so that its bytes sort as the numbers do.
  private static Get get(String customer, int order) {
    return new Get(
        Bytes.add(Bytes.toBytes(customer), SEPARATOR, Bytes.toBytes(order ^ Integer.MIN_VALUE)));
  }

  private static int integer(byte[] bytes, int offset) {
    return Bytes.toInt(bytes, offset) ^ Integer.MIN_VALUE;
  }

  private static String text(Cell cell) {
    return Bytes.toString(cell.getValueArray(), cell.getValueOffset(), cell.getValueLength());
  }

  private static BigDecimal decimal(Cell cell) {
    return (BigDecimal)
        PDecimal.INSTANCE.toObject(cell.getValueArray(), cell.getValueOffset(), cell.getValueLength());
  }

  private void read(Scan scan, Tally tally) throws IOException {
    try (ResultScanner scanner = table.getScanner(scan)) {
      for (Result row : scanner) {
        read(row, tally);
      }
    }
  }

  private static void read(Result row, Tally tally) {
    byte[] key = row.getRow();
    int order = key.length - Integer.BYTES;
    // Phoenix's empty cell comes first, then the columns as declared; none is ever NULL.
    Cell[] cells = row.rawCells();
    tally.add(
        Bytes.toString(key, 0, order - SEPARATOR.length),
        integer(key, order),
        decimal(cells[1]),
        text(cells[2]),
        integer(cells[3].getValueArray(), cells[3].getValueOffset()),
        text(cells[4]));
  }
}
