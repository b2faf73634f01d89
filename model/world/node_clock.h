#ifndef TENURE_MODEL_WORLD_NODE_CLOCK_H_
#define TENURE_MODEL_WORLD_NODE_CLOCK_H_

#include <algorithm>
#include <chrono>
#include <cstdint>

#include "lib/protocol.h"
#include "model/scenario/fault.h"
#include "sim/time.h"

namespace tenure::model {

// A node's two clocks. Both run at its rate; only the wall clock can step.
class NodeClock {
 public:
  // `wall_at_zero` is the true date when the run starts.
  explicit NodeClock(WallTime wall_at_zero) : wall_at_zero_(wall_at_zero) {}

  Now Read(sim::Time time) const {
    const MonoTime mono = Monotonic(time);
    const auto ticked = static_cast<uint64_t>((mono - kBoot).count()) / 1000;
    return {mono,
            wall_at_zero_ + wall_offset_ + std::chrono::microseconds(ticked)};
  }

  MonoTime Monotonic(sim::Time time) const {
    if (rate_ppm_ == kTrueRatePpm) [[likely]] {
      return mono_base_ + (time - true_base_);
    }
    return mono_base_ + Scale(time - true_base_, rate_ppm_, kTrueRatePpm, 0);
  }

  // The first true instant at which the clock shows `time` or later.
  sim::Time When(MonoTime time) const {
    if (time == kNever) return sim::kEndOfTime;
    const Duration ahead = std::max(time - mono_base_, Duration(0));
    if (rate_ppm_ == kTrueRatePpm) [[likely]] {
      return true_base_ + ahead;
    }
    return true_base_ + Scale(ahead, kTrueRatePpm, rate_ppm_, rate_ppm_ - 1);
  }

  void Adjust(sim::Time now, int64_t rate_ppm,
              std::chrono::microseconds wall_offset) {
    wall_offset_ = wall_offset;
    if (rate_ppm == rate_ppm_) return;
    mono_base_ = Monotonic(now);
    true_base_ = now;
    rate_ppm_ = rate_ppm;
  }

 private:
  // Not zero, so that confusing this clock with true time shows.
  static constexpr MonoTime kBoot{std::chrono::hours(1000)};

  static Duration Scale(Duration duration, int64_t times, int64_t over,
                        int64_t round) {
    const __int128_t scaled =
        (static_cast<__int128_t>(duration.count()) * times + round) / over;
    return Duration(
        static_cast<int64_t>(std::min<__int128_t>(scaled, INT64_MAX / 2)));
  }

  sim::Time true_base_;
  MonoTime mono_base_ = kBoot;
  int64_t rate_ppm_ = kTrueRatePpm;
  WallTime wall_at_zero_;
  std::chrono::microseconds wall_offset_{0};
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_WORLD_NODE_CLOCK_H_
