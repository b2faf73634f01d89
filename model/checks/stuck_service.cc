#include <map>

#include "model/checks/check.h"
#include "model/checks/reachability.h"
#include "model/checks/stuck_follower.h"

namespace tenure::model {
namespace {

// Nobody is able to lead without the service, so no follower would be found
// stuck in its place.
class StuckService final : public Check {
 public:
  using Check::Check;

  void On(const Event& event) override {
    reachability_.On(event);
    for (int service = static_cast<int>(Contenders(scenario).size());
         service < std::ssize(scenario.candidates); ++service) {
      if (!reachability_.IsReady(service) &&
          reachability_.ShouldBeReady(service)) {
        overdue_since_.try_emplace(service, event.at);
      } else if (const auto overdue = overdue_since_.extract(service)) {
        Judge(service, overdue.mapped(), event.at);
      }
    }
  }

  void Finish() override {
    for (const auto& [service, since] : overdue_since_) {
      Judge(service, since, history.end);
    }
    MergeViolations(/*touching=*/false);
  }

 private:
  void Judge(int service, sim::Time from, sim::Time to) {
    if (to - from <= StuckBound(scenario, history)) return;
    violations.push_back({.from = from, .to = to, .candidate = service});
  }

  Reachability reachability_{scenario};
  std::map<int, sim::Time> overdue_since_;
};

std::string Sentence(const Wording& words) {
  return absl::StrCat(
      words.candidate, " is not ready for ", words.length,
      ", although no fault is on it; the bound is ",
      sim::FormatSeconds(StuckBound(words.scenario, words.history)));
}

const char* WhyImpossible(const Scenario& fleet) {
  return fleet.candidates.back().is_service ? nullptr : "there is no service";
}

}  // namespace

CheckKind StuckServiceCheck() {
  return {.name = "STUCK_SERVICE",
          .when = CheckKind::When::kWithPeers,
          .events = Reachability::Wanted(),
          .create = Create<StuckService>,
          .describe = Sentence,
          .why_impossible = WhyImpossible,
          .for_any_election = true};
}

}  // namespace tenure::model
