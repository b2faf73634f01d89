// What Kubernetes itself does in a run, as lines of a story.

#ifndef TENURE_TOOLS_REPORT_CLUSTER_WORDS_H_
#define TENURE_TOOLS_REPORT_CLUSTER_WORDS_H_

#include <string>

#include "model/events/event.h"
#include "model/scenario/scenario.h"

namespace tenure::report {

// For kPodChanged and kRollout. Empty if the event is not worth a line.
std::string PodText(const model::Scenario& scenario, const model::Event& event);
std::string RolloutText(const model::Scenario& scenario,
                        const model::Event& event);

}  // namespace tenure::report

#endif  // TENURE_TOOLS_REPORT_CLUSTER_WORDS_H_
