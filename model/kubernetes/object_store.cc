#include "model/kubernetes/object_store.h"

#include <algorithm>
#include <utility>

#include "lib/kube/json.h"

namespace tenure::model {

using kube::Json;

Object ObjectStore::Find(const ObjectId& id) const {
  const auto found = objects_.find(id);
  return found == objects_.end() ? nullptr : found->second.object;
}

Json ObjectStore::List(const Target& target) const {
  Json items = Json::array();
  for (auto entry = objects_.lower_bound({target.id.resource});
       entry != objects_.end() && entry->first.resource == target.id.resource;
       ++entry) {
    const Json& object = *entry->second.object;
    if (target.Holds(object)) items.push_back(object);
  }
  return items;
}

Version ObjectStore::Checkpoint() {
  // Seeded objects have the first version, so no later write may get it.
  if (leases_.version() == Version::kNone) leases_.TakeVersion();
  return std::max(version_, leases_.version());
}

void ObjectStore::Seed(const ObjectId& id, Json object) {
  Store(id, std::move(object));
}

Object ObjectStore::Put(const ObjectId& id, Json object) {
  const Object before = Find(id);
  NextVersion();
  const Entry& entry = Store(id, std::move(object));
  Record({id.resource, version_, before, entry.object, entry.bytes});
  return entry.object;
}

void ObjectStore::Erase(const ObjectId& id) {
  const size_t bytes = objects_.at(id).bytes;
  NextVersion();
  Record({id.resource, version_, Take(id), nullptr, bytes});
}

Object ObjectStore::Take(const ObjectId& id) {
  const auto taken = objects_.extract(id);
  if (!taken) return nullptr;
  stored_bytes_ -= taken.mapped().bytes;
  return taken.mapped().object;
}

std::optional<uint64_t> ObjectStore::FirstChangeAfter(Version version) const {
  if (version < last_forgotten_) return std::nullopt;
  return forgotten_ +
         (std::ranges::upper_bound(changes_, version, {}, &Change::version) -
          changes_.begin());
}

const ObjectStore::Entry& ObjectStore::Store(const ObjectId& id, Json object) {
  object["metadata"]["resourceVersion"] = VersionText(version_);
  Entry& entry = objects_[id];
  stored_bytes_ -= entry.bytes;
  entry.bytes = kube::Print(object).size();
  stored_bytes_ += entry.bytes;
  entry.object = std::make_shared<const Json>(std::move(object));
  return entry;
}

void ObjectStore::NextVersion() {
  const Version latest = Checkpoint();
  version_ = std::max(Successor(latest), leases_.TakeVersion());
}

void ObjectStore::Record(Change change) {
  constexpr size_t kMaxChangedBytes = size_t{16} << 20;
  changed_bytes_ += change.bytes;
  changes_.push_back(std::move(change));
  while (changed_bytes_ > kMaxChangedBytes) {
    changed_bytes_ -= changes_.front().bytes;
    last_forgotten_ = changes_.front().version;
    changes_.pop_front();
    ++forgotten_;
  }
}

}  // namespace tenure::model
