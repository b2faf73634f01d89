#include "model/search/options.h"

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "model/electors/tenure.h"
#include "sim/spelling.h"

namespace tenure::model {
namespace {

// The bound on a takeover has no room for starting slow requests again.
constexpr int kRoundTripsForSetback = 8;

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

const char* GroupOf(FaultKind kind) {
  switch (kind) {
    case FaultKind::kPartition:
    case FaultKind::kDeadConnection:
    case FaultKind::kFreezeWatch:
    case FaultKind::kDelay:
    case FaultKind::kHold:
    case FaultKind::kDropReply:
    case FaultKind::kRefuse:
      return "network";
    case FaultKind::kReject:
    case FaultKind::kConflict:
    case FaultKind::kStaleReads:
    case FaultKind::kExpireCredentials:
      return "server";
    default:
      return kind <= FaultKind::kResign ? "process" : nullptr;
  }
}

// An overlap that is still going at the end may only be slow to end.
bool NeverEnds(const Scenario& scenario, uint64_t seed,
               const Violation& overlap, const History& history) {
  Scenario longer = scenario;
  longer.duration +=
      std::chrono::minutes(10) + 4 * StuckBound(scenario, history);
  // Nor may it depend on a fault that lasts.
  longer.heal =
      std::min(scenario.heal.value_or(scenario.duration), scenario.duration);
  const std::vector<Violation> later =
      Simulate(longer, seed).verdict.violations;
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
  const auto after_blind_newcomer = [&](sim::Time at) {
    return std::ranges::any_of(history.blind_newcomers, [at](const Span& span) {
      return span.from <= at && at <= span.to;
    });
  };
  if (violation.kind == ViolationKind::kTwoLeaders) {
    return after_blind_newcomer(violation.from);
  }
  // The older term's work may be the later to start.
  if (violation.kind == ViolationKind::kStaleWrite) {
    return std::ranges::any_of(history.terms, [&](const Span& term) {
      return term.candidate == violation.rival &&
             after_blind_newcomer(term.from);
    });
  }
  if (violation.kind != ViolationKind::kStuckFollower) return false;
  const Duration excess = violation.to - violation.from -
                          StuckBound(scenario, history) -
                          kPeriodsInBound * PatienceBeyondPeriod(scenario);
  const Duration round_trip = 2 * scenario.latency.High();
  const int64_t setbacks =
      std::ranges::count_if(history.setbacks, [&](sim::Time at) {
        return violation.from - round_trip <= at && at <= violation.to;
      });
  if (setbacks == 0) return excess <= Duration(0);
  return excess / setbacks <= kRoundTripsForSetback * round_trip;
}

std::optional<ViolationKind> Hunt::Catch(const Scenario& scenario,
                                         uint64_t seed,
                                         const Outcome& outcome) const {
  for (const Violation& violation : outcome.verdict.violations) {
    if (kind.value_or(violation.kind) != violation.kind ||
        PassesOver(violation, scenario, outcome.history)) {
      continue;
    }
    if (!endless || (violation.ongoing &&
                     NeverEnds(scenario, seed, violation, outcome.history))) {
      return violation.kind;
    }
  }
  return std::nullopt;
}

absl::StatusOr<Hunt> ParseHunt(const std::string& text) {
  const std::string name = absl::AsciiStrToUpper(text);
  if (name.empty()) return Hunt{};
  if (name == "ENDLESS_OVERLAP") return Hunt{ViolationKind::kTwoLeaders, true};
  std::vector<std::string> names(kViolationNames.begin(),
                                 kViolationNames.end());
  const auto found = std::find(names.begin(), names.end(), name);
  if (found != names.end()) {
    return Hunt{static_cast<ViolationKind>(found - names.begin())};
  }
  names.emplace_back("ENDLESS_OVERLAP");
  return absl::InvalidArgumentError(
      absl::StrCat("cannot hunt \"", text, "\"", sim::DidYouMean(name, names),
                   " (there are: ", absl::StrJoin(names, ", "), ")"));
}

absl::StatusOr<std::vector<FaultKind>> ParseFaultKinds(
    const std::string& text) {
  std::vector<FaultKind> kinds;
  for (const absl::string_view word :
       absl::StrSplit(text, ',', absl::SkipWhitespace())) {
    const std::string name(absl::StripAsciiWhitespace(word));
    std::vector<std::string> names = {"network", "server", "process"};
    const size_t before = kinds.size();
    for (size_t i = 0; i < kFaultKinds.size(); ++i) {
      const auto kind = static_cast<FaultKind>(i);
      names.emplace_back(Info(kind).name);
      if (name == Info(kind).name ||
          (GroupOf(kind) != nullptr && name == GroupOf(kind))) {
        kinds.push_back(kind);
      }
    }
    if (kinds.size() > before) continue;
    return absl::InvalidArgumentError(absl::StrCat(
        "unknown fault \"", name, "\"", sim::DidYouMean(name, names),
        " (there are: ", absl::StrJoin(names, ", "), ")"));
  }
  std::sort(kinds.begin(), kinds.end());
  kinds.erase(std::unique(kinds.begin(), kinds.end()), kinds.end());
  return kinds;
}

std::vector<FaultKind> SafeFaultKinds(const Scenario& fleet) {
  const Duration longest_lease = LongestLease(fleet);
  std::vector<FaultKind> kinds(kFaultKinds.size());
  for (size_t i = 0; i < kinds.size(); ++i) {
    kinds[i] = static_cast<FaultKind>(i);
  }
  std::erase(kinds, FaultKind::kRollBack);
  std::erase(kinds, FaultKind::kForkStore);
  std::erase(kinds, FaultKind::kReplaceLease);
  bool limited = false;
  for (const Candidate& candidate : fleet.candidates) {
    const ElectorSettings& settings = candidate.settings;
    if (!candidate.work.checks_term || candidate.work.step_time > Duration(0)) {
      std::erase(kinds, FaultKind::kPause);
    }
    if (!candidate.reloads_token) {
      std::erase(kinds, FaultKind::kExpireCredentials);
    }
    if (settings.missing_lease_wait.value_or(settings.lease_duration) <
        longest_lease) {
      std::erase(kinds, FaultKind::kDeleteLease);
    }
    limited |= candidate.rate_limit.has_value();
  }
  if (!limited) std::erase(kinds, FaultKind::kTraffic);
  return kinds;
}

int64_t ClockLeewayPpm(const Scenario& fleet) {
  const int64_t ppm = AllowedDriftPpm(fleet);
  return ppm * kTrueRatePpm / (2 * kTrueRatePpm + ppm);
}

}  // namespace tenure::model
