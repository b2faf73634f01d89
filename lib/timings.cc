#include "lib/timings.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

namespace tenure {
namespace {

constexpr Duration kMinDuration = std::chrono::milliseconds(1);
constexpr Duration kMaxDuration = std::chrono::hours(24);
// Below this, a new connection's handshake alone would look like silence.
constexpr Duration kMinPatience = std::chrono::milliseconds(250);
// Each repeat of a request holds a connection until it times out. With the
// jitter on the patience, this keeps them to 32.
constexpr int kMaxRepeats = 24;
// By default, a request that times out leaves time for one more in the term.
constexpr int kTimeoutsPerTerm = 2;
// However long the period, a term has room for this many connections in a row.
constexpr int kMinTriesPerTerm = 4;
// client-go may count from a second too early. Allowing for that must leave a
// term of this many periods, or one late renewal would end it.
constexpr int kMinPeriodsPerTerm = 2;
constexpr int64_t kMillion = 1'000'000;

std::string Text(Duration duration) {
  return absl::StrCat(std::chrono::duration<double>(duration).count(), "s");
}

template <typename... Parts>
absl::Status Refuse(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

absl::Status CheckRanges(const Timings& timings) {
  const struct {
    const char* name;
    Duration value;
    Duration least;
  } settings[] = {
      {"lease_duration", timings.lease_duration, kMinDuration},
      {"renew_deadline", timings.renew_deadline, kMinDuration},
      {"retry_period", timings.retry_period, kMinDuration},
      {"stop_time", timings.stop_time, {}},
      {"missing_lease_wait",
       timings.missing_lease_wait.value_or(kMinDuration),
       {}},
      {"request_timeout", timings.request_timeout.value_or(kMinDuration),
       kMinDuration},
      {"progress_timeout", timings.progress_timeout.value_or(kMinDuration),
       kMinDuration},
      {"max_pause", timings.max_pause.value_or(kMinDuration), kMinDuration},
  };
  for (const auto& [name, value, least] : settings) {
    if (value < least || value > kMaxDuration) {
      return Refuse(name, " is ", Text(value), " but must be from ",
                    Text(least), " to 24h");
    }
  }
  if (!(timings.max_clock_drift >= 0 && timings.max_clock_drift <= 1)) {
    return Refuse("max_clock_drift is ", timings.max_clock_drift,
                  " but must be from 0 to 1");
  }
  return absl::OkStatus();
}

// Rounds up: rivals may wait longer than the leader counts on, never shorter.
int32_t WholeSeconds(Duration duration) {
  return static_cast<int32_t>(
      std::chrono::ceil<std::chrono::seconds>(duration).count());
}

}  // namespace

absl::StatusOr<SafeTimings> CheckTimings(const Timings& timings) {
  if (absl::Status status = CheckRanges(timings); !status.ok()) return status;
  if (timings.renew_deadline >= timings.lease_duration) {
    return Refuse("renew_deadline ", Text(timings.renew_deadline),
                  " >= lease_duration ", Text(timings.lease_duration),
                  ": a rival could start while the term is still valid");
  }
  if (timings.retry_period >= timings.renew_deadline) {
    return Refuse("retry_period ", Text(timings.retry_period),
                  " >= renew_deadline ", Text(timings.renew_deadline),
                  ": every term would end before its first renewal");
  }
  const int64_t rate_ppm =
      kMillion + std::llround(timings.max_clock_drift * kMillion);
  const Duration stop_limit(static_cast<int64_t>(
      static_cast<__int128_t>(timings.lease_duration.count()) * kMillion /
      rate_ppm));
  const Duration term =
      std::min(timings.renew_deadline, stop_limit - timings.stop_time);
  if (term <= timings.retry_period) {
    return Refuse(
        "lease_duration ", Text(timings.lease_duration),
        " / (1 + max_clock_drift ", timings.max_clock_drift, ") - stop_time ",
        Text(timings.stop_time), " = ", Text(term), " <= retry_period ",
        Text(timings.retry_period),
        ": no time is left to renew; lengthen the lease or stop faster");
  }
  const Duration request_timeout =
      timings.request_timeout.value_or(term / kTimeoutsPerTerm);
  if (request_timeout >= term) {
    return Refuse("request_timeout ", Text(request_timeout), " >= the term of ",
                  Text(term), ": one request could use up the deadline");
  }
  // A renewal that gets no answer should leave time for another.
  const Duration wanted_patience =
      std::min(timings.retry_period, (term - timings.retry_period) / 2);
  const Duration wait =
      timings.missing_lease_wait.value_or(timings.lease_duration);
  return SafeTimings{
      .lease_duration = timings.lease_duration,
      .retry_period = timings.retry_period,
      .term = term,
      .stop_limit = stop_limit,
      .stop_time = timings.stop_time,
      .safe_beside_client_go =
          stop_limit - timings.stop_time >=
          std::chrono::seconds(1) + kMinPeriodsPerTerm * timings.retry_period,
      .missing_lease_wait = wait,
      .patience = std::min({std::max({wanted_patience, kMinPatience,
                                      request_timeout / kMaxRepeats}),
                            term / kMinTriesPerTerm, request_timeout}),
      .request_timeout = request_timeout,
      .progress_timeout = timings.progress_timeout,
      .max_pause = timings.max_pause,
      .term_seconds = WholeSeconds(timings.lease_duration),
      .claim_seconds = WholeSeconds(std::max(timings.lease_duration, wait)),
  };
}

Duration ShortestTerm(const SafeTimings& timings) {
  if (!timings.safe_beside_client_go) return timings.term;
  // The stop limit counts from the first renewal of a second.
  return std::min(timings.term, timings.stop_limit - timings.stop_time -
                                    std::chrono::seconds(1));
}

// A renewal can be sent only once the last is answered, and must be answered
// within a term of the last being sent.
Duration RoundTripLimit(const SafeTimings& timings) {
  return std::min(timings.request_timeout, ShortestTerm(timings) / 2);
}

}  // namespace tenure
