#include <set>

#include "model/checks/check.h"

namespace tenure::model {
namespace {

using enum EventKind;

class UnaskedExit final : public Check {
 public:
  using Check::Check;

  void On(const Event& event) override {
    if (event.kind == kAskedToStop) {
      stopping_.insert(event.candidate);
    } else if (event.kind == kExited) {
      const bool was_asked = stopping_.erase(event.candidate) > 0;
      const bool crashed = event.value != 0;
      if (!was_asked && !crashed) Report(event.candidate, event.at);
    } else if (static_cast<PodChange>(event.value) == PodChange::kUnhealthy) {
      Report(event.candidate, event.at);
    }
  }

 private:
  std::set<int> stopping_;
};

std::string Sentence(const Wording& words) {
  return words.candidate +
         " has to be restarted, although no fault killed or stopped it";
}

}  // namespace

CheckKind RestartCheck() {
  return {.name = "RESTART",
          .when = CheckKind::When::kEnabled,
          .events = {kAskedToStop, kExited, kPodChanged},
          .create = Create<UnaskedExit>,
          .describe = Sentence,
          .for_any_election = true};
}

}  // namespace tenure::model
