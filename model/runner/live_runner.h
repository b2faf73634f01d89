#ifndef TENURE_MODEL_RUNNER_LIVE_RUNNER_H_
#define TENURE_MODEL_RUNNER_LIVE_RUNNER_H_

#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include "model/hosts/launch.h"
#include "model/runner/runner.h"

namespace tenure::model {

// Plays real programs, while the world keeps up with the real clock. A run
// takes the scenario's duration, and leaves no process behind: INT, TERM and
// HUP take effect once it has cleaned up. Use it only while the process has one
// thread.
class LiveRunner final : public Runner {
 public:
  // `launches` is by candidate, and `path` is for errors. `echo`, if not null,
  // gets the programs' output.
  LiveRunner(std::string path, std::vector<Launch> launches, std::ostream* echo)
      : path_(std::move(path)), launches_(std::move(launches)), echo_(echo) {}

 private:
  Outcome DoRun(const Scenario& scenario, uint64_t seed,
                EventLog* log) const override;

  std::string path_;
  std::vector<Launch> launches_;
  std::ostream* echo_;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_RUNNER_LIVE_RUNNER_H_
