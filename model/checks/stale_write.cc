#include <set>

#include "model/checks/check.h"

namespace tenure::model {
namespace {

class StaleWrite final : public Check {
 public:
  using Check::Check;

  void On(const Event& event) override {
    if (event.kind == EventKind::kWorkStarted) {
      newest_leader_ = {event.candidate, event.at};
    } else if (IsWrite(event.verb)) {
      OnApiWrite(event);
    } else {
      OnResourceWrite(event);
    }
  }

 private:
  // A real successor may have read the cluster, and have nothing to write yet.
  void OnApiWrite(const Event& event) {
    const auto term_start = std::get<sim::Time>(event.detail);
    if (term_start < newest_leader_.from &&
        reported_terms_.insert(term_start).second) {
      Report(event.candidate, event.at, newest_leader_.candidate);
    }
  }

  void OnResourceWrite(const Event& event) {
    const auto term_start = std::get<sim::Time>(event.detail);
    if (term_start > newest_term_) {
      newest_term_ = term_start;
      newest_writer_ = event.candidate;
      reported_terms_.clear();
    } else if (term_start < newest_term_ &&
               reported_terms_.insert(term_start).second) {
      Report(event.candidate, event.at, newest_writer_);
    }
  }

  Span newest_leader_;
  sim::Time newest_term_;
  int newest_writer_ = 0;
  std::set<sim::Time> reported_terms_;
};

std::string Sentence(const Wording& words) {
  if (words.scenario.candidates[words.violation.candidate]
          .program.judge_by_writes) {
    return absl::StrCat("the API server accepts a write from ", words.candidate,
                        " after ", words.rival, " has taken over");
  }
  return absl::StrCat("the resource accepts a write from an old term of ",
                      words.candidate, " after one from a newer term of ",
                      words.rival);
}

const char* WhyImpossible(const Scenario& fleet) {
  const auto writes = [](const Candidate& candidate) {
    return candidate.work.write_every > Duration(0) ||
           candidate.program.judge_by_writes;
  };
  return std::ranges::any_of(fleet.candidates, writes)
             ? nullptr
             : "no candidate has work { write_every } or program { "
               "judge_by_writes }";
}

}  // namespace

CheckKind StaleWriteCheck() {
  return {.name = "STALE_WRITE",
          .when = CheckKind::When::kAlways,
          .events = {EventKind::kWriteAccepted, EventKind::kWorkStarted},
          .create = Create<StaleWrite>,
          .describe = Sentence,
          .why_impossible = WhyImpossible,
          .for_any_election = true};
}

}  // namespace tenure::model
