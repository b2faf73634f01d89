import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.recipes.leader.LeaderLatch;
import org.apache.curator.framework.recipes.leader.LeaderLatchListener;
import org.apache.curator.retry.RetryForever;

/** A candidate on Curator's LeaderLatch. Its arguments: ZooKeeper's addresses, and the session in ms. */
public final class Main {
  private static final int CONNECTION_TIMEOUT_MS = 5000;
  private static final int RETRY_PERIOD_MS = 1000;

  private Main() {}

  public static void main(String[] arguments) throws Exception {
    CuratorFramework client =
        CuratorFrameworkFactory.newClient(
            arguments[0],
            Integer.parseInt(arguments[1]),
            CONNECTION_TIMEOUT_MS,
            new RetryForever(RETRY_PERIOD_MS));
    LeaderLatch latch = new LeaderLatch(client, "/election", System.getenv("NAME"));
    latch.addListener(
        new LeaderLatchListener() {
          @Override
          public void isLeader() {
            System.out.println("work started");
          }

          @Override
          public void notLeader() {
            System.out.println("work stopped");
          }
        });
    client.start();
    latch.start();
    // Closing the session deletes the candidate's node, so the work stops first.
    Runtime.getRuntime()
        .addShutdownHook(
            new Thread(
                () -> {
                  System.out.println("work stopped");
                  client.close();
                }));
    Thread.currentThread().join();
  }
}
