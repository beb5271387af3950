package bench;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.locks.LockSupport;

/**
 * Relays the region server on loopback, a millisecond late in each direction. A client that starts
 * from {@link #address} stays with it, since the server's own is replaced in the replies.
 */
final class DelayProxy {
  private static final long DELAY_NANOS = 1_000_000;

  /** A reply that names servers is shorter than this. */
  private static final int MAX_REWRITTEN_BYTES = 64 * 1024;

  private static final int SERVER_PORT = Integer.parseInt(System.getenv("PHX_HBASE_PORT")) + 2;
  private static final int PORT = SERVER_PORT + 1;

  private static ServerSocket listener;

  private record Parcel(byte[] bytes, long due) {}

  /** Follows the last bytes, so that a hang-up does not overtake them. */
  private static final Parcel END = new Parcel(null, 0);

  private interface Work {
    void run() throws IOException, InterruptedException;
  }

  private interface Source {
    byte[] next(InputStream in) throws IOException;
  }

  /** It runs until the JVM ends, since Phoenix keeps its connections. */
  static void start() throws IOException {
    if (listener != null) {
      return;
    }
    listener = new ServerSocket(PORT, 50, InetAddress.getLoopbackAddress());
    spawn(
        listener,
        () -> {
          while (true) {
            Socket client = listener.accept();
            Socket server = new Socket(InetAddress.getLoopbackAddress(), SERVER_PORT);
            relay(client, server, DelayProxy::readSome);
            relay(server, client, DelayProxy::readReply);
          }
        });
  }

  static String address() {
    return "localhost:" + PORT;
  }

  private static void spawn(AutoCloseable resource, Work work) {
    Thread thread =
        new Thread(
            () -> {
              try (resource) {
                work.run();
              } catch (Exception e) {
                // One end has hung up, and closing the resource tells the other.
              }
            });
    thread.setDaemon(true);
    thread.start();
  }

  private static void relay(Socket from, Socket to, Source source) throws IOException {
    BlockingQueue<Parcel> parcels = new LinkedBlockingQueue<>();
    to.setTcpNoDelay(true);
    spawn(
        () -> parcels.put(END),
        () -> {
          while (true) {
            parcels.put(new Parcel(source.next(from.getInputStream()), System.nanoTime() + DELAY_NANOS));
          }
        });
    spawn(
        to,
        () -> {
          for (Parcel parcel = parcels.take(); parcel != END; parcel = parcels.take()) {
            while (System.nanoTime() < parcel.due()) {
              LockSupport.parkNanos(parcel.due() - System.nanoTime());
            }
            to.getOutputStream().write(parcel.bytes());
          }
        });
  }

  private static byte[] readSome(InputStream in) throws IOException {
    byte[] buffer = new byte[64 * 1024];
    return Arrays.copyOf(buffer, in.read(buffer));
  }

  private static byte[] readReply(InputStream in) throws IOException {
    DataInputStream data = new DataInputStream(in);
    int length = data.readInt();
    byte[] frame = ByteBuffer.allocate(Integer.BYTES + length).putInt(length).array();
    data.readFully(frame, Integer.BYTES, length);
    if (length > MAX_REWRITTEN_BYTES) {
      return frame;
    }
    return new String(frame, StandardCharsets.ISO_8859_1)
        .replace("localhost:" + SERVER_PORT, "localhost:" + PORT)
        .replace("localhost," + SERVER_PORT, "localhost," + PORT)
        .replace(inProtobuf(SERVER_PORT), inProtobuf(PORT))
        .getBytes(StandardCharsets.ISO_8859_1);
  }

  /** The host, and then the port as field 2. */
  private static String inProtobuf(int port) {
    StringBuilder bytes = new StringBuilder("localhost\u0010");
    for (; port > 0x7F; port >>= 7) {
      bytes.append((char) (port & 0x7F | 0x80));
    }
    return bytes.append((char) port).toString();
  }
}
