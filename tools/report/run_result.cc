#include "tools/report/run_result.h"

#include <utility>

namespace tenure::report {

RunResult RunOnce(const model::Runner& runner, const model::TestCase& test_case,
                  uint64_t seed, bool with_log) {
  RunResult run{
      .test_case = &test_case, .seed = seed, .hosting = runner.hosting()};
  run.outcome =
      runner.Run(test_case.scenario, seed, with_log ? &run.log : nullptr);
  if (run.real()) {
    auto copy = std::make_shared<model::TestCase>(test_case);
    copy->scenario.identities = run.outcome.identities;
    run.test_case = copy.get();
    run.with_real_names = std::move(copy);
  }
  run.mismatches =
      Mismatches(test_case.expectation, run.scenario(), run.outcome);
  return run;
}

absl::Status PlayAgain(const model::Runner& runner,
                       const model::TestCase& test_case, RunResult& run) {
  RunResult again = RunOnce(runner, test_case, run.seed, /*with_log=*/true);
  if (!again.outcome.status.ok()) return again.outcome.status;
  if (again.outcome.digest != run.outcome.digest) {
    if (run.ok() && !again.ok()) std::swap(run, again);
    run.divergence =
        runner.WhereTheyPart(run.scenario(), run.outcome, again.outcome);
  }
  run.played_twice = true;
  return absl::OkStatus();
}

}  // namespace tenure::report
