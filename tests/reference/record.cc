// Prints what each scenario does on each seed: its terms, violations and
// counts. For a fleet, it also prints what the search's seeds draw and do.
//
// Usage: record SEEDS FILE...

#include <cstdint>
#include <iostream>
#include <string>

#include "model/explore/schedule.h"
#include "model/format/scenario_file.h"
#include "model/runner/simulation.h"

namespace tenure::model {
namespace {

int64_t Nanos(sim::Time time) { return time.time_since_epoch().count(); }

void Record(const std::string& label, const Scenario& scenario, uint64_t seed) {
  const Outcome outcome = Simulate(scenario, seed);
  const History& history = outcome.history;
  const Verdict& verdict = outcome.verdict;
  std::cout << label << " " << seed << " terms";
  for (const Span& term : history.terms) {
    std::cout << " " << term.candidate << ":" << Nanos(term.from) << "-"
              << Nanos(term.to);
  }
  std::cout << " violations";
  for (const Violation& violation : verdict.violations) {
    std::cout << " " << Name(violation.kind) << ":" << violation.candidate
              << ":" << Nanos(violation.from) << "-" << Nanos(violation.to);
  }
  std::cout << " requests " << outcome.requests << " losses "
            << history.losses.size() << " restarts " << history.restarts
            << " holder_changes " << history.holder_changes << " cut_short "
            << history.work_cut_short << " leaderless "
            << verdict.max_leaderless.count() << " unserved "
            << verdict.max_unserved.count() << " idle_faults "
            << outcome.ineffective_faults.size() << "\n";
}

void RecordFile(const std::string& path, uint64_t seeds) {
  const ScenarioFile file = LoadScenario(path).value();
  const auto test_cases = file.TestCases().value();
  for (const auto& test_case : test_cases) {
    for (uint64_t seed = 1; seed <= seeds; ++seed) {
      Record(path + "#" + std::to_string(test_case.number), test_case.scenario,
             seed);
    }
  }
  if (path.find("/fleets/") == std::string::npos) return;
  for (const bool vary_timings : {false, true}) {
    ScheduleDrawer drawer(test_cases.front().scenario,
                          {.vary_timings = vary_timings});
    for (uint64_t seed = 1; seed <= seeds; ++seed) {
      Record(path + (vary_timings ? "#vary_timings" : "#search"),
             drawer.Draw(seed), seed);
    }
  }
}

}  // namespace
}  // namespace tenure::model

int main(int argc, char** argv) {
  for (int i = 2; i < argc; ++i) {
    tenure::model::RecordFile(argv[i], std::stoull(argv[1]));
  }
}
