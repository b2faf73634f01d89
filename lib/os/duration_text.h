// Durations as flags and scenario files write them.

#ifndef TENURE_LIB_OS_DURATION_TEXT_H_
#define TENURE_LIB_OS_DURATION_TEXT_H_

#include <chrono>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "lib/protocol.h"

namespace tenure::os {

// Keeps sums of durations far from overflow.
inline constexpr Duration kMaxDuration = std::chrono::hours(24 * 366);

// Reads a duration as Go writes it: "1m30s", "1.5s", "500ms".
absl::StatusOr<Duration> ParseSignedDuration(std::string_view text);
absl::StatusOr<Duration> ParseDuration(std::string_view text);
// The inverse; nothing is rounded.
std::string FormatDuration(Duration duration);

// An error that quotes the start of `text`, followed by `cause`.
absl::Status RefuseText(std::string_view text, const std::string& cause);

}  // namespace tenure::os

#endif  // TENURE_LIB_OS_DURATION_TEXT_H_
