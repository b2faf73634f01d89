// Runs the elector, and takes the process's signals, until it is time to exit.

#ifndef TENURE_LIB_EXEC_SUPERVISOR_H_
#define TENURE_LIB_EXEC_SUPERVISOR_H_

#include "absl/status/statusor.h"
#include "lib/exec/job.h"

namespace tenure::exec {

// EX_TEMPFAIL: the term was lost, and the elector was not to rejoin.
inline constexpr int kExitLost = 75;

// Returns the exit status. It forks and takes over the process's signals, so
// call it once, before any thread starts.
absl::StatusOr<int> Supervise(Job job);

}  // namespace tenure::exec

#endif  // TENURE_LIB_EXEC_SUPERVISOR_H_
