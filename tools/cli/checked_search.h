// What `search` and `test` both demand of a search, so that neither can come
// back clean for want of a way to fail.

#ifndef TENURE_TOOLS_CLI_CHECKED_SEARCH_H_
#define TENURE_TOOLS_CLI_CHECKED_SEARCH_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "model/explore/guided_search.h"

namespace tenure::cli {

// From --hunt, --faults, --without, --vary_timings, --seed, --shard and --jobs.
// Refuses a hunt for what cannot occur in this fleet.
absl::StatusOr<model::SearchOptions> SearchOptionsFor(
    const std::string& path, const model::Scenario& fleet);

// A rare run past the simulator's limits is reported. More void the search.
inline constexpr uint64_t kRunsPerCutShort = 100;

// How many seeds a search of real programs takes unless it is told.
inline constexpr uint64_t kUsualProgramRuns = 500;

// An error if real programs could not be judged even with no faults drawn.
absl::Status CheckPrograms(const std::string& path, const model::Runner& runner,
                           const model::Scenario& fleet);

// Real programs are guided by their models, if they have any and --guide is on.
// `guidance` is then set.
model::SearchResult RunSearch(const std::string& path,
                              const model::Runner& runner,
                              const model::Scenario& fleet,
                              const model::SearchOptions& options,
                              const model::KeepGoing& keep_going,
                              std::optional<model::Guidance>& guidance);

// An error if the search failed or diverged, or found nothing and showed
// nothing either.
absl::Status CheckResult(const std::string& path, const model::Scenario& fleet,
                         const model::SearchResult& result,
                         uint64_t max_cut_short);

}  // namespace tenure::cli

#endif  // TENURE_TOOLS_CLI_CHECKED_SEARCH_H_
