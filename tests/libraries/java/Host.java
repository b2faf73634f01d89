import java.io.IOException;
import java.util.concurrent.CountDownLatch;

/** What a stock program does around its elector: on TERM, and when the election ends. */
final class Host {
  private static volatile boolean terminating;

  private Host() {}

  /** `election` returns when the elector ends, and winds it up if the thread is interrupted. */
  static void run(Flags flags, Work work, Runnable election) {
    Thread main = Thread.currentThread();
    CountDownLatch electionOver = new CountDownLatch(1);
    Runtime.getRuntime().addShutdownHook(new Thread(() -> terminate(main, electionOver, work)));
    try {
      do {
        election.run();
      } while (!terminating && !work.wanted() && flags.onLoss() == Flags.OnLoss.REJOIN);
      // With no stop callback, the program does not know that it lost, and the work goes on.
      if (!terminating && !work.wanted() && flags.onLoss() == Flags.OnLoss.EXIT) {
        work.awaitStopped();
        exit();
      }
      if (!terminating) {
        Thread.sleep(Long.MAX_VALUE);
      }
    } catch (InterruptedException e) {
      // TERM: the hook does the rest.
    } catch (RuntimeException e) {
      // Such as timings that the library refuses. Its threads would keep the process up.
      e.printStackTrace();
      Runtime.getRuntime().halt(2);
    }
    electionOver.countDown();
  }

  private static void terminate(Thread main, CountDownLatch electionOver, Work work) {
    terminating = true;
    main.interrupt();
    try {
      electionOver.await();
      work.stop();
      work.awaitStopped();
    } catch (InterruptedException e) {
      throw new IllegalStateException("nothing interrupts a shutdown hook", e);
    }
    exit();
  }

  /** A JVM's own exit waits 0.3 s for the client's threads, which is no part of an elector. */
  private static void exit() {
    try {
      new ProcessBuilder("sh", "-c", "kill -KILL $PPID").start();
    } catch (IOException e) {
      e.printStackTrace();
    }
    Runtime.getRuntime().halt(1);
  }
}
