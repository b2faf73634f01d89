// The label that lets a Service select the leader's pod.

#ifndef TENURE_LIB_KUBE_LEADER_LABEL_H_
#define TENURE_LIB_KUBE_LEADER_LABEL_H_

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "lib/kube/api_client.h"
#include "lib/kube/lease_codec.h"

namespace tenure::kube {

class LeaderLabel {
 public:
  // `text` is `KEY=VALUE`. `pod` is this process's own.
  static absl::StatusOr<LeaderLabel> Parse(const std::string& text,
                                           LeaseName pod);

  // Takes the label off every other pod of the namespace, and only then puts it
  // on this one. Before each change it asks whether it `still_leads`.
  absl::Status Take(ApiClient& client,
                    const std::function<bool()>& still_leads) const;
  // Takes it off this pod. If it is not there, a dry run shows whether this pod
  // could be labelled.
  absl::Status Drop(ApiClient& client) const;

 private:
  struct Bearer {
    std::string name;
    std::string version;
  };

  enum class Change : uint8_t { kAdd, kRemove, kDryRun };

  LeaderLabel(std::string key, std::string value, LeaseName pod);

  absl::StatusOr<std::vector<Bearer>> Bearers(ApiClient& client) const;
  absl::Status Patch(ApiClient& client, const Bearer& pod, Change change) const;
  absl::Status Explain(const std::string& action,
                       const absl::Status& cause) const;
  std::string PodsPath() const;

  std::string key_;
  std::string value_;
  LeaseName pod_;
};

}  // namespace tenure::kube

#endif  // TENURE_LIB_KUBE_LEADER_LABEL_H_
