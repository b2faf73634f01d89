import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;

/** What only a leader may do. It has its own threads, and says when it starts and stops. */
final class Work {
  // Time is spent in steps, so that a frozen process has as much left to do when it thaws.
  private static final long STEP_MILLIS = 50;

  private final Flags flags;
  // Guarded by this. The work of an earlier term may still be stopping.
  private AtomicBoolean currentTerm;
  private int running;
  private int acting;

  Work(Flags flags) {
    this.flags = flags;
  }

  synchronized void start() {
    stop();
    AtomicBoolean term = new AtomicBoolean(true);
    currentTerm = term;
    running++;
    new Thread(() -> run(term), "work").start();
  }

  synchronized void stop() {
    if (currentTerm != null) {
      currentTerm.set(false);
      currentTerm = null;
      notifyAll();
    }
  }

  /** Whether it was started, and has not been told to stop. */
  synchronized boolean wanted() {
    return currentTerm != null;
  }

  synchronized void awaitStopped() throws InterruptedException {
    while (running > 0) {
      wait();
    }
  }

  private void run(AtomicBoolean term) {
    try {
      spend(flags.workStartTime(), term);
      if (act(term)) {
        spend(flags.workStopTime(), new AtomicBoolean(true));
        stopActing();
      }
    } catch (InterruptedException e) {
      throw new IllegalStateException("nothing interrupts the work", e);
    }
    synchronized (this) {
      running--;
      notifyAll();
    }
  }

  /** Acts until the term ends. Returns false if it had ended already. */
  private synchronized boolean act(AtomicBoolean term) throws InterruptedException {
    if (!term.get()) {
      return false;
    }
    if (acting++ == 0) {
      System.out.println("work started");
    }
    while (term.get()) {
      wait();
    }
    return true;
  }

  private synchronized void stopActing() {
    if (--acting == 0) {
      System.out.println("work stopped");
    }
  }

  private static void spend(Duration time, AtomicBoolean goOn) throws InterruptedException {
    for (long left = time.toMillis(); left > 0 && goOn.get(); left -= STEP_MILLIS) {
      Thread.sleep(Math.min(left, STEP_MILLIS));
    }
  }
}
