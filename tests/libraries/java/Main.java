import io.kubernetes.client.extended.leaderelection.LeaderElectionConfig;
import io.kubernetes.client.extended.leaderelection.LeaderElector;
import io.kubernetes.client.extended.leaderelection.resourcelock.LeaseLock;
import io.kubernetes.client.openapi.ApiClient;
import io.kubernetes.client.util.Config;
import java.io.IOException;

/** The stock program on the official Java client's LeaderElector. */
final class Main {
  private Main() {}

  public static void main(String[] arguments) throws IOException {
    Flags flags = Flags.parse(arguments);
    Work work = new Work(flags);
    ApiClient client = Config.defaultClient();
    client.setReadTimeout(Math.toIntExact(flags.requestTimeout().toMillis()));
    Host.run(flags, work, () -> elect(flags, work, client));
  }

  private static void elect(Flags flags, Work work, ApiClient client) {
    LeaderElector elector =
        new LeaderElector(
            new LeaderElectionConfig(
                new LeaseLock("default", "election", flags.identity(), client),
                flags.leaseDuration(),
                flags.renewDeadline(),
                flags.retryPeriod()));
    elector.run(work::start, work::stop);
    // Closing it is what releases the Lease.
    if (flags.release()) {
      elector.close();
    }
  }
}
