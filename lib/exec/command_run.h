// One run of the command, from the start of a term to the end of its work.

#ifndef TENURE_LIB_EXEC_COMMAND_RUN_H_
#define TENURE_LIB_EXEC_COMMAND_RUN_H_

#include <atomic>
#include <string>
#include <vector>

#include "lib/elector/gate.h"
#include "lib/exec/guard.h"
#include "lib/exec/job.h"
#include "lib/os/posix.h"

namespace tenure::exec {

struct CommandRun {
  const Job& job;
  Guard& guard;
  const Gate& gate;
  // Notified when the gate opens again, or ends.
  const os::Notifier& gate_changed;
  // The signal that asked this process to stop, or zero.
  const std::atomic<int>& stop_signal;

  // Starts the command with `variables`, passes each renewal and the end of the
  // work on to the guard, and returns when every process of it is gone.
  Ending Run(const std::vector<std::string>& variables) const;
};

// Says why the command ended, unless that is ordinary.
void LogEnding(const Job& job, const Guard& guard, const Ending& ending);

}  // namespace tenure::exec

#endif  // TENURE_LIB_EXEC_COMMAND_RUN_H_
