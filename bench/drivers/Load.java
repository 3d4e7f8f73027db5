import static com.datastax.oss.driver.api.core.config.DefaultDriverOption.*;

import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.config.DriverConfigLoader;
import com.datastax.oss.driver.api.core.cql.*;
import com.fasterxml.jackson.databind.*;
import java.io.*;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;
import java.util.function.Supplier;

/** Inserts, point reads and slices through the Java driver 4, as driver-process.ts describes. */
public class Load {
  static final int READINGS_PER_SENSOR = 1000;
  static final int SLICE = 30;

  final byte[] noise;
  final JsonNode job;
  final CqlSession session;
  final PreparedStatement find;
  final PreparedStatement write;
  final AtomicLong operations = new AtomicLong();
  final AtomicLong errors = new AtomicLong();
  final AtomicReference<String> firstError = new AtomicReference<>("");
  volatile Long inserted;

  Load(byte[] noise, JsonNode job, CqlSession session) {
    this.noise = noise;
    this.job = job;
    this.session = session;
    find = session.prepare(job.get("read").asText());
    write = job.has("write") ? session.prepare(job.get("write").asText()) : null;
  }

  public static void main(String[] args) throws Exception {
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
    ObjectMapper json = new ObjectMapper();
    byte[] noise = Base64.getDecoder().decode(input.readLine());
    for (String line; (line = input.readLine()) != null; ) {
      JsonNode job = json.readTree(line);
      try (CqlSession session = connect(job)) {
        Load load = new Load(noise, job, session);
        System.out.println();
        input.readLine();
        System.out.println(json.writeValueAsString(load.drive()));
      } catch (RuntimeException error) {
        // The driver's threads would keep the process alive.
        error.printStackTrace();
        System.exit(1);
      }
    }
  }

  static CqlSession connect(JsonNode job) {
    Duration patience = Duration.ofSeconds(60);
    DriverConfigLoader config = DriverConfigLoader.programmaticBuilder()
        .withString(PROTOCOL_VERSION, "V" + job.get("protocol").asInt())
        .withString(PROTOCOL_COMPRESSION, job.get("compression").asText())
        .withString(REQUEST_CONSISTENCY, "QUORUM")
        .withBoolean(METADATA_SCHEMA_ENABLED, false)
        .withInt(NETTY_IO_SHUTDOWN_QUIET_PERIOD, 0)
        .withInt(NETTY_ADMIN_SHUTDOWN_QUIET_PERIOD, 0)
        .withDuration(REQUEST_TIMEOUT, patience)
        .withDuration(CONNECTION_INIT_QUERY_TIMEOUT, patience)
        .withDuration(CONTROL_CONNECTION_TIMEOUT, patience)
        .build();
    return CqlSession.builder().withConfigLoader(config).withLocalDatacenter("datacenter1")
        .addContactPoint(new InetSocketAddress(job.get("host").asText(), job.get("port").asInt())).build();
  }

  Map<String, Object> drive() throws InterruptedException {
    Supplier<CompletionStage<?>> operation = switch (job.get("name").asText()) {
      case "insert" -> this::insert;
      case "read" -> () -> read(ThreadLocalRandom.current().nextInt(job.get("rows").asInt()));
      default -> this::slice;
    };
    long start = System.nanoTime();
    long end = start + (long) (job.get("seconds").asDouble() * 1e9);
    int workers = job.get("workers").asInt();
    Semaphore free = new Semaphore(workers);
    while (System.nanoTime() < end) {
      free.acquire();
      operation.get().whenComplete((ignored, error) -> {
        (error == null ? operations : errors).incrementAndGet();
        if (error != null) firstError.compareAndSet("", error.toString());
        free.release();
      });
    }
    free.acquire(workers);
    double seconds = (System.nanoTime() - start) / 1e9;
    if (inserted != null) read(inserted).toCompletableFuture().join();
    return Map.of("operations", operations, "errors", errors, "firstError", firstError.get(), "seconds", seconds);
  }

  CompletionStage<?> insert() {
    long id = ThreadLocalRandom.current().nextLong(Long.MAX_VALUE);
    return session.executeAsync(write.bind(id, valueOf(id))).thenRun(() -> inserted = id);
  }

  CompletionStage<?> read(long id) {
    return session.executeAsync(find.bind(id))
        .thenAccept(rows -> check(rows.remaining() == 1 && valueOf(id).equals(rows.one().getByteBuffer(0))));
  }

  CompletionStage<?> slice() {
    int sensor = ThreadLocalRandom.current().nextInt(job.get("rows").asInt() / READINGS_PER_SENSOR);
    int first = ThreadLocalRandom.current().nextInt(READINGS_PER_SENSOR - SLICE + 1);
    return session.executeAsync(find.bind(sensor, timeOf(first), timeOf(first + SLICE))).thenAccept(rows -> {
      check(rows.remaining() == SLICE);
      for (long i = first; i < first + SLICE; i++) {
        Row row = rows.one();
        check(row.getLong(0) == timeOf(i) && row.getDouble(1) == (sensor * 7919L + i * 104729) % 10000 / 100.0);
      }
    });
  }

  ByteBuffer valueOf(long id) {
    int size = job.get("valueBytes").asInt();
    int offset = (int) (((id ^ 1) * 0x9e3779b97f4a7c15L >>> 32) % (noise.length - size));
    return ByteBuffer.allocate(size).putLong(1).put(noise, offset, size - 8).flip();
  }

  static long timeOf(long index) {
    return 1_700_000_000_000L + index * 1000;
  }

  static void check(boolean isRight) {
    if (isRight) return;
    System.err.println("A wrong answer");
    System.exit(1);
  }
}
