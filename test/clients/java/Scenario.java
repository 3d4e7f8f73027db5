import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;

/** What the scenario of ../scenario.ts needs with either generation of the Java driver. */
abstract class Scenario {
  static final String INSERT_KINDS =
      "INSERT INTO kinds (k, big, small, names, scores, place) VALUES (?, ?, ?, ?, ?, ?)";
  static final String INSERT = "INSERT INTO items (k, c, v) VALUES (?, ?, ?)";
  static final String SELECT = "SELECT c, v FROM items WHERE k = ?";
  static final List<String> FAULTY =
      List.of("SELEC 1", "SELECT * FROM missing", "CREATE TABLE items (k int PRIMARY KEY)");

  final String host;
  final int port;
  final String keyspace;
  final String version;
  final String compression;

  Scenario(String[] args) {
    host = args[0];
    port = Integer.parseInt(args[1]);
    keyspace = args[2];
    version = args[3];
    compression = args[4];
  }

  abstract void run() throws Exception;

  /** Exits by itself, since a driver's threads would outlive a failure. */
  void runAndExit() {
    try {
      run();
      System.exit(0);
    } catch (Throwable error) {
      error.printStackTrace();
      System.exit(1);
    }
  }

  static void fact(String name, Object... values) {
    System.out.println(name + "=" + Arrays.stream(values).map(String::valueOf).collect(Collectors.joining(" ")));
  }

  static ByteBuffer halfRandomBytes() {
    byte[] random = new byte[200_000];
    new Random(1).nextBytes(random);
    return ByteBuffer.wrap(Arrays.copyOf(random, 400_000));
  }

  static void awaitRestart() throws Exception {
    System.out.println("restart");
    System.in.read();
  }

  static <T> T eventually(Callable<T> attempt) throws Exception {
    long deadline = System.currentTimeMillis() + 60_000;
    while (true) {
      try {
        return attempt.call();
      } catch (RuntimeException error) {
        if (System.currentTimeMillis() > deadline) throw error;
        Thread.sleep(50);
      }
    }
  }
}
