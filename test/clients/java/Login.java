import com.datastax.oss.driver.api.core.*;
import com.datastax.oss.driver.api.core.config.*;
import com.datastax.oss.driver.api.core.servererrors.UnauthorizedException;
import java.io.FileInputStream;
import java.net.InetSocketAddress;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import javax.net.ssl.*;

/** Logs in over TLS with a client certificate, and prints what the role may do, as ../login.test.ts expects. */
public class Login {
  public static void main(String[] args) throws Exception {
    try {
      connect(args, "wrong").close();
    } catch (AllNodesFailedException error) {
      System.out.println(error.getMessage().contains("incorrect") ? "refused" : error);
    }
    try (CqlSession session = connect(args, "pw")) {
      System.out.println(session.execute(session.prepare("SELECT v FROM ks.t").bind()).one().getString(0));
      session.execute("TRUNCATE ks.t");
    } catch (UnauthorizedException error) {
      System.out.println("unauthorized");
    }
  }

  /** The arguments are the port, the authority's PEM file, and the client's PKCS#12 file. */
  static CqlSession connect(String[] args, String password) throws Exception {
    KeyStore trusted = KeyStore.getInstance("PKCS12");
    trusted.load(null);
    trusted.setCertificateEntry("ca", CertificateFactory.getInstance("X.509").generateCertificate(new FileInputStream(args[1])));
    TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
    trust.init(trusted);
    KeyManagerFactory keys = KeyManagerFactory.getInstance("PKIX");
    keys.init(KeyStore.getInstance(new java.io.File(args[2]), "pw".toCharArray()), "pw".toCharArray());
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(keys.getKeyManagers(), trust.getTrustManagers(), null);

    Duration patience = Duration.ofSeconds(60);
    DriverConfigLoader config = DriverConfigLoader.programmaticBuilder()
        .withDuration(DefaultDriverOption.REQUEST_TIMEOUT, patience)
        .withDuration(DefaultDriverOption.CONNECTION_INIT_QUERY_TIMEOUT, patience)
        .withDuration(DefaultDriverOption.CONTROL_CONNECTION_TIMEOUT, patience)
        .withDuration(DefaultDriverOption.METADATA_SCHEMA_REQUEST_TIMEOUT, patience)
        .build();
    return CqlSession.builder().withConfigLoader(config).withLocalDatacenter("datacenter1")
        .addContactPoint(new InetSocketAddress("127.0.0.1", Integer.parseInt(args[0])))
        .withSslContext(context).withAuthCredentials("ann", password).build();
  }
}
