#include "lib/kube/lease_client.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "lib/kube/proxy.h"
#include "lib/os/posix.h"

namespace tenure::kube {
namespace {

// As RBAC names it.
const char* VerbName(Verb verb) {
  switch (verb) {
    case Verb::kGet:
      return "get";
    case Verb::kWatch:
      return "watch";
    case Verb::kCreate:
      return "create";
    case Verb::kUpdate:
    case Verb::kPatch:
    case Verb::kDelete:
    case Verb::kPing:
      break;
  }
  // The core makes no other kind of call.
  return "update";
}

// RBAC is only the usual source of a 403, and the Status tells the others apart
// by its message alone.
std::string ForbiddenAdvice(const ApiStatus& status, const std::string& space,
                            const std::string& origin) {
  const auto says = [&status](const char* text) {
    return absl::StrContains(status.message, text);
  };
  if (!status.from_api_server) {
    return "The answer is not an API server's: check what stands in front of "
           "it";
  }
  if (says("because it is being terminated")) {
    return absl::StrCat("The namespace ", space,
                        " is being deleted: create it again once it is gone, "
                        "or use another");
  }
  if (says("exceeded quota") || says("status unknown for quota")) {
    return absl::StrCat("Check the ResourceQuota of namespace ", space);
  }
  if (says("admission webhook") || says("ValidatingAdmissionPolicy")) {
    return "Exempt the Lease from that admission check";
  }
  if (says("User \"system:anonymous\"")) {
    return "The server saw no credentials: check the user of " + origin;
  }
  return absl::StrCat("Bind a Role in namespace ", space,
                      " that allows get, watch, create and update on leases in "
                      "the API group coordination.k8s.io");
}

}  // namespace

absl::StatusOr<std::unique_ptr<LeaseClient>> LeaseClient::Create(
    const ClusterConfig& config, const LeaseName& lease,
    const std::string& identity) {
  absl::StatusOr<ServerUrl> url = RouteToServer(config);
  if (!url.ok()) return url.status();
  std::unique_ptr<LeaseClient> client(
      new LeaseClient(config, *std::move(url), LeaseCodec(lease, identity)));
  if (absl::Status status = client->credentials_.Load(); !status.ok()) {
    return status;
  }
  return client;
}

LeaseClient::LeaseClient(const ClusterConfig& config, ServerUrl url,
                         LeaseCodec codec)
    : cluster_(config.cluster),
      url_(std::move(url)),
      origin_(config.origin),
      codec_(std::move(codec)),
      credentials_(config) {}

void LeaseClient::Send(const Request& request) {
  awaited_[request.id] = request;
  if (request.reload_credentials) credentials_.Refresh();
  // Only this request waits for new credentials: if they are slow to come, the
  // core's next try finds out whether the old ones work after all.
  if (request.reload_credentials || !has_credentials()) {
    held_.push_back(request.id);
  } else {
    Transmit(request);
  }
}

void LeaseClient::SendDryRun(Request update) {
  update.id = kDryRunId;
  update.connection = kDryRunConnection;
  Send(update);
}

void LeaseClient::Transmit(const Request& request) {
  const absl::StatusOr<HttpRequest> http = ToHttp(request);
  if (!http.ok()) {
    arrived_.push_back({.id = request.id, .error = http.status()});
    return;
  }
  connections_.try_emplace(request.connection, cluster_, url_)
      .first->second.Send(request.id, *http, credentials_.current());
}

absl::StatusOr<HttpRequest> LeaseClient::ToHttp(const Request& request) const {
  const LeaseName& lease = codec_.name();
  const std::string leases = absl::StrCat(
      "/apis/coordination.k8s.io/v1/namespaces/", lease.space, "/leases");
  const std::string object = absl::StrCat(leases, "/", lease.name);
  if (request.verb == Verb::kGet) return HttpRequest{.path = object};
  if (request.verb == Verb::kWatch) {
    return HttpRequest{
        .path = absl::StrCat(
            leases, "?watch=true&fieldSelector=metadata.name%3D", lease.name),
        .stream = true};
  }
  if (request.verb != Verb::kCreate && request.verb != Verb::kUpdate) {
    return absl::UnimplementedError("the client has no such verb");
  }
  const absl::StatusOr<std::string> body = codec_.Encode(request.lease);
  if (!body.ok()) return body.status();
  if (request.verb == Verb::kCreate) return HttpRequest{"POST", leases, *body};
  if (request.id == kDryRunId) {
    return HttpRequest{"PUT", object + "?dryRun=All", *body};
  }
  return HttpRequest{"PUT", object, *body};
}

void LeaseClient::Cancel(RequestId id) {
  awaited_.erase(id);
  std::erase(held_, id);
  // The dry run's id is used again, and must not inherit an answer.
  std::erase_if(arrived_,
                [id](const HttpEvent& event) { return event.id == id; });
  for (auto& [unused, connection] : connections_) connection.Cancel(id);
}

void LeaseClient::Close(ConnectionId connection) {
  std::erase_if(awaited_, [connection](const auto& entry) {
    return entry.second.connection == connection;
  });
  std::erase_if(held_, [this](RequestId id) { return !awaited_.contains(id); });
  connections_.erase(connection);
}

MonoTime LeaseClient::PrepareToPoll(std::vector<pollfd>& fds) const {
  MonoTime wake_at = arrived_.empty() ? kNever : MonoTime();
  if (credentials_.refreshing()) {
    fds.push_back({credentials_.fd(), POLLIN});
  } else {
    wake_at = std::min(wake_at, credentials_.current().refresh_at);
  }
  for (const auto& [id, connection] : connections_) {
    wake_at = std::min(wake_at, connection.PrepareToPoll(fds));
  }
  return wake_at;
}

void LeaseClient::Advance(const std::vector<pollfd>& fds) {
  if (std::ranges::any_of(fds, [this](const pollfd& fd) {
        return fd.fd == credentials_.fd() && fd.revents != 0;
      })) {
    credential_failure_ = credentials_.Finish();
    if (has_credentials()) {
      for (const RequestId id : std::exchange(held_, {})) {
        Transmit(awaited_.at(id));
      }
    }
  }
  // Even when idle: a follower needs good credentials the moment it competes.
  if (os::MonoNow() >= credentials_.current().refresh_at) {
    credentials_.Refresh();
  }
  for (auto& [id, connection] : connections_) {
    for (HttpEvent& event : connection.Advance(fds)) {
      arrived_.push_back(std::move(event));
    }
  }
}

std::optional<Arrival> LeaseClient::Next() {
  if (!credential_failure_.ok()) {
    return CredentialFailure{std::exchange(credential_failure_, {})};
  }
  while (!arrived_.empty()) {
    const HttpEvent event = std::move(arrived_.front());
    arrived_.pop_front();
    const auto request = awaited_.find(event.id);
    if (request == awaited_.end()) continue;
    std::optional<Arrival> arrival =
        event.last ? FromResponse(request->second.verb, event)
                   : FromWatchLine(event);
    if (!arrival) continue;
    if (std::holds_alternative<Outcome>(*arrival)) Cancel(event.id);
    return arrival;
  }
  return std::nullopt;
}

std::optional<Arrival> LeaseClient::FromWatchLine(const HttpEvent& event) {
  const absl::StatusOr<WatchLine> line = codec_.DecodeWatchLine(event.body);
  if (!line.ok()) return Failed(event.id, Verb::kWatch, line.status());
  if (line->type == WatchLine::Type::kBookmark) return std::nullopt;
  if (line->type == WatchLine::Type::kError) {
    return Refused(event.id, Verb::kWatch, line->error);
  }
  return WatchEvent{.id = event.id,
                    .deleted = line->type == WatchLine::Type::kDeleted,
                    .lease = line->lease};
}

Outcome LeaseClient::FromResponse(Verb verb, const HttpEvent& event) {
  if (!event.error.ok()) return Failed(event.id, verb, event.error);
  if (event.status / 100 == 2) {
    Outcome outcome{.reply = {.id = event.id, .status = event.status},
                    .verb = verb};
    if (verb == Verb::kWatch && event.body.empty()) return outcome;
    if (verb == Verb::kWatch) {
      return Failed(event.id, verb,
                    absl::DataLossError("it ended in the middle of an event"));
    }
    const absl::StatusOr<Lease> lease = codec_.Decode(event.body);
    if (!lease.ok()) return Failed(event.id, verb, lease.status());
    outcome.reply.lease = *lease;
    return outcome;
  }
  const std::optional<ApiStatus> explained = DecodeStatus(event.body);
  // These two tell the core about the Lease, which a proxy's error page cannot.
  if (!explained &&
      (event.status == http::kNotFound || event.status == http::kConflict)) {
    return Failed(event.id, verb,
                  absl::DataLossError(absl::StrCat(
                      "HTTP ", event.status,
                      " from something that is not a Kubernetes API server")));
  }
  ApiStatus status = explained.value_or(ApiStatus{.from_api_server = false});
  status.code = event.status;
  status.retry_after = std::max(status.retry_after, event.retry_after);
  return Refused(event.id, verb, status);
}

Outcome LeaseClient::Refused(RequestId id, Verb verb,
                             const ApiStatus& status) const {
  Outcome outcome{.reply = {.id = id,
                            .status = status.code,
                            .retry_after = status.retry_after},
                  .verb = verb};
  const LeaseName& lease = codec_.name();
  const auto report = [&](absl::StatusCode code, const std::string& fix) {
    outcome.problem = absl::Status(
        code,
        absl::StrCat("cannot ", VerbName(verb), " the Lease ", lease.ToString(),
                     ": HTTP ", status.code, status.message.empty() ? "" : " ",
                     credentials_.FitForLog(status.message),
                     fix.empty() ? "" : ". ", fix));
  };
  switch (status.code) {
    case http::kUnauthorized:
      report(absl::StatusCode::kUnauthenticated,
             url_.tls ? "Renew the token or certificate of " + origin_
                      : "Credentials are sent only to an https:// server");
      break;
    case http::kForbidden:
      report(absl::StatusCode::kPermissionDenied,
             absl::StrCat(verb == Verb::kWatch ? "Polling instead. " : "",
                          ForbiddenAdvice(status, lease.space, origin_)));
      break;
    case http::kNotFound:
      if (status.subject == "namespaces") {
        report(absl::StatusCode::kNotFound,
               "Create it: kubectl create namespace " + lease.space);
      } else if (verb == Verb::kCreate) {
        report(absl::StatusCode::kNotFound,
               "Check the server's URL in " + origin_);
      }
      break;
    case http::kConflict:
    case http::kGone:
      break;
    case http::kBadRequest:
    case http::kInvalid:
      report(absl::StatusCode::kInvalidArgument, "");
      break;
    default:
      report(absl::StatusCode::kUnavailable, "");
  }
  return outcome;
}

Outcome LeaseClient::Failed(RequestId id, Verb verb,
                            const absl::Status& cause) const {
  const bool is_tls = absl::IsFailedPrecondition(cause);
  return {.reply = {.id = id, .status = http::kTransportError},
          .verb = verb,
          .problem = absl::Status(
              is_tls ? cause.code() : absl::StatusCode::kUnavailable,
              absl::StrCat(
                  "cannot ", VerbName(verb), " the Lease ",
                  codec_.name().ToString(), " at ", cluster_.server,
                  url_.proxy.url.empty() ? "" : " through a proxy", ": ",
                  credentials_.FitForLog(std::string(cause.message())),
                  is_tls ? ". Check the certificates of " + origin_ : ""))};
}

}  // namespace tenure::kube
