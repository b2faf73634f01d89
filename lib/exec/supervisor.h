// Runs a command for as long as this process leads.

#ifndef TENURE_LIB_EXEC_SUPERVISOR_H_
#define TENURE_LIB_EXEC_SUPERVISOR_H_

#include <chrono>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/elector/leader_elector.h"
#include "lib/protocol.h"

namespace tenure::exec {

// KILL is sent this long before a rival may start, to let it take effect.
inline constexpr Duration kKillMargin = std::chrono::milliseconds(100);

// EX_TEMPFAIL: the term was lost, and the elector was not to rejoin.
inline constexpr int kExitLost = 75;

struct Job {
  // Its callbacks are the supervisor's to set, and its stop_time must cover
  // `stop_time` and kKillMargin.
  ElectorOptions elector;
  std::vector<std::string> command;
  // From TERM to KILL when the term is lost, and when we are told to stop.
  Duration stop_time;
  Duration drain_time;
  // For /healthz and /metrics. Empty: neither.
  std::string http_address;
};

// Returns the exit status. It forks and takes over the process's signals, so
// call it once, before any thread starts.
absl::StatusOr<int> Supervise(Job job);

}  // namespace tenure::exec

#endif  // TENURE_LIB_EXEC_SUPERVISOR_H_
