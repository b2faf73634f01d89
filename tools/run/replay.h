// Plays one expectation of one file over many seeds.

#ifndef TENURE_TOOLS_RUN_REPLAY_H_
#define TENURE_TOOLS_RUN_REPLAY_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "model/format/scenario_file.h"
#include "tools/report/junit.h"
#include "tools/report/played.h"

namespace tenure::cli {

// An error if the run passed the simulator's limits.
absl::Status CheckSize(const std::string& path, const model::Outcome& outcome);

// The first of the seeds that misses the expectation or, if none does, the
// first seed. It has its trace if it missed, or if `traced`.
absl::StatusOr<report::Played> Replay(const std::string& path,
                                      const model::Play& play,
                                      uint64_t first_seed, uint64_t runs,
                                      int jobs, bool traced);

// The shell command that plays exactly this run again.
std::string ReplayCommand(const std::string& path,
                          const report::Played& played);

report::TestCase AsTestCase(const std::string& path,
                            const report::Played& played);

}  // namespace tenure::cli

#endif  // TENURE_TOOLS_RUN_REPLAY_H_
