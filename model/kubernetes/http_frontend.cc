#include "model/kubernetes/http_frontend.h"

#include <algorithm>
#include <chrono>
#include <memory>
#include <vector>

#include "lib/kube/json.h"
#include "model/kubernetes/body.h"

namespace tenure::model {
namespace {

using Call = LeaseApi::Call;

// A former leader may still record what happened, and keep a Lease of its own.
bool IsWork(const Resource& resource) {
  return resource.custom ||
         (resource.kind != "Event" && resource.kind != "Lease");
}

}  // namespace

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
  FeedWatches(id);
  TakeRequests(id);
  Connection& connection = connections_.at(id);
  std::string& output = connection.Output();
  if (connection.overflowed()) return false;
  if (!network_.Carries(process_.index(), id)) return true;
  if (!output.empty()) output.erase(0, send(output));
  return !output.empty() || !connection.finished();
}

void HttpFrontend::Close(ConnectionId id) {
  connections_.erase(id);
  waiting_.erase(id);
  std::erase_if(watches_,
                [id](const auto& open) { return open.first.connection == id; });
  const size_t abandoned = std::erase_if(exchanges_, [id](const auto& open) {
    return open.second.address.connection == id;
  });
  // The end of a healthy, idle connection is no news.
  if (abandoned > 0 || !network_.Carries(process_.index(), id)) {
    network_.Close(process_.index(), id);
  }
}

// In HTTP/1.1, answering one request lets the next be read.
void HttpFrontend::TakeRequests(ConnectionId id) {
  ServeWaiting(id);
  while (const std::optional<Incoming> incoming = connections_.at(id).Next()) {
    OnRequest({id, incoming->stream}, *incoming);
    ServeWaiting(id);
  }
}

void HttpFrontend::OnRequest(Address address, const Incoming& incoming) {
  if (incoming.kind == Incoming::Kind::kCancellation) return Cancel(address);
  const HttpRequest& request = incoming.request;
  Target target;
  Refusal refusal =
      incoming.kind == Incoming::Kind::kTooLarge
          ? NotServed(kTooLarge, "the body is larger than its limit of 1 MiB")
          : ParseTarget(gateway_.catalog, request, target);
  if (!refusal && !target.watch && !gateway_.store.HasReached(target.after)) {
    refusal = Failure(kGatewayTimeout, "Too large resource version");
  }
  if (!refusal && gateway_.Involves(process_, target, request)) {
    refusal = AskForLock(address, target, incoming);
  } else if (!refusal) {
    waiting_[address.connection].push_back({address, target, request});
  }
  if (!refusal) return;
  Codec(address).Respond(address.stream,
                         gateway_.Record(process_, request, *refusal));
}

// A write that has been sent may still be applied.
void HttpFrontend::Cancel(Address address) {
  watches_.erase(address);
  std::erase_if(waiting_[address.connection], [&](const Waiting& waiting) {
    return waiting.address == address && waiting.request.method == "GET";
  });
  std::erase_if(exchanges_, [&](const auto& entry) {
    const bool cancelled = entry.second.address == address;
    if (cancelled) network_.Cancel(process_.index(), entry.first);
    return cancelled;
  });
}

void HttpFrontend::ServeWaiting(ConnectionId id) {
  if (!network_.Carries(process_.index(), id)) return;
  for (const Waiting& waiting : std::exchange(waiting_[id], {})) Serve(waiting);
}

void HttpFrontend::Serve(const Waiting& waiting) {
  const auto& [address, target, request] = waiting;
  const uint64_t writes = gateway_.writes;
  const Response response = target.watch && target.id.resource != nullptr
                                ? Response{.streams = true}
                                : gateway_.Serve(process_, target, request);
  if (response.streams) {
    OpenWatch& watch = AddWatch(address, target);
    StartStreaming(address, watch);
    if (!Feed(address, watch)) Cancel(address);
    return;
  }
  Codec(address).Respond(address.stream, response);
  if (on_write_ && gateway_.writes > writes && IsWork(*target.id.resource)) {
    on_write_(request.method + " " + target.path);
  }
}

Refusal HttpFrontend::AskForLock(Address address, const Target& target,
                                 const Incoming& incoming) {
  Exchange exchange{address,
                    {.key = gateway_.server.key(process_.index()),
                     .lock = *gateway_.LockOf(process_.candidate()),
                     .target = target}};
  Call& call = exchange.call;
  if (Refusal refusal = gateway_.api.Decode(incoming.request, call)) {
    return refusal;
  }
  if (call.lost_fields) {
    gateway_.Record(process_, incoming.request,
                    {.shortfall = kOnlyMetadataKept});
  }
  // It takes no part in the election, so no fault counts it or waits for it.
  if (call.target.dry_run && IsWrite(call.request.verb)) {
    return gateway_.api.DryRun(call, process_.context().now());
  }
  if (target.watch) {
    AddWatch(address, target).follows_lock = true;
  } else if (target.is_collection && call.request.verb == Verb::kGet) {
    exchange.others =
        std::make_shared<const kube::Json>(gateway_.store.List(target));
    // After a roll_back fault, the lock's versions are behind the others'.
    const Version checkpoint = gateway_.store.Checkpoint();
    exchange.version = std::min(checkpoint, gateway_.server.store().version());
  }
  call.request.reload_credentials =
      incoming.authorization == "Bearer " + token_;
  NoteIdentity(call);
  Send(std::move(exchange));
  return std::nullopt;
}

void HttpFrontend::Send(Exchange exchange) {
  Call& call = exchange.call;
  call.request.id = last_request_ = Successor(last_request_);
  call.request.connection = exchange.address.connection;
  exchanges_[last_request_] = exchange;
  network_.Send(process_.index(), call.request, &call.target.after);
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
  if (std::exchange(claimed_, sent.holder) != sent.holder) {
    claimed_at_ = process_.context().now();
  }
  network_.SetSender(process_.index(), sent.holder);
  gateway_.claims.try_emplace(sent.holder.identity, process_.index());
}

std::optional<sim::Time> HttpFrontend::HoldsLockUntil() const {
  const Revision& latest =
      gateway_.server.store().Latest(gateway_.server.key(process_.index()));
  const LeaseSpec& spec = latest.lease.spec;
  if (claimed_.empty() || latest.deleted || spec.holder != claimed_ ||
      latest.at < claimed_at_) {
    return std::nullopt;
  }
  return latest.at + (spec.duration_seconds > 0
                          ? std::chrono::seconds(spec.duration_seconds)
                          : process_.candidate().settings.lease_duration);
}

void HttpFrontend::Deliver(const Message& message) {
  if (message.delivery == Delivery::kReply) return OnReply(message.reply);
  const Exchange& exchange = exchanges_.at(message.reply.id);
  const Address address = exchange.address;
  const Lease& lease = message.reply.lease;
  OpenWatch& watch = watches_.at(address);
  if (message.delivery == Delivery::kWatchOpened) {
    if (lease.version != Version::kNone) watch.events.AwaitLock();
    StartStreaming(address, watch);
  } else if (lease.version > exchange.call.target.after) {
    // A restored store may have nothing new for it.
    Codec(address).Append(
        address.stream,
        watch.events.OnLock(message.delivery, lease.version,
                            gateway_.api.ToObject(exchange.call, lease)),
        false);
  }
  if (!Feed(address, watch)) Cancel(address);
}

void HttpFrontend::OnReply(const Reply& reply) {
  const Exchange exchange = std::move(exchanges_.extract(reply.id).mapped());
  const auto [connection, stream] = exchange.address;
  const auto watch = watches_.extract(exchange.address);
  HttpCodec& codec = Codec(exchange.address);
  if (reply.status == http::kTransportError) {
    codec.Abort(stream);
  } else if (watch && watch.mapped().streaming) {
    codec.Append(stream, ErrorEvent(reply.status), true);
  } else if (watch && reply.status == http::kGone) {
    codec.Respond(stream, {.body = ErrorEvent(reply.status)});
  } else {
    const bool lists =
        exchange.others && (reply.ok() || reply.status == http::kNotFound);
    HttpResponse answer = lists ? ListWithLock(exchange, reply)
                                : gateway_.api.Encode(exchange.call, reply);
    codec.Respond(stream,
                  {.status = answer.status,
                   .body = std::move(answer.body),
                   .retry_after = std::chrono::ceil<std::chrono::seconds>(
                       reply.retry_after)});
  }
  TakeRequests(connection);
}

HttpResponse HttpFrontend::ListWithLock(const Exchange& exchange,
                                        const Reply& reply) {
  const Target& target = exchange.call.target;
  kube::Json items = *exchange.others;
  if (reply.ok()) {
    kube::Json lock = gateway_.api.ToObject(exchange.call, reply.lease);
    if (target.Holds(lock)) items.push_back(std::move(lock));
  }
  // A watch from the list may repeat a change, but must miss none, even after a
  // stale read of the lock.
  Version version = exchange.version;
  for (const Revision& revision :
       gateway_.server.store().revisions(exchange.call.key)) {
    if (reply.ok() && revision.lease.version > reply.lease.version &&
        revision.lease.version <= version) {
      version = reply.lease.version;
    }
  }
  return {.body = ShowList(target, std::move(items), version)};
}

HttpFrontend::OpenWatch& HttpFrontend::AddWatch(Address address,
                                                const Target& target) {
  const sim::Time ends = target.watch_timeout
                             ? process_.context().now() + *target.watch_timeout
                             : sim::kEndOfTime;
  return watches_
      .try_emplace(address, Watch(gateway_.store, target), ends,
                   gateway_.catalog.size())
      .first->second;
}

void HttpFrontend::StartStreaming(Address address, OpenWatch& watch) {
  if (std::exchange(watch.streaming, true)) return;
  Codec(address).Respond(address.stream, {.streams = true});
}

void HttpFrontend::FeedWatches(ConnectionId id) {
  std::vector<Address> ended;
  for (auto& [address, watch] : watches_) {
    if (address.connection == id && watch.streaming && !Feed(address, watch)) {
      ended.push_back(address);
    }
  }
  for (const Address address : ended) Cancel(address);
}

bool HttpFrontend::Feed(Address address, OpenWatch& watch) {
  const std::string lines = watch.events.TakeEvents();
  // The watch of an unknown kind ends when a new one is defined, which it may
  // be.
  const bool outdated = watch.events.target().id.resource == nullptr &&
                        gateway_.catalog.size() > watch.kinds;
  const bool last = watch.events.failed() || outdated ||
                    process_.context().now() >= watch.ends;
  if (last || !lines.empty())
    Codec(address).Append(address.stream, lines, last);
  if (last) return false;
  // The watch may be older than the choice of the lock.
  const ObjectId* lock = gateway_.LockOf(process_.candidate());
  if (!watch.follows_lock && lock != nullptr &&
      watch.events.target().MayHold(*lock)) {
    watch.follows_lock = true;
    Send({address,
          {.key = gateway_.server.key(process_.index()),
           .lock = *lock,
           .request = {.verb = Verb::kWatch}}});
  }
  return true;
}

sim::Time HttpFrontend::NextTimeout() const {
  sim::Time next = sim::kEndOfTime;
  for (const auto& [address, watch] : watches_) {
    if (watch.streaming) next = std::min(next, watch.ends);
  }
  return next;
}

}  // namespace tenure::model
