#ifndef TENURE_MODEL_RUNNER_LIVE_RUNNER_H_
#define TENURE_MODEL_RUNNER_LIVE_RUNNER_H_

#include <ostream>
#include <string>
#include <utility>

#include "model/runner/runner.h"

namespace tenure::model {

// Plays real programs, while the world keeps up with the real clock. A run
// takes the scenario's duration, and leaves no process behind: INT, TERM and
// HUP take effect once it has cleaned up. Use it only while the process has one
// thread.
class LiveRunner final : public Runner {
 public:
  // `path` is the scenario's file. `echo`, if not null, gets the programs'
  // output.
  LiveRunner(std::string path, std::ostream* echo)
      : path_(std::move(path)), echo_(echo) {}

  Hosting hosting() const override { return Hosting::kLive; }

 private:
  Outcome DoRun(const Scenario& scenario, uint64_t seed,
                EventLog* log) const override;

  std::string path_;
  std::ostream* echo_;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_RUNNER_LIVE_RUNNER_H_
