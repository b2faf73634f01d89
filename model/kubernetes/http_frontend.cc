#include "model/kubernetes/http_frontend.h"

#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "lib/os/printable.h"

namespace tenure::model {
namespace {

using Call = LeaseApi::Call;

constexpr int kTooLarge = 413;
// A namespace and a name, each at its longest.
constexpr size_t kMaxLeaseNameBytes = 63 + 1 + 253;

Response Plain(HttpResponse response) {
  return {.status = response.status, .body = std::move(response.body)};
}

Response Refusal(int status, const std::string& message) {
  return Plain(Failure(status, message));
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
Response ServeEmptyCluster(const HttpRequest& request) {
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

void Gateway::Note(const Process& process, const std::string& text) const {
  constexpr size_t kMaxNotes = 100'000;
  if (notes->size() == kMaxNotes) return;
  process.context().Emit(
      {.candidate = process.index(),
       .text = notes->emplace_back(os::Printable(text)).c_str()});
}

ConnectionId HttpFrontend::Open() {
  newest_ = Successor(newest_);
  connections_.try_emplace(newest_, gateway_.tls);
  network_.NoteConnection(process_.index(), newest_);
  return newest_;
}

// A silenced connection is read too: the network decides that its requests are
// lost or held, and the story can tell what the process tried.
void HttpFrontend::Receive(ConnectionId id, std::string_view bytes) {
  connections_.at(id).Receive(bytes);
  TakeRequests(id);
}

bool HttpFrontend::Transmit(
    ConnectionId id, const std::function<size_t(std::string_view)>& send) {
  Connection& connection = connections_.at(id);
  std::string& output = connection.Output();
  if (connection.overflowed()) return false;
  if (!network_.Carries(process_.index(), id)) return true;
  if (!output.empty()) output.erase(0, send(output));
  return !output.empty() || !connection.finished();
}

void HttpFrontend::Close(ConnectionId id) {
  connections_.erase(id);
  const size_t abandoned = std::erase_if(exchanges_, [id](const auto& open) {
    return open.second.connection == id;
  });
  // The end of a healthy, idle connection is no news.
  if (abandoned > 0 || !network_.Carries(process_.index(), id)) {
    network_.Close(process_.index(), id);
  }
}

void HttpFrontend::TakeRequests(ConnectionId id) {
  while (const std::optional<Incoming> incoming = connections_.at(id).Next()) {
    OnRequest(id, *incoming);
  }
}

void HttpFrontend::OnRequest(ConnectionId connection,
                             const Incoming& incoming) {
  if (incoming.kind == Incoming::Kind::kCancellation) {
    std::erase_if(exchanges_, [&](const auto& entry) {
      const bool cancelled = entry.second.connection == connection &&
                             entry.second.stream == incoming.stream;
      if (cancelled) network_.Cancel(process_.index(), entry.first);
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
  Call& call = std::get<Call>(admitted);
  call.request.id = last_request_ = Successor(last_request_);
  call.request.connection = connection;
  call.request.reload_credentials =
      incoming.authorization == "Bearer " + token_;
  exchanges_[last_request_] = {connection, incoming.stream, call};
  NoteIdentity(call);
  network_.Send(process_.index(), call.request, &call.after);
}

std::variant<Call, Response> HttpFrontend::Admit(const Incoming& incoming) {
  if (incoming.kind == Incoming::Kind::kTooLarge) {
    return Refusal(kTooLarge, "the body is larger than the limit of 1 MiB");
  }
  if (!LeaseApi::Handles(incoming.request)) {
    return ServeEmptyCluster(incoming.request);
  }
  auto decoded = gateway_.api.Decode(incoming.request,
                                     gateway_.server.key(process_.index()));
  if (auto* refusal = std::get_if<HttpResponse>(&decoded)) {
    return Plain(std::move(*refusal));
  }
  Call& call = std::get<Call>(decoded);
  const std::string asked = absl::StrCat(call.space, "/", call.name);
  const std::string& elected =
      gateway_.lease_names.try_emplace(process_.candidate().lease, asked)
          .first->second;
  if (asked != elected) {
    const std::string why = "the election is on the Lease " + elected;
    gateway_.Note(process_,
                  absl::StrCat("is refused the Lease ",
                               asked.substr(0, kMaxLeaseNameBytes), ": ", why));
    return Refusal(http::kForbidden, why);
  }
  // It takes no part in the election, so no fault counts it or waits for it.
  if (call.dry_run && IsWrite(call.request.verb)) {
    return Plain(gateway_.api.DryRun(call, process_.context().now()));
  }
  return std::move(call);
}

// A process goes by the holder that it last put in the Lease or renewed there.
// A write that only carries the present holder along claims nothing.
void HttpFrontend::NoteIdentity(const Call& call) {
  const LeaseSpec& sent = call.request.lease.spec;
  const Revision& latest = gateway_.server.store().Latest(call.key);
  if (sent.holder.empty() ||
      (!latest.deleted && sent.holder == latest.lease.spec.holder &&
       sent.renew_time == latest.lease.spec.renew_time)) {
    return;
  }
  network_.SetSender(process_.index(), sent.holder);
  gateway_.claims.try_emplace(sent.holder.identity, process_.index());
}

void HttpFrontend::Deliver(const Message& message) {
  if (message.delivery == Delivery::kReply) return OnReply(message.reply);
  Exchange& exchange = exchanges_.at(message.reply.id);
  HttpCodec& codec = connections_.at(exchange.connection).http();
  if (!std::exchange(exchange.streaming, true)) {
    codec.Respond(exchange.stream, {.streams = true});
  }
  // Neither the opening nor a restored store has anything new for it.
  if (message.reply.lease.version <= exchange.call.after) return;
  const char* type = "MODIFIED";
  if (message.delivery == Delivery::kAdded) type = "ADDED";
  if (message.delivery == Delivery::kDeleted) type = "DELETED";
  codec.Append(
      exchange.stream,
      gateway_.api.EncodeEvent(exchange.call, type, message.reply.lease),
      false);
}

void HttpFrontend::OnReply(const Reply& reply) {
  const Exchange exchange = std::move(exchanges_.extract(reply.id).mapped());
  HttpCodec& codec = connections_.at(exchange.connection).http();
  if (reply.status == http::kTransportError) {
    codec.Abort(exchange.stream);
  } else if (exchange.streaming) {
    codec.Append(exchange.stream, LeaseApi::EncodeErrorEvent(reply.status),
                 true);
  } else if (exchange.call.request.verb == Verb::kWatch &&
             reply.status == http::kGone) {
    codec.Respond(exchange.stream,
                  {.body = LeaseApi::EncodeErrorEvent(reply.status)});
  } else {
    Response response = Plain(gateway_.api.Encode(exchange.call, reply));
    response.retry_after =
        std::chrono::ceil<std::chrono::seconds>(reply.retry_after);
    codec.Respond(exchange.stream, response);
  }
  // In HTTP/1.1, a request may have been waiting behind this one.
  TakeRequests(exchange.connection);
}

}  // namespace tenure::model
