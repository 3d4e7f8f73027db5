import static org.junit.jupiter.api.Assertions.*;

import com.datastax.oss.driver.api.core.CqlSession;
import com.fasterxml.jackson.databind.*;
import java.net.*;
import java.net.http.*;
import org.junit.jupiter.api.*;

class CartsTest {
  static Process server;
  static JsonNode node;
  static CqlSession session;

  @BeforeAll
  static void start() throws Exception {
    var command = "cenotaph serve --memory --test-controls --port 0 --admin-port 0 --init ../schema.cql";
    server = new ProcessBuilder(command.split(" ")).redirectError(ProcessBuilder.Redirect.INHERIT).start();
    var line = server.inputReader().lines().filter(each -> each.startsWith("{")).findFirst().orElseThrow();
    node = new ObjectMapper().readTree(line);
    session = CqlSession.builder()
        .addContactPoint(new InetSocketAddress(node.get("host").asText(), node.get("port").asInt()))
        .withLocalDatacenter(node.get("datacenter").asText())
        .withKeyspace("shop")
        .build();
  }

  @AfterAll
  static void stop() {
    server.toHandle().destroy();
    if (session != null) session.close();
  }

  @BeforeEach
  void reset() throws Exception {
    control("reset", "{}");
  }

  static void control(String name, String json) throws Exception {
    var uri = URI.create("http://%s:%s/test/%s".formatted(node.get("adminHost").asText(), node.get("adminPort"), name));
    var request = HttpRequest.newBuilder(uri).header("Content-Type", "application/json")
        .POST(HttpRequest.BodyPublishers.ofString(json)).build();
    var answer = HttpClient.newHttpClient().send(request, HttpResponse.BodyHandlers.ofString());
    assertEquals(200, answer.statusCode(), answer.body());
  }

  @Test
  void aCartLastsAnHour() throws Exception {
    session.execute("INSERT INTO carts (owner, item) VALUES ('ada', 'tea')");
    assertEquals("tea", session.execute("SELECT item FROM carts").one().getString("item"));
    control("advance", "{\"ms\": 3600000}");
    assertNull(session.execute("SELECT item FROM carts").one());
  }
}
