#include "sim/statistics.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

namespace tenure::sim {

Distribution::Distribution(std::vector<Duration> sample)
    : sorted_(std::move(sample)) {
  std::sort(sorted_.begin(), sorted_.end());
}

Duration Distribution::Mean() const {
  __int128_t sum = 0;
  for (const Duration value : sorted_) sum += value.count();
  return Duration(static_cast<int64_t>(sum / static_cast<int64_t>(size())));
}

Duration Distribution::Percentile(double percent) const {
  const auto count = static_cast<double>(size());
  const double rank = std::clamp(std::ceil(percent * count / 100), 1.0, count);
  return sorted_[static_cast<size_t>(rank) - 1];
}

size_t Distribution::CountIn(Duration low, Duration high) const {
  return std::lower_bound(sorted_.begin(), sorted_.end(), high) -
         std::lower_bound(sorted_.begin(), sorted_.end(), low);
}

}  // namespace tenure::sim
