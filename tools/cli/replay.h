// Plays one expectation of one file over many seeds.

#ifndef TENURE_TOOLS_CLI_REPLAY_H_
#define TENURE_TOOLS_CLI_REPLAY_H_

#include <cstdint>
#include <ostream>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "model/explore/many_seeds.h"
#include "model/format/scenario_file.h"
#include "tools/report/junit.h"
#include "tools/report/run_result.h"
#include "tools/timeline/page.h"

namespace tenure::cli {

// An outcome's status, with the file's name if the run passed a limit.
absl::Status InFile(const std::string& path, const absl::Status& status);

// The error for a seed that gave two different runs.
absl::Status NotDeterministic(const std::string& path,
                              const model::Scenario& scenario, uint64_t seed);

struct Replayed {
  // The first of the seeds that misses the expectation or, if none does, the
  // first with a violation that has a share, or else the first of all. It has
  // its log if it missed, or if one was asked for.
  report::RunResult run;
  model::SeedRanges ranges;
  double seconds = 0;
  uint64_t first_seed = 1;
  // What was expected of the seeds together. A miss is also among the run's.
  std::vector<model::ManySeeds::Result> bounds;
};

struct Seeds {
  uint64_t first = 1;
  uint64_t count = 1;
  int jobs = 1;
};

// It plays at least as many seeds as the expectation asks for.
// Real programs play the first seed twice, and each that misses the
// expectation. With `json`, each run is printed there, in order.
absl::StatusOr<Replayed> Replay(const std::string& path,
                                const model::TestCase& test_case, Seeds seeds,
                                bool with_log, std::ostream* json = nullptr);

// The shell command that plays exactly this run again.
std::string ReplayCommand(const std::string& path, const Replayed& replayed);

// Such as "as expected on 130 of 200 seeds", and the ranges of the figures.
std::string SeedsSummary(const Replayed& replayed);

report::JunitCase AsJunitCase(const std::string& path,
                              const Replayed& replayed);

// Says on standard error if some runs did not fit.
absl::Status WriteTimeline(const std::string& path, const timeline::Page& page);

// A fault can hide that a program fails for want of something in the server. If
// anything was not served, this plays the seed with no faults, and returns the
// error of that run.
absl::Status RuleOutTheServer(const model::Runner& runner,
                              const report::RunResult& run);

}  // namespace tenure::cli

#endif  // TENURE_TOOLS_CLI_REPLAY_H_
