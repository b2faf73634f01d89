#include "tests/libraries/compare_observation.h"

#include <chrono>
#include <istream>
#include <ostream>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "lib/os/status_macros.h"
#include "model/checks/judge.h"

namespace tenure::model {
namespace {

using enum EventKind;

uint32_t Bit(ViolationKind kind) { return 1U << static_cast<int>(kind); }

// Turns a model's events into those that ProgramHost would have emitted.
class OutsideView {
 public:
  OutsideView(const Scenario& scenario, EventStream& out)
      : processes_(scenario.candidates.size()), out_(out) {}

  void On(const Event& event) {
    constexpr EventSet kHidden = {kTermGranted,  kStopNotice,   kElectorEnded,
                                  kWorkDraining, kWorkCutShort, kWorkExited};
    if (kHidden.Has(event.kind)) return;
    if (event.candidate == kNobody) return out_.Emit(event);
    State& process = processes_[event.candidate];
    if (event.kind == kStarted) process.ending = false;
    if (event.kind == kAskedToStop || event.kind == kCrashed) {
      process.ending = true;
    }
    if (event.kind == kWorkStarted) {
      if (process.works++ > 0) return;
      Emit(kTermGranted, event);
      Emit(kWorkStarted, event);
    } else if (event.kind == kWorkEnded) {
      if (--process.works > 0) return;
      const StopReason reason =
          process.ending ? StopReason::kShutdown : StopReason::kDeadline;
      Emit(kStopNotice, event, static_cast<int>(reason));
      Emit(kWorkEnded, event);
    } else if (event.kind == kWorkPaused || event.kind == kWorkResumed) {
      Emit(event.kind, event);
    } else {
      out_.Emit(event);
    }
  }

 private:
  struct State {
    int works = 0;
    bool ending = false;
  };

  void Emit(EventKind kind, const Event& cause, int value = 0) {
    out_.Emit({.kind = kind,
               .candidate = cause.candidate,
               .value = value,
               .at = cause.at});
  }

  std::vector<State> processes_;
  EventStream& out_;
};

}  // namespace

absl::StatusOr<Observation> Observe(const Runner& runner,
                                    const Scenario& scenario, uint64_t seed) {
  EventLog log;
  const Outcome outcome = runner.Run(scenario, seed, &log);
  TENURE_RETURN_IF_ERROR(outcome.status);
  EventStream events;
  Judge judge(scenario, events);
  OutsideView view(scenario, events);
  for (Event& event : log.events) {
    // What takes a model no time takes a program some microseconds.
    event.at = std::chrono::floor<std::chrono::milliseconds>(event.at);
    view.On(event);
  }
  const auto [history, verdict] = std::move(judge).Finish(outcome.history.end);
  Observation observation{
      .terms = static_cast<int>(history.terms.size()),
      .losses = static_cast<int>(history.losses.size()),
      .restarts = history.restarts,
      .holder_changes = history.holder_changes,
      .max_overlap = sim::Seconds(verdict.max_overlap),
      .max_leaderless = sim::Seconds(verdict.max_leaderless),
      .requests = outcome.requests};
  for (const Violation& violation : verdict.violations) {
    observation.violations |= Bit(violation.kind);
  }
  // Those microseconds can fall on both sides of a whole millisecond.
  if (verdict.max_overlap <= std::chrono::milliseconds(1)) {
    observation.violations &= ~Bit(ViolationKind::kTwoLeaders);
  }
  return observation;
}

std::string Describe(const Observation& observation) {
  std::string text;
  for (const ViolationKind kind : kViolationKinds) {
    if ((observation.violations & Bit(kind)) != 0) {
      absl::StrAppend(&text, Name(kind), ", ");
    }
  }
  return absl::StrFormat(
      "%sterms %d, losses %d, restarts %d, holder changes %d, overlap %.2fs, "
      "leaderless %.2fs, requests %d",
      text, observation.terms, observation.losses, observation.restarts,
      observation.holder_changes, observation.max_overlap,
      observation.max_leaderless, observation.requests);
}

std::ostream& operator<<(std::ostream& out, const Observation& observation) {
  return out << absl::StrFormat(
             "%d %d %d %d %d %.3f %.3f %d", observation.violations,
             observation.terms, observation.losses, observation.restarts,
             observation.holder_changes, observation.max_overlap,
             observation.max_leaderless, observation.requests);
}

std::istream& operator>>(std::istream& in, Observation& observation) {
  return in >> observation.violations >> observation.terms >>
         observation.losses >> observation.restarts >>
         observation.holder_changes >> observation.max_overlap >>
         observation.max_leaderless >> observation.requests;
}

}  // namespace tenure::model
