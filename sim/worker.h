// Runs a job in a process of its own, which leaves nothing behind.

#ifndef TENURE_SIM_WORKER_H_
#define TENURE_SIM_WORKER_H_

#include <functional>
#include <string>

#include "absl/status/statusor.h"

namespace tenure::sim {

// Takes a private folder. Its result is copied to the caller.
using Job = std::function<std::string(const std::string& folder)>;

// Forks a worker, pins it to the core that the fewest workers have, and waits
// for it. Any thread may call it, but the job must then take no lock that
// another thread could be holding.
//
// The worker removes the folder, even if the caller is killed, and the caller
// removes it if the worker is. Its name has the same length in every run.
absl::StatusOr<std::string> RunInWorker(const Job& job);

// For a job to ask: its caller has died, or its worker has been sent TERM.
bool WorkerIsCancelled();

}  // namespace tenure::sim

#endif  // TENURE_SIM_WORKER_H_
