#include "tools/cli/real_programs.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "lib/os/status_macros.h"
#include "model/checks/check.h"
#include "model/faults/fault_kind.h"
#include "model/hosts/launch.h"
#include "model/hosts/stock_name.h"
#include "model/hosts/stock_program.h"
#include "tools/cli/flags.h"
#include "tools/cli/test_cases.h"

namespace tenure::cli {
namespace {

constexpr char kOwnElector[] = "tenure";

// The file's program stands for the file's elector, and not for one that an
// expectation or --elector put in its place.
void SettleProgram(model::Candidate& played, const model::Candidate& written) {
  if (played.is_service) return;
  const bool named_by_flag = !FLAGS_elector.empty() && !written.elector_written;
  if (played.elector == written.elector && !named_by_flag) return;
  played.elector_written = true;
  if (played.program.command == written.program.command) played.program = {};
}

absl::Status CheckScenario(const std::string& path,
                           const model::Scenario& scenario, bool live) {
  for (const model::Fault& fault : scenario.faults) {
    const char* why = fault.kind->needs_model;
    if (live && why == nullptr) why = fault.kind->needs_virtual_time;
    if (why == nullptr) continue;
    return model::ErrorAt(
        path, fault.line,
        absl::StrCat("the ", fault.kind->name,
                     " fault cannot be applied to a real process: ", why));
  }
  if (live && scenario.checks.promises) {
    return model::ErrorAt(path, 1,
                          "checks { promises } needs tokens and stop notices, "
                          "which cannot be seen from outside a real process");
  }
  for (const model::ViolationKind kind : model::kViolationKinds) {
    if (!CheckOf(kind).needs_model) continue;
    const std::string problem =
        absl::StrCat(Name(kind), " cannot be seen from outside a real process");
    if (scenario.checks.enabled.contains(Name(kind))) {
      return model::ErrorAt(path, 1, problem);
    }
    if (scenario.checks.promises) {
      Warn(
          absl::StrCat(path, ":1: warning: ", problem, ", and is not checked"));
    }
  }
  if (scenario.candidates.size() <= kMaxPrograms ||
      scenario.candidates[kMaxPrograms].is_spare()) {
    return absl::OkStatus();
  }
  return model::ErrorAt(
      path, scenario.candidates[kMaxPrograms].line,
      absl::StrCat(live ? "a live run" : "a run of real programs",
                   " has at most ", kMaxPrograms, " candidates"));
}

// These describe the inside of a model, which a program decides for itself.
absl::Status CheckCandidates(const std::string& path,
                             const model::Scenario& scenario) {
  for (const model::Candidate& candidate : scenario.candidates) {
    for (const auto& [field, given] :
         {std::pair("elections or process", !candidate.process.empty()),
          {"second_lease_name", candidate.second_lease.has_value()},
          {"coordinated", candidate.settings.coordinated}}) {
      if (!given) continue;
      return AboutCandidate(
          path, candidate,
          absl::StrCat(field,
                       " cannot be used with a real program: Tenure follows "
                       "only one of its locks, and the fake API server has no "
                       "coordinated election"));
    }
    const auto names_address = [](const std::string& word) {
      return absl::StrContains(word, "$(ADDRESS");
    };
    if (!scenario.has_peers &&
        std::ranges::any_of(candidate.program.command, names_address)) {
      Warn(absl::StrCat(path, ":", candidate.line,
                        ": warning: programs have addresses only in a scenario "
                        "with a `service` or able_to_lead"));
    }
    if (candidate.startup_timeout) {
      Warn(absl::StrCat(path, ":", candidate.line,
                        ": warning: startup_timeout is for models; a real "
                        "program starts in its own way"));
    }
  }
  return absl::OkStatus();
}

bool HasProgram(const model::Candidate& candidate) {
  if (candidate.elector == kOwnElector || !candidate.program.command.empty()) {
    return true;
  }
  const std::string stock = model::StockProgramName(candidate);
  return !stock.empty() && model::FindProgram(stock).ok();
}

std::string NoProgramFor(const model::Candidate& candidate) {
  std::string text = "there is no program to run for " + candidate.elector;
  const std::string stock = model::StockProgramName(candidate);
  if (stock.empty()) return text;
  return absl::StrCat(text, ": ", stock,
                      " is not on PATH (docs/models.md lists the versions "
                      "that Tenure's source builds)");
}

absl::Status NoProgramError(const std::string& path,
                            const model::Candidate& candidate) {
  return AboutCandidate(
      path, candidate,
      absl::StrCat(NoProgramFor(candidate),
                   "; add program { command: [...] acts_from: \"...\" }, or "
                   "try --elector=tenure"));
}

// Null if there is none.
const model::Candidate* FirstWithNoProgram(const model::Scenario& scenario) {
  for (const model::Candidate& candidate : scenario.candidates) {
    if (!HasProgram(candidate)) return &candidate;
  }
  return nullptr;
}

}  // namespace

absl::StatusOr<std::vector<model::TestCase>> ForRealPrograms(
    const model::ScenarioFile& file, std::vector<model::TestCase> test_cases,
    bool live, std::vector<report::JunitCase>* skipped) {
  TENURE_RETURN_IF_ERROR(CheckScenario(file.path, file.written, live));
  std::vector<model::TestCase> playable;
  std::vector<report::JunitCase> unplayable;
  for (model::TestCase& test_case : test_cases) {
    std::vector<model::Candidate>& fleet = test_case.scenario.candidates;
    for (size_t i = 0; i < fleet.size(); ++i) {
      SettleProgram(fleet[i], file.written.candidates[i]);
    }
    if (const auto* idle = FirstWithNoProgram(test_case.scenario)) {
      // It was asked for by name.
      if (!FLAGS_elector.empty() && !live) {
        return NoProgramError(file.path, *idle);
      }
      unplayable.push_back({test_case.scenario.name, ExpectationName(test_case),
                            report::JunitCase::Result::kSkipped,
                            NoProgramFor(*idle)});
      continue;
    }
    TENURE_RETURN_IF_ERROR(CheckCandidates(file.path, test_case.scenario));
    if (live && test_case.expectation.is_about_many_seeds()) {
      return model::ErrorAt(
          file.path, 1,
          absl::StrCat(ExpectationName(test_case),
                       " is about many seeds, which a live run cannot judge; "
                       "use `run --programs`"));
    }
    TENURE_RETURN_IF_ERROR(
        MakeLaunches(file.path, test_case.scenario).status());
    playable.push_back(test_case);
  }
  if (playable.empty()) {
    return NoProgramError(file.path,
                          *FirstWithNoProgram(test_cases.front().scenario));
  }
  for (const report::JunitCase& test : unplayable) {
    Warn(absl::StrCat(file.path, ": ", test.name,
                      " is skipped: ", test.message));
    if (skipped != nullptr) skipped->push_back(test);
  }
  return playable;
}

}  // namespace tenure::cli
