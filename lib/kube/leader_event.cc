#include "lib/kube/leader_event.h"

#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "lib/kube/json.h"

namespace tenure::kube {
namespace {

std::string NameOf(const LeaderEvent& event) {
  // Leaves room for the token within a name's 253 characters.
  constexpr size_t kMaxPrefix = 230;
  std::string prefix = event.lease.name.substr(0, kMaxPrefix);
  prefix.erase(prefix.find_last_not_of("-.") + 1);
  return absl::StrCat(prefix, ".", event.token);
}

}  // namespace

absl::Status RecordEvent(ApiClient& client, const LeaderEvent& event) {
  const std::string& space = event.lease.space;
  const std::string time = absl::FormatTime(
      "%Y-%m-%dT%H:%M:%SZ",
      absl::FromUnixMicros(event.at.time_since_epoch().count()),
      absl::UTCTimeZone());
  // The reason and the first words are client-go's, which alerts may match.
  const Json body = {
      {"apiVersion", "v1"},
      {"kind", "Event"},
      {"metadata", {{"namespace", space}, {"name", NameOf(event)}}},
      {"involvedObject",
       {{"apiVersion", "coordination.k8s.io/v1"},
        {"kind", "Lease"},
        {"namespace", space},
        {"name", event.lease.name},
        {"uid", event.lease_uid}}},
      {"type", "Normal"},
      {"reason", "LeaderElection"},
      {"message",
       absl::StrCat(event.holder, " became leader, with fencing token ",
                    event.token)},
      {"source", {{"component", "tenure"}}},
      {"firstTimestamp", time},
      {"lastTimestamp", time},
      {"count", 1}};
  const absl::Status status =
      client
          .Call({"POST", absl::StrCat("/api/v1/namespaces/", space, "/events"),
                 Print(body)})
          .status();
  if (status.ok() || absl::IsAborted(status)) return absl::OkStatus();
  std::string text =
      absl::StrCat("the change of leader has no Event: ", status.message());
  if (absl::IsPermissionDenied(status)) {
    absl::StrAppend(&text, ". Bind a Role in namespace ", space,
                    " that allows create on events, or turn events off");
  }
  return {status.code(), text};
}

}  // namespace tenure::kube
