#include "tests/libraries/compare_schedule.h"

#include <array>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "lib/os/status_macros.h"
#include "model/explore/schedule.h"
#include "model/format/scenario_file.h"
#include "model/format/scenario_writer.h"
#include "model/hosts/stock_program.h"

namespace tenure::model {
namespace {

constexpr char kPath[] = "schedule";

struct Setting {
  const char* field;
  // One is drawn. Empty text leaves the default.
  std::vector<std::string> choices;
};

std::string Timings(const char* lease, const char* deadline,
                    const char* period) {
  return absl::StrFormat(
      R"(lease_duration: "%s" renew_deadline: "%s" retry_period: "%s")", lease,
      deadline, period);
}

std::vector<Setting> Settings() {
  return {
      {"lease_duration",
       {"", "", "", Timings("15s", "14s", "2s"), Timings("15s", "10s", "5s"),
        Timings("10s", "5s", "2s"), Timings("6s", "4s", "700ms")}},
      {"release", {"release: true", "release: false"}},
      {"request_timeout",
       {"", "", R"(request_timeout: "5s")", R"(request_timeout: "1.5s")"}},
      {"on_loss", {"", "", "on_loss: REJOIN", "on_loss: IDLE"}},
      {"restart",
       {"", R"(restart { after: "1s" })",
        R"(restart { after: "10s" max_backoff: "5m" })"}},
      {"work",
       {"", "", R"(work { stop_time: "4.3s" })",
        R"(work { start_time: "3.1s" stop_time: "600ms" })"}},
      {"shutdown_grace", {"", R"(shutdown_grace: "3s")"}}};
}

// Fails unless both the model and the stock program use every setting.
absl::StatusOr<Scenario> ReadFleet(const std::string& defaults,
                                   const std::string& candidates) {
  TENURE_ASSIGN_OR_RETURN(
      const ScenarioFile file,
      ParseScenario(absl::StrCat(R"(duration: "90s" defaults { )", defaults,
                                 " }\n", candidates),
                    kPath));
  TENURE_ASSIGN_OR_RETURN(TestCase fleet, file.Fleet());
  if (!fleet.warnings.empty()) {
    return absl::InvalidArgumentError(fleet.warnings.front());
  }
  TENURE_RETURN_IF_ERROR(StockProgram(fleet.scenario.candidates[0]).status());
  return std::move(fleet.scenario);
}

std::string DrawCandidates(sim::Stream& draws) {
  constexpr uint64_t kLatestStartMs = 3000;
  const bool keeps_identity = draws.OneIn(3);
  std::string text;
  const uint64_t size = draws.Among(std::array{1, 2, 2, 2, 3, 3, 3, 3});
  for (uint64_t i = 0; i < size; ++i) {
    const std::string name(1, static_cast<char>('a' + i));
    absl::StrAppendFormat(
        &text, "candidate { name: \"%s\" start: \"%dms\" %s }\n", name,
        draws.Below(kLatestStartMs),
        keeps_identity ? absl::StrCat("identity: \"", name, "\"") : "");
  }
  return text;
}

absl::StatusOr<Scenario> DrawFleet(const std::string& elector,
                                   const std::string& fixed, uint64_t number) {
  sim::SeededChooser chooser(number);
  sim::Stream draws(&chooser, "compare", "fleet");
  const std::string candidates = DrawCandidates(draws);
  std::string defaults = absl::StrCat("elector: \"", elector, "\" ", fixed);
  for (const auto& [field, choices] : Settings()) {
    const std::string more = absl::StrCat(defaults, " ", draws.Among(choices));
    if (!absl::StrContains(fixed, field) && ReadFleet(more, candidates).ok()) {
      defaults = more;
    }
  }
  return ReadFleet(defaults, candidates);
}

// A program shows a loss only when its work has stopped. If that takes time, a
// fault that waits for LOST would strike the model sooner.
void WaitForWhatProgramsShow(Scenario& scenario) {
  if (scenario.candidates[0].work.stop_time.high == Duration(0)) return;
  for (Fault& fault : scenario.faults) {
    for (std::optional<Trigger>* trigger : {&fault.after, &fault.until}) {
      if (*trigger && (*trigger)->event == TriggerEvent::kLost) {
        (*trigger)->event = TriggerEvent::kWorkStopped;
      }
    }
  }
}

}  // namespace

std::span<const FaultKind> ComparedKinds() {
  return {FaultKinds().data(), FindFaultKind("rolling_update")};
}

absl::StatusOr<Schedule> DrawSchedule(const std::string& elector,
                                      const std::string& fixed,
                                      uint64_t number) {
  TENURE_ASSIGN_OR_RETURN(const Scenario fleet,
                          DrawFleet(elector, fixed, number));
  SearchOptions options{.real_programs = true};
  for (const FaultKind& kind : ComparedKinds()) options.kinds.push_back(&kind);
  Scenario drawn = ScheduleDrawer(fleet, options).Draw(number);
  // A file cannot name a candidate that sits the run out.
  drawn.candidates = fleet.candidates;
  WaitForWhatProgramsShow(drawn);
  // No library makes Tenure's promises.
  drawn.checks.promises = false;
  // It is read back, so that what is played is what is printed.
  Schedule schedule{.text = WriteScenario(drawn, {})};
  TENURE_ASSIGN_OR_RETURN(const ScenarioFile file,
                          ParseScenario(schedule.text, kPath));
  TENURE_ASSIGN_OR_RETURN(schedule.scenario, file.With());
  return schedule;
}

absl::StatusOr<Scenario> WithElector(Scenario scenario,
                                     const std::string& elector) {
  for (Candidate& candidate : scenario.candidates) {
    candidate.elector = elector;
    TENURE_RETURN_IF_ERROR(PrepareCandidate(candidate));
  }
  return scenario;
}

}  // namespace tenure::model
