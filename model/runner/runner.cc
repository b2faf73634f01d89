#include "model/runner/runner.h"

#include <algorithm>
#include <optional>

#include "absl/strings/str_cat.h"
#include "model/faults/fault_kind.h"

namespace tenure::model {

absl::Status AtSeed(const absl::Status& status, uint64_t seed) {
  return {status.code(),
          absl::StrCat(status.message(), "\n(on seed ", seed, ")")};
}

bool NothingHappened(const Expectation& expectation, const History& history) {
  return history.terms.empty() && expectation.violations.empty();
}

bool NoWriteWasJudged(const Scenario& scenario, const Outcome& outcome) {
  const bool programs_ran = !outcome.locks.empty();
  return programs_ran && outcome.judged_writes == 0 &&
         std::ranges::any_of(scenario.candidates, [](const Candidate& each) {
           return each.program.judge_by_writes;
         });
}

std::vector<std::string> Mismatches(const Expectation& expectation,
                                    const Scenario& scenario,
                                    const Outcome& outcome) {
  const History& history = outcome.history;
  const Verdict& verdict = outcome.verdict;
  std::vector<std::string> found;
  if (NothingHappened(expectation, history)) {
    found.emplace_back(
        "nobody ever led, so the run tests nothing; is `duration` long enough "
        "for an election?");
  } else if (NoWriteWasJudged(scenario, outcome)) {
    found.emplace_back(kNoWriteWasJudged);
  }
  for (const ViolationKind kind : kViolationKinds) {
    const bool expected = std::count(expectation.violations.begin(),
                                     expectation.violations.end(), kind) > 0;
    if (expected == verdict.Has(kind) ||
        std::ranges::count(expectation.shares, kind, &ShareBound::violation) >
            0) {
      continue;
    }
    found.push_back(
        absl::StrCat(Name(kind), expected ? " was expected, but did not occur"
                                          : " occurred, and was not expected"));
  }
  const bool ongoing =
      std::any_of(verdict.violations.begin(), verdict.violations.end(),
                  [](const Violation& violation) { return violation.ongoing; });
  if (expectation.ongoing.value_or(ongoing) != ongoing) {
    found.emplace_back(ongoing ? "a violation is still going on at the end"
                               : "no violation is still going on at the end");
  }
  const auto bound = [&](const char* name,
                         const std::optional<sim::Range>& range,
                         Duration value) {
    if (!range || range->Contains(value)) return;
    found.push_back(absl::StrCat(name, " is ", sim::FormatDuration(value),
                                 ", not ", sim::FormatRange(*range)));
  };
  bound("max_overlap", expectation.max_overlap, verdict.max_overlap);
  bound("max_leaderless", expectation.max_leaderless, verdict.max_leaderless);
  bound("max_unserved", expectation.max_unserved, verdict.max_unserved);
  const auto count = [&](const char* name,
                         const std::optional<CountRange>& range, int value) {
    if (!range || (range->low <= value && value <= range->high)) return;
    found.push_back(absl::StrCat(
        name, " is ", value, ", not ", range->low,
        range->low == range->high ? "" : absl::StrCat("..", range->high)));
  };
  count("losses", expectation.losses, static_cast<int>(history.losses.size()));
  count("restarts", expectation.restarts, history.restarts);
  count("holder_changes", expectation.holder_changes, history.holder_changes);
  for (const int index : outcome.ineffective_faults) {
    const Fault& fault = scenario.faults[index];
    if (fault.optional) continue;
    found.push_back(absl::StrCat(
        "the ", fault.kind->name, " fault at line ", fault.line,
        " never took effect; if that is fine, give it `optional: true`"));
  }
  return found;
}

}  // namespace tenure::model
