#include <filesystem>
#include <iostream>
#include <string>
#include <system_error>
#include <vector>

#include "lib/os/status_macros.h"
#include "tools/cli/files.h"
#include "tools/commands/commands.h"

namespace tenure::cli {
namespace {

constexpr char kStarter[] =
    R"(# A Tenure scenario, in protobuf text format. Play it with
#   tenure run FILE --html=timeline.html
description: "The leader is cut off from the API server, and its work is slow to stop."
duration: "2m"
network { latency: "5ms" }  # One way. "a..b" is a seeded draw, here and in most durations.

# For every candidate. `tenure list electors` shows the electors.
defaults {
  elector: "client-go@0.34"
  lease_duration: "15s"  renew_deadline: "10s"  retry_period: "2s"
  release: false  # Give the Lease back on stopping.
  on_loss: EXIT   # Or REJOIN, or IDLE.
  work { stop_time: "15s" }
  restart { after: "10s" max_backoff: "5m" }
}
candidate { name: "a" }
candidate { name: "b" start: "1s" }

# `on` is a candidate's name, "leader" or "followers"; without it, everyone is hit.
# `tenure list faults` shows the kinds.
fault { at: "40s" on: "leader" for: "30s" partition {} }

# The scenario is played once for each expectation. It fails if a violation
# occurs that is not named here, or if a named one does not.
expect { elector: "client-go@0.34" violation: TWO_LEADERS }

# The same fleet on Tenure's elector. Work that asks its Term is ended before a
# rival can start, and the story says so. Work that cannot be ended early must
# fit in the lease under any elector: try work { checks_term: false }.
expect { elector: "tenure" keep_settings: true max_leaderless: "0s..5s" }
)";

absl::StatusOr<int> New(const std::vector<std::string>& arguments) {
  if (arguments.size() > 1) {
    return absl::InvalidArgumentError("new takes one file name, or none");
  }
  if (arguments.empty()) {
    std::cout << kStarter;
    return kExitOk;
  }
  if (std::error_code error; std::filesystem::exists(arguments[0], error)) {
    return absl::AlreadyExistsError(arguments[0] +
                                    " already exists; choose another name");
  }
  TENURE_RETURN_IF_ERROR(WriteWhole(arguments[0], kStarter));
  std::cout << "Play it with: " << ProgramName() << " run "
            << ShellWord(arguments[0]) << "\n";
  return kExitOk;
}

}  // namespace

Command NewCommand() {
  return {.name = "new",
          .arguments = "[FILE]",
          .summary = "Write a commented scenario to start from.",
          .details =
              "It goes to FILE, which must not exist yet, or else to "
              "standard output.",
          .run = New};
}

}  // namespace tenure::cli
