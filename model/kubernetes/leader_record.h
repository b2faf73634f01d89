// A ConfigMap or Endpoints lock keeps its record in an annotation. This shows
// one as a Lease, so that it gets the same store, faults and checks.

#ifndef TENURE_MODEL_KUBERNETES_LEADER_RECORD_H_
#define TENURE_MODEL_KUBERNETES_LEADER_RECORD_H_

#include <map>
#include <string>

#include "model/kubernetes/catalog.h"
#include "nlohmann/json_fwd.hpp"

namespace tenure::model {

inline constexpr char kLeaderAnnotation[] =
    "control-plane.alpha.kubernetes.io/leader";

inline bool CanHoldLeaderRecord(const Resource& resource) {
  return resource.Is("configmaps") || resource.Is("endpoints");
}

class LeaderRecords {
 public:
  nlohmann::json ToLease(nlohmann::json object);
  nlohmann::json FromLease(nlohmann::json lease) const;

 private:
  // Each library spells a record in its own way, and compares the text. So the
  // text of each Lease spec is kept.
  std::map<std::string, std::string> texts_;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_KUBERNETES_LEADER_RECORD_H_
