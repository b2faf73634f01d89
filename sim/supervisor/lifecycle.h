#ifndef TENURE_SIM_SUPERVISOR_LIFECYCLE_H_
#define TENURE_SIM_SUPERVISOR_LIFECYCLE_H_

#include <sys/types.h>

#include <vector>

#include "sim/supervisor/clock_page.h"
#include "sim/supervisor/machine.h"
#include "sim/supervisor/supervisor.h"

namespace tenure::sim::supervisor {

// Keeps each machine's lists of processes and threads true to the kernel's.
class Lifecycle {
 public:
  Lifecycle(Waiter& waiter, const ClockPage& clock_page, Chooser& chooser,
            const std::vector<Spin>& spins)
      : waiter_(waiter),
        clock_page_(clock_page),
        chooser_(chooser),
        spins_(spins) {}

  // For what Spawn returned.
  void AddFirst(Machine& machine, pid_t pid);
  // For a thread at the stop that reports each of these.
  void OnClone(Thread& parent, int event);
  void OnExec(Thread& thread);

  // Death is asynchronous, and one can cause others. This returns once each is
  // complete, with its files closed and its parent told.
  void BuryDead(Machine& machine);

 private:
  Process& AddProcess(Machine& machine, pid_t pid, uint64_t seed);
  Thread& AddThread(Process& process, pid_t tid);
  void WatchSpins(Thread& thread);
  // Returns whether any process is now dying.
  bool FindDying(Machine& machine);
  void Bury(Process& process);

  Waiter& waiter_;
  const ClockPage& clock_page_;
  Chooser& chooser_;
  const std::vector<Spin>& spins_;
};

// Where the spins of the thread's executable are.
std::vector<Address> SpinAddresses(const Thread& thread,
                                   const std::vector<Spin>& spins);

}  // namespace tenure::sim::supervisor

#endif  // TENURE_SIM_SUPERVISOR_LIFECYCLE_H_
