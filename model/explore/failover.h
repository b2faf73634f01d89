// Failover over many seeds.

#ifndef TENURE_MODEL_EXPLORE_FAILOVER_H_
#define TENURE_MODEL_EXPLORE_FAILOVER_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "model/checks/expectation.h"
#include "model/checks/history.h"
#include "model/explore/seed_ranges.h"
#include "model/scenario/scenario.h"
#include "sim/statistics.h"

namespace tenure::model {

struct FailoverReport {
  std::string elector;
  uint64_t runs = 0;
  uint64_t runs_with_overlap = 0;
  // No term started after the first fault. They are in neither distribution.
  uint64_t runs_without_successor = 0;
  // Of those, the runs that ended with the old leader still acting.
  uint64_t runs_leader_stayed = 0;
  // The process that acted before the first fault acts at the end, and no other
  // has acted since.
  uint64_t runs_same_process = 0;
  // A fault that is not optional had no effect.
  uint64_t runs_with_ineffective_fault = 0;
  uint64_t losses = 0;
  uint64_t needless_losses = 0;
  double requests_per_minute = 0;
  // To the next term's start, from the first fault and from the last renewal.
  sim::Distribution failover;
  sim::Distribution since_last_renewal;
  sim::Distribution max_unserved;
  // From the end of the last fault until someone acts without a further break.
  // If nobody does, to the end of the run. It leaves out runs whose last fault
  // has no end.
  sim::Distribution recovery;
  double mean_availability = 0;
  SeedRanges ranges;
};

// The index of the first term that starts after the first fault.
std::optional<size_t> SuccessorTerm(const History& history);

// Losses that helped nobody: the loser could be served again before its record
// ran out, or else no rival could be served either.
uint64_t NeedlessLosses(const History& history);

// Fails if a run cannot be played, or passes the simulator's limits.
absl::StatusOr<FailoverReport> MeasureFailover(
    const Runner& runner, const Scenario& scenario, uint64_t first_seed,
    uint64_t runs, int jobs, const Expectation& expectation = {});

}  // namespace tenure::model

#endif  // TENURE_MODEL_EXPLORE_FAILOVER_H_
