#ifndef TENURE_SIM_SUPERVISOR_WATCHDOG_H_
#define TENURE_SIM_SUPERVISOR_WATCHDOG_H_

#include <map>
#include <optional>
#include <string>

#include "sim/supervisor/machine.h"
#include "sim/supervisor/supervisor.h"

namespace tenure::sim::supervisor {

// Keeps a run from hanging. It holds each machine to the Limits, and deals with
// a thread that does not come back to the supervisor. It ends a run through the
// Waiter.
class Watchdog {
 public:
  Watchdog(Waiter& waiter, const Options& options)
      : waiter_(waiter), options_(options) {}

  // Waits for the next stop of a thread that has been resumed. Returns nothing
  // if the run has failed, or if the thread was stopped in a loop.
  std::optional<int> AwaitStop(Thread& thread, Time now);

  void CountCall(const Machine& machine, Time now) { Spend(machine, now, 1); }
  void CountBirth(const Machine& machine, Time now);

  const std::optional<Spin>& new_spin() const { return new_spin_; }
  bool preempted() const { return preemptions_ > 0; }

 private:
  struct Usage {
    // Of the burst.
    double calls = 0;
    Time as_of;
    Duration cpu{0};
  };

  void Spend(const Machine& machine, Time now, int calls);
  void MeasureCpu(Process& process, Time now);
  // For a thread that has been stopped. `address` is in its loop, if known.
  void BreakLoop(Thread& thread, std::optional<Address> address);
  void Stop(const std::string& why);

  Waiter& waiter_;
  const Options& options_;
  // By machine.
  std::map<int, Usage> usage_;
  std::optional<Spin> new_spin_;
  int preemptions_ = 0;
};

}  // namespace tenure::sim::supervisor

#endif  // TENURE_SIM_SUPERVISOR_WATCHDOG_H_
