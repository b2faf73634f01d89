#include "tools/report/cluster_words.h"

#include <algorithm>

#include "model/faults/fault_kind.h"

namespace tenure::report {

std::string PodText(const model::Scenario& scenario,
                    const model::Event& event) {
  using enum model::PodChange;
  const model::PodSpec& pod = *scenario.candidates[event.candidate].pod;
  // Otherwise a pod is ready just when its container runs, which is told
  // anyway.
  const bool readiness_is_news =
      pod.ready_when_leading || pod.ready_after.high > Duration(0) ||
      std::ranges::any_of(scenario.faults, [](const model::Fault& fault) {
        return fault.kind->evidence == model::EventKind::kProbeFailed;
      });
  switch (static_cast<model::PodChange>(event.value)) {
    case kCreated:
      return "is created as a new pod";
    case kReady:
      return readiness_is_news ? "is ready" : "";
    case kUnready:
      return readiness_is_news ? "is no longer ready" : "";
    case kUnhealthy:
      return "has failed too many probes, so the kubelet restarts it";
    case kNodeNotReady:
      return "its node is marked NotReady";
    case kEvicted:
      return "is evicted, and its pod stays behind as Failed";
    case kTerminating:
      return "its pod is deleted, and is Terminating";
    case kGone:
      return "its pod is gone";
  }
  return "";
}

std::string RolloutText(const model::Scenario& scenario,
                        const model::Event& event) {
  if (static_cast<model::RolloutStage>(event.value) !=
      model::RolloutStage::kFinished) {
    return "";
  }
  return "the update of " +
         scenario.candidates[event.candidate].pod->deployment + " is complete";
}

}  // namespace tenure::report
