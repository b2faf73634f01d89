#ifndef TENURE_SIM_DRIFTING_CLOCK_H_
#define TENURE_SIM_DRIFTING_CLOCK_H_

#include <algorithm>
#include <cstdint>

#include "sim/time.h"

namespace tenure::sim {

inline constexpr int64_t kTrueRatePpm = 1'000'000;

// A monotonic clock whose rate can differ from true time's.
class DriftingClock {
 public:
  explicit DriftingClock(Duration reading_at_zero) : base_(reading_at_zero) {}

  Duration Read(Time time) const {
    if (rate_ppm_ == kTrueRatePpm) [[likely]] {
      return base_ + (time - true_base_);
    }
    return base_ + Scale(time - true_base_, rate_ppm_, kTrueRatePpm, 0);
  }

  // The first true instant at which the clock shows `reading` or later.
  Time When(Duration reading) const {
    if (reading == Duration::max()) return kEndOfTime;
    const Duration ahead = std::max(reading - base_, Duration(0));
    if (rate_ppm_ == kTrueRatePpm) [[likely]] {
      return true_base_ + ahead;
    }
    return true_base_ + Scale(ahead, kTrueRatePpm, rate_ppm_, rate_ppm_ - 1);
  }

  void SetRate(Time now, int64_t rate_ppm) {
    if (rate_ppm == rate_ppm_) return;
    base_ = Read(now);
    true_base_ = now;
    rate_ppm_ = rate_ppm;
  }

 private:
  static Duration Scale(Duration duration, int64_t times, int64_t over,
                        int64_t round) {
    const __int128_t scaled =
        (static_cast<__int128_t>(duration.count()) * times + round) / over;
    return Duration(
        static_cast<int64_t>(std::min<__int128_t>(scaled, INT64_MAX / 2)));
  }

  Time true_base_;
  Duration base_;
  int64_t rate_ppm_ = kTrueRatePpm;
};

}  // namespace tenure::sim

#endif  // TENURE_SIM_DRIFTING_CLOCK_H_
