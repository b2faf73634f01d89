#ifndef TENURE_SIM_SUPERVISOR_WAITER_H_
#define TENURE_SIM_SUPERVISOR_WAITER_H_

#include <sys/types.h>

#include <chrono>
#include <map>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "sim/time.h"

namespace tenure::sim::supervisor {

// Collects what the kernel reports of every traced thread, and keeps the first
// failure of the run. A real timer interrupts it, so that nothing hangs.
class Waiter {
 public:
  static constexpr Duration kTick = std::chrono::milliseconds(100);

  Waiter();
  Waiter(const Waiter&) = delete;
  Waiter& operator=(const Waiter&) = delete;
  ~Waiter();

  // The wait status of the thread's next stop or its death, or nothing if the
  // timer ticked first. A thread that calls exec reports as its `leader`.
  std::optional<int> Await(pid_t tid, pid_t leader = 0);
  // For a report that is sure to come. Nothing means that the run has failed.
  std::optional<int> AwaitThroughTicks(pid_t tid);

  // Pids are used again, so reports that nobody will ask for must go.
  void Forget(pid_t tid) { early_.erase(tid); }
  // Also reaps the orphans that have died.
  void ForgetDeaths();

  void Fail(const absl::Status& status) { failure_.Update(status); }
  void FailIfCancelled();
  // For a call that has just set errno.
  void FailedTo(const std::string& what);
  const absl::Status& failure() const { return failure_; }

 private:
  // Reports come in any order: a child's first stop can precede its parent's
  // report of the clone.
  std::map<pid_t, int> early_;
  absl::Status failure_;
};

}  // namespace tenure::sim::supervisor

#endif  // TENURE_SIM_SUPERVISOR_WAITER_H_
