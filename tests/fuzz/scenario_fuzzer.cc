// Whatever the loader accepts must run, and must survive being written out.

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "model/format/scenario_file.h"
#include "model/format/scenario_writer.h"
#include "model/runner/simulation.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace model = tenure::model;
  const auto file = model::ParseScenario(std::string(data, data + size), "f");
  if (!file.ok()) {
    if (!absl::StartsWith(file.status().message(), "f:")) std::abort();
    return 0;
  }
  const auto test_cases = file->TestCases();
  if (!test_cases.ok() || test_cases->front().scenario.candidates.size() > 20) {
    return 0;
  }
  const model::Scenario& scenario = test_cases->front().scenario;
  // Services have no models, so such a file is only loaded and written.
  if (!scenario.has_peers) {
    model::Simulation simulation(scenario, scenario.seed, nullptr,
                                 /*max_events=*/5000);
    simulation.AddModels();
    simulation.RunUntil(tenure::sim::Time(scenario.duration));
    std::move(simulation).Finish();
  }
  if (!model::ParseScenario(
           WriteScenario(scenario, test_cases->front().expectation), "f")
           .ok()) {
    std::abort();
  }
  return 0;
}
