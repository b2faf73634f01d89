// The fake API server's rules, on typed values.

#ifndef TENURE_MODEL_KUBERNETES_LEASE_STORE_H_
#define TENURE_MODEL_KUBERNETES_LEASE_STORE_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "lib/protocol.h"
#include "sim/time.h"

namespace tenure::model {

// Stands for a namespace and a name.
enum class LeaseKey : uint32_t {};

struct Revision {
  sim::Time at;
  bool deleted = true;
  // For a deletion: the last state, with the deletion's version.
  Lease lease;
};

inline bool IsValid(const LeaseSpec& spec) {
  return spec.duration_seconds >= 0 && spec.transitions >= 0;
}

inline bool UidDiffers(const Lease& sent, const Revision& current) {
  return sent.uid != Uid::kNone &&
         (current.deleted || sent.uid != current.lease.uid);
}

class LeaseStore {
 public:
  struct Result {
    int status = http::kOk;
    // A revision was added. A write that changes nothing adds none.
    bool changed = false;
  };

  // Revisions are kept for at least `retention`, and never fewer than 64.
  explicit LeaseStore(Duration retention = {}) : retention_(retention) {}

  LeaseKey AddKey();
  // A new key that starts with the history of `key` and then goes its own way.
  LeaseKey Fork(LeaseKey key);

  // Serves any verb but kWatch and kPing. On success `reply` is the object.
  Result Apply(LeaseKey key, const Request& request, sim::Time now,
               Lease& reply);

  // Oldest first. The first revision of a key is a deletion at version zero.
  std::span<const Revision> revisions(LeaseKey key) const {
    return slots_[static_cast<uint32_t>(key)];
  }
  const Revision& Latest(LeaseKey key) const { return revisions(key).back(); }
  const Revision& AsOf(LeaseKey key, sim::Time time) const;
  Version version() const { return version_; }
  // For a write to some other object of the cluster.
  Version TakeVersion() { return version_ = Successor(version_); }
  // How many revisions it has room for.
  size_t Footprint() const;

  // Forgets every write after `time`, as a restore from backup does. Their
  // versions will be given out again.
  void RollBack(sim::Time time);

 private:
  Result Create(LeaseKey key, const Lease& lease, sim::Time now, Lease& reply);
  Result Update(LeaseKey key, const Lease& lease, sim::Time now, Lease& reply);
  Result Patch(LeaseKey key, const Request& request, sim::Time now,
               Lease& reply);
  Result Delete(LeaseKey key, const Lease& preconditions, sim::Time now,
                Lease& reply);
  void Commit(LeaseKey key, sim::Time now, bool deleted, Lease& lease);

  Duration retention_;
  std::vector<std::vector<Revision>> slots_;
  Version version_ = Version::kNone;
  Uid last_uid_ = Uid::kNone;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_KUBERNETES_LEASE_STORE_H_
