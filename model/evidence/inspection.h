// Judges the elections in a set of manifests, by simulating their settings.

#ifndef TENURE_MODEL_EVIDENCE_INSPECTION_H_
#define TENURE_MODEL_EVIDENCE_INSPECTION_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "model/evidence/component.h"
#include "model/explore/tuning.h"

namespace tenure::evidence {

struct Judgement {
  model::ElectorSettings settings;
  // Why the library would refuse to start. Then there are no figures.
  std::string refusal;
  Duration outage_survived{0};
  // Absent: a leader that is cut off may never stop.
  std::optional<Duration> margin;
  // After a crash, with a standby.
  Duration median_failover{0};
  Duration slowest_failover{0};

  bool two_leaders_possible() const {
    return refusal.empty() && (!margin || *margin < Duration(0));
  }
  bool Meets(Duration outage) const {
    return refusal.empty() && !two_leaders_possible() &&
           outage_survived >= outage;
  }
};

// One container that elects or could, or a workload in which none is known.
struct Finding {
  const Object* workload = nullptr;
  std::string container;
  std::optional<Component> component;
  int replicas = 1;
  // Of a workload with no component: a Lease that it holds.
  const Object* lease = nullptr;
  // Absent unless the component elects.
  std::optional<Judgement> judgement;
  // It has several replicas, and its election is off.
  bool all_replicas_act = false;
  bool is_risk = false;
  // The fewest options that end the risk. Empty if it has none that would.
  Overrides cure;
  std::optional<Judgement> after_cure;
};

struct Inspection {
  std::vector<Finding> findings;
  // Of containers that could not be judged.
  std::vector<absl::Status> errors;
};

// Each election must also ride out an API server outage of this length.
Inspection Inspect(const Inventory& inventory, Duration outage);

// What the judgement simulates.
model::Deployment DeploymentOf(const std::string& elector,
                               const model::ElectorSettings& settings);

}  // namespace tenure::evidence

#endif  // TENURE_MODEL_EVIDENCE_INSPECTION_H_
