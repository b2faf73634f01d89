#ifndef TENURE_SIM_STATISTICS_H_
#define TENURE_SIM_STATISTICS_H_

#include <cstddef>
#include <vector>

#include "sim/time.h"

namespace tenure::sim {

// A sample of durations. Except for size and CountIn, it must not be empty.
class Distribution {
 public:
  Distribution() = default;
  explicit Distribution(std::vector<Duration> sample);

  size_t size() const { return sorted_.size(); }
  bool empty() const { return sorted_.empty(); }
  Duration min() const { return sorted_.front(); }
  Duration max() const { return sorted_.back(); }
  Duration Mean() const;
  // By nearest rank: the least value that `percent` of the sample does not
  // exceed.
  Duration Percentile(double percent) const;
  // How many values lie in [low, high).
  size_t CountIn(Duration low, Duration high) const;

 private:
  std::vector<Duration> sorted_;
};

}  // namespace tenure::sim

#endif  // TENURE_SIM_STATISTICS_H_
