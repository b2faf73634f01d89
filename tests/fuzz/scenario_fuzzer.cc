// Whatever the loader accepts must run, and must survive being written out.

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "model/format/scenario_file.h"
#include "model/format/scenario_writer.h"
#include "model/world/world.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace model = tenure::model;
  const auto file = model::ParseScenario(std::string(data, data + size), "f");
  if (!file.ok()) {
    if (!absl::StartsWith(file.status().message(), "f:")) std::abort();
    return 0;
  }
  const auto plays = file->Plays();
  if (!plays.ok() || plays->front().scenario.candidates.size() > 20) return 0;
  const model::Scenario& scenario = plays->front().scenario;
  tenure::sim::SeededChooser chooser(scenario.seed);
  model::World world(scenario, chooser, nullptr, /*most_events=*/5000);
  world.RunUntil(tenure::sim::Time(scenario.duration));
  std::move(world).Finish();
  if (!model::ParseScenario(WriteScenario(scenario, plays->front().expectation),
                            "f")
           .ok()) {
    std::abort();
  }
  return 0;
}
