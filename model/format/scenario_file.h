// Loads and validates scenario files.

#ifndef TENURE_MODEL_FORMAT_SCENARIO_FILE_H_
#define TENURE_MODEL_FORMAT_SCENARIO_FILE_H_

#include <cstddef>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "model/checks/expectation.h"
#include "model/scenario/scenario.h"

namespace tenure::model {

inline constexpr size_t kMostFileBytes = size_t{1} << 20;
inline constexpr int kMostExpectations = 50;

// A scenario ready to run, and what is expected of it.
struct Play {
  Scenario scenario;
  Expectation expectation;
  // Of the `expect` it comes from: its name, and its place from 1. Or none and
  // 0.
  std::string name;
  int number = 0;
};

struct ScenarioFile {
  std::string path;
  // Its candidates are not prepared.
  Scenario written;
  // One for each `expect`.
  std::vector<Play> expected;

  // What `tenure run` plays, with --elector or ("") without.
  absl::StatusOr<std::vector<Play>> Plays(
      const std::string& elector = "") const;
  // The scenario with every candidate's elector replaced, or ("") as written.
  absl::StatusOr<Scenario> With(const std::string& elector = "") const;
};

// Errors read "path:line: cause".
absl::StatusOr<ScenarioFile> ParseScenario(std::string text,
                                           const std::string& path);
absl::StatusOr<ScenarioFile> LoadScenario(const std::string& path);

}  // namespace tenure::model

#endif  // TENURE_MODEL_FORMAT_SCENARIO_FILE_H_
