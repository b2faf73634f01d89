// What the model says of the play that real programs ran.

#ifndef TENURE_TOOLS_LIVE_PREDICTION_H_
#define TENURE_TOOLS_LIVE_PREDICTION_H_

#include <array>
#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "model/checks/checks.h"
#include "sim/statistics.h"
#include "tools/live/plan.h"
#include "tools/report/json.h"
#include "tools/report/played.h"

namespace tenure::live {

// A real program's jitter has no seed, so one seed would predict little.
struct Prediction {
  std::string elector;
  uint64_t runs = 0;
  uint64_t runs_as_expected = 0;
  std::array<uint64_t, model::kViolationNames.size()> runs_with{};
  sim::Distribution max_overlap;
  sim::Distribution max_leaderless;
  model::CountRange losses;
  model::CountRange restarts;
  model::CountRange holder_changes;
};

absl::StatusOr<Prediction> Predict(const Plan& plan, uint64_t first_seed,
                                   uint64_t runs);

// A table with a column for each.
std::string SideBySide(const report::Played& live, const Prediction& model);

report::Json PredictionJson(const Prediction& prediction);

}  // namespace tenure::live

#endif  // TENURE_TOOLS_LIVE_PREDICTION_H_
