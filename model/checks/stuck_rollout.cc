#include <map>

#include "model/checks/check.h"
#include "model/checks/stuck_follower.h"

namespace tenure::model {
namespace {

// A Deployment's default progressDeadlineSeconds.
constexpr Duration kProgressDeadline = std::chrono::minutes(10);

class StuckRollout final : public Check {
 public:
  using Check::Check;

  void On(const Event& event) override {
    const auto last = progressed_at_.extract(event.candidate);
    if (last && event.at - last.mapped() > kProgressDeadline) {
      violations.push_back({.from = last.mapped(),
                            .to = event.at,
                            .candidate = event.candidate});
    }
    if (static_cast<RolloutStage>(event.value) != RolloutStage::kFinished) {
      progressed_at_[event.candidate] = event.at;
    }
  }

  // A run is seldom ten minutes long, and must not pass for being short.
  void Finish() override {
    for (const auto& [member, since] : progressed_at_) {
      if (history.end - since <= std::min(LongestStep(), kProgressDeadline)) {
        continue;
      }
      violations.push_back({.from = since,
                            .to = history.end,
                            .ongoing = true,
                            .candidate = member});
    }
  }

 private:
  // An old pod ends, a new one starts, and it takes over.
  Duration LongestStep() const {
    Duration longest{0};
    for (const Candidate& candidate : scenario.candidates) {
      if (const std::optional<PodSpec>& pod = candidate.pod) {
        longest = std::max(longest, pod->grace_period + pod->start_time.high +
                                        pod->ready_after.high +
                                        candidate.work.start_time.high);
      }
    }
    return longest + StuckBound(scenario, history);
  }

  // By a member of each Deployment that is being updated.
  std::map<int, sim::Time> progressed_at_;
};

std::string Sentence(const Wording& words) {
  return absl::StrCat(
      "the rolling update of ",
      words.scenario.candidates[words.violation.candidate].pod->deployment,
      " makes no progress for ", words.length);
}

const char* WhyImpossible(const Scenario& fleet) {
  return HasPods(fleet) ? nullptr : "no candidate has `pod {}`";
}

}  // namespace

CheckKind StuckRolloutCheck() {
  return {.name = "STUCK_ROLLOUT",
          .when = CheckKind::When::kAlways,
          .events = {EventKind::kRollout},
          .create = Create<StuckRollout>,
          .describe = Sentence,
          .why_impossible = WhyImpossible};
}

}  // namespace tenure::model
