#ifndef TENURE_SIM_SUPERVISOR_SCHEDULER_H_
#define TENURE_SIM_SUPERVISOR_SCHEDULER_H_

#include <poll.h>

#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "sim/chooser.h"
#include "sim/supervisor/lifecycle.h"
#include "sim/supervisor/machine.h"
#include "sim/supervisor/thread_runner.h"

namespace tenure::sim::supervisor {

// Lets one thread run at a time, drawn by the seed from those that can. When
// none can, time jumps to the first deadline.
class Scheduler {
 public:
  Scheduler(Waiter& waiter, Lifecycle& lifecycle, Watchdog& watchdog,
            ThreadRunner& runner, Chooser& chooser,
            std::deque<Machine>& machines, Time& now)
      : waiter_(waiter),
        lifecycle_(lifecycle),
        watchdog_(watchdog),
        runner_(runner),
        order_(&chooser, "supervisor", "order"),
        machines_(machines),
        now_(now) {}

  // As Supervisor::RunUntil, but an error is left with the Waiter.
  void RunUntil(Time limit, std::span<pollfd> watched);

  // The machine that was being served when the run failed.
  std::optional<int> current() const { return current_; }

 private:
  // Fills `ready_`, and returns when the next thread or timer is due.
  Time FindReady();
  // Tells the held calls whose files are ready to look again. Returns whether
  // any file is ready.
  bool PollFiles(std::span<pollfd> watched);
  // Returns whether that gave rise to a remark or a dial.
  bool RunOne(Time limit);

  Waiter& waiter_;
  Lifecycle& lifecycle_;
  Watchdog& watchdog_;
  ThreadRunner& runner_;
  Stream order_;
  std::deque<Machine>& machines_;
  Time& now_;
  std::optional<int> current_;

  // Kept only to save allocations.
  std::vector<Thread*> ready_;
  std::vector<pollfd> polled_;
  std::vector<Wait*> pollers_;
};

}  // namespace tenure::sim::supervisor

#endif  // TENURE_SIM_SUPERVISOR_SCHEDULER_H_
