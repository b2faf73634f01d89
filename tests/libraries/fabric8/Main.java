import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.extended.leaderelection.LeaderCallbacks;
import io.fabric8.kubernetes.client.extended.leaderelection.LeaderElectionConfig;
import io.fabric8.kubernetes.client.extended.leaderelection.LeaderElectionConfigBuilder;
import io.fabric8.kubernetes.client.extended.leaderelection.resourcelock.LeaseLock;

/** The stock program on fabric8's LeaderElector, with the default HTTP client of its version. */
final class Main {
  private Main() {}

  public static void main(String[] arguments) {
    Flags flags = Flags.parse(arguments);
    Work work = new Work(flags);
    // As in a pod, where it reads the token's file again. It ignores a kubeconfig's tokenFile.
    System.setProperty("kubernetes.auth.tryKubeConfig", "false");
    System.setProperty("kubernetes.master", System.getenv("SERVER"));
    System.setProperty("kubernetes.certs.ca.file", System.getenv("CA_FILE"));
    System.setProperty("kubernetes.auth.serviceAccount.token", System.getenv("TOKEN_FILE"));
    Config config = Config.autoConfigure(null);
    config.setRequestTimeout(Math.toIntExact(flags.requestTimeout().toMillis()));
    KubernetesClient client = new KubernetesClientBuilder().withConfig(config).build();
    LeaderElectionConfig election =
        new LeaderElectionConfigBuilder()
            .withName("election")
            .withLock(new LeaseLock("default", "election", flags.identity()))
            .withLeaseDuration(flags.leaseDuration())
            .withRenewDeadline(flags.renewDeadline())
            .withRetryPeriod(flags.retryPeriod())
            .withReleaseOnCancel(flags.release())
            .withLeaderCallbacks(new LeaderCallbacks(work::start, work::stop, leader -> {}))
            .build();
    Host.run(flags, work, () -> client.leaderElector().withConfig(election).build().run());
  }
}
