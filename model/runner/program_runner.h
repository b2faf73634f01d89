#ifndef TENURE_MODEL_RUNNER_PROGRAM_RUNNER_H_
#define TENURE_MODEL_RUNNER_PROGRAM_RUNNER_H_

#include <ostream>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "model/runner/runner.h"

namespace tenure::model {

// OK if this machine lets programs be traced. If not, it says what to change.
// Call it before any ProgramRunner runs, while the process has one thread.
absl::Status CheckTracing();

// Plays real programs in virtual time, each run in a worker process of its own.
class ProgramRunner final : public Runner {
 public:
  // `path` is the scenario's file. `echo`, if not null, gets the programs'
  // output. The worker keeps no descriptor open but the standard three.
  explicit ProgramRunner(std::string path, std::ostream* echo = nullptr)
      : path_(std::move(path)), echo_(echo) {}

  Hosting hosting() const override { return Hosting::kPrograms; }
  std::string WhereTheyPart(const Scenario& scenario, const Outcome& first,
                            const Outcome& second) const override;

 private:
  Outcome DoRun(const Scenario& scenario, uint64_t seed,
                EventLog* log) const override;

  std::string path_;
  std::ostream* echo_;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_RUNNER_PROGRAM_RUNNER_H_
