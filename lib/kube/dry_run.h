// A follower only reads, so it would learn that it may not update the Lease
// when it came to take over. A dry run finds that out beforehand.

#ifndef TENURE_LIB_KUBE_DRY_RUN_H_
#define TENURE_LIB_KUBE_DRY_RUN_H_

#include <optional>

#include "lib/protocol.h"
#include "lib/timings.h"

namespace tenure::kube {

// What the answer to a dry run shows about the permission to update.
enum class Permission { kUnknown, kGranted, kRefused };

// Says when a dry run is due, and what its answer means. It has no clock or
// socket, and the core knows nothing of it.
class DryRunSchedule {
 public:
  DryRunSchedule(const SafeTimings& timings, Holder me);

  // The Lease as last seen. Nothing if it is missing.
  void Observe(const std::optional<Lease>& lease);
  // A real update was refused, so an earlier dry run is out of date.
  void OnUpdateRefused();

  // When to call Begin or, while one is in flight, to give up on it.
  MonoTime wake_at() const;
  bool in_flight() const { return give_up_at_ != kNever; }

  // Returns the update to send.
  Request Begin(MonoTime now);
  // Nothing if it is to be repeated at once, with new credentials.
  std::optional<Permission> End(MonoTime now, const Reply& reply);

 private:
  const SafeTimings timings_;
  const Holder me_;
  // Set only while the core waits for it. Otherwise its own updates will tell.
  std::optional<Lease> awaited_lease_;
  MonoTime due_at_;
  MonoTime give_up_at_ = kNever;
  bool reload_credentials_ = false;
};

}  // namespace tenure::kube

#endif  // TENURE_LIB_KUBE_DRY_RUN_H_
