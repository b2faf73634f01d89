// The rare paths of the elector core, named so that a search can show that it
// reached them and a program can count them.

#ifndef TENURE_LIB_PROBE_H_
#define TENURE_LIB_PROBE_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace tenure {

enum class Probe : uint8_t {
  kRequestOverdue,
  kOverdueRequestAnswered,
  kConnectionDropped,
  kWriteConflict,
  kRetryAfterHonoured,
  kCredentialsReloaded,
  kOwnWriteRecognised,
  kAcquiredTooLate,
  kOlderVersionIgnored,
  kOlderVersionAccepted,
  kMissingLeaseClaimed,
  kExpiredLeaseTaken,
  kWatchEnded,
  kWatchForbidden,
  kSilentWatchReplaced,
  kTermLapsed,
  kDeposed,
  kDeletedWhileLeading,
  kWorkEnded,
  kWorkStalled,
  kRenewedWhileDraining,
  kReleaseSent,
  kReleaseAbandoned,
  kRefusingServerLeft,
  // The rest need a policy that pauses.
  kPaused,
  kResumed,
  kRenewedTooLate,
  kRenewalsTooSlow,
  kLostWhilePaused,
  kPauseExpired,
  kHeadStartGiven,
};

inline constexpr auto kProbeNames = std::to_array<std::string_view>({
    "request_overdue",
    "overdue_request_answered",
    "connection_dropped",
    "write_conflict",
    "retry_after_honoured",
    "credentials_reloaded",
    "own_write_recognised",
    "acquired_too_late",
    "older_version_ignored",
    "older_version_accepted",
    "missing_lease_claimed",
    "expired_lease_taken",
    "watch_ended",
    "watch_forbidden",
    "silent_watch_replaced",
    "term_lapsed",
    "deposed",
    "deleted_while_leading",
    "work_ended",
    "work_stalled",
    "renewed_while_draining",
    "release_sent",
    "release_abandoned",
    "refusing_server_left",
    "paused",
    "resumed",
    "renewed_too_late",
    "renewals_too_slow",
    "lost_while_paused",
    "pause_expired",
    "head_start_given",
});

inline constexpr size_t kProbesWithoutPausing =
    static_cast<size_t>(Probe::kPaused);

static_assert(kProbeNames.size() ==
              static_cast<size_t>(Probe::kHeadStartGiven) + 1);

}  // namespace tenure

#endif  // TENURE_LIB_PROBE_H_
