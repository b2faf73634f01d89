#include "model/checks/judge.h"

#include <algorithm>
#include <utility>

#include "model/checks/fenced_overlap.h"

namespace tenure::model {
namespace {

bool IsOn(const CheckKind& check, const Scenario& scenario) {
  const Checks& settings = scenario.checks;
  switch (check.when) {
    case CheckKind::When::kAlways:
      return true;
    case CheckKind::When::kPromised:
      return settings.promises || settings.enabled.contains(check.name);
    case CheckKind::When::kEnabled:
      return settings.enabled.contains(check.name);
    case CheckKind::When::kWithPeers:
      return scenario.has_peers;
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

void KeepTheWorst(const Verdict& one, Verdict& all) {
  all.violations.insert(all.violations.end(), one.violations.begin(),
                        one.violations.end());
  all.max_overlap = std::max(all.max_overlap, one.max_overlap);
  all.max_leaderless = std::max(all.max_leaderless, one.max_leaderless);
  all.max_unserved = std::max(all.max_unserved, one.max_unserved);
  all.availability = std::min(all.availability, one.availability);
}

}  // namespace

Judge::Judge(const Scenario& scenario, EventStream& events)
    : scenario_(scenario), recorder_(scenario) {
  if (scenario.resource_names.size() == 1) {
    checks_ = StartChecks(recorder_, events);
    return;
  }
  events.Subscribe(recorder_, HistoryRecorder::Wanted());
  resources_.resize(scenario.resource_names.size());
  EventSet wanted;
  for (const Candidate& candidate : scenario.candidates) {
    std::unique_ptr<Resource>& resource = resources_[candidate.resource];
    if (resource == nullptr) {
      resource =
          std::make_unique<Resource>(Resource{HistoryRecorder(scenario)});
      resource->checks = StartChecks(resource->recorder, resource->events);
      wanted = resource->events.wanted();
    }
    resource->leases.insert(
        {candidate.lease, candidate.second_lease.value_or(candidate.lease)});
  }
  events.Subscribe(*this, wanted);
}

Judge::Running Judge::StartChecks(HistoryRecorder& recorder,
                                  EventStream& events) const {
  events.Subscribe(recorder, HistoryRecorder::Wanted());
  Running checks;
  checks.reserve(kViolationKinds.size());
  for (const ViolationKind kind : kViolationKinds) {
    const CheckKind& check = CheckOf(kind);
    if (!IsOn(check, scenario_) || WhyNotApplicable(check, scenario_)) continue;
    checks.emplace_back(kind, check.create(scenario_, recorder.history()));
    events.Subscribe(*checks.back().second, check.events);
  }
  return checks;
}

void Judge::On(const Event& event) {
  if (event.candidate != kNobody) {
    return resources_[scenario_.candidates[event.candidate].resource]
        ->events.Emit(event);
  }
  const bool about_lease =
      std::holds_alternative<LeaseWrite>(event.detail) &&
      std::cmp_less(event.value, scenario_.lease_names.size());
  for (const auto& resource : resources_) {
    if (resource && (!about_lease || resource->leases.contains(event.value))) {
      resource->events.Emit(event);
    }
  }
}

size_t Judge::Footprint() const {
  size_t total = recorder_.history().Footprint();
  for (const auto& [kind, check] : checks_) total += check->Footprint();
  for (const auto& resource : resources_) {
    if (resource == nullptr) continue;
    for (const auto& [kind, check] : resource->checks) {
      total += check->Footprint();
    }
  }
  return total;
}

Verdict Judge::Conclude(const Running& checks, const History& history) const {
  Verdict verdict;
  for (const auto& [kind, check] : checks) {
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
  AddFigures(history, verdict);
  if (const std::optional<Duration>& allowed =
          scenario_.checks.fenced_overlap) {
    SetAsideFencedOverlaps(*allowed, history, verdict);
  }
  return verdict;
}

std::pair<History, Verdict> Judge::Finish(sim::Time end) && {
  History& history = recorder_.Finish(end);
  Verdict verdict = resources_.empty() ? Conclude(checks_, history)
                                       : Verdict{.availability = 1};
  for (const auto& resource : resources_) {
    if (resource == nullptr) continue;
    KeepTheWorst(Conclude(resource->checks, resource->recorder.Finish(end)),
                 verdict);
  }
  std::ranges::stable_sort(verdict.violations, {}, &Violation::from);
  return {std::move(history), std::move(verdict)};
}

}  // namespace tenure::model
