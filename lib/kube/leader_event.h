#ifndef TENURE_LIB_KUBE_LEADER_EVENT_H_
#define TENURE_LIB_KUBE_LEADER_EVENT_H_

#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "lib/kube/api_client.h"
#include "lib/kube/lease_codec.h"
#include "lib/protocol.h"

namespace tenure::kube {

// A change of leader, as `kubectl describe lease` shows it.
struct LeaderEvent {
  LeaseName lease;
  std::string lease_uid;
  std::string holder;
  uint64_t token = 0;
  WallTime at;
};

// It is named after its token, so a repeat adds no second Event.
absl::Status RecordEvent(ApiClient& client, const LeaderEvent& event);

}  // namespace tenure::kube

#endif  // TENURE_LIB_KUBE_LEADER_EVENT_H_
