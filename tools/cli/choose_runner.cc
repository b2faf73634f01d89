#include "tools/cli/choose_runner.h"

#include <unistd.h>

#include <chrono>
#include <cstdint>
#include <iostream>
#include <mutex>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "model/runner/program_runner.h"
#include "model/runner/simulation.h"
#include "tools/cli/flags.h"
#include "tools/cli/test_cases.h"
#include "tools/report/junit.h"

namespace tenure::cli {
namespace {

constexpr char kClearLine[] = "\r\033[K";

class ProgramsWithProgress final : public model::Runner {
 public:
  ProgramsWithProgress(const std::string& path, bool story_follows)
      : path_(path), story_follows_(story_follows), programs_(path) {}

  model::Hosting hosting() const override { return programs_.hosting(); }
  std::string WhereTheyPart(const model::Scenario& scenario,
                            const model::Outcome& first,
                            const model::Outcome& second) const override {
    return programs_.WhereTheyPart(scenario, first, second);
  }

 private:
  // The line shows only while a run is under way, so it never meets a report.
  model::Outcome DoRun(const model::Scenario& scenario, uint64_t seed,
                       model::EventLog* log) const override {
    std::unique_lock lock(mutex_);
    if (terminal_) {
      std::cerr << absl::StrFormat("%sReal programs: %d runs done in %.0fs",
                                   kClearLine, done_, stopwatch_.seconds());
    }
    lock.unlock();
    model::Outcome outcome = programs_.Run(scenario, seed, log);
    lock.lock();
    ++done_;
    if (terminal_) std::cerr << kClearLine;
    for (const std::string& remark : outcome.remarks) Warn(remark);
    // An error lists them too.
    if (story_follows_ || outcome.Failed()) return outcome;
    for (const std::string& request : outcome.not_served) {
      Warn(absl::StrCat(path_, ": not served: ", request));
    }
    return outcome;
  }

  const std::string path_;
  const bool story_follows_;
  const model::ProgramRunner programs_;
  const bool terminal_ = isatty(STDERR_FILENO) != 0;
  const report::Stopwatch stopwatch_;
  mutable std::mutex mutex_;
  mutable uint64_t done_ = 0;
};

}  // namespace

absl::Status CheckRunner() {
  return FLAGS_programs ? model::CheckTracing() : absl::OkStatus();
}

std::shared_ptr<const model::Runner> ChooseRunner(const std::string& path,
                                                  bool story_follows) {
  if (FLAGS_programs)
    return std::make_shared<ProgramsWithProgress>(path, story_follows);
  return {&model::ModelRunner(), [](const model::Runner* /*static*/) {}};
}

}  // namespace tenure::cli
