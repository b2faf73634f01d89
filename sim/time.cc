#include "sim/time.h"

#include <cstddef>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"

namespace tenure::sim {

absl::StatusOr<Range> ParseRange(std::string_view text) {
  if (text.find("...") != std::string_view::npos) {
    return os::RefuseText(text,
                          "has three dots; a range has two, as in \"1s..5s\"");
  }
  const size_t dots = text.find("..");
  const absl::StatusOr<Duration> low = ParseDuration(text.substr(0, dots));
  if (!low.ok()) return low.status();
  if (dots == std::string_view::npos) return Range::Exactly(*low);
  const absl::StatusOr<Duration> high = ParseDuration(text.substr(dots + 2));
  if (!high.ok()) return high.status();
  if (*high < *low) return os::RefuseText(text, "ends before it starts");
  return Range{*low, *high};
}

std::string FormatSeconds(Duration duration) {
  if (duration > Duration(0) && duration < std::chrono::milliseconds(1)) {
    return FormatDuration(duration);
  }
  std::string text = absl::StrFormat("%.3f", Seconds(duration));
  text.erase(text.find_last_not_of('0') + 1);
  return absl::StrCat(absl::StripSuffix(text, "."), "s");
}

std::string FormatSeconds(Time time) {
  return FormatSeconds(time.time_since_epoch());
}

std::string FormatRange(Range range) {
  if (range.low == range.high) return FormatDuration(range.low);
  return absl::StrCat(FormatDuration(range.low), "..",
                      FormatDuration(range.high));
}

}  // namespace tenure::sim
