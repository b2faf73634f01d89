// Every object but the lock, as JSON, and the latest changes to them.

#ifndef TENURE_MODEL_KUBERNETES_OBJECT_STORE_H_
#define TENURE_MODEL_KUBERNETES_OBJECT_STORE_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>

#include "model/kubernetes/catalog.h"
#include "model/kubernetes/lease_store.h"
#include "model/kubernetes/target.h"
#include "nlohmann/json_fwd.hpp"

namespace tenure::model {

inline constexpr size_t kMaxStoredBytes = size_t{64} << 20;

using Object = std::shared_ptr<const nlohmann::json>;

class ObjectStore {
 public:
  struct Change {
    const Resource* resource = nullptr;
    Version version = Version::kNone;
    // Null if it did not exist.
    Object before;
    Object after;
    size_t bytes = 0;
  };

  // Versions come from `leases`, so that one list can hold objects of both.
  explicit ObjectStore(LeaseStore& leases) : leases_(leases) {}

  // Null if there is none.
  Object Find(const ObjectId& id) const;
  nlohmann::json List(const Target& target) const;
  // A watch that resumes from this misses nothing.
  Version Checkpoint();
  bool HasReached(Version version) const {
    return version <= std::max(version_, leases_.version());
  }
  bool full() const { return stored_bytes_ > kMaxStoredBytes; }

  // Each sets the object's resourceVersion. Seed is for before the run.
  void Seed(const ObjectId& id, nlohmann::json object);
  Object Put(const ObjectId& id, nlohmann::json object);
  void Erase(const ObjectId& id);
  // Removes it with no word to watchers, because it lives on as the lock.
  Object Take(const ObjectId& id);

  // Changes are numbered from 0. The oldest are forgotten.
  uint64_t changes() const { return forgotten_ + changes_.size(); }
  // Null if it is forgotten.
  const Change* change(uint64_t number) const {
    return number < forgotten_ ? nullptr : &changes_[number - forgotten_];
  }
  std::optional<uint64_t> FirstChangeAfter(Version version) const;

 private:
  struct Entry {
    Object object;
    size_t bytes = 0;
  };

  const Entry& Store(const ObjectId& id, nlohmann::json object);
  void NextVersion();
  void Record(Change change);

  LeaseStore& leases_;
  std::map<ObjectId, Entry> objects_;
  size_t stored_bytes_ = 0;
  // Of the latest change. A roll_back fault does not take it back.
  Version version_ = Successor(Version::kNone);
  std::deque<Change> changes_;
  size_t changed_bytes_ = 0;
  uint64_t forgotten_ = 0;
  Version last_forgotten_ = Version::kNone;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_KUBERNETES_OBJECT_STORE_H_
