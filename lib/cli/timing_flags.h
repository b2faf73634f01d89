// The flags for an elector's timings, and how durations are read from flags.

#ifndef TENURE_LIB_CLI_TIMING_FLAGS_H_
#define TENURE_LIB_CLI_TIMING_FLAGS_H_

#include <optional>

#include "absl/status/statusor.h"
#include "gflags/gflags.h"
#include "lib/protocol.h"

DECLARE_string(lease_duration);
DECLARE_string(renew_deadline);
DECLARE_string(retry_period);
DECLARE_string(stop_time);
DECLARE_bool(release);

namespace tenure::cli {

bool WasGiven(const char* flag);

// The value of a string flag that holds a duration such as "1m30s".
absl::StatusOr<Duration> DurationFlag(const char* flag);
// Nothing unless it was given.
absl::StatusOr<std::optional<Duration>> OptionalDuration(const char* flag,
                                                         Duration limit);

}  // namespace tenure::cli

#endif  // TENURE_LIB_CLI_TIMING_FLAGS_H_
