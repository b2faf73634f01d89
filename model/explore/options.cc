#include "model/explore/options.h"

#include <algorithm>
#include <chrono>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "lib/os/spelling.h"
#include "model/checks/stuck_follower.h"
#include "model/electors/tenure.h"

namespace tenure::model {
namespace {

// The bound on a takeover has no room for starting slow requests again.
constexpr int kRoundTripsPerRetry = 8;

// The bound counts retry periods, but with a very short one Tenure's elector
// waits longer than a period before it repeats a request.
Duration PatienceBeyondPeriod(const Scenario& fleet) {
  Duration most{0};
  for (const Candidate& candidate : fleet.candidates) {
    const absl::StatusOr<SafeTimings> timings =
        TenureTimings(candidate.settings);
    if (!candidate.makes_promises || !timings.ok()) continue;
    most = std::max(most, timings->patience - timings->retry_period);
  }
  return most;
}

// An overlap that is still going at the end may only be slow to end.
bool NeverEnds(const Runner& runner, const Scenario& scenario, uint64_t seed,
               const Violation& overlap, const History& history) {
  Scenario longer = scenario;
  longer.duration +=
      std::chrono::minutes(10) + 4 * StuckBound(scenario, history);
  // Nor may it depend on a fault that lasts.
  longer.heal =
      std::min(scenario.heal.value_or(scenario.duration), scenario.duration);
  const std::vector<Violation> later =
      runner.Run(longer, seed).verdict.violations;
  return std::any_of(
      later.begin(), later.end(), [&](const Violation& violation) {
        return violation.kind == overlap.kind &&
               violation.from == overlap.from && violation.ongoing;
      });
}

}  // namespace

bool Hunt::PassesOver(const Violation& violation, const Scenario& scenario,
                      const History& history) const {
  if (!within_assumptions) return false;
  const auto after_misled_newcomer = [&](sim::Time at) {
    return std::ranges::any_of(
        history.misled_newcomers,
        [at](const Span& span) { return span.from <= at && at <= span.to; });
  };
  if (violation.kind == ViolationKind::kTwoLeaders) {
    return after_misled_newcomer(violation.from);
  }
  // The older term's work may be the later to start.
  if (violation.kind == ViolationKind::kStaleWrite) {
    return std::ranges::any_of(history.terms, [&](const Span& term) {
      return term.candidate == violation.rival &&
             after_misled_newcomer(term.from);
    });
  }
  if (violation.kind != ViolationKind::kStuckFollower) return false;
  const Duration excess = violation.to - violation.from -
                          StuckBound(scenario, history) -
                          kPeriodsInBound * PatienceBeyondPeriod(scenario);
  const Duration round_trip = 2 * scenario.latency.High();
  const int64_t retries =
      std::ranges::count_if(history.forced_retries, [&](sim::Time at) {
        return violation.from - round_trip <= at && at <= violation.to;
      });
  if (retries == 0) return excess <= Duration(0);
  return excess / retries <= kRoundTripsPerRetry * round_trip;
}

std::optional<ViolationKind> Hunt::Catch(const Runner& runner,
                                         const Scenario& scenario,
                                         uint64_t seed,
                                         const Outcome& outcome) const {
  for (const Violation& violation : outcome.verdict.violations) {
    if (kind.value_or(violation.kind) != violation.kind ||
        PassesOver(violation, scenario, outcome.history)) {
      continue;
    }
    if (!endless ||
        (violation.ongoing &&
         NeverEnds(runner, scenario, seed, violation, outcome.history))) {
      return violation.kind;
    }
  }
  return std::nullopt;
}

absl::StatusOr<Hunt> ParseHunt(const std::string& text) {
  const std::string name = absl::AsciiStrToUpper(text);
  if (name.empty()) return Hunt{};
  if (name == "ENDLESS_OVERLAP") return Hunt{ViolationKind::kTwoLeaders, true};
  if (const auto kind = FindViolationKind(name)) return Hunt{kind};
  std::vector<std::string> names = {"ENDLESS_OVERLAP"};
  for (const ViolationKind kind : kViolationKinds) {
    names.emplace(names.end() - 1, Name(kind));
  }
  return absl::InvalidArgumentError(absl::StrCat(
      "--hunt: unknown violation \"", text, "\"", os::DidYouMean(name, names),
      " (there are: ", absl::StrJoin(names, ", "), ")"));
}

absl::StatusOr<std::vector<const FaultKind*>> ParseFaultKinds(
    const std::string& text) {
  // They sort as in FaultKinds.
  std::set<const FaultKind*> kinds;
  for (const absl::string_view word :
       absl::StrSplit(text, ',', absl::SkipWhitespace())) {
    const std::string name(absl::StripAsciiWhitespace(word));
    std::vector<std::string> names = {"network", "server", "process", "pods"};
    for (const FaultKind& kind : FaultKinds()) {
      names.emplace_back(kind.name);
      if (name == kind.name || name == kind.group) kinds.insert(&kind);
    }
    if (std::ranges::count(names, name) > 0) continue;
    return absl::InvalidArgumentError(absl::StrCat(
        "unknown fault \"", name, "\"", os::DidYouMean(name, names),
        " (there are: ", absl::StrJoin(names, ", "), ")"));
  }
  return std::vector(kinds.begin(), kinds.end());
}

std::vector<const FaultKind*> SearchOptions::KindsFor(
    const Scenario& fleet) const {
  std::vector<const FaultKind*> chosen = kinds;
  for (const FaultKind& kind : FaultKinds()) {
    if (kinds.empty() && kind.searched && kind.searched(fleet, vary_timings)) {
      chosen.push_back(&kind);
    }
  }
  for (const FaultKind* kind : without) std::erase(chosen, kind);
  std::erase_if(chosen,
                [&](const FaultKind* k) { return !CanStrike(*k, fleet); });
  if (real_programs) {
    std::erase_if(chosen, [](const FaultKind* k) { return k->needs_model; });
  }
  return chosen;
}

}  // namespace tenure::model
