#include <map>
#include <utility>

#include "model/checks/check.h"
#include "model/checks/reachability.h"
#include "model/checks/stuck_follower.h"

namespace tenure::model {
namespace {

// From this many on, the moments in which it is ready count for nothing.
constexpr int kRelapsesOfCrashLoop = 3;

// Nobody is able to lead without the service, so no follower would be found
// stuck in its place.
class StuckService final : public Check {
 public:
  using Check::Check;

  void On(const Event& event) override {
    reachability_.On(event);
    for (int service = static_cast<int>(Contenders(scenario).size());
         service < std::ssize(scenario.candidates); ++service) {
      Follow(service, event.at);
    }
  }

  void Finish() override {
    for (auto& [service, outage] : outages_) {
      outage.ExtendTo(history.end);
      Judge(service, outage);
    }
    MergeViolations(/*touching=*/false);
  }

 private:
  // It is over only once the service has stayed ready for the bound, so that a
  // crash loop is one outage.
  struct Outage {
    sim::Time from;
    sim::Time to;
    Duration unready{0};
    bool ready_again = false;
    int relapses = 0;

    void ExtendTo(sim::Time now) {
      if (!ready_again) unready += now - std::exchange(to, now);
    }
  };

  void Follow(int service, sim::Time now) {
    const bool ready = reachability_.IsReady(service);
    const bool excused = !reachability_.ShouldBeReady(service);
    if (const auto open = outages_.find(service); open != outages_.end()) {
      Outage& outage = open->second;
      outage.ExtendTo(now);
      const bool is_over = now - outage.to > StuckBound(scenario, history);
      outage.relapses += outage.ready_again && !ready && !excused && !is_over;
      outage.ready_again = ready;
      if (excused || is_over) {
        Judge(service, outage);
        outages_.erase(open);
      }
    }
    if (ready || excused) return;
    outages_.try_emplace(service, Outage{.from = now}).first->second.to = now;
  }

  void Judge(int service, const Outage& outage) {
    const Duration length = outage.relapses >= kRelapsesOfCrashLoop
                                ? outage.to - outage.from
                                : outage.unready;
    if (length <= StuckBound(scenario, history)) return;
    violations.push_back(
        {.from = outage.from, .to = outage.to, .candidate = service});
  }

  Reachability reachability_{scenario};
  std::map<int, Outage> outages_;
};

std::string Sentence(const Wording& words) {
  return absl::StrCat(
      words.candidate, " is not ready, or keeps exiting, for ", words.length,
      ", although no fault affects it; it should recover within ",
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
