#include "model/checks/check.h"

namespace tenure::model {
namespace {

using enum EventKind;

class StopNotice final : public Check {
 public:
  using Check::Check;

  void On(const Event& event) override {
    Term& term = terms_[event.candidate];
    NoteLateNotice(event.candidate, event.at);
    if (event.kind == kTermGranted) {
      if (term.awaits_notice) Fail(event.candidate);
      term = {
          .granted_at = event.at, .work = event.value, .awaits_notice = true};
    } else if (event.kind == kDeadlineSet) {
      term.deadline = std::get<sim::Time>(event.detail);
    } else if (event.kind == kPauseNotice) {
      // Paused work may wait for ever. Resuming it sets a new deadline.
      term.deadline = sim::kEndOfTime;
    } else if (event.kind == kResumeNotice) {
      if (term.notices > 0) Fail(event.candidate);
    } else if (event.kind == kStopNotice) {
      if (++term.notices > 1) Fail(event.candidate);
    } else if (event.kind == kWorkDraining || event.kind == kWorkExited) {
      if (event.value == term.work) term.awaits_notice = false;
    } else {
      term.runs_since = event.kind == kFrozen ? sim::kEndOfTime : event.at;
    }
  }

  void Finish() override {
    for (size_t candidate = 0; candidate < terms_.size(); ++candidate) {
      NoteLateNotice(candidate, history.end);
    }
  }

 private:
  // A candidate's latest.
  struct Term {
    std::optional<sim::Time> granted_at;
    int work = 0;
    bool awaits_notice = false;
    int notices = 0;
    sim::Time deadline = sim::kEndOfTime;
    // A frozen process cannot be told anything, so it has until it thaws.
    sim::Time runs_since;
  };

  void NoteLateNotice(int candidate, sim::Time now) {
    const Term& term = terms_[candidate];
    if (term.awaits_notice && now > std::max(term.deadline, term.runs_since)) {
      Fail(candidate);
    }
  }

  // Once for each term.
  void Fail(int candidate) {
    std::optional<sim::Time>& granted_at = terms_[candidate].granted_at;
    if (granted_at) Report(candidate, *granted_at);
    granted_at.reset();
  }

  std::vector<Term> terms_ = std::vector<Term>(scenario.candidates.size());
};

std::string Sentence(const Wording& words) {
  return absl::StrCat(
      "this term of ", words.candidate,
      " ends with its work told to stop late, more than once, or never");
}

}  // namespace

CheckKind StopNoticeCheck() {
  return {
      .name = "STOP_NOTICE",
      .when = CheckKind::When::kPromised,
      .events = {kTermGranted, kDeadlineSet, kStopNotice, kPauseNotice,
                 kResumeNotice, kWorkDraining, kWorkExited, kFrozen, kThawed},
      .create = Create<StopNotice>,
      .describe = Sentence,
      .needs_model = true};
}

}  // namespace tenure::model
