#ifndef TENURE_LIB_EXEC_JOB_H_
#define TENURE_LIB_EXEC_JOB_H_

#include <chrono>
#include <string>
#include <vector>

#include "lib/elector/leader_elector.h"
#include "lib/protocol.h"

namespace tenure::exec {

// KILL is sent this long before a rival may start, to let it take effect.
inline constexpr Duration kKillMargin = std::chrono::milliseconds(100);

struct Job {
  // Its callbacks are the supervisor's to set, and its stop_time must cover
  // `stop_time` and kKillMargin.
  ElectorOptions elector;
  // Empty for a sidecar.
  std::vector<std::string> command;
  // From TERM to KILL when the term is lost, and when we are told to stop.
  Duration stop_time;
  Duration drain_time;
  // For the status pages. Empty: none.
  std::string http_address;
};

}  // namespace tenure::exec

#endif  // TENURE_LIB_EXEC_JOB_H_
