#include "tools/cli/silent_programs.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tools/cli/test_cases.h"
#include "tools/report/programs.h"

namespace tenure::cli {
namespace {

void WarnAbout(const std::string& path, const model::Candidate& candidate,
               const std::string& text) {
  Warn(absl::StrCat(path, ":", candidate.line, ": warning: ",
                    RoleName(candidate), " \"", candidate.name, "\" ", text));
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
    if (event.kind != EventKind::kLeaseChanged || !event.IsOwnRecord()) {
      continue;
    }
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

bool LeadsAndExitsBeforeAnyFault(const report::RunResult& run, int index) {
  using model::EventKind;
  bool led = false;
  for (const model::Event& event : run.log.events) {
    if (event.kind == EventKind::kFaultStarted) return false;
    if (event.candidate != index) continue;
    if (event.kind == EventKind::kWorkStarted) led = true;
    if (event.kind == EventKind::kExited && led) return true;
  }
  return false;
}

}  // namespace

void WarnOfSilentPrograms(const std::string& path,
                          const report::RunResult& run) {
  const std::vector<model::Candidate>& fleet = run.scenario().candidates;
  std::vector<bool> asked(fleet.size());
  std::vector<bool> started(fleet.size());
  std::vector<bool> connected(fleet.size());
  for (const model::Event& event : run.log.events) {
    if (const auto* dial = std::get_if<model::DialResult>(&event.detail)) {
      if (!dial->refused)
        connected[event.candidate] = connected[event.value] = true;
    }
    if (event.kind == model::EventKind::kSent) asked[event.candidate] = true;
    if (event.kind == model::EventKind::kStarted) {
      started[event.candidate] = true;
    }
  }
  // A stock program has no command in the file, and its patterns are right.
  for (size_t i = 0; i < fleet.size(); ++i) {
    if (!started[i] && !fleet[i].runs_from_start()) continue;
    if (!HasElector(run.scenario(), fleet[i])) {
      if (started[i] && !connected[i]) {
        WarnAbout(path, fleet[i],
                  "never had a connection with another process, so it took no "
                  "part in the election");
      }
    } else if (!asked[i]) {
      WarnAbout(
          path, fleet[i],
          "never asked for the Lease, so it took no part in the election");
    } else if (!fleet[i].program.command.empty() &&
               HoldsInSilence(run, static_cast<int>(i))) {
      WarnAbout(
          path, fleet[i],
          "kept renewing the Lease with no line that matches acts_from. If "
          "the pattern is wrong or its output is buffered, the verdict "
          "cannot be trusted; " +
              std::string(report::kIfNoLineMatches));
    }
    if (LeadsAndExitsBeforeAnyFault(run, static_cast<int>(i))) {
      WarnAbout(path, fleet[i],
                "led and then exited before any fault, so the run may not test "
                "what you mean; --show_output shows why");
    }
  }
}

}  // namespace tenure::cli
