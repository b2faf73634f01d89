#ifndef TENURE_SIM_SUPERVISOR_CLOCK_H_
#define TENURE_SIM_SUPERVISOR_CLOCK_H_

#include <algorithm>
#include <chrono>
#include <cstdint>

#include "sim/drifting_clock.h"
#include "sim/time.h"

namespace tenure::sim::supervisor {

// On the clock that the program named, so that a step or a new rate moves it as
// Linux would.
struct Deadline {
  Duration reading = Duration::max();
  bool wall = false;

  bool never() const { return reading == Duration::max(); }
};

// A machine's monotonic and wall clocks.
class Clock {
 public:
  // `date` is the wall clock's reading at time zero.
  explicit Clock(Duration date) : date_(date), wall_offset_(date - kUptime) {}

  Duration Read(Time now, bool wall) const {
    return monotonic_.Read(now) + (wall ? wall_offset_ : Duration(0));
  }
  Duration wall_offset() const { return wall_offset_; }

  // Duration::max() means never.
  Deadline After(Time now, Duration span) const {
    if (span == Duration::max()) return {};
    return {monotonic_.Read(now) + span};
  }
  Time When(Deadline deadline) const {
    if (deadline.never()) return kEndOfTime;
    return monotonic_.When(deadline.reading -
                           (deadline.wall ? wall_offset_ : Duration(0)));
  }
  Duration Left(Time now, Deadline deadline) const {
    if (deadline.never()) return Duration(0);
    return std::max(deadline.reading - Read(now, deadline.wall), Duration(0));
  }

  void Adjust(Time now, int64_t rate_ppm, std::chrono::microseconds step) {
    using std::chrono::microseconds;
    monotonic_.SetRate(now, rate_ppm);
    // Linux cannot be set before 1970, nor hold a date in nanoseconds for long
    // after this.
    constexpr microseconds kLatest = std::chrono::years(200);
    const auto date = std::chrono::floor<microseconds>(date_);
    wall_offset_ = date_ + std::clamp(step, -date, kLatest - date) - kUptime;
  }

 private:
  // At time zero. Some programs take a reading of zero for "unset".
  static constexpr Duration kUptime = std::chrono::seconds(1000);

  Duration date_;
  Duration wall_offset_;
  DriftingClock monotonic_{kUptime};
};

// As bits, the ids of CLOCK_REALTIME, its coarse and alarm forms, and
// CLOCK_TAI.
inline constexpr uint32_t kWallClockIds = 1 << 0 | 1 << 5 | 1 << 8 | 1 << 11;

inline bool IsWallClock(uint32_t id) {
  return id < 32 && (kWallClockIds >> id & 1) != 0;
}

}  // namespace tenure::sim::supervisor

#endif  // TENURE_SIM_SUPERVISOR_CLOCK_H_
