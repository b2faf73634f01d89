// What the model says of the play that real programs ran.

#ifndef TENURE_TOOLS_REPORT_PREDICTION_H_
#define TENURE_TOOLS_REPORT_PREDICTION_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "model/explore/seed_ranges.h"
#include "sim/statistics.h"
#include "tools/report/json.h"
#include "tools/report/run_result.h"

namespace tenure::report {

// A real program's jitter has no seed, so one seed would predict little.
struct Prediction {
  std::string elector;
  std::vector<std::string> unchecked;
  model::SeedRanges ranges;
  sim::Distribution max_overlap;
  sim::Distribution max_leaderless;
  sim::Distribution max_unserved;
};

absl::StatusOr<Prediction> Predict(const model::TestCase& test_case,
                                   uint64_t first_seed, uint64_t runs);

// A table with a column for each.
std::string SideBySide(const RunResult& live, const Prediction& model);

Json PredictionJson(const Prediction& prediction);

}  // namespace tenure::report

#endif  // TENURE_TOOLS_REPORT_PREDICTION_H_
