import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.Callable;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.ColumnFamilyDescriptorBuilder;
import org.apache.hadoop.hbase.client.CompactionState;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.Delete;
import org.apache.hadoop.hbase.client.Put;
import org.apache.hadoop.hbase.client.RegionInfo;
import org.apache.hadoop.hbase.client.Result;
import org.apache.hadoop.hbase.client.ResultScanner;
import org.apache.hadoop.hbase.client.Scan;
import org.apache.hadoop.hbase.client.Table;
import org.apache.hadoop.hbase.client.TableDescriptorBuilder;
import org.apache.hadoop.hbase.security.access.Permission;
import org.apache.hadoop.hbase.security.access.UserPermission;
import org.apache.hadoop.hbase.util.Bytes;

/**
 * Operations on one HBase table, behind Phoenix's back. Each returns when it has taken effect. A cell
 * is five fields: row, family, qualifier, value and timestamp, with all bytes but the family in hex.
 */
final class HBaseCommands {
    private static final HexFormat HEX = HexFormat.of();
    private static final int CELL_FIELDS = 5;
    private static final int CELLS_PER_PUT = 20_000;
    private static final long PATIENCE_MS = 90_000;
    private static final long PAUSE_MS = 200;

    private final Connection connection;
    private final Wire wire;

    HBaseCommands(Connection connection, Wire wire) {
        this.connection = connection;
        this.wire = wire;
    }

    void run(String command, String tableName, List<String> args) throws Exception {
        TableName name = TableName.valueOf(tableName);
        try (Admin admin = connection.getAdmin(); Table table = connection.getTable(name)) {
            switch (command) {
                case "create" -> create(admin, name, args);
                case "put" -> put(table, args);
                case "widen" -> widen(table, args);
                case "delete" -> delete(table, args);
                case "empty" -> empty(table);
                case "increment" -> increment(table, args);
                case "describe" -> wire.write("row", List.of(admin.getDescriptor(name).toString()));
                case "dump" -> dump(table);
                case "regions" -> listRegions(admin, name);
                case "split" -> split(admin, name, HEX.parseHex(args.get(0)));
                case "merge" -> merge(admin, name);
                case "reopen" -> reopen(admin, name);
                case "flush" -> admin.flush(name);
                case "compact" -> compact(admin, name);
                case "disable" -> admin.disableTable(name);
                case "enable" -> admin.enableTable(name);
                case "drop" -> drop(admin, name);
                case "grant" -> grant(admin, name, args.get(0), args.get(1));
                case "tables" -> listTables(admin, tableName);
                default -> throw new IllegalArgumentException("unknown HBase command " + command);
            }
        }
    }

    /** A family such as "f:3" keeps that many versions. */
    private static void create(Admin admin, TableName name, List<String> families) throws IOException {
        TableDescriptorBuilder table = TableDescriptorBuilder.newBuilder(name);
        for (String family : families) {
            String[] nameAndVersions = (family + ":1").split(":");
            table.setColumnFamily(ColumnFamilyDescriptorBuilder.newBuilder(Bytes.toBytes(nameAndVersions[0]))
                    .setMaxVersions(Integer.parseInt(nameAndVersions[1]))
                    .build());
        }
        admin.createTable(table.build());
    }

    /** A cell whose timestamp is "now" gets the server's. */
    private static void put(Table table, List<String> fields) throws IOException {
        List<Put> puts = new ArrayList<>();
        for (int i = 0; i < fields.size(); i += CELL_FIELDS) {
            List<String> cell = fields.subList(i, i + CELL_FIELDS);
            long timestamp = cell.get(4).equals("now") ? Long.MAX_VALUE : Long.parseLong(cell.get(4));
            puts.add(new Put(HEX.parseHex(cell.get(0))).addColumn(
                    Bytes.toBytes(cell.get(1)), HEX.parseHex(cell.get(2)), timestamp, HEX.parseHex(cell.get(3))));
        }
        table.put(puts);
    }

    /** Takes a row and a family. */
    private static void delete(Table table, List<String> fields) throws IOException {
        table.delete(new Delete(HEX.parseHex(fields.get(0))).addFamily(Bytes.toBytes(fields.get(1))));
    }

    /** Gives a row and family that many cells, each with its number as qualifier and value. */
    private static void widen(Table table, List<String> fields) throws IOException {
        int count = Integer.parseInt(fields.get(2));
        for (int next = 0; next < count; ) {
            Put put = new Put(HEX.parseHex(fields.get(0)));
            do {
                byte[] number = Bytes.toBytes(Integer.toString(10_000_000 + next).substring(1));
                put.addColumn(Bytes.toBytes(fields.get(1)), number, number);
            } while (++next < count && next % CELLS_PER_PUT != 0);
            table.put(put);
        }
    }

    /** Returns once the clock has passed the delete markers. */
    private static void empty(Table table) throws Exception {
        try (ResultScanner rows = table.getScanner(new Scan())) {
            for (Result row : rows) {
                long newest = Arrays.stream(row.rawCells()).mapToLong(Cell::getTimestamp).max().getAsLong();
                table.delete(new Delete(row.getRow(), Math.max(newest, System.currentTimeMillis())));
            }
        }
        Thread.sleep(2);
    }

    /** Adds 1 to a counter, given as row, family and qualifier, as many times as the last field says. */
    private static void increment(Table table, List<String> fields) throws IOException {
        for (int i = Integer.parseInt(fields.get(3)); i > 0; i--) {
            table.incrementColumnValue(
                    HEX.parseHex(fields.get(0)), Bytes.toBytes(fields.get(1)), HEX.parseHex(fields.get(2)), 1);
        }
    }

    private void dump(Table table) throws IOException {
        try (ResultScanner rows = table.getScanner(new Scan())) {
            for (Result row : rows) {
                for (Cell cell : row.rawCells()) {
                    wire.write("row", List.of(
                            HEX.formatHex(row.getRow()),
                            Bytes.toString(CellUtil.cloneFamily(cell)),
                            HEX.formatHex(CellUtil.cloneQualifier(cell)),
                            HEX.formatHex(CellUtil.cloneValue(cell)),
                            Long.toString(cell.getTimestamp())));
                }
            }
        }
    }

    /** Replaces the user's rights by those given as letters of RWXCA. */
    private static void grant(Admin admin, TableName name, String user, String rights) throws IOException {
        Permission permission = Permission.newBuilder(name).withActionCodes(Bytes.toBytes(rights)).build();
        admin.grant(new UserPermission(user, permission), false);
    }

    private void listTables(Admin admin, String prefix) throws IOException {
        for (TableName name : admin.listTableNames()) {
            if (name.getNameAsString().startsWith(prefix)) {
                wire.write("row", List.of(name.getNameAsString()));
            }
        }
    }

    private void listRegions(Admin admin, TableName name) throws IOException {
        for (RegionInfo region : regions(admin, name)) {
            wire.write("row", List.of(region.getEncodedName(), HEX.formatHex(region.getStartKey())));
        }
    }

    private static List<RegionInfo> regions(Admin admin, TableName name) throws IOException {
        return admin.getRegions(name).stream()
                .filter(region -> !region.isSplit())
                .sorted(Comparator.comparing(RegionInfo::getStartKey, Bytes.BYTES_COMPARATOR))
                .toList();
    }

    private static void split(Admin admin, TableName name, byte[] key) throws Exception {
        reshape(admin, name, () -> {
            RegionInfo holder = regions(admin, name).stream().filter(r -> r.containsRow(key)).findFirst().get();
            if (!Arrays.equals(holder.getStartKey(), key)) {
                admin.splitRegionAsync(holder.getRegionName(), key).get();
            }
            return regions(admin, name).stream().anyMatch(r -> Arrays.equals(r.getStartKey(), key));
        });
    }

    /** Merges all of the table's regions into one. */
    private static void merge(Admin admin, TableName name) throws Exception {
        reshape(admin, name, () -> {
            byte[][] all = regions(admin, name).stream().map(RegionInfo::getRegionName).toArray(byte[][]::new);
            if (all.length > 1) {
                admin.mergeRegionsAsync(all, false).get();
            }
            return regions(admin, name).size() == 1;
        });
    }

    /** HBase refuses to reshape a region until compaction has freed it of its parent's files. */
    private static void reshape(Admin admin, TableName name, Callable<Boolean> attempt) throws Exception {
        Exception refusal = null;
        for (long end = System.currentTimeMillis() + PATIENCE_MS; System.currentTimeMillis() < end; ) {
            try {
                if (attempt.call()) {
                    return;
                }
            } catch (Exception e) {
                refusal = e;
            }
            compact(admin, name);
        }
        throw new IOException("could not reshape " + name + ": " + refusal, refusal);
    }

    /** With a single region server, this is what a move amounts to. */
    private static void reopen(Admin admin, TableName name) throws IOException {
        for (RegionInfo region : regions(admin, name)) {
            admin.unassign(region.getRegionName());
            admin.assign(region.getRegionName());
        }
    }

    private static void compact(Admin admin, TableName name) throws Exception {
        admin.flush(name);
        admin.majorCompact(name);
        do {
            Thread.sleep(PAUSE_MS);
        } while (admin.getCompactionState(name) != CompactionState.NONE);
    }

    private static void drop(Admin admin, TableName name) throws IOException {
        if (!admin.tableExists(name)) {
            return;
        }
        if (admin.isTableEnabled(name)) {
            admin.disableTable(name);
        }
        admin.deleteTable(name);
    }
}
