#include "model/checks/check.h"
#include "model/checks/stuck_follower.h"

namespace tenure::model {
namespace {

using enum EventKind;

class LeftElection final : public Check {
 public:
  using Check::Check;

  void On(const Event& event) override {
    // A connection sends its pings whether or not an elector uses it.
    if (event.verb == Verb::kPing) return;
    EndSilence(event.candidate, event.at);
    silent_since_[event.candidate] =
        history.candidates[event.candidate].acts() ? sim::kEndOfTime : event.at;
  }

  void Finish() override {
    for (int i = 0; std::cmp_less(i, silent_since_.size()); ++i) {
      EndSilence(i, history.end);
    }
    const Duration bound = StuckBound(scenario, history);
    for (const Span& eligible : history.eligible) {
      for (const Span& silence : silences_[eligible.candidate]) {
        const sim::Time from = std::max(silence.from, eligible.from);
        const sim::Time to = std::min(silence.to, eligible.to);
        if (to - from <= bound) continue;
        violations.push_back({.from = from,
                              .to = to,
                              .ongoing = to == history.end,
                              .candidate = eligible.candidate});
      }
    }
  }

 private:
  void EndSilence(int candidate, sim::Time now) {
    if (now - silent_since_[candidate] > least_bound_) {
      silences_[candidate].push_back(
          {candidate, silent_since_[candidate], now});
    }
  }

  // What happens in the run can only lengthen it.
  const Duration least_bound_ = StuckBound(scenario, {});
  // By candidate. kEndOfTime while it acts, or before it starts.
  std::vector<sim::Time> silent_since_ =
      std::vector(scenario.candidates.size(), sim::kEndOfTime);
  std::vector<std::vector<Span>> silences_ =
      std::vector<std::vector<Span>>(scenario.candidates.size());
};

std::string Sentence(const Wording& words) {
  return absl::StrCat(
      words.candidate,
      " runs, but neither asks for the Lease nor hears of it for ",
      words.length);
}

}  // namespace

CheckKind LeftElectionCheck() {
  return {.name = "LEFT_ELECTION",
          .when = CheckKind::When::kEnabled,
          .events = {kStarted, kSent, kWatchEvent, kWorkStarted, kWorkPaused,
                     kWorkResumed, kWorkEnded},
          .create = Create<LeftElection>,
          .describe = Sentence};
}

}  // namespace tenure::model
