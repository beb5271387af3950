import java.io.IOException;
import java.util.List;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.HRegionLocation;
import org.apache.hadoop.hbase.ServerName;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.RegionInfo;
import org.apache.hadoop.hbase.client.RegionLocator;
import org.apache.hadoop.hbase.zookeeper.ZKUtil;
import org.apache.hadoop.hbase.zookeeper.ZKWatcher;

/** Operations on a cluster of several processes, each of which is named by its port. */
final class ClusterCommands {
    private static final long PATIENCE_MS = 120_000;
    private static final long PAUSE_MS = 100;

    private ClusterCommands() {}

    static void run(Connection connection, List<String> args) throws Exception {
        int port = Integer.parseInt(args.get(1));
        switch (args.get(0)) {
            case "expire" -> expire(connection, port);
            case "place" -> place(connection, port, TableName.valueOf(args.get(2)),
                    Integer.parseInt(args.get(3)), Integer.parseInt(args.get(4)));
            default -> throw new IllegalArgumentException("unknown cluster command " + args.get(0));
        }
    }

    /** Does at once what ZooKeeper would when the process's session had timed out. */
    private static void expire(Connection connection, int port) throws Exception {
        try (ZKWatcher zookeeper = new ZKWatcher(connection.getConfiguration(), "expire", null)) {
            if (port == connection.getConfiguration().getInt(HConstants.MASTER_PORT, 0)) {
                ZKUtil.deleteNodeFailSilent(zookeeper, zookeeper.getZNodePaths().masterAddressZNode);
            }
            String servers = zookeeper.getZNodePaths().rsZNode;
            for (String server : ZKUtil.listChildrenNoWatch(zookeeper, servers)) {
                if (ServerName.valueOf(server).getPort() == port) {
                    ZKUtil.deleteNodeFailSilent(zookeeper, servers + "/" + server);
                }
            }
        }
    }

    /** Moves every step-th region from the first. A server that has just joined may be passed over. */
    private static void place(Connection connection, int port, TableName table, int first, int step)
            throws Exception {
        Exception refusal = null;
        for (long end = System.currentTimeMillis() + PATIENCE_MS; System.currentTimeMillis() < end; ) {
            try (Admin admin = connection.getAdmin(); RegionLocator locator = connection.getRegionLocator(table)) {
                ServerName server =
                        admin.getRegionServers().stream().filter(s -> s.getPort() == port).findFirst().get();
                List<RegionInfo> held = admin.getRegions(server);
                List<HRegionLocation> locations = locator.getAllRegionLocations();
                boolean placed = true;
                for (int i = first; i < locations.size(); i += step) {
                    RegionInfo region = locations.get(i).getRegion();
                    if (!held.contains(region)) {
                        placed = false;
                        admin.move(region.getEncodedNameAsBytes(), server);
                    }
                }
                if (placed) {
                    return;
                }
            } catch (Exception e) {
                refusal = e;
                Thread.sleep(PAUSE_MS);
            }
        }
        throw new IOException("could not move " + table + " to port " + port + ": " + refusal, refusal);
    }
}
