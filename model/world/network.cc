#include "model/world/network.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "lib/os/check.h"

namespace tenure::model {
namespace {

// An elector that never names a connection uses this one.
constexpr ConnectionId kFirstConnection = Successor(ConnectionId::kNone);
constexpr int16_t kGatewayTimeout = 504;

}  // namespace

Network::Network(RunContext& context)
    : context_(context), latency_(context.scenario.latency) {
  endpoints_.reserve(context.scenario.candidates.size());
  for (const Candidate& candidate : context.scenario.candidates) {
    endpoints_.push_back(
        {.latency = sim::Stream(&context.chooser, candidate.name, "latency"),
         .limiter = static_cast<int>(endpoints_.size())});
  }
  if (context.scenario.control_plane.api_servers > 1) {
    balancer_.emplace(context);
  }
}

void Network::OnProcessStarted(int process) {
  endpoints_[process].token_expired = false;
  endpoints_[process].bucket_full_at = {};
  ReportConnection(process);
}

void Network::EndSession(int process) {
  Endpoint& endpoint = endpoints_[process];
  Forget(process, [](const Open&) { return true; });
  for (Message* message : std::exchange(endpoint.outbox, {})) Free(*message);
  for (Message* message : std::exchange(endpoint.early, {})) Free(*message);
  endpoint.past_connections = endpoint.Ordinal(endpoint.newest);
  endpoint.newest = ConnectionId::kNone;
  if (balancer_) balancer_->EndSession(process);
  endpoint.informed = false;
  ++endpoint.session;
  ReportConnection(process);
}

[[gnu::noinline]] void Network::ReportLink(int process) {
  Endpoint& endpoint = endpoints_[process];
  const LinkState link = balancer_
                             ? balancer_->LinkFor(process, endpoint.conditions)
                             : endpoint.conditions.link;
  if (std::exchange(endpoint.link, link) == link) return;
  context_.Emit(
      {.kind = EventKind::kLinkChanged, .candidate = process, .detail = link});
}

[[gnu::noinline]] void Network::ReportConnection(int process) {
  Endpoint& endpoint = endpoints_[process];
  const bool dead = HasConnection(process) && IsDead(process, endpoint.newest);
  const std::vector<ServerConditions>& servers = endpoint.conditions.servers;
  const std::optional<int> server = ServerInUse(process);
  const bool on_bad_server =
      !servers.empty() && server && servers[*server].link.blocked;
  const bool works = !dead && !on_bad_server && !endpoint.token_expired;
  if (std::exchange(endpoint.connected, works) == works) return;
  context_.Emit({EventKind::kConnectionChanged, process, works});
}

void Network::NoteConnection(int process, ConnectionId connection) {
  if (connection <= endpoints_[process].newest) return;
  endpoints_[process].newest = connection;
  if (balancer_) balancer_->Connect(process, connection);
  ReportConnection(process);
}

inline Message& Network::NewMessage(int process, RequestId id,
                                    Delivery delivery) {
  if (free_.empty()) [[unlikely]] {
    const auto slot = static_cast<uint32_t>(pool_.size());
    Free(*pool_.emplace_back(std::make_unique<Message>(Message{slot})));
  }
  Message& message = *free_.back();
  free_.pop_back();
  message.session = endpoints_[process].session;
  message.process = process;
  message.delivery = delivery;
  message.reply.id = id;
  if (message.treatment.affected) message.treatment = {};
  return message;
}

inline Duration Network::Latency(int process) {
  return DrawLatency(latency_, endpoints_[process].latency);
}

inline void Network::Schedule(TaskKind kind, const Message& message,
                              Duration after) {
  context_.queue.Push(context_.now() + after, context_.ties[message.process],
                      MakeTask(kind, message.process, message.slot));
}

Network::Open* Network::FindOpen(const Message& message) {
  if (IsSenderGone(message)) return nullptr;
  for (Open& open : endpoints_[message.process].open) {
    if (open.id == message.reply.id) return &open;
  }
  return nullptr;
}

[[gnu::noinline]] void Network::Emit(EventKind kind, int process,
                                     const Open& request, int value,
                                     const Lease& lease) {
  context_.Emit(
      {kind, process, value, request.number, request.verb, nullptr, lease});
}

template <typename Predicate>
void Network::Forget(int process, Predicate matches) {
  Endpoint& endpoint = endpoints_[process];
  std::erase_if(endpoint.watches,
                [&](const Watch& watch) { return matches(watch.request); });
  std::erase_if(endpoint.open, [&](const Open& open) {
    if (!matches(open)) return false;
    Emit(EventKind::kCancelled, process, open);
    return true;
  });
}

[[gnu::flatten]] void Network::Send(int process, const Request& request,
                                    const Version* watch_after,
                                    bool about_second_lease) {
  Endpoint& endpoint = endpoints_[process];
  const ConnectionId connection =
      std::max(request.connection, kFirstConnection);
  Message& message = NewMessage(process, request.id, Delivery::kReply);
  message.request = request;
  message.request.connection = connection;
  message.sender = endpoint.sender;
  message.number = ++sent_;
  message.was_kept_back = false;
  message.about_second_lease = about_second_lease;
  message.watch_after.reset();
  if (watch_after != nullptr) message.watch_after = *watch_after;
  endpoint.open.push_back(
      {request.id, connection, message.number, request.verb});
  NoteConnection(process, connection);
  if (balancer_ && request.verb != Verb::kWatch &&
      request.verb != Verb::kPing && balancer_->Use(process, connection)) {
    [[unlikely]] { ReportLink(process); }
    ReportConnection(process);
  }
  if (context_.events.Wants(EventKind::kSent)) [[unlikely]] {
    sending_ = true;
    Emit(EventKind::kSent, process, endpoint.open.back(), 0, request.lease);
    sending_ = false;
  }
  if (request.verb == Verb::kPing) [[unlikely]] {
    return Transmit(message);
  }
  ++requests_;
  if (endpoint.token_expired && request.reload_credentials) {
    endpoint.token_expired = false;
    ReportConnection(process);
  }
  if (endpoint.rate_limit) [[unlikely]] {
    return Schedule(TaskKind::kThrottled, message,
                    TakeTokens(process, 1) - context_.now());
  }
  Transmit(message);
}

[[gnu::noinline]] sim::Time Network::TakeTokens(int process, int tokens) {
  const sim::Time now = context_.now();
  const std::optional<RateLimit>& limit = endpoints_[process].rate_limit;
  if (!limit) return now;
  const Duration each(std::llround(1e9 / limit->qps));
  sim::Time& full_at = endpoints_[endpoints_[process].limiter].bucket_full_at;
  full_at =
      std::min(std::max(full_at, now) + tokens * each, now + sim::kMaxDuration);
  return std::max(now, full_at - limit->burst * each);
}

void Network::OnThrottled(uint32_t slot) {
  Message& message = *pool_[slot];
  if (!IsAwaited(message)) return Free(message);
  Transmit(message);
}

[[gnu::noinline]] Treatment Network::Intercept(int process,
                                               ConnectionId connection,
                                               Verb verb, bool is_watch_event) {
  sending_ = true;
  const int server = ServerOf(process, connection);
  Treatment treatment =
      interceptor_->Intercept(process, server, verb, is_watch_event);
  treatment.server = server;
  sending_ = false;
  return treatment;
}

// The server drops a request that it has kept for too long. A watch has no such
// limit.
[[gnu::noinline]] void Network::ApplyServerTimeout(Message& message) {
  const std::optional<Duration>& timeout =
      context_.scenario.control_plane.server_timeout;
  if (!timeout || message.request.verb == Verb::kWatch) return;
  const auto time_out = [](Treatment& treatment, Duration after) {
    treatment.request_delay = after;
    treatment.held_by = kNoFault;
    treatment.rejection = kGatewayTimeout;
    treatment.commits_anyway = false;
  };
  if (message.treatment.request_delay > *timeout) {
    time_out(message.treatment, *timeout);
  }
  if (message.treatment.held_by == kNoFault) return;
  context_.After(*timeout, [this, time_out, &message, number = message.number] {
    // Its slot may hold another message by now.
    if (message.number != number || message.delivery != Delivery::kReply ||
        std::erase(held_, &message) == 0) {
      return;
    }
    time_out(message.treatment, {});
    Schedule(TaskKind::kAtServer, message, Latency(message.process));
  });
}

void Network::Transmit(Message& message) {
  const int process = message.process;
  if (IsDead(process, message.request.connection)) [[unlikely]] {
    return Free(message);
  }
  if (IsCutOff(process, message.request.connection)) [[unlikely]] {
    return endpoints_[process].outbox.push_back(&message);
  }
  if (conditions(process).intercepted && message.request.verb != Verb::kPing)
      [[unlikely]] {
    message.treatment = Intercept(process, message.request.connection,
                                  message.request.verb, false);
    ApplyServerTimeout(message);
  }
  if (message.treatment.held_by != kNoFault) [[unlikely]] {
    return held_.push_back(&message);
  }
  Schedule(TaskKind::kAtServer, message,
           Latency(process) + message.treatment.request_delay);
}

void Network::Cancel(int process, RequestId id) {
  Forget(process, [id](const Open& open) { return open.id == id; });
}

void Network::Close(int process, ConnectionId connection) {
  connection = std::max(connection, kFirstConnection);
  Forget(process, [connection](const Open& open) {
    return open.connection == connection;
  });
  context_.Emit({EventKind::kClosed, process, static_cast<int>(connection)});
  std::erase_if(endpoints_[process].outbox, [&](Message* message) {
    if (message->request.connection != connection) return false;
    Free(*message);
    return true;
  });
}

[[gnu::flatten]] void Network::AtServer(uint32_t slot) {
  Message& message = *pool_[slot];
  const bool answers = service_->Serve(message);
  if (context_.events.Wants(EventKind::kApplied)) [[unlikely]] {
    Emit(EventKind::kApplied, message.process,
         {.number = message.number, .verb = message.request.verb},
         message.reply.status);
  }
  if (!answers || message.treatment.drop_reply) [[unlikely]] {
    return Free(message);
  }
  Schedule(TaskKind::kAtClient, message,
           Latency(message.process) + message.treatment.reply_delay);
}

Message* Network::AtClient(uint32_t slot) {
  Message& message = *pool_[slot];
  const int process = message.process;
  Endpoint& endpoint = endpoints_[process];
  Open* const open = FindOpen(message);
  if (open == nullptr || IsDead(process, open->connection)) [[unlikely]] {
    if (open != nullptr) ++context_.coverage[WorldProbe::kReplySwallowed];
    Free(message);
    return nullptr;
  }
  if (IsCutOff(process, open->connection) || endpoint.frozen) [[unlikely]] {
    endpoint.inbox.push_back(&message);
    return nullptr;
  }
  const bool is_reply = message.delivery == Delivery::kReply;
  if (!is_reply && message.number > open->events_delivered) [[unlikely]] {
    endpoint.early.push_back(&message);
    return nullptr;
  }

  const Reply& reply = message.reply;
  const EventKind kind =
      is_reply ? EventKind::kAnswered : EventKind::kWatchEvent;
  if (context_.events.Wants(kind) && message.delivery != Delivery::kWatchOpened)
      [[unlikely]] {
    Emit(kind, process, *open,
         is_reply ? reply.status : message.delivery == Delivery::kDeleted,
         reply.lease);
  }
  if (!endpoint.informed && (reply.lease.uid != Uid::kNone ||
                             reply.status == http::kNotFound)) [[unlikely]] {
    endpoint.informed = true;
    Emit(EventKind::kFirstSight, process, *open, 0, reply.lease);
  }
  if (is_reply) {
    *open = endpoint.open.back();
    endpoint.open.pop_back();
    return &message;
  }
  ++open->events_delivered;
  if (!endpoint.early.empty()) [[unlikely]] {
    std::ranges::stable_sort(endpoint.early, {}, &Message::number);
    Redeliver(endpoint.early);
  }
  return &message;
}

void Network::OpenWatch(const Message& request) {
  const Open* open = FindOpen(request);
  TENURE_CHECK(open != nullptr);
  endpoints_[request.process].watches.push_back({*open});
}

void Network::PushToNewestWatch(int process, Delivery delivery,
                                const Lease& lease,
                                const Treatment& treatment) {
  Push(process, endpoints_[process].watches.size() - 1, delivery, lease,
       treatment);
}

[[gnu::flatten]] void Network::PushToWatches(int process, Delivery delivery,
                                             const Lease& lease) {
  for (size_t watch = endpoints_[process].watches.size(); watch-- > 0;) {
    const bool intercepted = conditions(process).intercepted;
    const Open& request = endpoints_[process].watches[watch].request;
    Push(process, watch, delivery, lease,
         intercepted
             ? Intercept(process, request.connection, Verb::kWatch, true)
             : Treatment{});
  }
}

void Network::Push(int process, size_t watch, Delivery delivery,
                   const Lease& lease, const Treatment& treatment) {
  std::vector<Watch>& watches = endpoints_[process].watches;
  Watch& stream = watches[watch];
  Message& message = NewMessage(process, stream.request.id, delivery);
  message.reply.status = http::kOk;
  message.reply.lease = lease;
  message.number = stream.events_sent++;
  stream.last_arrival =
      std::max(stream.last_arrival, context_.now() + Latency(process) +
                                        treatment.reply_delay + treatment.lag);
  const Duration after = stream.last_arrival - context_.now();
  if (treatment.affected) [[unlikely]] {
    message.treatment = treatment;
    if (treatment.held_by != kNoFault) return held_.push_back(&message);
    // A stream cannot skip an event: it ends, or it stays silent.
    if (treatment.drop_reply || treatment.rejection) {
      watches.erase(watches.begin() + watch);
    }
    if (treatment.drop_reply) return Free(message);
    if (treatment.rejection) {
      message.delivery = Delivery::kReply;
      message.reply = {message.reply.id, *treatment.rejection,
                       treatment.retry_after};
    }
  }
  Schedule(TaskKind::kAtClient, message, after);
}

bool Network::EndWatches(int process) {
  for (const Watch& watch : endpoints_[process].watches) {
    Message& message = NewMessage(process, watch.request.id, Delivery::kReply);
    message.reply = {.id = watch.request.id, .status = http::kGone};
    Schedule(TaskKind::kAtClient, message, Latency(process));
  }
  return SilenceWatches(process);
}

bool Network::SilenceWatches(int process) {
  return !std::exchange(endpoints_[process].watches, {}).empty();
}

bool Network::ResetWatches(int process, int server) {
  return std::erase_if(endpoints_[process].watches, [&](const Watch& watch) {
           const Open& request = watch.request;
           if (server != kAnyServer &&
               ServerOf(process, request.connection) != server) {
             return false;
           }
           Message& message = NewMessage(process, request.id, Delivery::kReply);
           message.reply = {.id = request.id, .status = http::kTransportError};
           Schedule(TaskKind::kAtClient, message, Latency(process));
           return true;
         }) > 0;
}

int64_t Network::KillConnections(int process, bool for_good) {
  Endpoint& endpoint = endpoints_[process];
  const int64_t count = endpoint.Ordinal(endpoint.newest);
  if (for_good) endpoint.dead_for_good = count;
  SilenceWatches(process);
  context_.Emit(
      {EventKind::kConnectionsKilled, process, HasConnection(process)});
  return count;
}

void Network::ExpireToken(int process) {
  endpoints_[process].token_expired = true;
  context_.Emit({EventKind::kTokenExpired, process, HasConnection(process)});
  ReportConnection(process);
}

void Network::SetConditions(int process, const Conditions& conditions) {
  Endpoint& endpoint = endpoints_[process];
  const Conditions before = std::exchange(endpoint.conditions, conditions);
  if (balancer_ && balancer_->SetConditions(process, conditions)) {
    context_.After(context_.scenario.control_plane.health_check,
                   [this, process] { ReportLink(process); });
  }
  ReportLink(process);
  ReportConnection(process);
  bool reconnected = before.partitioned;
  for (size_t server = 0; server < before.servers.size(); ++server) {
    reconnected |=
        before.servers[server].partitioned &&
        (conditions.servers.empty() || !conditions.servers[server].partitioned);
  }
  if (!reconnected || conditions.partitioned) return;
  if (!endpoint.outbox.empty()) {
    ++context_.coverage[WorldProbe::kDeliveredAfterPartition];
  }
  Flush(process);
}

void Network::SetFrozen(int process, bool frozen) {
  endpoints_[process].frozen = frozen;
  if (frozen) return;
  if (!endpoints_[process].inbox.empty()) {
    ++context_.coverage[WorldProbe::kDeliveredAfterThaw];
  }
  Flush(process);
}

void Network::Redeliver(std::vector<Message*>& messages) {
  for (Message* message : std::exchange(messages, {})) {
    Schedule(TaskKind::kAtClient, *message, {});
  }
}

// Whatever is still in the way puts a message back.
void Network::Flush(int process) {
  TENURE_CHECK(!sending_);
  Redeliver(endpoints_[process].inbox);
  for (Message* message : std::exchange(endpoints_[process].outbox, {})) {
    message->was_kept_back = true;
    Transmit(*message);
  }
}

void Network::ReleaseHeld(int fault) {
  TENURE_CHECK(!sending_);
  std::erase_if(held_, [&](Message* message) {
    Treatment& treatment = message->treatment;
    if (treatment.held_by != fault) return false;
    const bool is_event = message->delivery != Delivery::kReply;
    const Conditions& now = conditions(message->process);
    const bool reads = is_event || IsRead(message->request.verb);
    const auto holder = [reads](const auto& at) {
      return reads ? at.holds_reads : at.holds_writes;
    };
    treatment.held_by = now.servers.empty()
                            ? holder(now)
                            : holder(now.servers[treatment.server]);
    if (treatment.held_by != kNoFault) return false;
    const Duration delay =
        is_event ? treatment.reply_delay : treatment.request_delay;
    Schedule(is_event ? TaskKind::kAtClient : TaskKind::kAtServer, *message,
             Latency(message->process) + delay);
    return true;
  });
}

}  // namespace tenure::model
