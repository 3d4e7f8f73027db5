import com.datastax.oss.driver.api.core.CqlSession;
import com.datastax.oss.driver.api.core.config.*;
import com.datastax.oss.driver.api.core.cql.PreparedStatement;
import com.datastax.oss.driver.api.core.metadata.Node;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.*;

/** The tour of ../cluster.test.ts, through the Java driver 4. */
public class ClusterTour {
  public static void main(String[] args) throws Exception {
    Duration patience = Duration.ofSeconds(30);
    DriverConfigLoader config = DriverConfigLoader.programmaticBuilder()
        .withString(DefaultDriverOption.REQUEST_CONSISTENCY, "QUORUM")
        .withDuration(DefaultDriverOption.REQUEST_TIMEOUT, patience)
        .withDuration(DefaultDriverOption.CONNECTION_INIT_QUERY_TIMEOUT, patience)
        .withDuration(DefaultDriverOption.CONTROL_CONNECTION_TIMEOUT, patience)
        .withDuration(DefaultDriverOption.METADATA_SCHEMA_REQUEST_TIMEOUT, patience)
        .build();
    try (CqlSession session = CqlSession.builder().withConfigLoader(config).withLocalDatacenter("datacenter1")
        .addContactPoint(new InetSocketAddress(args[0], Integer.parseInt(args[1]))).build()) {
      PreparedStatement insert = session.prepare("INSERT INTO ks.t (k, java) VALUES (?, 1)");
      PreparedStatement select = session.prepare("SELECT java FROM ks.t WHERE k = ?");

      Set<String> reached = new HashSet<>();
      for (int i = 0; i < 40; i++) {
        reached.add(session.execute("SELECT host_id FROM system.local").one().getUuid(0).toString());
      }
      System.out.println("reached=" + String.join(" ", reached));
      for (int k = 0; k < 8; k++) {
        List<String> hosts = new ArrayList<>();
        ByteBuffer key = ByteBuffer.allocate(4).putInt(0, k);
        for (Node node : session.getMetadata().getTokenMap().get().getReplicas("ks", key)) {
          InetSocketAddress address = (InetSocketAddress) node.getEndPoint().resolve();
          hosts.add(address.getAddress().getHostAddress() + ":" + address.getPort());
        }
        System.out.println(k + "=" + String.join(" ", hosts));
      }

      System.out.println("waiting");
      System.in.readAllBytes();
      int found = 0;
      for (int k = 0; k < 40; k++) {
        session.execute(insert.bind(k));
        found += session.execute(select.bind(k)).one().getInt(0);
      }
      System.out.println("found=" + found);
    }
  }
}
