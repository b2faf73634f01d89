#include "lib/cli/timing_flags.h"

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "lib/os/duration_text.h"
#include "lib/os/status_macros.h"

DEFINE_string(lease_duration, "15s",
              "how long standbys wait after the last renewal that they saw");
DEFINE_string(renew_deadline, "10s",
              "how long the leader goes on without a successful renewal");
DEFINE_string(retry_period, "2s", "how often the leader renews");
DEFINE_string(stop_time, "",
              "how long your work needs to stop, once it is told to");
DEFINE_bool(release, false,
            "give the Lease back on stopping (default: the elector's own)");

namespace tenure::cli {

bool WasGiven(const char* flag) {
  return !gflags::GetCommandLineFlagInfoOrDie(flag).is_default;
}

absl::StatusOr<Duration> DurationFlag(const char* flag) {
  absl::StatusOr<Duration> duration = os::ParseDuration(
      gflags::GetCommandLineFlagInfoOrDie(flag).current_value);
  if (duration.ok()) return duration;
  return absl::InvalidArgumentError(
      absl::StrCat("--", flag, ": ", duration.status().message()));
}

absl::StatusOr<std::optional<Duration>> OptionalDuration(const char* flag,
                                                         Duration limit) {
  if (!WasGiven(flag)) return std::nullopt;
  TENURE_ASSIGN_OR_RETURN(const Duration duration, DurationFlag(flag));
  if (duration <= limit) return duration;
  return absl::InvalidArgumentError(absl::StrCat(
      "--", flag, " must be from 0s to ", os::FormatDuration(limit)));
}

}  // namespace tenure::cli
