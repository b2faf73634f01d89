#include "tools/search/checked_search.h"

#include <algorithm>
#include <cstdint>
#include <string>

#include "absl/strings/str_cat.h"
#include "sim/status_macros.h"
#include "tools/cli/flags.h"
#include "tools/cli/plays.h"
#include "tools/run/replay.h"
#include "tools/search/shard.h"

DEFINE_string(
    hunt, "",
    "a kind of violation, or ENDLESS_OVERLAP (default: any violation)");
DEFINE_string(
    faults, "",
    "kinds of fault, or the groups network, server and process, with commas");
DEFINE_bool(vary_timings, false,
            "also draw the fleet's timings and the latency for each seed");

namespace tenure::cli {
namespace {

using model::Candidate;
using model::ViolationKind;

// Null if it can.
const char* WhyItCannotOccur(ViolationKind kind, const model::Scenario& fleet,
                             bool vary_timings) {
  const auto writes = [](const Candidate& candidate) {
    return candidate.work.write_every > Duration(0);
  };
  // Tenure's elector releases after a loss whatever the setting.
  const auto releases = [](const Candidate& candidate) {
    return candidate.makes_promises ||
           ResolveSettings(candidate.elector, candidate.settings)
               .release.value_or(true);
  };
  switch (kind) {
    case ViolationKind::kTwoLeaders:
      return fleet.candidates.size() > 1 ? nullptr : "there is one candidate";
    case ViolationKind::kStuckFollower:
      return nullptr;
    case ViolationKind::kForeignRelease:
      return std::ranges::any_of(fleet.candidates, releases) ? nullptr
                                                             : "release is off";
    case ViolationKind::kStaleWrite:
      return std::ranges::any_of(fleet.candidates, writes)
                 ? nullptr
                 : "no work has write_every";
    case ViolationKind::kStopNotice:
    case ViolationKind::kTokenOrder:
    case ViolationKind::kFieldsLost:
    case ViolationKind::kEarlyTakeover:
    case ViolationKind::kOverstay:
      return std::ranges::any_of(fleet.candidates, &Candidate::makes_promises)
                 ? nullptr
                 : "it is checked only for tenure, which is not in this fleet";
    case ViolationKind::kUnforcedLoss:
      return vary_timings || fleet.checks.keeps_term
                 ? nullptr
                 : "it is checked only with --vary_timings, or with checks { "
                   "keeps_term: true }";
  }
  return nullptr;
}

}  // namespace

absl::StatusOr<model::SearchOptions> SearchOptionsFor(
    const std::string& path, const model::Scenario& fleet) {
  model::SearchOptions options{
      .vary_timings = FLAGS_vary_timings,
      .first_seed = WasGiven("seed") ? FLAGS_seed : fleet.seed};
  TENURE_ASSIGN_OR_RETURN(options.hunt, model::ParseHunt(FLAGS_hunt));
  TENURE_ASSIGN_OR_RETURN(options.kinds, model::ParseFaultKinds(FLAGS_faults));
  TENURE_ASSIGN_OR_RETURN(options.shard, CurrentShard());
  TENURE_ASSIGN_OR_RETURN(options.jobs, Jobs());
  if (std::ranges::count(options.kinds, model::FaultKind::kTraffic) > 0 &&
      std::ranges::none_of(fleet.candidates, [](const Candidate& candidate) {
        return candidate.rate_limit.has_value();
      })) {
    const std::string problem = path +
                                ": --faults=traffic has no effect, because no "
                                "candidate has a rate_limit";
    if (options.kinds.size() == 1) return absl::InvalidArgumentError(problem);
    Warn(problem);
  }
  if (!options.hunt.kind) return options;
  if (const char* why =
          WhyItCannotOccur(*options.hunt.kind, fleet, options.vary_timings)) {
    return absl::InvalidArgumentError(absl::StrCat(
        path, ": ", Name(*options.hunt.kind), " cannot occur, because ", why));
  }
  return options;
}

absl::Status CheckResult(const std::string& path, const model::Scenario& fleet,
                         const model::SearchResult& result,
                         uint64_t most_cut_short) {
  if (result.diverged) {
    return NotDeterministic(path, fleet, result.finding->scenario.seed);
  }
  if (result.finding) return absl::OkStatus();
  std::string why;
  if (result.runs == 0) {
    why = "it made no runs";
  } else if (result.with_leader == 0) {
    why = absl::StrCat("nobody led in time to meet a fault in any of its ",
                       result.runs, " runs");
  } else if (result.with_fault == 0) {
    why = absl::StrCat("no fault struck in any of its ", result.runs, " runs");
  } else if (result.cut_short > most_cut_short) {
    why = absl::StrCat(result.cut_short, " of its ", result.runs,
                       " runs passed the simulator's limits and were cut "
                       "short, first at seed ",
                       *result.first_seed_cut_short);
  }
  if (why.empty()) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat(
      path, ": the search found nothing, but that shows nothing: ", why));
}

}  // namespace tenure::cli
