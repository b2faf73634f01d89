#include "model/checks/check.h"
#include "model/checks/reachability.h"

namespace tenure::model {
namespace {

class NeedlessElection final : public Check {
 public:
  using Check::Check;

  void On(const Event& event) override {
    if (!scenario.able_to_lead) return;
    reachability_.On(event);
    if (event.kind != EventKind::kStopNotice ||
        !IsLoss(static_cast<StopReason>(event.value))) {
      return;
    }
    // A fault that ended longer ago than the bound no longer explains a loss.
    const sim::Time since = event.at - *scenario.checks.stuck_after;
    if (reachability_.IsUndisturbedSince(event.candidate, since)) {
      Report(event.candidate, event.at);
    }
  }

 private:
  Reachability reachability_{scenario};
};

std::string Sentence(const Wording& words) {
  return absl::StrCat(words.candidate, " stops leading, although for the last ",
                      sim::FormatSeconds(*words.scenario.checks.stuck_after),
                      " nothing was wrong with it or with ",
                      words.scenario.able_to_lead->majority_of.empty()
                          ? "a service that it needs"
                          : "a majority");
}

const char* WhyImpossible(const Scenario& fleet) {
  return fleet.able_to_lead
             ? nullptr
             : "it needs able_to_lead; for a Lease there is LOST_TERM";
}

}  // namespace

CheckKind NeedlessElectionCheck() {
  EventSet events = Reachability::Wanted();
  events.Add({EventKind::kStopNotice});
  return {.name = "NEEDLESS_ELECTION",
          .when = CheckKind::When::kEnabled,
          .events = events,
          .create = Create<NeedlessElection>,
          .describe = Sentence,
          .why_impossible = WhyImpossible,
          .for_any_election = true};
}

}  // namespace tenure::model
