#include "model/kubernetes/api_server.h"

#include <algorithm>
#include <span>
#include <utility>

#include "lib/os/check.h"

namespace tenure::model {
namespace {

Delivery ChangeOf(const Revision& before, const Revision& after) {
  if (after.deleted) return Delivery::kDeleted;
  return before.deleted ? Delivery::kAdded : Delivery::kModified;
}

}  // namespace

ApiServer::ApiServer(RunContext& context, Network& network, Duration retention)
    : context_(context), network_(network), store_(retention) {
  clients_.reserve(context.scenario.candidates.size());
  for (const Candidate& candidate : context.scenario.candidates) {
    clients_.push_back({static_cast<LeaseKey>(candidate.lease)});
  }
}

void ApiServer::CreateInitialLeases() {
  const Scenario& scenario = context_.scenario;
  for (size_t i = 0; i < scenario.lease_names.size(); ++i) {
    const LeaseKey key = store_.AddKey();
    if (!scenario.lease) continue;
    const WallTime renewed = scenario.WallAt(sim::Time(-scenario.lease->age));
    const LeaseSpec spec{.renew_time = renewed,
                         .acquire_time = renewed,
                         .holder = {scenario.lease->holder},
                         .duration_seconds = scenario.lease->duration_seconds};
    WriteAsOutsider(key, {.verb = Verb::kCreate, .lease = {.spec = spec}});
  }
}

bool ApiServer::Serve(Message& message) {
  const Verb verb = message.request.verb;
  const Treatment& treatment = message.treatment;
  message.reply = {.id = message.request.id, .status = http::kOk};
  if (treatment.rejection) [[unlikely]] {
    if (treatment.commits_anyway && IsWrite(verb)) ServeWrite(message);
    message.reply = {message.request.id, *treatment.rejection,
                     treatment.retry_after};
  } else if (!network_.HasValidToken(message.process) && verb != Verb::kPing)
      [[unlikely]] {
    message.reply.status = http::kUnauthorized;
  } else if (verb == Verb::kGet) {
    ServeRead(message);
  } else if (IsWrite(verb)) {
    ServeWrite(message);
  } else if (verb == Verb::kWatch) {
    return ServeWatch(message);
  }
  return true;
}

inline LeaseKey ApiServer::KeyOf(const Message& message) const {
  if (!message.about_second_lease) [[likely]]
    return key(message.process);
  return static_cast<LeaseKey>(
      *context_.scenario.candidates[message.process].second_lease);
}

inline void ApiServer::ServeRead(Message& message) {
  const LeaseKey lease = KeyOf(message);
  const Revision* revision = &store_.Latest(lease);
  if (message.treatment.lag > Duration(0)) [[unlikely]] {
    const Revision* past =
        &store_.AsOf(lease, context_.now() - message.treatment.lag);
    if (past != revision) ++context_.coverage[WorldProbe::kStaleReadServed];
    revision = past;
  }
  if (revision->deleted) {
    message.reply.status = http::kNotFound;
  } else {
    message.reply.lease = revision->lease;
  }
}

void ApiServer::ServeWrite(Message& message) {
  const LeaseKey lease = KeyOf(message);
  const bool arranged = message.treatment.conflict;
  if (arranged && ChangeLabel(lease)) {
    ++context_.coverage[WorldProbe::kBystanderWrote];
  }
  const LeaseStore::Result result =
      store_.Apply(lease, message.request, context_.now(), message.reply.lease);
  message.reply.status = result.status;
  if (result.status == http::kConflict && !arranged) {
    context_.Emit({EventKind::kWriteConflicted, message.process});
  }
  if (!result.changed) return;
  if (network_.IsSenderGone(message)) {
    ++context_.coverage[WorldProbe::kDeadProcessWriteApplied];
  } else if (!network_.IsAwaited(message)) {
    ++context_.coverage[WorldProbe::kAbandonedWriteApplied];
  }
  Publish(lease, &message);
}

bool ApiServer::ServeWatch(Message& message) {
  const int process = message.process;
  const Treatment& treatment = message.treatment;
  const std::span<const Revision> revisions = store_.revisions(key(process));
  const Version after = message.watch_after.value_or(Version::kNone);
  if (!context_.scenario.candidates[process].can_watch) {
    message.reply.status = http::kForbidden;
    return true;
  }
  if (after != Version::kNone && after < revisions.front().lease.version) {
    message.reply.status = http::kGone;
    return true;
  }
  if (!network_.IsAwaited(message) || treatment.drop_reply) return false;
  network_.OpenWatch(message);
  if (!std::exchange(clients_[process].has_watched, true)) {
    watchers_.push_back(process);
  }
  const auto push = [&](Delivery delivery, const Lease& lease, Duration lag) {
    network_.PushToNewestWatch(
        process, delivery, lease,
        {.reply_delay = treatment.reply_delay, .lag = lag});
  };

  // A lagging cache starts from the past, and catches up later.
  const sim::Time cache_time = context_.now() - treatment.lag;
  const Revision& cached = store_.AsOf(key(process), cache_time);
  const bool starts_with_lease = after == Version::kNone && !cached.deleted;
  if (message.watch_after) {
    push(Delivery::kWatchOpened,
         {.version = starts_with_lease ? cached.lease.version : Version::kNone},
         {});
  }
  if (starts_with_lease) push(Delivery::kAdded, cached.lease, {});
  const Version known = after == Version::kNone ? cached.lease.version : after;
  for (size_t i = 1; i < revisions.size(); ++i) {
    if (revisions[i].lease.version <= known) continue;
    push(ChangeOf(revisions[i - 1], revisions[i]), revisions[i].lease,
         std::max(Duration(0), revisions[i].at - cache_time));
  }
  return false;
}

void ApiServer::Publish(LeaseKey lease, const Message* cause) {
  const std::span<const Revision> revisions = store_.revisions(lease);
  TENURE_CHECK(revisions.size() >= 2);
  const Revision& before = revisions[revisions.size() - 2];
  const Revision& after = revisions.back();
  TENURE_CHECK(after.lease.version > before.lease.version);
  LeaseWrite write{.before = before.lease, .created = before.deleted};
  if (cause != nullptr) {
    write.author = cause->sender;
    write.author_gone = network_.IsSenderGone(*cause);
    write.hit_by_fault =
        cause->treatment.affected || cause->was_kept_back ||
        network_.IsDead(cause->process, cause->request.connection);
  }
  context_.Emit({.kind = after.deleted ? EventKind::kLeaseDeleted
                                       : EventKind::kLeaseChanged,
                 .candidate = cause != nullptr ? cause->process : kNobody,
                 .value = static_cast<int>(lease),
                 .lease = after.lease,
                 .detail = write});
  for (const int process : watchers_) {
    if (key(process) == lease) {
      network_.PushToWatches(process, ChangeOf(before, after), after.lease);
    }
  }
}

bool ApiServer::WriteAsOutsider(LeaseKey key, const Request& request) {
  Lease written;
  const LeaseStore::Result result =
      store_.Apply(key, request, context_.now(), written);
  if (result.changed) Publish(key, nullptr);
  return result.status < http::kBadRequest;
}

bool ApiServer::ChangeLabel(LeaseKey key) {
  // Counts down from the top, clear of the handles that a codec gives out.
  const auto label = static_cast<ForeignFields>(~labels_++);
  return WriteAsOutsider(key, {.verb = Verb::kPatch,
                               .patched = kPatchForeign,
                               .lease = {.foreign = label}});
}

void ApiServer::RollBack(sim::Time time) {
  store_.RollBack(time);
  context_.Emit({EventKind::kStoreRestored});
  for (const int process : watchers_) network_.EndWatches(process);
}

void ApiServer::SetConditions(int process, const Conditions& conditions) {
  const int own = context_.scenario.candidates[process].lease;
  const auto served =
      static_cast<LeaseKey>(conditions.store_copy.value_or(own));
  // A later copy has a higher key, and carries on from the one that it copied.
  const bool goes_back = served < key(process);
  clients_[process].key = served;
  if (!goes_back) return;
  context_.Emit({EventKind::kStoreRestored, process});
  network_.EndWatches(process);
}

}  // namespace tenure::model
