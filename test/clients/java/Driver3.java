import com.datastax.driver.core.*;
import com.datastax.driver.core.exceptions.*;
import com.datastax.driver.core.policies.ConstantReconnectionPolicy;
import java.nio.ByteBuffer;
import java.util.*;
import java.util.stream.IntStream;

/** The scenario through the Java driver 3, using only what 3.0.1 has. */
public class Driver3 extends Scenario {
  private Session session;
  private PreparedStatement select;

  Driver3(String[] args) {
    super(args);
  }

  public static void main(String[] args) {
    new Driver3(args).runAndExit();
  }

  @Override
  void run() throws Exception {
    session = connect();
    Metadata metadata = session.getCluster().getMetadata();
    int protocol = session.getCluster().getConfiguration().getProtocolOptions().getProtocolVersion().toInt();
    fact("protocol", protocol);

    UDTValue place = metadata.getKeyspace(keyspace).getUserType("place").newValue().setString("city", "Oslo");
    session.execute(
        session.prepare(INSERT_KINDS).bind("héllo", (1L << 53) + 1, -7, List.of("a", "b"), Map.of("x", 2), place));
    Row row = session.execute("SELECT * FROM kinds WHERE k = ?", "héllo").one();
    fact("values", row.getString("k"), row.getLong("big"), row.getInt("small"),
        String.join(" ", row.getList("names", String.class)),
        row.getMap("scores", String.class, Integer.class).get("x"), row.getUDTValue("place").getString("city"));

    PreparedStatement insert = session.prepare(INSERT);
    select = session.prepare(SELECT);
    IntStream.range(0, 250).mapToObj(c -> session.executeAsync(insert.bind(1, c, "v")))
        .toList().forEach(ResultSetFuture::getUninterruptibly);
    List<String> pages = new ArrayList<>();
    byte[] state = null;
    do {
      ResultSet result = session.execute(select.bind(1).setFetchSize(100).setPagingStateUnsafe(state));
      state = result.getExecutionInfo().getPagingStateUnsafe();
      int[] page = IntStream.range(0, result.getAvailableWithoutFetching()).map(i -> result.one().getInt(0)).toArray();
      pages.add(page[0] + ".." + page[page.length - 1]);
    } while (state != null);
    fact("pages", pages.toArray());

    session.execute(new BatchStatement().add(insert.bind(2, 1, "prepared")).add(new SimpleStatement(INSERT, 2, 2, "plain")));
    fact("batch", items(2));

    if (protocol >= 4) {
      session.execute(insert.bind(2, 1));
      session.execute(insert.bind(2, 2, null));
      fact("unset", items(2));
      fact("warning", session.execute("SELECT count(*) FROM items").getExecutionInfo().getWarnings().toArray());
    }

    session.execute(insert.bind(3, 1, "stamped").setDefaultTimestamp((1L << 62) + 1));
    fact("timestamp", session.execute("SELECT writetime(v) FROM items WHERE k = 3").one().getLong(0));

    session.execute("UPDATE kinds SET data = ? WHERE k = 'large'", halfRandomBytes());
    ByteBuffer large = session.execute("SELECT data FROM kinds WHERE k = 'large'").one().getBytes(0);
    fact("large", large.equals(halfRandomBytes()));

    fact("errors", FAULTY.stream().map(this::errorOf).toArray());

    QueryTrace trace = session.execute(select.bind(2).enableTracing()).getExecutionInfo().getQueryTrace();
    fact("trace", trace.getEvents().stream().map(QueryTrace.Event::getDescription).toArray());

    fact("schema", table().getPartitionKey().get(0).getName(), table().getClusteringColumns().get(0).getName(),
        table().getClusteringOrder().get(0), table().getColumn("v").getType());

    ByteBuffer key = select.bind(1).getRoutingKey(ProtocolVersion.fromInt(protocol), CodecRegistry.DEFAULT_INSTANCE);
    fact("replicas",
        metadata.getReplicas(keyspace, key).stream().map(node -> node.getDatacenter() + "/" + node.getRack()).toArray());

    PreparedStatement star = session.prepare("SELECT * FROM items WHERE k = ?");
    connect().execute("ALTER TABLE items ADD added int");
    fact("event", eventually(() -> table().getColumn("added").getType()));
    fact("altered", items(3));
    if (protocol >= 5) {
      var columns = session.execute(star.bind(3)).getColumnDefinitions().asList();
      fact("columns", columns.stream().map(ColumnDefinitions.Definition::getName).toArray());
    }

    awaitRestart();
    fact("restarted", eventually(() -> items(3)));
  }

  private Session connect() {
    Cluster.Builder cluster = Cluster.builder().addContactPoint(host).withPort(port)
        .withCompression(ProtocolOptions.Compression.valueOf(compression.toUpperCase()))
        .withReconnectionPolicy(new ConstantReconnectionPolicy(100))
        .withPoolingOptions(new PoolingOptions().setMaxRequestsPerConnection(HostDistance.LOCAL, 1024))
        // The server, not the driver, is to notice that a statement was lost in the restart.
        .withQueryOptions(new QueryOptions().setReprepareOnUp(false).setRefreshSchemaIntervalMillis(50));
    if (!version.equals("auto")) cluster.withProtocolVersion(ProtocolVersion.fromInt(Integer.parseInt(version)));
    return cluster.build().connect(keyspace);
  }

  private Object[] items(int k) {
    return session.execute(select.bind(k)).all().stream().map(row -> row.getString("v")).toArray();
  }

  private TableMetadata table() {
    return session.getCluster().getMetadata().getKeyspace(keyspace).getTable("items");
  }

  private String errorOf(String query) {
    try {
      session.execute(query);
      return "none";
    } catch (SyntaxError error) {
      return "syntax";
    } catch (AlreadyExistsException error) {
      return "exists:" + error.getTable();
    } catch (InvalidQueryException error) {
      return "invalid";
    }
  }
}
