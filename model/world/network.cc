#include "model/world/network.h"

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace tenure::model {
namespace {

// An elector that never names a connection uses this one.
constexpr ConnectionId kFirstConnection = Successor(ConnectionId::kNone);

Duration Retention(const Scenario& scenario) {
  Duration longest{0};
  for (const Fault& fault : scenario.faults) {
    longest = std::max(longest, fault.lag);
  }
  return longest;
}

}  // namespace

Network::Network(Stage& stage, FaultEngine& faults, Observer& observer)
    : stage_(stage),
      faults_(faults),
      observer_(observer),
      latency_(stage.scenario.latency),
      store_(Retention(stage.scenario)),
      is_watcher_(stage.scenario.candidates.size()) {
  const Scenario& scenario = stage.scenario;
  endpoints_.reserve(scenario.candidates.size());
  for (const Candidate& candidate : scenario.candidates) {
    endpoints_.push_back(
        {.limited = candidate.rate_limit.has_value(),
         .key = static_cast<LeaseKey>(candidate.lease),
         .latency = sim::Stream(&stage.chooser, candidate.name, "latency")});
  }
  for (size_t i = 0; i < scenario.lease_names.size(); ++i) {
    const LeaseKey key = store_.AddKey();
    if (!scenario.lease) continue;
    const WallTime renewed = scenario.WallAt(sim::Time(-scenario.lease->age));
    WriteAsOutsider(
        key, {.verb = Verb::kCreate,
              .lease = {.spec = {.renew_time = renewed,
                                 .acquire_time = renewed,
                                 .holder = {scenario.lease->holder},
                                 .duration_seconds =
                                     scenario.lease->duration_seconds}}});
  }
}

void Network::BeginSession(int process, Holder holder) {
  endpoints_[process].holder = holder;
}

void Network::EndSession(int process) {
  Endpoint& endpoint = endpoints_[process];
  Forget(process, [](const Open&) { return true; });
  for (const uint32_t message : std::exchange(endpoint.outbox, {})) {
    Free(message);
  }
  endpoint.newest = endpoint.dead_through = endpoint.dead_for_good =
      ConnectionId::kNone;
  endpoint.informed = false;
  ++endpoint.session;
  ReportConnected(process);
}

void Network::OnProcessStarted(int process) {
  endpoints_[process].token_expired = false;
  endpoints_[process].bucket_full_at = {};
  ReportConnected(process);
}

void Network::ReportConnected(int process) {
  const Endpoint& endpoint = endpoints_[process];
  const bool dead = endpoint.newest != ConnectionId::kNone &&
                    IsDead(process, endpoint.newest);
  observer_.SetConnected(process, !dead && !endpoint.token_expired);
}

void Network::NoteConnection(int process, ConnectionId connection) {
  if (connection <= endpoints_[process].newest) [[likely]] {
    return;
  }
  endpoints_[process].newest = connection;
  ReportConnected(process);
}

uint32_t Network::Allocate() {
  if (free_.empty()) [[unlikely]] {
    pool_.emplace_back();
    return pool_.size() - 1;
  }
  const uint32_t message = free_.back();
  free_.pop_back();
  return message;
}

Duration Network::Latency(int process) {
  sim::Stream& draws = endpoints_[process].latency;
  if (latency_.p99 > Duration(0)) [[unlikely]] {
    return draws.LongTailed(latency_.range.low, latency_.p99);
  }
  return draws.Within(latency_.range);
}

void Network::Schedule(EventKind kind, uint32_t message, Duration after) {
  const int process = pool_[message].process;
  stage_.queue.Push(stage_.now() + after, stage_.ties[process],
                    MakeEvent(kind, process, message));
}

const Network::Open* Network::FindOpen(const Message& message) const {
  const Endpoint& endpoint = endpoints_[message.process];
  if (message.session != endpoint.session) return nullptr;
  for (const Open& open : endpoint.open) {
    if (open.id == message.reply.id) return &open;
  }
  return nullptr;
}

void Network::Record(TraceKind kind, int process, const Open& request,
                     int value, const Lease& lease) {
  stage_.Record(
      {kind, process, value, request.number, request.verb, nullptr, lease});
}

template <typename Predicate>
void Network::Forget(int process, Predicate matches) {
  Endpoint& endpoint = endpoints_[process];
  std::erase_if(endpoint.watches,
                [&](const Watch& watch) { return matches(watch.request); });
  std::erase_if(endpoint.open, [&](const Open& open) {
    if (!matches(open)) return false;
    if (stage_.trace) Record(TraceKind::kCancelled, process, open);
    return true;
  });
}

void Network::Send(int process, const Request& request) {
  Endpoint& endpoint = endpoints_[process];
  const uint32_t index = Allocate();
  Message& message = pool_[index];
  message.request = request;
  message.reply.id = request.id;
  const ConnectionId connection = message.request.connection =
      std::max(request.connection, kFirstConnection);
  message.sender = endpoint.holder;
  message.session = endpoint.session;
  message.number = ++sent_;
  message.process = process;
  message.is_event = false;
  endpoint.open.push_back(
      {request.id, connection, message.number, request.verb});
  NoteConnection(process, connection);
  if (stage_.trace) [[unlikely]] {
    Record(TraceKind::kSent, process, endpoint.open.back(), 0, request.lease);
  }
  if (request.verb == Verb::kPing) [[unlikely]] {
    return Transmit(index);
  }

  ++stage_.history.requests;
  if (endpoint.token_expired && request.reload_credentials &&
      stage_.scenario.candidates[process].reloads_token) {
    endpoint.token_expired = false;
    ReportConnected(process);
  }
  faults_.Announce(
      IsRead(request.verb) ? Happening::kReadSent : Happening::kWriteSent,
      process);
  if (endpoint.limited) [[unlikely]] {
    return Schedule(EventKind::kThrottled, index,
                    TakeTokens(process, 1) - stage_.now());
  }
  Transmit(index);
}

void Network::OnThrottled(uint32_t message) {
  if (FindOpen(pool_[message]) == nullptr) return Free(message);
  Transmit(message);
}

void Network::Transmit(uint32_t message) {
  const int process = pool_[message].process;
  const Request& request = pool_[message].request;
  if (IsDead(process, request.connection)) [[unlikely]] {
    return Free(message);
  }
  if (IsCutOff(process)) [[unlikely]] {
    return endpoints_[process].outbox.push_back(message);
  }
  const Fate& fate = pool_[message].fate =
      request.verb == Verb::kPing ? Fate{}
                                  : faults_.Judge(process, request.verb);
  if (fate.held_by != kNoFault) [[unlikely]] {
    return held_.push_back(message);
  }
  Schedule(EventKind::kAtServer, message,
           Latency(process) + fate.request_delay);
}

void Network::Cancel(int process, RequestId id) {
  Forget(process, [id](const Open& open) { return open.id == id; });
}

void Network::Close(int process, ConnectionId connection) {
  connection = std::max(connection, kFirstConnection);
  Forget(process, [connection](const Open& open) {
    return open.connection == connection;
  });
  stage_.Record({TraceKind::kClosed, process, static_cast<int>(connection)});
  std::erase_if(endpoints_[process].outbox, [&](uint32_t message) {
    if (pool_[message].request.connection != connection) return false;
    Free(message);
    return true;
  });
}

void Network::AtServer(uint32_t message) {
  const bool answers = Serve(message);
  const Message& served = pool_[message];
  if (stage_.trace) [[unlikely]] {
    Record(TraceKind::kApplied, served.process,
           {.number = served.number, .verb = served.request.verb},
           served.reply.status);
  }
  if (!answers || served.fate.drop_reply) [[unlikely]] {
    return Free(message);
  }
  Schedule(EventKind::kAtClient, message,
           Latency(served.process) + served.fate.reply_delay);
}

void Network::Reject(Message& message, const Fault& fault) {
  message.reply = {.id = message.reply.id,
                   .status = fault.kind == FaultKind::kRefuse
                                 ? http::kTransportError
                                 : fault.status,
                   .retry_after = fault.retry_after};
}

// Returns whether there is a reply to send.
bool Network::Serve(uint32_t message) {
  Message& served = pool_[message];
  const Endpoint& endpoint = endpoints_[served.process];
  const Verb verb = served.request.verb;
  const Fault* rejection =
      served.fate.rejected_by == kNoFault
          ? nullptr
          : &stage_.scenario.faults[served.fate.rejected_by];
  served.reply = {.id = served.request.id, .status = http::kOk};
  if (rejection != nullptr) [[unlikely]] {
    if (rejection->after_commit && IsWrite(verb)) ServeWrite(message);
    Reject(pool_[message], *rejection);
  } else if (endpoint.token_expired && verb != Verb::kPing) [[unlikely]] {
    served.reply.status = http::kUnauthorized;
  } else if (verb == Verb::kGet) {
    const Revision* revision = &store_.Latest(endpoint.key);
    if (served.fate.lag > Duration(0)) [[unlikely]] {
      const Revision* past =
          &store_.AsOf(endpoint.key, stage_.now() - served.fate.lag);
      if (std::exchange(revision, past) != past) {
        ++stage_.coverage[WorldProbe::kStaleReadServed];
      }
    }
    if (revision->deleted) {
      served.reply.status = http::kNotFound;
    } else {
      served.reply.lease = revision->lease;
    }
  } else if (IsWrite(verb)) {
    ServeWrite(message);
  } else if (verb == Verb::kWatch) {
    if (stage_.scenario.candidates[served.process].can_watch) {
      BeginWatch(message);
      return false;
    }
    served.reply.status = http::kForbidden;
  }
  return true;
}

void Network::ServeWrite(uint32_t message) {
  const Endpoint& endpoint = endpoints_[pool_[message].process];
  if (pool_[message].fate.conflict && Touch(endpoint.key)) {
    ++stage_.coverage[WorldProbe::kBystanderWrote];
  }
  Message& served = pool_[message];
  const LeaseStore::Result result = store_.Apply(
      endpoint.key, served.request, stage_.now(), served.reply.lease);
  served.reply.status = result.status;
  if (result.status == http::kConflict && !served.fate.conflict &&
      touched_at_ && stage_.now() - *touched_at_ <= 2 * latency_.High()) {
    stage_.history.setbacks.push_back(stage_.now());
  }
  if (!result.changed) return;
  const bool dead = served.session != endpoint.session;
  const bool abandoned = FindOpen(served) == nullptr;
  if (abandoned) {
    ++stage_.coverage[dead ? WorldProbe::kDeadProcessWriteApplied
                           : WorldProbe::kAbandonedWriteApplied];
  }
  Publish(endpoint.key,
          {served.process, served.sender, dead,
           served.fate.touched ||
               IsDead(served.process, served.request.connection)});
}

void Network::BeginWatch(uint32_t message) {
  const Open* open = FindOpen(pool_[message]);
  const Fate fate = pool_[message].fate;
  const int process = pool_[message].process;
  if (open == nullptr || fate.drop_reply) return;
  Endpoint& endpoint = endpoints_[process];
  endpoint.watches.push_back({*open});
  if (!is_watcher_[process]) watchers_.push_back(process);
  is_watcher_[process] = true;
  // A lagging cache starts from the past, and catches up later.
  const Revision* last = &store_.Latest(endpoint.key);
  const Revision* first = &store_.AsOf(endpoint.key, stage_.now() - fate.lag);
  for (const Revision* revision = first; revision <= last; ++revision) {
    if (revision == first && revision->deleted) continue;
    SendEvent(
        process, endpoint.watches.size() - 1, *revision,
        {.reply_delay = fate.reply_delay,
         .lag = std::max(Duration(0), revision->at + fate.lag - stage_.now()) *
                (revision != first)});
  }
}

[[gnu::flatten]] void Network::Publish(LeaseKey key, const Author& author) {
  const std::span<const Revision> revisions = store_.revisions(key);
  const Revision& after = revisions.back();
  observer_.OnLeaseChanged(key, revisions[revisions.size() - 2], after, author);
  for (const int process : watchers_) {
    Endpoint& endpoint = endpoints_[process];
    if (endpoint.key != key) continue;
    for (size_t watch = endpoint.watches.size(); watch-- > 0;) {
      SendEvent(process, watch, after, faults_.JudgeWatchEvent(process));
    }
  }
}

void Network::SendEvent(int process, size_t watch, const Revision& revision,
                        const Fate& fate) {
  Endpoint& endpoint = endpoints_[process];
  Watch& stream = endpoint.watches[watch];
  const uint32_t index = Allocate();
  Message& message = pool_[index];
  message.reply.id = stream.request.id;
  message.reply.lease = revision.lease;
  message.session = endpoint.session;
  message.process = process;
  message.is_event = true;
  message.deleted = revision.deleted;
  stream.last_arrival =
      std::max(stream.last_arrival,
               stage_.now() + Latency(process) + fate.reply_delay + fate.lag);
  const Duration after = stream.last_arrival - stage_.now();
  if (fate.touched) [[unlikely]] {
    message.fate = fate;
    if (fate.held_by != kNoFault) return held_.push_back(index);
    // A stream cannot skip an event: it ends, or it stays silent.
    if (fate.drop_reply || fate.rejected_by != kNoFault) {
      endpoint.watches.erase(endpoint.watches.begin() + watch);
    }
    if (fate.drop_reply) return Free(index);
    if (fate.rejected_by != kNoFault) {
      message.is_event = false;
      Reject(message, stage_.scenario.faults[fate.rejected_by]);
    }
  }
  Schedule(EventKind::kAtClient, index, after);
}

void Network::EndWatches(int process) {
  Endpoint& endpoint = endpoints_[process];
  for (const Watch& watch : std::exchange(endpoint.watches, {})) {
    const uint32_t index = Allocate();
    pool_[index] = {.session = endpoint.session,
                    .process = process,
                    .reply = {.id = watch.request.id, .status = http::kGone}};
    Schedule(EventKind::kAtClient, index, Latency(process));
  }
}

const Message* Network::AtClient(uint32_t message) {
  const Message& arrived = pool_[message];
  Endpoint& endpoint = endpoints_[arrived.process];
  const Open* open = FindOpen(arrived);
  if (open == nullptr || IsDead(arrived.process, open->connection)) {
    [[unlikely]] {
      if (open != nullptr) ++stage_.coverage[WorldProbe::kReplySwallowed];
      Free(message);
      return nullptr;
    }
  }
  if (endpoint.partitions > 0 || endpoint.frozen) [[unlikely]] {
    endpoint.inbox.push_back(message);
    return nullptr;
  }
  if (stage_.trace) [[unlikely]] {
    Record(arrived.is_event ? TraceKind::kWatchEvent : TraceKind::kAnswered,
           arrived.process, *open,
           arrived.is_event ? arrived.deleted : arrived.reply.status,
           arrived.reply.lease);
  }
  if (!endpoint.informed) [[unlikely]] {
    NoteFirstSight(arrived);
  }
  if (!arrived.is_event) {
    endpoint.open[open - endpoint.open.data()] = endpoint.open.back();
    endpoint.open.pop_back();
  }
  delivered_.reply = arrived.reply;
  delivered_.is_event = arrived.is_event;
  delivered_.deleted = arrived.deleted;
  Free(message);
  return &delivered_;
}

void Network::NoteFirstSight(const Message& message) {
  const Lease& lease = message.reply.lease;
  if (lease.uid == Uid::kNone && message.reply.status != http::kNotFound)
    return;
  endpoints_[message.process].informed = true;
  // Only replace_lease leaves a Lease that has never been renewed.
  if (lease.uid != Uid::kNone && lease.spec.renew_time == kNoWallTime &&
      stage_.now() < replaced_record_ends_) {
    stage_.history.blind_newcomers.push_back(
        {message.process, stage_.now(), replaced_record_ends_});
  }
}

void Network::SetFrozen(int process, bool frozen) {
  endpoints_[process].frozen = frozen;
  if (frozen) return;
  if (!endpoints_[process].inbox.empty()) {
    ++stage_.coverage[WorldProbe::kDeliveredAfterThaw];
  }
  Flush(process);
}

// Whatever is still in the way puts a message back.
void Network::Flush(int process) {
  Endpoint& endpoint = endpoints_[process];
  for (const uint32_t message : std::exchange(endpoint.inbox, {})) {
    Schedule(EventKind::kAtClient, message, {});
  }
  for (const uint32_t message : std::exchange(endpoint.outbox, {})) {
    Transmit(message);
    pool_[message].fate.touched = true;
  }
}

}  // namespace tenure::model
