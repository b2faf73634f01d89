// Any text is refused with the file's name, or gives terms that run forwards
// and a scenario that opens.

#include <cstddef>
#include <cstdint>
#include <sstream>
#include <string>

#include "lib/os/check.h"
#include "model/evidence/fit.h"
#include "model/format/scenario_writer.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace evidence = tenure::evidence;
  namespace model = tenure::model;
  std::istringstream input(
      std::string(reinterpret_cast<const char*>(data), size));
  evidence::LogReader reader;
  if (const absl::Status status = reader.Read("log", input); !status.ok()) {
    TENURE_CHECK(std::string(status.message()).starts_with("log:"));
    return 0;
  }
  const evidence::Evidence found = reader.Finish({.year = 2026});
  for (const evidence::Diagnosis& each : Diagnose(found)) {
    for (const evidence::Term& term : each.election.terms) {
      // A logger may cut its time short.
      TENURE_CHECK(term.start == nullptr || term.end == nullptr ||
                   term.start->at <= term.end->at + absl::Seconds(2));
    }
    // A fit is slow, so only a share of the inputs gets one.
    if (size % 16 != 0) continue;
    if (const auto fit = FitScenario(found, each, /*runs=*/1)) {
      const model::TestCase& test_case = fit->test_case;
      TENURE_CHECK(
          model::ParseScenario(
              WriteScenario(test_case.scenario, test_case.expectation), "fit")
              .ok());
    }
  }
  return 0;
}
