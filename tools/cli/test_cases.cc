#include "tools/cli/test_cases.h"

#include <algorithm>
#include <iostream>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "lib/os/printable.h"
#include "lib/os/status_macros.h"
#include "model/checks/check.h"
#include "model/explore/options.h"
#include "tools/cli/files.h"
#include "tools/cli/flags.h"
#include "tools/cli/real_programs.h"
#include "tools/cli/sweep.h"

DECLARE_string(hunt);

namespace tenure::cli {
namespace {

using model::TestCase;

// A pass would be taken for the program's.
absl::Status CheckProgramsNotRun(const std::string& path,
                                 const model::Scenario& scenario) {
  for (const model::Candidate& candidate : scenario.candidates) {
    if (HasModel(candidate) ||
        candidate.elector != model::Candidate().elector) {
      continue;
    }
    // `tenure new` names the lock. A file from before there was such a field
    // must still play, so it gets only a warning.
    if (!candidate.program.lock.empty()) {
      return model::ErrorAt(path, candidate.line,
                            absl::StrCat("\"", candidate.name,
                                         "\" has a program, and no `elector` "
                                         "to stand for it; add --programs"));
    }
    Warn(absl::StrCat(
        path, ":", candidate.line, ": warning: the program of \"",
        candidate.name,
        "\" is NOT run without --programs. It names no `elector`, so Tenure's "
        "own is tested in its place"));
    break;
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<TestCase>> Playable(
    const model::ScenarioFile& file, std::vector<TestCase> test_cases,
    bool live, std::vector<report::JunitCase>* skipped) {
  if (file.written.has_peers && (live || !FLAGS_programs)) {
    return model::ErrorAt(
        file.path, 1,
        absl::StrCat(
            "its programs connect to each other, which ",
            live ? "`tenure live` does not support; use `tenure run --programs`"
                 : "Tenure can test only by running them; add --programs"));
  }
  TENURE_ASSIGN_OR_RETURN(test_cases, Sweep(file.path, std::move(test_cases)));
  for (const TestCase& test_case : test_cases) {
    for (const std::string& warning : test_case.warnings) Warn(warning);
  }
  if (live || FLAGS_programs) {
    return ForRealPrograms(file, std::move(test_cases), live, skipped);
  }
  if (FLAGS_elector.empty()) {
    for (const TestCase& test_case : test_cases) {
      TENURE_RETURN_IF_ERROR(
          CheckProgramsNotRun(file.path, test_case.scenario));
    }
  }
  return test_cases;
}

absl::StatusOr<std::vector<TestCase>> WrittenFleets(
    const model::ScenarioFile& file) {
  std::vector<TestCase> fleets;
  for (const std::string& elector : Electors()) {
    TENURE_ASSIGN_OR_RETURN(fleets.emplace_back(),
                            file.Fleet(elector, FLAGS_keep_settings));
  }
  for (const TestCase& test_case : file.expected) {
    const auto is_its_fleet = [&](const TestCase& fleet) {
      return test_case.changed == fleet.changed &&
             FleetName(test_case.scenario) == FleetName(fleet.scenario);
    };
    if (test_case.has_overrides || std::ranges::none_of(fleets, is_its_fleet)) {
      Warn(absl::StrCat(file.path, ": the elector and settings of ",
                        ExpectationName(test_case),
                        " are not searched; --expect=", test_case.number,
                        " searches them"));
    }
  }
  return Playable(file, std::move(fleets), /*live=*/false, /*skipped=*/nullptr);
}

}  // namespace

std::vector<std::string> Electors() {
  std::vector<std::string> electors;
  for (const absl::string_view name :
       absl::StrSplit(FLAGS_elector, ',', absl::SkipWhitespace())) {
    electors.emplace_back(absl::StripAsciiWhitespace(name));
  }
  if (electors.empty()) electors.emplace_back();
  return electors;
}

absl::Status CheckElectors() {
  if (!WasGiven("elector")) return absl::OkStatus();
  for (const std::string& elector : Electors()) {
    TENURE_RETURN_IF_ERROR(model::PrepareElector(elector, {}).status());
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<TestCase>> ChooseTestCases(
    const model::ScenarioFile& file, bool live,
    std::vector<report::JunitCase>* skipped) {
  std::vector<TestCase> test_cases;
  for (const std::string& elector : Electors()) {
    TENURE_ASSIGN_OR_RETURN(const std::vector<TestCase> more,
                            file.TestCases(elector, FLAGS_keep_settings));
    test_cases.insert(test_cases.end(), more.begin(), more.end());
  }
  std::erase_if(test_cases, [](const TestCase& test_case) {
    return !FLAGS_expect.empty() && test_case.name != FLAGS_expect &&
           absl::StrCat(test_case.number) != FLAGS_expect;
  });
  if (test_cases.empty()) {
    return absl::InvalidArgumentError(absl::StrCat(
        file.path, ": no `expect` block has the name or number \"",
        FLAGS_expect, "\"",
        FLAGS_elector.empty() ? "" : " and applies to " + FLAGS_elector));
  }
  for (const TestCase& test_case : file.expected) {
    if (FLAGS_expect.empty() && std::ranges::count(test_cases, test_case.number,
                                                   &TestCase::number) == 0) {
      Warn(absl::StrCat(file.path, ": ", ExpectationName(test_case),
                        " is skipped: it is not about ", FLAGS_elector));
    }
  }
  return Playable(file, std::move(test_cases), live, skipped);
}

absl::StatusOr<std::vector<TestCase>> ChooseFleets(
    const model::ScenarioFile& file) {
  TENURE_ASSIGN_OR_RETURN(
      std::vector<TestCase> fleets,
      FLAGS_expect.empty() ? WrittenFleets(file) : ChooseTestCases(file));
  TENURE_ASSIGN_OR_RETURN(const model::Hunt hunt, model::ParseHunt(FLAGS_hunt));
  // Tenure's promises are always checked, but only for its own elector.
  if (hunt.kind &&
      CheckOf(*hunt.kind).when == model::CheckKind::When::kEnabled) {
    for (TestCase& fleet : fleets) EnableCheck(*hunt.kind, fleet.scenario);
  }
  return fleets;
}

absl::StatusOr<TestCase> ChooseFleet(const model::ScenarioFile& file) {
  TENURE_ASSIGN_OR_RETURN(std::vector<TestCase> fleets, ChooseFleets(file));
  if (fleets.size() == 1) return std::move(fleets.front());
  return absl::InvalidArgumentError(
      absl::StrCat(file.path,
                   ": a search takes one elector with one set of settings, and "
                   "these flags choose ",
                   fleets.size()));
}

bool PassOverInFolder(const model::ScenarioFile& file,
                      const std::vector<std::string>& arguments) {
  if (!file.written.has_peers || FLAGS_programs ||
      std::ranges::count(arguments, file.path, Locate) > 0) {
    return false;
  }
  Warn(file.path + " is skipped: it needs --programs");
  return true;
}

std::string ExpectationName(const TestCase& test_case) {
  if (test_case.scenario.able_to_lead) {
    return absl::StrCat(
        "expectation ", test_case.number,
        test_case.name.empty() ? "" : " (\"" + test_case.name + "\")");
  }
  return absl::StrCat(
      "expectation ", test_case.number, " (",
      test_case.name.empty() ? "" : "\"" + test_case.name + "\", ",
      FleetName(test_case.scenario), ")");
}

void Warn(const std::string& line) {
  static auto* const kPrinted = new std::set<std::string>();
  if (kPrinted->insert(line).second) std::cerr << os::Printable(line) << "\n";
}

}  // namespace tenure::cli
