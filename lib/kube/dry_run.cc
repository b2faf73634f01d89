#include "lib/kube/dry_run.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <utility>

namespace tenure::kube {
namespace {

// In retry periods. Permissions seldom change: five minutes by default.
constexpr int kRecheckPeriods = 150;
// A rollout may be waiting for the Role to be mended: 20 s by default.
constexpr int kRetryPeriods = 10;

// The server authorises an update before it compares versions. With one that no
// Lease has, nothing is written even if a proxy drops `dryRun`.
constexpr Version kImpossibleVersion{std::numeric_limits<int64_t>::max()};

Permission Judge(const Reply& reply) {
  switch (reply.status) {
    case http::kUnauthorized:
    case http::kForbidden:
      return Permission::kRefused;
    case http::kOk:
    case http::kConflict:
    // From a server or an admission webhook that does not support dry runs.
    case http::kBadRequest:
    case http::kInvalid:
      return Permission::kGranted;
    default:
      return Permission::kUnknown;
  }
}

}  // namespace

DryRunSchedule::DryRunSchedule(const SafeTimings& timings, Holder me)
    : timings_(timings), me_(me) {}

void DryRunSchedule::Observe(const std::optional<Lease>& lease) {
  awaited_lease_.reset();
  if (!lease || lease->spec.holder.empty()) return;
  // After a shorter wait, the real update tells soon enough.
  const bool waits_after_creating =
      IsClaim(lease->spec) &&
      timings_.missing_lease_wait > timings_.retry_period;
  if (lease->spec.holder != me_ || waits_after_creating) awaited_lease_ = lease;
}

void DryRunSchedule::OnUpdateRefused() { due_at_ = MonoTime(); }

MonoTime DryRunSchedule::wake_at() const {
  if (in_flight()) return give_up_at_;
  return awaited_lease_ ? due_at_ : kNever;
}

Request DryRunSchedule::Begin(MonoTime now) {
  give_up_at_ = now + timings_.request_timeout;
  Lease lease = awaited_lease_.value();
  lease.version = kImpossibleVersion;
  return {.verb = Verb::kUpdate,
          .reload_credentials = reload_credentials_,
          .lease = lease};
}

std::optional<Permission> DryRunSchedule::End(MonoTime now,
                                              const Reply& reply) {
  give_up_at_ = kNever;
  // A watch outlives its token, so this may be the first to meet a rotation.
  const bool reloaded =
      std::exchange(reload_credentials_, reply.status == http::kUnauthorized);
  if (reload_credentials_ && !reloaded) return std::nullopt;
  const Permission permission = Judge(reply);
  const Duration recheck = kRecheckPeriods * timings_.retry_period;
  const Duration retry = kRetryPeriods * timings_.retry_period;
  due_at_ = now + (permission == Permission::kGranted
                       ? recheck
                       : std::clamp(reply.retry_after, retry, recheck));
  return permission;
}

}  // namespace tenure::kube
