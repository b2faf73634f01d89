#include "model/evidence/audit_log.h"

#include <chrono>
#include <string>

#include "absl/strings/str_cat.h"
#include "lib/kube/json.h"
#include "model/evidence/client_go_lines.h"
#include "model/evidence/line_prefix.h"
#include "model/evidence/messages.h"
#include "re2/re2.h"

namespace tenure::evidence {
namespace {

using kube::Json;
using kube::Member;
using kube::TextMember;

constexpr size_t kMaxName = 253;
constexpr int kGatewayTimeout = 504;

std::string Name(const Json& object, const char* key) {
  return TextMember(object, key).substr(0, kMaxName);
}

std::string FirstText(const Json& list) {
  return list.is_array() && !list.empty() && list[0].is_string()
             ? list[0].get<std::string>().substr(0, kMaxName)
             : "";
}

// The replicas of a workload share a user, so their pod or address tells them
// apart.
std::string Client(const Json& event) {
  const Json& user = Member(event, "user");
  std::string pod = FirstText(
      Member(Member(user, "extra"), "authentication.kubernetes.io/pod-name"));
  if (!pod.empty()) return pod;
  const Json& other = Member(event, "impersonatedUser");
  return absl::StrCat(Name(other.is_object() ? other : user, "username"), "@",
                      FirstText(Member(event, "sourceIPs")));
}

Failure FailureOf(int status) {
  switch (status) {
    case http::kUnauthorized:
      return Failure::kUnauthorized;
    case http::kForbidden:
      return Failure::kForbidden;
    case http::kNotFound:
      return Failure::kNotFound;
    case http::kConflict:
      return Failure::kConflict;
    case http::kTooManyRequests:
      return Failure::kTooManyRequests;
    case kGatewayTimeout:
      return Failure::kServerTimeout;
    default:
      return status >= http::kInternalError ? Failure::kServerError
                                            : Failure::kUnknown;
  }
}

void ReadUserAgent(const std::string& agent, Observation& seen) {
  // Kubernetes 1.N is built on client-go 0.N.
  static const re2::LazyRE2 kKubernetes = {
      R"(^kube-(?:scheduler|controller-manager)/v1\.(\d{1,2})\.)"};
  static const re2::LazyRE2 kGo = {R"(^\S+/\S+ \(\w+/\w+\) kubernetes/)"};
  if (int minor = 0; RE2::PartialMatch(agent, *kKubernetes, &minor)) {
    seen.library = Library::kClientGo;
    if (const ReleaseSet span = SpanOf(minor); span != 0) seen.wording = span;
  } else if (RE2::PartialMatch(agent, *kGo)) {
    seen.library = Library::kClientGo;
  } else if (agent.starts_with("fabric8-kubernetes-client/")) {
    seen.library = Library::kFabric8;
  }
}

void ReadRecord(const Json& lease, Observation& seen) {
  if (!lease.contains("spec")) return;
  const Json& spec = Member(lease, "spec");
  seen.value = Name(spec, "holderIdentity");
  const Json& seconds = Member(spec, "leaseDurationSeconds");
  if (seconds.is_number_integer() && seconds > 0 && seconds <= INT32_MAX) {
    seen.lease_duration = std::chrono::seconds(seconds.get<int>());
  }
}

std::optional<absl::Time> TimeOf(const Json& event, const char* key) {
  absl::Time time;
  const bool ok = absl::ParseTime(absl::RFC3339_full, TextMember(event, key),
                                  &time, nullptr) &&
                  time > absl::UnixEpoch() &&
                  time < absl::FromUnixSeconds(kLatestSecond);
  return ok ? std::optional(time) : std::nullopt;
}

}  // namespace

bool IsAuditEvent(std::string_view line) {
  return Contains(line, "\"auditID\"");
}

absl::StatusOr<std::optional<Observation>> ReadAuditEvent(
    std::string_view line) {
  if (Contains(line.substr(0, 64), "\"EventList\"")) {
    return absl::InvalidArgumentError("it is a list of events");
  }
  // Nodes and API servers keep Leases to show that they are alive. Those are
  // most of a log, and are passed over before it is parsed.
  static const re2::LazyRE2 kNoElection = {
      R"(/namespaces/kube-node-lease/|/kube-system/leases/(?:kube-)?apiserver-[a-z0-9]{26}|"stage": ?"RequestReceived")",
      RE2::Latin1};
  if (!Contains(line, "/leases") || RE2::PartialMatch(line, *kNoElection)) {
    return std::nullopt;
  }
  const size_t brace = line.find('{');
  const std::optional<Json> event =
      kube::ParseObject(line.substr(brace == std::string::npos ? 0 : brace));
  if (!event) return absl::InvalidArgumentError("it is not whole JSON");

  const Json& object = Member(*event, "objectRef");
  const std::string verb = TextMember(*event, "verb");
  if (TextMember(object, "resource") != "leases" || verb == "watch" ||
      Name(object, "name").empty() ||
      Name(object, "name").starts_with("apiserver-")) {
    return std::nullopt;
  }
  const auto received = TimeOf(*event, "requestReceivedTimestamp");
  const auto finished = TimeOf(*event, "stageTimestamp");
  const Json& code = Member(Member(*event, "responseStatus"), "code");
  if (!received || !finished || !code.is_number_integer()) {
    return absl::InvalidArgumentError("it lacks its times or its status");
  }
  const std::string uri = TextMember(*event, "requestURI");
  if (Contains(uri, "dryRun=")) return std::nullopt;
  Observation seen{.at = *finished,
                   .process = Client(*event),
                   .lock = absl::StrCat(Name(object, "namespace"), "/",
                                        Name(object, "name")),
                   .served_in = Between(*received, *finished),
                   .status = code.get<int>()};
  const std::string agent = TextMember(*event, "userAgent");
  const bool by_hand = agent.starts_with("kubectl");
  if (seen.status >= http::kBadRequest) {
    // An election begins with a read that finds nothing.
    if (by_hand || (verb == "get" && seen.status == http::kNotFound)) {
      return std::nullopt;
    }
    seen.kind = Kind::kAuditFailure;
    seen.failure = FailureOf(seen.status);
    seen.message = verb == "get" ? "read failed" : "write failed";
  } else if (verb == "delete") {
    seen.kind = Kind::kAuditDelete;
    seen.message = "deleted the Lease";
    return seen;
  } else if (verb == "create" || verb == "update" || verb == "patch") {
    seen.kind = by_hand ? Kind::kAuditEdit : Kind::kAuditWrite;
    seen.message =
        by_hand ? "changed the Lease with kubectl" : "wrote the Lease";
    ReadRecord(Member(*event, "responseObject"), seen);
    if (!seen.value && verb != "patch") {
      ReadRecord(Member(*event, "requestObject"), seen);
    }
    if (by_hand) return seen;
  } else {
    return std::nullopt;
  }
  ReadUserAgent(agent, seen);
  // Only client-go tells the server its timeout.
  if (seen.library == Library::kClientGo) {
    seen.request_timeout = TimeoutInQuery(uri);
  }
  return seen;
}

}  // namespace tenure::evidence
