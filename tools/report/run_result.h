// A run, as the reports see it.

#ifndef TENURE_TOOLS_REPORT_RUN_RESULT_H_
#define TENURE_TOOLS_REPORT_RUN_RESULT_H_

#include <cstdint>
#include <string>
#include <vector>

#include "model/checks/check.h"
#include "model/events/event_log.h"
#include "model/format/scenario_file.h"
#include "model/runner/simulation.h"

namespace tenure::report {

struct RunResult {
  // Outlives this.
  const model::TestCase* test_case = nullptr;
  uint64_t seed = 0;
  model::Outcome outcome;
  // Empty unless it was asked for.
  model::EventLog log;
  std::vector<std::string> mismatches;
  // Real programs ran, in real time.
  bool live = false;

  const model::Scenario& scenario() const { return test_case->scenario; }
  bool ok() const { return mismatches.empty(); }
  std::string Headline(const model::Violation& violation) const {
    return Describe(scenario(), outcome.history, violation);
  }

  void Judge() {
    mismatches = Mismatches(test_case->expectation, scenario(), outcome);
  }
};

inline RunResult RunOnce(const model::TestCase& test_case, uint64_t seed,
                         bool with_log) {
  RunResult run{.test_case = &test_case, .seed = seed};
  run.outcome =
      Simulate(test_case.scenario, seed, with_log ? &run.log : nullptr);
  run.Judge();
  return run;
}

}  // namespace tenure::report

#endif  // TENURE_TOOLS_REPORT_RUN_RESULT_H_
