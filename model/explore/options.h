// What a search may do, and what it looks for.

#ifndef TENURE_MODEL_EXPLORE_OPTIONS_H_
#define TENURE_MODEL_EXPLORE_OPTIONS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "model/checks/verdict.h"
#include "model/faults/fault_kind.h"
#include "model/runner/runner.h"
#include "model/scenario/scenario.h"

namespace tenure::model {

struct Hunt {
  // Absent: any violation.
  std::optional<ViolationKind> kind;
  // Two leaders, for good.
  bool endless = false;
  // Passes over a violation in a run that breaks an assumption of Tenure's
  // elector in a way that could not be foreseen when its faults were drawn.
  bool within_assumptions = false;

  bool PassesOver(const Violation& violation, const Scenario& scenario,
                  const History& history) const;
  // The kind of the first violation that counts, for a run of this seed.
  std::optional<ViolationKind> Catch(const Runner& runner,
                                     const Scenario& scenario, uint64_t seed,
                                     const Outcome& outcome) const;
};

// A violation's name, "ENDLESS_OVERLAP", or "" for any.
absl::StatusOr<Hunt> ParseHunt(const std::string& text);

// Kinds and groups (network, server, process, pods), with commas between.
absl::StatusOr<std::vector<const FaultKind*>> ParseFaultKinds(
    const std::string& text);

struct Shard {
  uint64_t index = 0;
  uint64_t count = 1;
};

struct SearchOptions {
  Hunt hunt;
  // Empty: those that keep the fleet inside the core's assumptions.
  std::vector<const FaultKind*> kinds;
  int max_faults = 6;
  // The longest fault or delay. Absent: three times the longest lease.
  std::optional<Duration> max_length;
  // Each seed also draws the fleet's timings and the latency.
  bool vary_timings = false;
  // Leaves out the kinds that cannot be done to a real program.
  bool real_programs = false;
  uint64_t first_seed = 1;
  // In all shards together.
  uint64_t runs = 100'000;
  Shard shard;
  int jobs = 1;
  // Left out of `kinds`, or of the default ones.
  std::vector<const FaultKind*> without;

  // The seed of this shard's run number `index`, from 0.
  uint64_t SeedAt(uint64_t index) const {
    return first_seed + shard.index + index * shard.count;
  }
  uint64_t RunsOfShard() const {
    return runs / shard.count + (shard.index < runs % shard.count ? 1 : 0);
  }
  std::vector<const FaultKind*> KindsFor(const Scenario& fleet) const;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_EXPLORE_OPTIONS_H_
