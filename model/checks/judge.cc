#include "model/checks/judge.h"

#include <algorithm>

namespace tenure::model {
namespace {

bool IsOn(const CheckKind& check, const Checks& settings) {
  switch (check.when) {
    case CheckKind::When::kAlways:
      return true;
    case CheckKind::When::kPromised:
      return settings.promises || settings.enabled.contains(check.name);
    case CheckKind::When::kEnabled:
      return settings.enabled.contains(check.name);
  }
  return false;
}

void AddFigures(const History& history, Verdict& verdict) {
  if (history.terms.empty()) {
    verdict.max_unserved = history.end.time_since_epoch();
    return;
  }
  for (const Violation& violation : verdict.violations) {
    if (violation.kind != ViolationKind::kTwoLeaders) continue;
    verdict.max_overlap =
        std::max(verdict.max_overlap, violation.to - violation.from);
  }
  const sim::Time first_term = history.terms.front().from;
  for (const Span& gap : history.Gaps(history.acting, first_term)) {
    verdict.max_leaderless =
        std::max(verdict.max_leaderless, gap.to - gap.from);
  }
  Duration unserved{0};
  for (const Span& gap : history.Gaps(history.serving, first_term)) {
    unserved += gap.to - gap.from;
    verdict.max_unserved = std::max(verdict.max_unserved, gap.to - gap.from);
  }
  if (history.end > first_term) {
    verdict.availability =
        1 - sim::Seconds(unserved) / sim::Seconds(history.end - first_term);
  }
}

}  // namespace

Judge::Judge(const Scenario& scenario, EventStream& events)
    : scenario_(scenario), recorder_(scenario) {
  events.Subscribe(recorder_, HistoryRecorder::Wanted());
  checks_.reserve(kViolationKinds.size());
  for (const ViolationKind kind : kViolationKinds) {
    const CheckKind& check = CheckOf(kind);
    if (!IsOn(check, scenario.checks)) continue;
    checks_.emplace_back(kind, check.create(scenario, recorder_.history()));
    events.Subscribe(*checks_.back().second, check.events);
  }
}

size_t Judge::Footprint() const {
  size_t total = recorder_.history().Footprint();
  for (const auto& [kind, check] : checks_) total += check->Footprint();
  return total;
}

std::pair<History, Verdict> Judge::Finish(sim::Time end) && {
  History& history = recorder_.Finish(end);
  Verdict verdict;
  for (const auto& [kind, check] : checks_) {
    check->Finish();
    // One that is turned on by name holds for every elector.
    const bool is_promise = CheckOf(kind).when == CheckKind::When::kPromised &&
                            !scenario_.checks.enabled.contains(Name(kind));
    for (Violation& violation : check->violations) {
      if (is_promise &&
          !scenario_.candidates[violation.candidate].makes_promises) {
        continue;
      }
      violation.kind = kind;
      verdict.violations.push_back(violation);
    }
  }
  std::ranges::stable_sort(verdict.violations, {}, &Violation::from);
  AddFigures(history, verdict);
  return {std::move(history), std::move(verdict)};
}

}  // namespace tenure::model
