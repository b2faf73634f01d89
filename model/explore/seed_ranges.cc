#include "model/explore/seed_ranges.h"

#include <cstddef>

namespace tenure::model {

void SeedRanges::Add(const Outcome& outcome, bool as_expected) {
  const History& history = outcome.history;
  const Verdict& verdict = outcome.verdict;
  ++runs;
  runs_preempted += outcome.preempted;
  runs_as_expected += as_expected;
  runs_without_leader += history.terms.empty();
  runs_with_work_cut_short += history.work_cut_short > 0;
  std::array<const Violation*, kViolationKinds.size()> longest{};
  for (const Violation& violation : verdict.violations) {
    const Violation*& kept = longest[static_cast<size_t>(violation.kind)];
    if (kept == nullptr ||
        violation.to - violation.from > kept->to - kept->from) {
      kept = &violation;
    }
  }
  for (size_t i = 0; i < kinds.size(); ++i) {
    if (longest[i] == nullptr) continue;
    ++kinds[i].runs;
    kinds[i].runs_ongoing += longest[i]->ongoing;
    kinds[i].longest.Add(longest[i]->to - longest[i]->from);
  }
  max_overlap.Add(verdict.max_overlap);
  if (!history.terms.empty()) max_leaderless.Add(verdict.max_leaderless);
  max_unserved.Add(verdict.max_unserved);
  availability.Add(verdict.availability);
  losses.Add(static_cast<int>(history.losses.size()));
  restarts.Add(history.restarts);
  holder_changes.Add(history.holder_changes);
}

}  // namespace tenure::model
