// What the model says of the play that real programs ran.

#ifndef TENURE_TOOLS_LIVE_PREDICTION_H_
#define TENURE_TOOLS_LIVE_PREDICTION_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "model/measure/seed_ranges.h"
#include "sim/statistics.h"
#include "tools/live/plan.h"
#include "tools/report/json.h"
#include "tools/report/played.h"

namespace tenure::live {

// A real program's jitter has no seed, so one seed would predict little.
struct Prediction {
  std::string elector;
  model::SeedRanges ranges;
  sim::Distribution max_overlap;
  sim::Distribution max_leaderless;
  sim::Distribution max_unserved;
};

absl::StatusOr<Prediction> Predict(const Plan& plan, uint64_t first_seed,
                                   uint64_t runs);

// A table with a column for each.
std::string SideBySide(const report::Played& live, const Prediction& model);

report::Json PredictionJson(const Prediction& prediction);

}  // namespace tenure::live

#endif  // TENURE_TOOLS_LIVE_PREDICTION_H_
