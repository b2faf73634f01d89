#include "tools/cli/live_plan.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "lib/os/status_macros.h"
#include "model/faults/fault_kind.h"
#include "tools/cli/test_cases.h"

namespace tenure::cli {
namespace {

constexpr char kOwnElector[] = "tenure";

// The file's program stands for the file's elector, and not for one that an
// expectation or --elector put in its place.
bool HasOwnProgram(const model::Candidate& played,
                   const model::Candidate& written) {
  return !played.program.command.empty() &&
         (played.elector == written.elector ||
          played.program.command != written.program.command);
}

absl::Status CheckScenario(const std::string& path,
                           const model::Scenario& scenario) {
  for (const model::Fault& fault : scenario.faults) {
    if (const char* why = fault.kind->needs_model) {
      return model::ErrorAt(
          path, fault.line,
          absl::StrCat("the ", fault.kind->name,
                       " fault cannot be applied to a real process: ", why));
    }
  }
  if (scenario.checks.promises) {
    return model::ErrorAt(path, 1,
                          "checks { promises } needs tokens and stop notices, "
                          "which cannot be seen from outside a real process");
  }
  if (scenario.candidates.size() <= kMaxPrograms) return absl::OkStatus();
  return model::ErrorAt(
      path, scenario.candidates[kMaxPrograms].line,
      absl::StrCat("a live run has at most ", kMaxPrograms, " candidates"));
}

// Null if there is none.
const model::Candidate* FirstWithNoProgram(const model::ScenarioFile& file,
                                           const model::Scenario& scenario) {
  for (size_t i = 0; i < scenario.candidates.size(); ++i) {
    const model::Candidate& candidate = scenario.candidates[i];
    if (candidate.elector != kOwnElector &&
        !HasOwnProgram(candidate, file.written.candidates[i])) {
      return &candidate;
    }
  }
  return nullptr;
}

}  // namespace

absl::StatusOr<std::vector<Plan>> MakePlans(
    const model::ScenarioFile& file,
    const std::vector<model::TestCase>& test_cases) {
  TENURE_RETURN_IF_ERROR(CheckScenario(file.path, file.written));
  std::vector<Plan> plans;
  std::vector<std::string> skipped;
  for (const model::TestCase& test_case : test_cases) {
    if (const auto* idle = FirstWithNoProgram(file, test_case.scenario)) {
      skipped.push_back(absl::StrCat(
          file.path, ": ", ExpectationName(test_case),
          " is skipped: there is no program to run for ", idle->elector));
      continue;
    }
    Plan& plan = plans.emplace_back(Plan{file.path, test_case});
    for (size_t i = 0; i < test_case.scenario.candidates.size(); ++i) {
      const model::Candidate& candidate = test_case.scenario.candidates[i];
      const model::Candidate& written = file.written.candidates[i];
      const bool own = HasOwnProgram(candidate, written);
      absl::StatusOr<model::Launch> launch =
          MakeLaunch(file.path, candidate, own);
      if (!launch.ok()) {
        return AboutCandidate(file.path, candidate, launch.status().message());
      }
      plan.launches.push_back(*std::move(launch));
      plan.has_model &= !own || candidate.elector_written ||
                        candidate.elector != written.elector;
    }
  }
  if (!plans.empty()) {
    for (const std::string& line : skipped) Warn(line);
    return plans;
  }
  const model::Candidate& idle =
      *FirstWithNoProgram(file, test_cases.front().scenario);
  return AboutCandidate(
      file.path, idle,
      absl::StrCat("there is no program to run for ", idle.elector,
                   "; add program { command: [...] acts_from: \"...\" }, or "
                   "try --elector=tenure"));
}

}  // namespace tenure::cli
