// What a year costs a fleet whose faults have rates.
//
// Each run draws the faults of a long period, and plays them in order on one
// fleet, with the quiet stretches between them cut out. So faults that coincide
// do so as often as they would, and the fleet carries its state from one to the
// next. If it is still failing at a cut, it is taken to fail all through it.

#ifndef TENURE_MODEL_EXPLORE_YEARLY_H_
#define TENURE_MODEL_EXPLORE_YEARLY_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "model/runner/runner.h"

namespace tenure::model {

// For one year, with a 95% interval for that mean.
struct Estimate {
  double mean = 0;
  double low = 0;
  double high = 0;
};

struct YearlyReport {
  Estimate overlaps;
  Estimate overlap_seconds;
  Estimate losses;
  Estimate restarts;
  // Nobody both acted and could reach the API server.
  Estimate downtime_seconds;

  uint64_t runs = 0;
  // What one run stands for: a year, or less if the faults are frequent.
  Duration period{0};
  // Of all that time, how much was played.
  double played_share = 0;
  // Long after a fault it had two leaders or none, too few replicas, or an
  // update that was stuck.
  uint64_t runs_unrecovered = 0;
  // It also fails with no fault, which the cuts hide.
  bool fails_when_calm = false;
  // Those that struck in no run.
  std::vector<int> lines_of_idle_faults;
};

bool HasRates(const Scenario& scenario);
// An error at the first fault whose share of a year cannot be told.
absl::Status CheckRates(const std::string& path, const Scenario& scenario);

// The scenario's duration plays no part. Without `runs` it takes enough for
// about ten thousand faults.
absl::StatusOr<YearlyReport> MeasureYear(const Runner& runner,
                                         const Scenario& scenario,
                                         uint64_t first_seed,
                                         std::optional<uint64_t> runs,
                                         int jobs);

}  // namespace tenure::model

#endif  // TENURE_MODEL_EXPLORE_YEARLY_H_
