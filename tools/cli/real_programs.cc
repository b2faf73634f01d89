#include "tools/cli/real_programs.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "lib/os/status_macros.h"
#include "model/faults/fault_kind.h"
#include "model/hosts/launch.h"
#include "tools/cli/flags.h"
#include "tools/cli/test_cases.h"

namespace tenure::cli {
namespace {

constexpr char kOwnElector[] = "tenure";

// The file's program stands for the file's elector, and not for one that an
// expectation or --elector put in its place.
void SettleProgram(model::Candidate& played, const model::Candidate& written) {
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
  if (scenario.candidates.size() <= kMaxPrograms) return absl::OkStatus();
  return model::ErrorAt(
      path, scenario.candidates[kMaxPrograms].line,
      absl::StrCat(live ? "a live run" : "a run of real programs",
                   " has at most ", kMaxPrograms, " candidates"));
}

// Null if there is none.
const model::Candidate* FirstWithNoProgram(const model::Scenario& scenario) {
  for (const model::Candidate& candidate : scenario.candidates) {
    if (candidate.elector != kOwnElector && candidate.program.command.empty()) {
      return &candidate;
    }
  }
  return nullptr;
}

void WarnAbout(const std::string& path, const model::Candidate& candidate,
               const std::string& text) {
  Warn(absl::StrCat(path, ":", candidate.line, ": warning: candidate \"",
                    candidate.name, "\" ", text));
}

// Whether it went on renewing a Lease that it had taken, for longer than its
// work takes to start, with no word that it leads.
bool HoldsInSilence(const report::RunResult& run, int index) {
  using model::EventKind;
  constexpr int kRenewalsInSilence = 3;
  const model::Candidate& candidate = run.scenario().candidates[index];
  const Duration start_time =
      std::max(candidate.work.start_time.high,
               candidate.restart.value_or(model::Restart{})
                   .start_time.value_or(sim::Range{})
                   .high);
  sim::Time silent_since = sim::kEndOfTime;
  int renewals = 0;
  for (const model::Event& event : run.log.events) {
    if (event.candidate != index) continue;
    if (event.kind == EventKind::kWorkStarted) silent_since = sim::kEndOfTime;
    if (event.kind != EventKind::kLeaseChanged || !event.IsOwnRecord())
      continue;
    if (event.new_holder() != event.old_holder()) {
      silent_since = event.at;
      renewals = 0;
    } else if (event.at - silent_since > start_time &&
               ++renewals == kRenewalsInSilence) {
      return true;
    }
  }
  return false;
}

}  // namespace

absl::StatusOr<std::vector<model::TestCase>> ForRealPrograms(
    const model::ScenarioFile& file, std::vector<model::TestCase> test_cases,
    model::Hosting hosting) {
  TENURE_RETURN_IF_ERROR(
      CheckScenario(file.path, file.written, hosting == model::Hosting::kLive));
  std::vector<model::TestCase> playable;
  std::vector<std::string> skipped;
  for (model::TestCase& test_case : test_cases) {
    std::vector<model::Candidate>& fleet = test_case.scenario.candidates;
    for (size_t i = 0; i < fleet.size(); ++i) {
      SettleProgram(fleet[i], file.written.candidates[i]);
    }
    if (const auto* idle = FirstWithNoProgram(test_case.scenario)) {
      skipped.push_back(absl::StrCat(
          file.path, ": ", ExpectationName(test_case),
          " is skipped: there is no program to run for ", idle->elector));
      continue;
    }
    TENURE_RETURN_IF_ERROR(
        MakeLaunches(file.path, test_case.scenario).status());
    playable.push_back(test_case);
  }
  if (!playable.empty()) {
    for (const std::string& line : skipped) Warn(line);
    return playable;
  }
  const model::Candidate& idle =
      *FirstWithNoProgram(test_cases.front().scenario);
  return AboutCandidate(
      file.path, idle,
      absl::StrCat("there is no program to run for ", idle.elector,
                   "; add program { command: [...] acts_from: \"...\" }, or "
                   "try --elector=tenure"));
}

void WarnOfSilentPrograms(const std::string& path,
                          const report::RunResult& run) {
  const std::vector<model::Candidate>& fleet = run.scenario().candidates;
  std::vector<bool> asked(fleet.size());
  for (const model::Event& event : run.log.events) {
    if (event.kind == model::EventKind::kSent) asked[event.candidate] = true;
  }
  for (size_t i = 0; i < fleet.size(); ++i) {
    if (!asked[i]) {
      WarnAbout(
          path, fleet[i],
          "never asked for the Lease, so it took no part in the election");
    } else if (HoldsInSilence(run, static_cast<int>(i))) {
      WarnAbout(
          path, fleet[i],
          "kept renewing the Lease with no line that matches acts_from. If "
          "the pattern is wrong or its output is buffered, the verdict "
          "cannot be trusted; --show_output shows its lines");
    }
  }
}

}  // namespace tenure::cli
