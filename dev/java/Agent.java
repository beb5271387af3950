import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.security.MessageDigest;
import java.time.ZoneOffset;
import java.util.List;
import java.util.TimeZone;
import java.util.UUID;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;

/**
 * Keeps Phoenix's driver and HBase's client warm for the demo and the tests, since starting them
 * takes seconds. Usage: Agent PORT TOKEN_FILE ZOOKEEPER.
 *
 * <p>A client sends the token, then requests: a command and its arguments on one {@link Wire} line.
 * Each is answered by any number of "columns" and "row" lines, then "ok" or "error".
 */
public final class Agent {
    private static final int TOKEN_TIMEOUT_MS = 10_000;

    private final String token = UUID.randomUUID().toString();
    private final String url;
    private final Connection hbase;

    private Agent(String zookeeper) throws IOException {
        url = "jdbc:phoenix:" + zookeeper;
        hbase = ConnectionFactory.createConnection();
    }

    public static void main(String[] args) throws IOException {
        TimeZone.setDefault(TimeZone.getTimeZone(ZoneOffset.UTC));
        try (ServerSocket listener =
                new ServerSocket(Integer.parseInt(args[0]), 64, InetAddress.getByName("127.0.0.1"))) {
            Agent agent = new Agent(args[2]);
            agent.publishToken(Path.of(args[1]));
            while (true) {
                Socket socket = listener.accept();
                new Thread(() -> agent.serve(socket)).start();
            }
        }
    }

    /** Every local user can reach a loopback port, but only we can read a temporary file. */
    private void publishToken(Path file) throws IOException {
        Path draft = Files.createTempFile(file.getParent(), "token", null);
        Files.writeString(draft, token + "\n");
        Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
    }

    private boolean admits(Socket socket) throws IOException {
        byte[] expected = (token + "\n").getBytes(StandardCharsets.US_ASCII);
        socket.setSoTimeout(TOKEN_TIMEOUT_MS);
        byte[] given = socket.getInputStream().readNBytes(expected.length);
        socket.setSoTimeout(0);
        return MessageDigest.isEqual(expected, given);
    }

    private void serve(Socket socket) {
        try (socket) {
            if (!admits(socket)) {
                return;
            }
            Wire wire = new Wire(socket);
            wire.finish(null);
            try (PhoenixCommands phoenix = new PhoenixCommands(url, wire)) {
                HBaseCommands raw = new HBaseCommands(hbase, wire);
                for (List<String> request = wire.read(); request != null; request = wire.read()) {
                    wire.finish(answer(request, phoenix, raw));
                }
            }
        } catch (Exception e) {
            e.printStackTrace();
        }
    }

    /** Returns what went wrong, or null. */
    private String answer(List<String> request, PhoenixCommands phoenix, HBaseCommands raw) {
        List<String> args = request.subList(1, request.size());
        try {
            switch (request.get(0)) {
                case "tenant" -> phoenix.become(args.isEmpty() ? null : args.get(0));
                case "script" -> phoenix.script(args.get(0));
                case "batch" -> phoenix.batch(args.get(0), args.subList(1, args.size()));
                case "hbase" -> raw.run(args.get(0), args.get(1), args.subList(2, args.size()));
                case "cluster" -> ClusterCommands.run(hbase, args);
                // The clients' shutdown hooks would wait for a cluster that may be gone.
                case "stop" -> Runtime.getRuntime().halt(0);
                default -> throw new IllegalArgumentException("unknown command " + request.get(0));
            }
            return null;
        } catch (Exception e) {
            e.printStackTrace();
            return e.getMessage() == null ? e.toString() : e.getMessage();
        }
    }
}
