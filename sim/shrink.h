#ifndef TENURE_SIM_SHRINK_H_
#define TENURE_SIM_SHRINK_H_

#include <algorithm>
#include <array>
#include <chrono>
#include <optional>
#include <utility>
#include <vector>

#include "sim/time.h"

namespace tenure::sim {

// Greedy descent. `variants(value, offer)` offers values near `value` until
// `offer` returns true; `confirm(variant)` returns the variant, perhaps
// adjusted, if it still shows what was hunted. Only a variant of lower `cost`
// is taken, so the descent ends.
template <typename T, typename Variants, typename Cost, typename Confirm>
T Shrink(T value, Variants variants, Cost cost, Confirm confirm) {
  for (std::optional<T> better;; value = *std::exchange(better, std::nullopt)) {
    const auto to_beat = cost(value);
    variants(value, [&](const T& variant) {
      if (!better && cost(variant) < to_beat) better = confirm(variant);
      return better.has_value();
    });
    if (!better) return value;
  }
}

inline constexpr auto kRoundUnits = std::to_array<Duration>(
    {std::chrono::seconds(10), std::chrono::seconds(5), std::chrono::seconds(1),
     std::chrono::milliseconds(100), std::chrono::milliseconds(10),
     std::chrono::milliseconds(1), std::chrono::microseconds(1)});

// Zero for whole seconds, and one more for each finer unit that it needs.
inline int Roughness(Duration duration) {
  return static_cast<int>(std::count_if(
      kRoundUnits.begin() + 2, kRoundUnits.end(),
      [duration](Duration unit) { return duration % unit != Duration(0); }));
}

// Shorter and rounder durations to try in place of `duration`, boldest first.
inline std::vector<Duration> SimplerDurations(Duration duration) {
  std::vector<Duration> simpler = {Duration(0)};
  // Steps of the largest unit would take too long to cross hours.
  constexpr Duration kMaxDurationByUnits = std::chrono::minutes(10);
  for (Duration cut = duration / 2;
       duration > kMaxDurationByUnits && cut > kRoundUnits.front(); cut /= 2) {
    simpler.push_back((duration - cut) / kRoundUnits.front() *
                      kRoundUnits.front());
  }
  for (const Duration unit : kRoundUnits) {
    const Duration down = duration / unit * unit;
    for (const Duration value :
         {duration / 2 / unit * unit, down - unit, down, down + unit}) {
      if (value > Duration(0) && value != duration &&
          std::count(simpler.begin(), simpler.end(), value) == 0) {
        simpler.push_back(value);
      }
    }
    if (down == duration && unit <= std::chrono::seconds(1)) break;
  }
  return simpler;
}

}  // namespace tenure::sim

#endif  // TENURE_SIM_SHRINK_H_
