// The elector's settings, and the arithmetic that makes them safe.

#ifndef TENURE_LIB_TIMINGS_H_
#define TENURE_LIB_TIMINGS_H_

#include <chrono>
#include <cstdint>
#include <optional>

#include "absl/status/statusor.h"
#include "protocol.h"

namespace tenure {

// Two renewals further apart than this that show the same wall-clock second are
// on either side of a step of that clock, and do not look alike to client-go.
inline constexpr Duration kMaxWallSecond = std::chrono::milliseconds(1100);

struct Timings {
  // How long rivals wait after the last renewal they saw.
  Duration lease_duration = std::chrono::seconds(15);
  // How long a term lasts after its last successful write was sent.
  Duration renew_deadline = std::chrono::seconds(10);
  // The leader renews at least this often.
  Duration retry_period = std::chrono::seconds(2);
  // How long the work may need to stop once told to. Shortens the term when
  // the lease leaves no room for it.
  Duration stop_time{0};
  // How much faster than another any candidate's monotonic clock may run.
  double max_clock_drift = 0.05;
  // The wait after creating the Lease, in case it was deleted under a leader.
  // It must cover the fleet's longest lease. Default: lease_duration. Zero
  // starts faster, and is safe only if nobody ever deletes the Lease.
  std::optional<Duration> missing_lease_wait;
  // When a request is abandoned. Default: half the term.
  std::optional<Duration> request_timeout;
  // If set, a term ends when the work reports no progress for this long.
  std::optional<Duration> progress_timeout;
  // If set, work that is paused is ended after this long.
  std::optional<Duration> max_pause;
};

// Timings that passed CheckTimings, with every default filled in.
struct SafeTimings {
  Duration lease_duration;
  Duration retry_period;
  // From sending a successful write to the end of the term.
  Duration term;
  // From sending a successful write to when the work must be gone.
  Duration stop_limit;
  Duration stop_time;
  // The lease has room for the second that client-go's rounding can cost.
  bool safe_beside_client_go;
  Duration missing_lease_wait;
  // How long a request has before it is repeated on a new connection.
  Duration patience;
  Duration request_timeout;
  std::optional<Duration> progress_timeout;
  std::optional<Duration> max_pause;
  // leaseDurationSeconds for a term, and for a newly created Lease.
  int32_t term_seconds;
  int32_t claim_seconds;
};

// Refuses timings that cannot be safe, showing the arithmetic.
absl::StatusOr<SafeTimings> CheckTimings(const Timings& timings);

// The least time for which a successful write makes a term valid.
Duration ShortestTerm(const SafeTimings& timings);

// A round trip to the API server must take less than this, by the leader's
// clock, or terms are lost as fast as they are won.
Duration RoundTripLimit(const SafeTimings& timings);

}  // namespace tenure

#endif  // TENURE_LIB_TIMINGS_H_
