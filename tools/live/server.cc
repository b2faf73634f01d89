#include "tools/live/server.h"

#include <algorithm>
#include <chrono>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "sim/status_macros.h"
#include "tools/report/words.h"

namespace tenure::live {
namespace {

using Call = model::LeaseApi::Call;

constexpr int kTooLarge = 413;

Response Plain(model::HttpResponse response) {
  return {.status = response.status, .body = std::move(response.body)};
}

Response Refusal(int status, const std::string& message) {
  return Plain(model::Failure(status, message));
}

// Such as /api/v1/pods or /apis/GROUP/VERSION/namespaces/NAME/KIND.
bool IsCollection(const std::string& path) {
  const std::vector<std::string> parts =
      absl::StrSplit(path, '/', absl::SkipEmpty());
  if (parts.empty() || (parts[0] != "api" && parts[0] != "apis")) return false;
  const size_t prefix = parts[0] == "api" ? 2 : 3;
  return parts.size() == prefix + 1 ||
         (parts.size() == prefix + 3 && parts[prefix] == "namespaces");
}

// All but the Lease is a healthy, empty cluster in which nothing happens, which
// is enough for a controller to get as far as its election.
Response ServeEmptyCluster(const model::HttpRequest& request) {
  const auto [path, query] = std::pair<std::string, std::string>(
      absl::StrSplit(request.target, absl::MaxSplits('?', 1)));
  const auto asks = [pairs = "&" + query + "&"](const char* pair) {
    return absl::StrContains(pairs, absl::StrCat("&", pair, "&"));
  };
  if (path == "/healthz" || path == "/livez" || path == "/readyz") {
    return {.body = "ok", .content_type = "text/plain"};
  }
  if (path == "/version") {
    return {.body = R"({"major":"1","minor":"34","gitVersion":"v1.34.0"})"};
  }
  if (request.method != "GET" || !IsCollection(path)) {
    return Refusal(http::kNotFound, "tenure live serves only a Lease");
  }
  if (absl::EndsWith(path, "/leases")) {
    return Refusal(http::kForbidden,
                   "name the Lease, with fieldSelector=metadata.name=NAME");
  }
  // A client that is refused this lists instead.
  if (asks("sendInitialEvents=true")) {
    return Refusal(http::kInvalid, "sendInitialEvents is not supported");
  }
  if (asks("watch=true") || asks("watch=1")) return {.streams = true};
  return {.body = R"({"metadata":{"resourceVersion":"1"},"items":[]})"};
}

}  // namespace

void Cluster::Note(Sink& sink, const std::string& text) {
  constexpr size_t kMostNotes = 100'000;
  if (notes.size() < kMostNotes) {
    sink.Log(notes.emplace_back(report::Printable(text)).c_str());
  }
}

void Server::AddToPoll(std::vector<pollfd>& fds) const {
  if (connections_.size() < kMostConnections) {
    fds.push_back({listener_.socket.get(), POLLIN});
  }
  for (const auto& [id, connection] : connections_) {
    fds.push_back(connection.ToPoll());
  }
}

absl::Status Server::Read(const std::string& token, sim::Time now) {
  read_at_ = now;
  answered_since_read_ = false;
  while (connections_.size() < kMostConnections) {
    TENURE_ASSIGN_OR_RETURN(kube::Fd socket, Accept(listener_));
    if (!socket.valid()) break;
    newest_ = Successor(newest_);
    connections_.try_emplace(newest_, std::move(socket), cluster_.tls);
    cluster_.network.NoteConnection(process_, newest_);
  }
  // A silenced connection is read too: the world decides that its requests are
  // lost or held, and the story can tell what the process tried.
  for (auto& [id, connection] : connections_) {
    connection.Read();
    while (const std::optional<Incoming> incoming = connection.Next()) {
      OnRequest(id, *incoming, token, now);
    }
  }
  return absl::OkStatus();
}

void Server::OnRequest(ConnectionId connection, const Incoming& incoming,
                       const std::string& token, sim::Time now) {
  if (incoming.kind == Incoming::Kind::kCancellation) {
    std::erase_if(exchanges_, [&](const auto& entry) {
      const bool cancelled = entry.second.connection == connection &&
                             entry.second.stream == incoming.stream;
      if (cancelled) sink_.Cancel(entry.first);
      return cancelled;
    });
    return;
  }
  std::variant<Call, Response> admitted = Admit(incoming);
  if (const auto* response = std::get_if<Response>(&admitted)) {
    return connections_.at(connection)
        .http()
        .Respond(incoming.stream, *response);
  }
  last_request_ = Successor(last_request_);
  Exchange& exchange = exchanges_[last_request_] = {
      connection, incoming.stream, std::get<Call>(std::move(admitted))};
  Request& request = exchange.call.request;
  request.id = last_request_;
  request.connection = connection;
  request.reload_credentials = incoming.authorization == "Bearer " + token;
  if (request.verb == Verb::kWatch) {
    // The world is silent about a watch that it accepts, so allow time for a
    // refusal to come back. A later one becomes an ERROR event.
    exchange.begin_at = now + 2 * cluster_.scenario.latency.High() +
                        std::chrono::milliseconds(1);
    exchange.lease_exists = exchange.call.after != Version::kNone;
  }
  NoteIdentity(exchange.call);
  sink_.Send(request);
}

std::variant<Call, Response> Server::Admit(const Incoming& incoming) {
  if (incoming.kind == Incoming::Kind::kTooLarge) {
    return Refusal(kTooLarge, "the body is larger than the limit of 1 MiB");
  }
  if (!model::LeaseApi::Handles(incoming.request)) {
    return ServeEmptyCluster(incoming.request);
  }
  auto decoded =
      cluster_.api.Decode(incoming.request, cluster_.network.key(process_));
  if (auto* refusal = std::get_if<model::HttpResponse>(&decoded)) {
    return Plain(std::move(*refusal));
  }
  Call& call = std::get<Call>(decoded);
  if (call.dry_run) {
    return Refusal(http::kBadRequest, "dryRun is not supported");
  }
  const std::string asked = absl::StrCat(call.space, "/", call.name);
  const std::string& elected =
      cluster_.lease_names
          .try_emplace(cluster_.scenario.candidates[process_].lease, asked)
          .first->second;
  if (asked != elected) {
    const std::string why = "the election is on the Lease " + elected;
    cluster_.Note(sink_, absl::StrCat("is refused the Lease ",
                                      asked.substr(0, 320), ": ", why));
    return Refusal(http::kForbidden, why);
  }
  // A watch in the world starts from the present, which cannot show a deletion.
  const model::Revision& latest = cluster_.network.store().Latest(call.key);
  if (call.request.verb == Verb::kWatch && latest.deleted &&
      call.after != Version::kNone && call.after < latest.lease.version) {
    return Response{.body = model::LeaseApi::EncodeErrorEvent(http::kGone)};
  }
  return std::move(call);
}

// A process goes by the holder that it last put in the Lease or renewed there.
// A write that only carries the present holder along claims nothing.
void Server::NoteIdentity(const Call& call) {
  const LeaseSpec& sent = call.request.lease.spec;
  const model::Revision& latest = cluster_.network.store().Latest(call.key);
  if (sent.holder.empty() ||
      (!latest.deleted && sent.holder == latest.lease.spec.holder &&
       sent.renew_time == latest.lease.spec.renew_time)) {
    return;
  }
  cluster_.network.BeginSession(process_, sent.holder);
  cluster_.claims.try_emplace(sent.holder.identity, process_);
}

void Server::BeginWatch(Exchange& exchange) {
  exchange.begin_at = sim::kEndOfTime;
  if (!std::exchange(exchange.begun, true)) {
    HttpOf(exchange).Respond(exchange.stream, {.streams = true});
  }
}

void Server::OnWatchEvent(const WatchEvent& event) {
  Exchange& exchange = exchanges_.at(event.id);
  BeginWatch(exchange);
  const bool existed = std::exchange(exchange.lease_exists, !event.deleted);
  if (event.lease.version <= exchange.call.after) return;
  const char* type = event.deleted ? "DELETED" : existed ? "MODIFIED" : "ADDED";
  HttpOf(exchange).Append(
      exchange.stream,
      cluster_.api.EncodeEvent(exchange.call, type, event.lease), false);
}

void Server::OnReply(const Reply& reply) {
  const Exchange exchange = std::move(exchanges_.at(reply.id));
  exchanges_.erase(reply.id);
  answered_since_read_ = true;
  HttpCodec& codec = HttpOf(exchange);
  if (reply.status == http::kTransportError) {
    codec.Abort(exchange.stream);
  } else if (exchange.begun) {
    codec.Append(exchange.stream,
                 model::LeaseApi::EncodeErrorEvent(reply.status), true);
  } else {
    Response response = Plain(cluster_.api.Encode(exchange.call, reply));
    response.retry_after =
        std::chrono::ceil<std::chrono::seconds>(reply.retry_after);
    codec.Respond(exchange.stream, response);
  }
}

bool Server::IsSilenced(ConnectionId connection) const {
  return cluster_.network.IsCutOff(process_) ||
         cluster_.network.IsDead(process_, connection);
}

void Server::Write(sim::Time now) {
  for (auto& [id, exchange] : exchanges_) {
    if (exchange.begin_at <= now) BeginWatch(exchange);
  }
  for (auto& [id, connection] : connections_) connection.Write(IsSilenced(id));
  std::erase_if(connections_, [this](const auto& entry) {
    if (!entry.second.closed()) return false;
    const size_t abandoned = std::erase_if(exchanges_, [&](const auto& open) {
      return open.second.connection == entry.first;
    });
    // The end of a healthy, idle connection is no news.
    if (abandoned > 0 || IsSilenced(entry.first)) sink_.Close(entry.first);
    return true;
  });
}

sim::Time Server::NextTime() const {
  sim::Time next = answered_since_read_ ? read_at_ : sim::kEndOfTime;
  for (const auto& [id, exchange] : exchanges_) {
    next = std::min(next, exchange.begin_at);
  }
  return next;
}

}  // namespace tenure::live
