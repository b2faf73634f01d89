// What `search` and `test` both demand of a search, so that neither can come
// back clean for want of a way to fail.

#ifndef TENURE_TOOLS_CLI_CHECKED_SEARCH_H_
#define TENURE_TOOLS_CLI_CHECKED_SEARCH_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "model/explore/search.h"

namespace tenure::cli {

// From --hunt, --faults, --vary_timings, --seed, --shard and --jobs. Refuses a
// hunt for what cannot occur in this fleet.
absl::StatusOr<model::SearchOptions> SearchOptionsFor(
    const std::string& path, const model::Scenario& fleet);

// An error if the search diverged, or found nothing and showed nothing either.
absl::Status CheckResult(const std::string& path, const model::Scenario& fleet,
                         const model::SearchResult& result,
                         uint64_t max_cut_short);

}  // namespace tenure::cli

#endif  // TENURE_TOOLS_CLI_CHECKED_SEARCH_H_
