// Flags that several commands share.

#ifndef TENURE_TOOLS_CLI_FLAGS_H_
#define TENURE_TOOLS_CLI_FLAGS_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "gflags/gflags.h"
#include "lib/cli/timing_flags.h"
#include "sim/time.h"

DECLARE_string(elector);
DECLARE_bool(keep_settings);
DECLARE_string(expect);
DECLARE_string(set);
DECLARE_uint64(seed);
DECLARE_uint64(runs);
DECLARE_int32(jobs);
DECLARE_bool(json);
DECLARE_bool(markdown);
DECLARE_bool(verbose);
DECLARE_bool(programs);
DECLARE_bool(show_output);
DECLARE_string(outage);
DECLARE_string(out);
DECLARE_string(html);
DECLARE_string(svg);
DECLARE_string(junit);

namespace tenure::cli {

// --seed, or else the file's.
uint64_t FirstSeed(uint64_t of_file);

// --jobs, or else the number of cores.
absl::StatusOr<int> Jobs();

// --runs, or else `otherwise`.
absl::StatusOr<uint64_t> Runs(uint64_t otherwise, uint64_t limit);

}  // namespace tenure::cli

#endif  // TENURE_TOOLS_CLI_FLAGS_H_
