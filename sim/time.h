// True time in a simulation, and its text form.

#ifndef TENURE_SIM_TIME_H_
#define TENURE_SIM_TIME_H_

#include <algorithm>
#include <chrono>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "lib/os/duration_text.h"

namespace tenure::sim {

using Duration = std::chrono::nanoseconds;

// Starts at zero with the run.
struct TrueClock {
  using duration = Duration;
};
using Time = std::chrono::time_point<TrueClock>;
inline constexpr Time kEndOfTime = Time::max();

// From `low` to `high`, both included.
struct Range {
  Duration low{0};
  Duration high{0};

  static constexpr Range Exactly(Duration value) { return {value, value}; }
  bool Contains(Duration value) const { return low <= value && value <= high; }
  bool operator==(const Range&) const = default;
};

inline double Seconds(Duration duration) {
  return std::chrono::duration<double>(duration).count();
}
inline double Seconds(Time time) { return Seconds(time.time_since_epoch()); }

using os::FormatDuration;
using os::kMaxDuration;
using os::ParseDuration;

// However many delays are added up, the sum cannot overflow.
inline Duration CappedSum(Duration a, Duration b) {
  return std::min(a + b, kMaxDuration);
}
using os::ParseSignedDuration;

// Reads "a..b", or one duration.
absl::StatusOr<Range> ParseRange(std::string_view text);
std::string FormatRange(Range range);

// To the millisecond, with no trailing zeros: "12.5s".
std::string FormatSeconds(Duration duration);
std::string FormatSeconds(Time time);

}  // namespace tenure::sim

#endif  // TENURE_SIM_TIME_H_
