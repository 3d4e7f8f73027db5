import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.config.*;
import com.datastax.oss.driver.api.core.cql.*;
import com.datastax.oss.driver.api.core.metadata.TokenMap;
import com.datastax.oss.driver.api.core.metadata.schema.TableMetadata;
import com.datastax.oss.driver.api.core.servererrors.*;
import com.datastax.oss.driver.api.core.type.UserDefinedType;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.*;
import java.util.stream.IntStream;

/** The scenario through the Java driver 4. */
public class Driver4 extends Scenario {
  private CqlSession session;
  private PreparedStatement select;

  Driver4(String[] args) {
    super(args);
  }

  public static void main(String[] args) {
    new Driver4(args).runAndExit();
  }

  @Override
  void run() throws Exception {
    session = connect();
    int protocol = session.getContext().getProtocolVersion().getCode();
    fact("protocol", protocol);

    PreparedStatement kinds = session.prepare(INSERT_KINDS);
    var place = ((UserDefinedType) kinds.getVariableDefinitions().get("place").getType()).newValue("Oslo", 150);
    session.execute(kinds.bind("héllo", (1L << 53) + 1, -7, List.of("a", "b"), Map.of("x", 2), place));
    Row row = session.execute("SELECT * FROM kinds WHERE k = :key", Map.<String, Object>of("key", "héllo")).one();
    fact("values", row.getString("k"), row.getLong("big"), row.getInt("small"),
        String.join(" ", row.getList("names", String.class)),
        row.getMap("scores", String.class, Integer.class).get("x"), row.getUdtValue("place").getString("city"));

    PreparedStatement insert = session.prepare(INSERT);
    select = session.prepare(SELECT);
    IntStream.range(0, 250).mapToObj(c -> session.executeAsync(insert.bind(1, c, "v")))
        .toList().forEach(write -> write.toCompletableFuture().join());
    List<String> pages = new ArrayList<>();
    ByteBuffer state = null;
    do {
      ResultSet result = session.execute(select.bind(1).setPageSize(100).setPagingState(state));
      state = result.getExecutionInfo().getPagingState();
      int[] page = IntStream.range(0, result.getAvailableWithoutFetching()).map(i -> result.one().getInt(0)).toArray();
      pages.add(page[0] + ".." + page[page.length - 1]);
    } while (state != null);
    fact("pages", pages.toArray());

    session.execute(BatchStatement.newInstance(BatchType.LOGGED, insert.bind(2, 1, "prepared"),
        SimpleStatement.newInstance(INSERT, 2, 2, "plain")));
    fact("batch", items(2));

    if (protocol >= 4) {
      session.execute(insert.bind(2, 1));
      session.execute(insert.bind(2, 2, null));
      fact("unset", items(2));
      fact("warning", session.execute("SELECT count(*) FROM items").getExecutionInfo().getWarnings().toArray());
    }

    session.execute(insert.bind(3, 1, "stamped").setQueryTimestamp((1L << 62) + 1));
    fact("timestamp", session.execute("SELECT writetime(v) FROM items WHERE k = 3").one().getLong(0));

    session.execute("UPDATE kinds SET data = ? WHERE k = 'large'", halfRandomBytes());
    ByteBuffer large = session.execute("SELECT data FROM kinds WHERE k = 'large'").one().getByteBuffer(0);
    fact("large", large.equals(halfRandomBytes()));

    fact("errors", FAULTY.stream().map(this::errorOf).toArray());

    QueryTrace trace = session.execute(select.bind(2).setTracing(true)).getExecutionInfo().getQueryTrace();
    fact("trace", trace.getEvents().stream().map(TraceEvent::getActivity).toArray());

    var clustering = table().getClusteringColumns().entrySet().iterator().next();
    fact("schema", table().getPartitionKey().get(0).getName(), clustering.getKey().getName(), clustering.getValue(),
        typeOf("v"));

    TokenMap tokens = session.getMetadata().getTokenMap().orElseThrow();
    var token = tokens.newToken(select.bind(1).getRoutingKey());
    fact("token", tokens.format(token), session.execute("SELECT token(k) FROM items WHERE k = 1").one().getLong(0));
    fact("replicas",
        tokens.getReplicas(keyspace, token).stream().map(node -> node.getDatacenter() + "/" + node.getRack()).toArray());

    PreparedStatement star = session.prepare("SELECT * FROM items WHERE k = ?");
    connect().execute("ALTER TABLE items ADD added int");
    fact("event", eventually(() -> typeOf("added")));
    fact("altered", items(3));
    if (protocol >= 5) {
      List<Object> names = new ArrayList<>();
      session.execute(star.bind(3)).getColumnDefinitions().forEach(column -> names.add(column.getName()));
      fact("columns", names.toArray());
    }

    awaitRestart();
    fact("restarted", eventually(() -> items(3)));
  }

  private CqlSession connect() {
    ProgrammaticDriverConfigLoaderBuilder config = DriverConfigLoader.programmaticBuilder()
        .withString(DefaultDriverOption.PROTOCOL_COMPRESSION, compression)
        .withDuration(DefaultDriverOption.REQUEST_TIMEOUT, Duration.ofSeconds(30))
        .withDuration(DefaultDriverOption.METADATA_SCHEMA_WINDOW, Duration.ofMillis(50))
        .withDuration(DefaultDriverOption.RECONNECTION_BASE_DELAY, Duration.ofMillis(100))
        // The server, not the driver, is to notice that a statement was lost in the restart.
        .withBoolean(DefaultDriverOption.REPREPARE_ENABLED, false);
    if (!version.equals("auto")) config.withString(DefaultDriverOption.PROTOCOL_VERSION, "V" + version);
    return CqlSession.builder().addContactPoint(new InetSocketAddress(host, port)).withLocalDatacenter("datacenter1")
        .withKeyspace(keyspace).withConfigLoader(config.build()).build();
  }

  private Object[] items(int k) {
    return session.execute(select.bind(k)).map(row -> row.getString("v")).all().toArray();
  }

  private TableMetadata table() {
    return session.getMetadata().getKeyspace(keyspace).orElseThrow().getTable("items").orElseThrow();
  }

  private String typeOf(String column) {
    return table().getColumn(column).orElseThrow().getType().asCql(true, true);
  }

  private String errorOf(String query) {
    try {
      session.execute(query);
      return "none";
    } catch (SyntaxError error) {
      return "syntax";
    } catch (AlreadyExistsException error) {
      return "exists:" + error.getMessage().replaceAll(".*\\.(\\w+) already exists", "$1");
    } catch (InvalidQueryException error) {
      return "invalid";
    }
  }
}
