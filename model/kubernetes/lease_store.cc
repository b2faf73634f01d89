#include "model/kubernetes/lease_store.h"

#include <algorithm>
#include <utility>

namespace tenure::model {
namespace {

constexpr size_t kMinKept = 64;

// The last revision not after `time`, or else the oldest.
size_t IndexAt(std::span<const Revision> revisions, sim::Time time) {
  const auto later =
      std::partition_point(revisions.begin() + 1, revisions.end(),
                           [time](const Revision& r) { return r.at <= time; });
  return later - revisions.begin() - 1;
}

}  // namespace

LeaseKey LeaseStore::AddKey() {
  slots_.emplace_back().reserve(4 * kMinKept);
  slots_.back().emplace_back();
  return static_cast<LeaseKey>(slots_.size() - 1);
}

LeaseKey LeaseStore::Fork(LeaseKey key) {
  std::vector<Revision> copy = slots_[static_cast<uint32_t>(key)];
  slots_.push_back(std::move(copy));
  return static_cast<LeaseKey>(slots_.size() - 1);
}

LeaseStore::Result LeaseStore::Apply(LeaseKey key, const Request& request,
                                     sim::Time now, Lease& reply) {
  switch (request.verb) {
    case Verb::kGet:
      if (Latest(key).deleted) return {http::kNotFound};
      reply = Latest(key).lease;
      return {};
    case Verb::kCreate:
      return Create(key, request.lease, now, reply);
    case Verb::kUpdate:
      return Update(key, request.lease, now, reply);
    case Verb::kPatch:
      return Patch(key, request, now, reply);
    case Verb::kDelete:
      return Delete(key, request.lease, now, reply);
    case Verb::kWatch:
    case Verb::kPing:
      break;
  }
  return {http::kMethodNotAllowed};
}

const Revision& LeaseStore::AsOf(LeaseKey key, sim::Time time) const {
  return revisions(key)[IndexAt(revisions(key), time)];
}

size_t LeaseStore::Footprint() const {
  size_t total = 0;
  for (const std::vector<Revision>& slot : slots_) total += slot.capacity();
  return total;
}

void LeaseStore::RollBack(sim::Time time) {
  version_ = Version::kNone;
  for (std::vector<Revision>& slot : slots_) {
    slot.resize(IndexAt(slot, time) + 1);
    version_ = std::max(version_, slot.back().lease.version);
  }
}

LeaseStore::Result LeaseStore::Create(LeaseKey key, const Lease& lease,
                                      sim::Time now, Lease& reply) {
  if (!IsValid(lease.spec)) return {http::kInvalid};
  if (lease.version != Version::kNone) return {http::kInternalError};
  if (!Latest(key).deleted) return {http::kConflict};
  reply = lease;
  reply.uid = last_uid_ = Successor(last_uid_);
  Commit(key, now, false, reply);
  return {http::kCreated, true};
}

LeaseStore::Result LeaseStore::Update(LeaseKey key, const Lease& lease,
                                      sim::Time now, Lease& reply) {
  const Revision& current = Latest(key);
  if (UidDiffers(lease, current)) return {http::kConflict};
  if (current.deleted) {
    return Create(key, {.foreign = lease.foreign, .spec = lease.spec}, now,
                  reply);
  }
  if (lease.version == Version::kNone) return {http::kInvalid};
  if (lease.version != current.lease.version) return {http::kConflict};
  if (!IsValid(lease.spec)) return {http::kInvalid};
  reply = lease;
  reply.uid = current.lease.uid;
  if (lease.spec == current.lease.spec &&
      lease.foreign == current.lease.foreign) {
    return {};
  }
  Commit(key, now, false, reply);
  return {http::kOk, true};
}

LeaseStore::Result LeaseStore::Patch(LeaseKey key, const Request& request,
                                     sim::Time now, Lease& reply) {
  if (Latest(key).deleted) return {http::kNotFound};
  Lease merged = Latest(key).lease;
  const Lease& patch = request.lease;
  const uint8_t fields = request.patched;
  if (patch.version != Version::kNone) merged.version = patch.version;
  if (patch.uid != Uid::kNone) merged.uid = patch.uid;
  if (fields & kPatchHolder) merged.spec.holder = patch.spec.holder;
  if (fields & kPatchDuration) {
    merged.spec.duration_seconds = patch.spec.duration_seconds;
  }
  if (fields & kPatchAcquireTime) {
    merged.spec.acquire_time = patch.spec.acquire_time;
  }
  if (fields & kPatchRenewTime) merged.spec.renew_time = patch.spec.renew_time;
  if (fields & kPatchTransitions) {
    merged.spec.transitions = patch.spec.transitions;
  }
  if (fields & kPatchForeign) merged.foreign = patch.foreign;
  return Update(key, merged, now, reply);
}

LeaseStore::Result LeaseStore::Delete(LeaseKey key, const Lease& preconditions,
                                      sim::Time now, Lease& reply) {
  const Revision& current = Latest(key);
  if (current.deleted) return {http::kNotFound};
  if (UidDiffers(preconditions, current) ||
      (preconditions.version != Version::kNone &&
       preconditions.version != current.lease.version)) {
    return {http::kConflict};
  }
  reply = current.lease;
  Commit(key, now, true, reply);
  return {http::kOk, true};
}

void LeaseStore::Commit(LeaseKey key, sim::Time now, bool deleted,
                        Lease& lease) {
  std::vector<Revision>& slot = slots_[static_cast<uint32_t>(key)];
  if (slot.size() == slot.capacity() && slot.size() >= 2 * kMinKept) {
    const size_t unneeded =
        std::min(IndexAt(slot, now - retention_), slot.size() - kMinKept);
    if (unneeded >= slot.size() / 2) {
      slot.erase(slot.begin(), slot.begin() + unneeded);
    }
  }
  lease.version = TakeVersion();
  slot.push_back({now, deleted, lease});
}

}  // namespace tenure::model
