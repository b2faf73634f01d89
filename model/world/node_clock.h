#ifndef TENURE_MODEL_WORLD_NODE_CLOCK_H_
#define TENURE_MODEL_WORLD_NODE_CLOCK_H_

#include <chrono>
#include <cstdint>

#include "lib/protocol.h"
#include "sim/drifting_clock.h"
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
    return MonoTime(monotonic_.Read(time));
  }

  // The first true instant at which the clock shows `time` or later.
  sim::Time When(MonoTime time) const {
    static_assert(kNever.time_since_epoch() == Duration::max());
    return monotonic_.When(time.time_since_epoch());
  }

  void Adjust(sim::Time now, int64_t rate_ppm,
              std::chrono::microseconds wall_offset) {
    wall_offset_ = wall_offset;
    monotonic_.SetRate(now, rate_ppm);
  }

 private:
  // Not zero, so that confusing this clock with true time shows.
  static constexpr MonoTime kBoot{std::chrono::hours(1000)};

  sim::DriftingClock monotonic_{kBoot.time_since_epoch()};
  WallTime wall_at_zero_;
  std::chrono::microseconds wall_offset_{0};
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_WORLD_NODE_CLOCK_H_
