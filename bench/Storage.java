package bench;

import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.CompactionState;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.util.Bytes;

/** What the benchmark does to HBase tables, whoever made them. */
final class Storage {
  interface Loader {
    void load() throws Exception;
  }

  /** Loads and compacts the table, unless an earlier run finished doing so. */
  static void loadOnce(String name, Loader loader) throws Exception {
    Path done = Path.of(System.getenv("PHX_HBASE_DIR"), name + ".loaded");
    if (Files.exists(done)) {
      return;
    }
    System.err.println("Loading " + name + " (once)");
    loader.load();
    compact(name);
    Files.createFile(done);
  }

  static boolean exists(String name) throws Exception {
    try (Connection hbase = ConnectionFactory.createConnection();
        Admin admin = hbase.getAdmin()) {
      return admin.tableExists(TableName.valueOf(name));
    }
  }

  /** For a table of one region. The keys ascend. */
  static void split(String name, Iterable<String> keys) throws Exception {
    TableName table = TableName.valueOf(name);
    try (Connection hbase = ConnectionFactory.createConnection();
        Admin admin = hbase.getAdmin()) {
      for (String key : keys) {
        byte[] point = Bytes.toBytes(key);
        var holder = hbase.getRegionLocator(table).getRegionLocation(point, true).getRegion();
        admin.splitRegionAsync(holder.getRegionName(), point).get();
      }
    }
  }

  static void compact(String name) throws Exception {
    System.err.println("Compacting " + name);
    TableName table = TableName.valueOf(name);
    try (Connection hbase = ConnectionFactory.createConnection();
        Admin admin = hbase.getAdmin()) {
      admin.flush(table);
      // The request is only queued, and is dropped while another compaction holds the files.
      do {
        admin.majorCompact(table);
        do {
          Thread.sleep(2_000);
        } while (admin.getCompactionState(table) != CompactionState.NONE);
      } while (!hasOneFilePerFamily(admin, table));
    }
  }

  private static boolean hasOneFilePerFamily(Admin admin, TableName table) throws Exception {
    for (var server : admin.getRegionServers()) {
      for (var region : admin.getRegionMetrics(server, table)) {
        if (region.getStoreFileCount() > region.getStoreCount()) {
          return false;
        }
      }
    }
    return true;
  }
}
