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
  const model::Outcome again = runner.Run(test_case.scenario, run.seed);
  run.played_twice = true;
  if (again.digest != run.outcome.digest) {
    run.divergence = runner.WhereTheyPart(run.scenario(), run.outcome, again);
  }
  return again.status;
}

}  // namespace tenure::report
