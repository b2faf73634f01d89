import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeFormatterBuilder;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/** A small elector on Java's standard library, to be run in virtual time. */
public final class Elector {
  private static final String LEASES = "/apis/coordination.k8s.io/v1/namespaces/default/leases";
  private static final Duration LEASE = Duration.ofSeconds(15);
  private static final Duration DEADLINE = Duration.ofSeconds(10);
  private static final Duration PERIOD = Duration.ofSeconds(2);
  private static final Pattern VERSION = Pattern.compile("\"resourceVersion\":\"(\\d+)\"");
  private static final String ME = UUID.randomUUID().toString();

  private record Reply(int status, String body) {}

  private Elector() {}

  private static HttpClient newClient() throws IOException, GeneralSecurityException {
    KeyStore authorities = KeyStore.getInstance(KeyStore.getDefaultType());
    authorities.load(null, null);
    try (var file = Files.newInputStream(Path.of(System.getenv("CA_FILE")))) {
      authorities.setCertificateEntry(
          "server", CertificateFactory.getInstance("X.509").generateCertificate(file));
    }
    TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
    trust.init(authorities);
    SSLContext tls = SSLContext.getInstance("TLS");
    tls.init(null, trust.getTrustManagers(), null);
    return HttpClient.newBuilder().sslContext(tls).build();
  }

  private static Reply ask(HttpClient client, String method, String path, String body)
      throws InterruptedException {
    try {
      String token = Files.readString(Path.of(System.getenv("TOKEN_FILE")));
      HttpRequest request =
          HttpRequest.newBuilder(URI.create(System.getenv("SERVER") + path))
              .header("Authorization", "Bearer " + token)
              .header("Content-Type", "application/json")
              .method(method, HttpRequest.BodyPublishers.ofString(body))
              .timeout(PERIOD)
              .build();
      HttpResponse<String> response = client.send(request, HttpResponse.BodyHandlers.ofString());
      return new Reply(response.statusCode(), response.body());
    } catch (IOException e) {
      return new Reply(0, "");
    }
  }

  private static String lease(String version) {
    String now = new DateTimeFormatterBuilder().appendInstant(6).toFormatter().format(Instant.now());
    return """
        {"metadata": {"name": "election", "resourceVersion": "%s"},
         "spec": {"holderIdentity": "%s", "leaseDurationSeconds": %d, "renewTime": "%s"}}"""
        .formatted(version, ME, LEASE.toSeconds(), now);
  }

  public static void main(String[] arguments) throws Exception {
    HttpClient client = newClient();
    String seenVersion = "";
    long seenAt = 0;
    Long renewedAt = null;
    while (true) {
      long began = System.nanoTime();
      Reply read = ask(client, "GET", LEASES + "/election", "");
      Matcher version = VERSION.matcher(read.body());
      boolean wrote = false;
      if (read.status() == 404) {
        wrote = ask(client, "POST", LEASES, lease("")).status() == 201;
      } else if (read.status() == 200 && version.find()) {
        if (!version.group(1).equals(seenVersion)) {
          seenVersion = version.group(1);
          seenAt = System.nanoTime();
        }
        if (read.body().contains(ME) || System.nanoTime() - seenAt > LEASE.toNanos()) {
          wrote = ask(client, "PUT", LEASES + "/election", lease(seenVersion)).status() == 200;
        }
      }
      if (wrote) {
        if (renewedAt == null) {
          System.out.println("leading");
        }
        renewedAt = began;
      } else if (renewedAt != null && System.nanoTime() - renewedAt > DEADLINE.toNanos()) {
        System.exit(1);
      }
      Thread.sleep((long) (PERIOD.toMillis() * (wrote ? 1 : 1 + Math.random())));
    }
  }
}
