// Fills the cluster before a run.

#ifndef TENURE_MODEL_KUBERNETES_MANIFESTS_H_
#define TENURE_MODEL_KUBERNETES_MANIFESTS_H_

#include <string>

#include "absl/status/status.h"
#include "model/kubernetes/object_api.h"
#include "model/scenario/scenario.h"

namespace tenure::model {

// Adds the usual namespaces and the programs' own, and then the scenario's
// manifests. `path` is the scenario's file, beside which they are looked for.
absl::Status SeedCluster(const std::string& path, const Scenario& scenario,
                         ObjectApi& objects);

}  // namespace tenure::model

#endif  // TENURE_MODEL_KUBERNETES_MANIFESTS_H_
