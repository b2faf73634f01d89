// Loads and validates scenario files.

#ifndef TENURE_MODEL_FORMAT_SCENARIO_FILE_H_
#define TENURE_MODEL_FORMAT_SCENARIO_FILE_H_

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "model/checks/expectation.h"
#include "model/electors/registry.h"
#include "model/scenario/scenario.h"

namespace tenure::schema {
class Scenario;
}  // namespace tenure::schema

namespace tenure::model {

inline constexpr size_t kMaxFileBytes = size_t{1} << 20;
inline constexpr int kMaxExpectations = 50;

// A candidate field, such as "work.stop_time", and the value to give it.
struct Setting {
  std::string field;
  std::string value;
};

// A scenario ready to run, and what is expected of it.
struct TestCase {
  Scenario scenario;
  Expectation expectation;
  // Of the `expect` it comes from: its name, and its place from 1. Or none and
  // 0.
  std::string name;
  int number = 0;
  // The file's settings that replacing the elector changed, in words.
  std::vector<std::string> changed;
  // One line for each field that has no effect on this fleet.
  std::vector<std::string> warnings;
  // The `expect` sets candidate fields of its own.
  bool has_overrides = false;
  // What ApplySettings has set.
  std::vector<Setting> set;
};

struct ScenarioFile {
  struct Source;

  std::string path;
  // Its candidates are not prepared.
  Scenario written;
  // One for each `expect`.
  std::vector<TestCase> expected;
  std::shared_ptr<const Source> source;

  // What `tenure run` plays: each expectation or, given an elector, those that
  // apply to it. If there are none, the Fleet.
  absl::StatusOr<std::vector<TestCase>> TestCases(
      const std::string& elector = "", bool keep_settings = false) const;
  // The scenario with every candidate's elector replaced, or ("") as written,
  // and no expectation but the usual one.
  absl::StatusOr<TestCase> Fleet(const std::string& elector = "",
                                 bool keep_settings = false) const;
  absl::StatusOr<Scenario> With(const std::string& elector = "") const;
};

// Validates a scenario that was built with no text.
absl::StatusOr<ScenarioFile> CompileScenario(const schema::Scenario& message);

// Errors read "path:line: cause".
absl::StatusOr<ScenarioFile> ParseScenario(const std::string& text,
                                           const std::string& path);
// "-" is standard input.
absl::StatusOr<ScenarioFile> LoadScenario(const std::string& path);

}  // namespace tenure::model

#endif  // TENURE_MODEL_FORMAT_SCENARIO_FILE_H_
