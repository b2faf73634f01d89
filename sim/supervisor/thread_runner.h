#ifndef TENURE_SIM_SUPERVISOR_THREAD_RUNNER_H_
#define TENURE_SIM_SUPERVISOR_THREAD_RUNNER_H_

#include "sim/supervisor/clock_page.h"
#include "sim/supervisor/lifecycle.h"
#include "sim/supervisor/machine.h"
#include "sim/supervisor/trace.h"
#include "sim/supervisor/watchdog.h"

namespace tenure::sim::supervisor {

// Gives one thread its turn. Computing takes no virtual time, but each call and
// each reading of the clock takes a little.
class ThreadRunner {
 public:
  ThreadRunner(Waiter& waiter, ClockPage& clock_page, Lifecycle& lifecycle,
               Watchdog& watchdog, Time& now)
      : waiter_(waiter),
        clock_page_(clock_page),
        lifecycle_(lifecycle),
        watchdog_(watchdog),
        now_(now) {}

  // Runs it until it waits, gives way or dies, or until `limit`.
  void RunTurn(Thread& thread, Time limit);

  const Trace& trace() const { return trace_; }

 private:
  // Returns whether the call is settled.
  bool Serve(Thread& thread);
  void RunToNextStop(Thread& thread);
  void OnSignal(Thread& thread, int signal);
  void CountStep(const Thread& thread, long call);
  void GiveWay(Thread& thread) const;

  Waiter& waiter_;
  ClockPage& clock_page_;
  Lifecycle& lifecycle_;
  Watchdog& watchdog_;
  Time& now_;
  Trace trace_;
};

}  // namespace tenure::sim::supervisor

#endif  // TENURE_SIM_SUPERVISOR_THREAD_RUNNER_H_
