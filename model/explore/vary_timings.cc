#include "model/explore/vary_timings.h"

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <optional>

#include "lib/timings.h"
#include "model/checks/stuck_follower.h"
#include "model/checks/verdict.h"
#include "model/electors/tenure.h"
#include "model/explore/options.h"
#include "model/faults/delay.h"
#include "sim/chooser.h"

namespace tenure::model {
namespace {

using sim::Range;
using std::chrono::microseconds;
using std::chrono::milliseconds;
using std::chrono::seconds;

// CheckTimings takes durations from 1 ms to a day, and needs three distinct.
constexpr Duration kMinPeriod = milliseconds(1);
constexpr Duration kMinLease = milliseconds(4);
constexpr Duration kMaxLease = std::chrono::hours(24);
// Draws that the elector refuses are repeated, and then the file's are kept.
constexpr int kMaxAttempts = 32;
// Faults are drawn over this many leases.
constexpr int kLeasesOfFaults = 5;

Duration Scale(Duration duration, int64_t times, int64_t over) {
  const __int128_t scaled =
      static_cast<__int128_t>(duration.count()) * times / over;
  return std::chrono::floor<microseconds>(Duration(static_cast<int64_t>(
      std::min<__int128_t>(scaled, sim::kMaxDuration.count()))));
}

Duration Percent(sim::Stream& draws, Duration whole, int low, int high) {
  return std::chrono::floor<microseconds>(
      draws.Within({whole / 100 * low, whole / 100 * high}));
}

// Each doubling is as likely as any other.
Duration LogUniform(sim::Stream& draws, Duration low, Duration high) {
  const auto doublings = std::bit_width(static_cast<uint64_t>(high / low));
  const Duration from = low * (int64_t{1} << draws.Below(doublings));
  return std::chrono::floor<microseconds>(
      draws.Within({from, std::min(2 * from, high)}));
}

// A lease under a second is written as a whole one, which makes its runs long,
// so those are rare.
Duration DrawLease(sim::Stream& draws) {
  if (draws.OneIn(200)) return LogUniform(draws, kMinLease, seconds(1));
  if (draws.OneIn(16)) return LogUniform(draws, seconds(256), kMaxLease);
  return LogUniform(draws, seconds(1), seconds(256));
}

Duration DrawPeriod(sim::Stream& draws, Duration term) {
  if (draws.OneIn(4)) return Percent(draws, term, 50, 100);
  const int periods_in_term = draws.OneIn(100) ? 512 : 32;
  return LogUniform(draws, std::max(term / periods_in_term, kMinPeriod),
                    std::max(term / 2, kMinPeriod));
}

// Multiplies the durations of a file that was written for another lease.
class Stretch {
 public:
  Stretch(Duration written, Duration drawn)
      : written_(written), drawn_(drawn) {}

  void Apply(Duration& duration, Duration least = Duration(0)) const {
    if (duration == Duration(0)) return;
    duration =
        std::max(Scale(duration, drawn_.count(), written_.count()), least);
  }

  void Apply(Range& range) const {
    Apply(range.low);
    Apply(range.high);
  }

  void Apply(Candidate& candidate) const {
    Work& work = candidate.work;
    for (Range* range : {&candidate.start, &work.start_time, &work.stop_time,
                         &work.write_latency}) {
      Apply(*range);
    }
    Apply(work.step_time, kMinPeriod);
    Apply(work.write_every, kMinPeriod);
    for (std::optional<Duration>* limit : {&candidate.settings.progress_timeout,
                                           &candidate.settings.max_pause}) {
      if (!limit->has_value()) continue;
      Apply(**limit, kMinPeriod);
      *limit = std::min(**limit, kMaxLease);
    }
    if (!candidate.restart) return;
    Apply(candidate.restart->after);
    Apply(candidate.restart->max_backoff);
    if (candidate.restart->start_time) Apply(*candidate.restart->start_time);
  }

  void Apply(Fault& fault) const {
    for (const FaultTime& time : TimesOf(fault)) {
      const bool is_range = time.low != time.high;
      if (time.scales) Apply(*time.high, is_range ? Duration(0) : kMinPeriod);
      if (time.scales && is_range) Apply(*time.low);
    }
    fault.optional = true;
  }

 private:
  Duration written_;
  Duration drawn_;
};

// What only Tenure's elector can be told. Returns the longest term it leaves.
Duration DrawMargins(sim::Stream& draws, bool work_asks, Candidate& candidate) {
  ElectorSettings& settings = candidate.settings;
  const std::array<int64_t, 4> drifts = {
      0, 50, 50, static_cast<int64_t>(draws.Below(1001))};
  const int64_t drift_per_mille = draws.Among(drifts);
  settings.max_clock_drift = static_cast<double>(drift_per_mille) / 1000;
  const Duration stop_limit =
      Scale(settings.lease_duration, 1000, 1000 + drift_per_mille);
  settings.stop_allowance.reset();
  Work& work = candidate.work;
  if (!work_asks) {
    work.checks_term = false;
    work.stop_time.high = Percent(draws, stop_limit, 0, 80);
    work.stop_time.low = draws.OneIn(2) ? work.stop_time.high : Duration(0);
  }
  return stop_limit - work.step_time -
         (work.checks_term ? Duration(0) : work.stop_time.high);
}

// `stream` starts from the same draw for candidates that are to be alike.
void DrawTimings(sim::Stream draws, Duration longest_lease, bool work_asks,
                 Candidate& candidate) {
  for (int attempt = 0; attempt < kMaxAttempts; ++attempt) {
    Candidate drawn = candidate;
    ElectorSettings& settings = drawn.settings;
    const bool whole_seconds = draws.OneIn(3);
    const auto rounded = [whole_seconds](Duration duration) -> Duration {
      return whole_seconds ? std::chrono::floor<seconds>(duration) : duration;
    };
    settings.lease_duration =
        rounded(draws.OneIn(2) ? longest_lease
                               : Percent(draws, longest_lease, 50, 100));
    settings.renew_deadline = rounded(
        Percent(draws, settings.lease_duration, draws.OneIn(50) ? 1 : 40, 100));
    Duration term = settings.renew_deadline;
    if (drawn.makes_promises) {
      term = std::min(term, DrawMargins(draws, work_asks, drawn));
      settings.missing_lease_wait = longest_lease;
      settings.request_timeout.reset();
      if (draws.OneIn(4)) {
        settings.request_timeout = Percent(draws, term, 1, 100);
      }
    }
    if (term <= kMinPeriod) continue;
    settings.retry_period = rounded(DrawPeriod(draws, term));
    // Start-up is time with no leader, which the bound counts in periods.
    Range& start_time = drawn.work.start_time;
    start_time.high = std::min(start_time.high, settings.retry_period);
    start_time.low = std::min(start_time.low, start_time.high);
    if (settings.retry_period >= kMinPeriod && PrepareCandidate(drawn).ok()) {
      candidate = drawn;
      return;
    }
  }
}

// In true time, for the fastest clock that a search draws.
struct LatencyLimits {
  // Every round trip must be shorter than this.
  Duration round_trip = Duration::max();
  // One shorter than this keeps the term, however quick the one before it.
  Duration sudden_round_trip = Duration::max();
};

LatencyLimits LimitsOf(const Scenario& fleet) {
  LatencyLimits limits;
  for (const Candidate& candidate : fleet.candidates) {
    const ElectorSettings& settings = candidate.settings;
    Duration term = settings.renew_deadline;
    Duration round_trip = term / 2;
    if (const absl::StatusOr<SafeTimings> timings = TenureTimings(settings);
        candidate.makes_promises && timings.ok()) {
      term = ShortestTerm(*timings);
      round_trip = RoundTripLimit(*timings);
    }
    limits.round_trip = std::min(limits.round_trip, round_trip);
    limits.sudden_round_trip =
        std::min(limits.sudden_round_trip, term - settings.retry_period);
  }
  const int64_t fastest_ppm = kTrueRatePpm + ClockLeewayPpm(fleet);
  return {Scale(limits.round_trip, kTrueRatePpm, fastest_ppm),
          Scale(limits.sudden_round_trip, kTrueRatePpm, fastest_ppm)};
}

Latency DrawLatency(sim::Stream& draws, const Scenario& fleet) {
  const LatencyLimits limits = LimitsOf(fleet);
  const Duration limit =
      std::max<Duration>(limits.round_trip / 2 - microseconds(1), Duration(0));
  const std::array highs = {Percent(draws, limit, 0, 1),
                            Percent(draws, limit, 0, 10),
                            Percent(draws, limit, 0, 100), limit};
  const Duration high = draws.Among(highs);
  if (draws.OneIn(2)) return {Range::Exactly(high)};
  // Otherwise a round trip must take less than twice the one before it.
  const int least_percent = 2 * high < limits.sudden_round_trip ? 0 : 60;
  const Duration low = std::chrono::ceil<microseconds>(
      draws.Within({high * least_percent / 100, high}));
  return {{std::min(low, high), high}};
}

}  // namespace

Scenario VaryTimings(const Scenario& fleet, uint64_t seed) {
  sim::SeededChooser chooser(seed);
  sim::Stream draws(&chooser, "search", "timings");
  const Duration lease = DrawLease(draws);
  const bool alike = draws.OneIn(2);
  const bool work_asks = !draws.OneIn(4);
  const Stretch stretch(LongestLease(fleet), lease);

  Scenario varied = fleet;
  for (Candidate& candidate : varied.candidates) {
    stretch.Apply(candidate);
    DrawTimings(sim::Stream(&chooser, alike ? "" : candidate.name, "timings"),
                lease, work_asks, candidate);
  }
  for (Fault& fault : varied.faults) stretch.Apply(fault);
  if (varied.checks.stuck_after) stretch.Apply(*varied.checks.stuck_after);
  varied.latency = DrawLatency(draws, varied);
  varied.checks.enabled.insert(Name(ViolationKind::kUnforcedLoss));

  const seconds record =
      std::chrono::ceil<seconds>(std::max(lease, LongestLease(varied)));
  if (varied.lease) varied.lease->duration_seconds = record.count();
  varied.heal = kLeasesOfFaults * record;
  const History with_record{.longest_record_seconds =
                                static_cast<int32_t>(record.count())};
  varied.duration = *varied.heal + StuckBound(varied, with_record) * 3 / 2;
  return varied;
}

void KeepDelaysToTheLimit(Scenario& scenario) {
  Duration longest_short_delay{0};
  for (const Candidate& candidate : scenario.candidates) {
    longest_short_delay =
        std::max(longest_short_delay, LongestHarmlessDelay(candidate));
  }
  for (Fault& fault : scenario.faults) {
    auto* const delay = std::any_cast<Delay>(&fault.parameters);
    if (delay == nullptr ||
        delay->request.high + delay->reply.high > longest_short_delay ||
        2 * scenario.latency.High() + longest_short_delay <
            LimitsOf(scenario).round_trip) {
      continue;
    }
    delay->reply = Range::Exactly(
        std::chrono::ceil<milliseconds>(longest_short_delay + Duration(1)));
  }
}

}  // namespace tenure::model
