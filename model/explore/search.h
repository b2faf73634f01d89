// Looks for a run that breaks a check, by sampling or by enumeration.

#ifndef TENURE_MODEL_EXPLORE_SEARCH_H_
#define TENURE_MODEL_EXPLORE_SEARCH_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "model/explore/options.h"
#include "model/scenario/scenario.h"
#include "model/world/coverage.h"

namespace tenure::model {

struct Finding {
  ViolationKind kind = ViolationKind::kTwoLeaders;
  // Its seed shows it.
  Scenario scenario;
  // As in Hunt. Shrinking keeps to it.
  bool within_assumptions = false;
};

struct SearchResult {
  // Up to and including the finding. Unless `stopped`, none of this depends on
  // the number of jobs.
  uint64_t runs = 0;
  Coverage coverage;
  std::optional<Finding> finding;
  // Runs that passed the simulator's limits, and were judged only that far.
  uint64_t cut_short = 0;
  std::optional<uint64_t> first_seed_cut_short;
  // Runs in which someone led while faults could start, in which a fault
  // had an effect, and with a violation that Hunt::PassesOver.
  uint64_t with_leader = 0;
  uint64_t with_fault = 0;
  uint64_t passed_over = 0;
  bool stopped = false;
  // The finding's seed gave another run when it was played again.
  bool diverged = false;
  // As Runner::WhereTheyPart.
  std::string where_they_part;
  // A run could not be played, which ended the search.
  absl::Status error;

  void Count(const Scenario& scenario, sim::Time faults_until,
             const Outcome& outcome, const Hunt& hunt);
  void AddCounts(const SearchResult& other);
  // Plays it again, to see that it still does what it did when it was found.
  void Report(const Runner& runner, Finding found, const Outcome& outcome);
};

// Asked often and from every thread, with the runs so far. False stops the
// search.
using KeepGoing = std::function<bool(uint64_t runs)>;

SearchResult Search(const Runner& runner, const Scenario& fleet,
                    const SearchOptions& options,
                    const KeepGoing& keep_going = nullptr);

// What SearchExhaustively enumerates.
struct Placements {
  // Faults are placed before this.
  Duration window{0};
  // The requests and timers of the run without faults.
  uint64_t moments = 0;
  uint64_t first_faults = 0;
  // With no time and no target.
  std::vector<Fault> menu;
};

// SearchExhaustively must not be given a run with more moments than this.
inline constexpr uint64_t kMaxMoments = 5000;

Placements DescribePlacements(const Runner& runner, const Scenario& fleet,
                              const SearchOptions& options);

// Tries every placement of up to `options.max_faults` faults of the menu, each
// on a request or timer of the run that the earlier ones produce. One seed.
SearchResult SearchExhaustively(const Runner& runner, const Scenario& fleet,
                                const SearchOptions& options,
                                const KeepGoing& keep_going = nullptr);

}  // namespace tenure::model

#endif  // TENURE_MODEL_EXPLORE_SEARCH_H_
