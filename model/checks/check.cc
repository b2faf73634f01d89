#include "model/checks/check.h"

#include <algorithm>
#include <utility>

namespace tenure::model {

void Check::MergeViolations(bool touching) {
  std::vector<Violation> found = std::exchange(violations, {});
  std::ranges::stable_sort(found, {}, &Violation::from);
  for (const Violation& next : found) {
    const bool joins = !violations.empty() &&
                       (next.from < violations.back().to ||
                        (touching && next.from == violations.back().to));
    if (!joins) violations.push_back(next);
    Violation& last = violations.back();
    last.to = std::max(last.to, next.to);
    last.ongoing = last.to == history.end;
  }
}

const CheckKind& CheckOf(ViolationKind kind) {
#define TENURE_CALL(name) name##Check(),
  static const std::array kChecks = {TENURE_CHECKS(TENURE_CALL)};
#undef TENURE_CALL
  return kChecks[static_cast<size_t>(kind)];
}

const char* Name(ViolationKind kind) { return CheckOf(kind).name; }

std::optional<ViolationKind> FindViolationKind(const std::string& name) {
  for (const ViolationKind kind : kViolationKinds) {
    if (name == Name(kind)) return kind;
  }
  return std::nullopt;
}

const char* WhyNotApplicable(const CheckKind& check, const Scenario& scenario) {
  return scenario.able_to_lead && !check.for_any_election
             ? "with able_to_lead there is no Lease"
             : nullptr;
}

const char* WhyImpossible(const CheckKind& check, const Scenario& fleet) {
  if (const char* why = WhyNotApplicable(check, fleet)) return why;
  return check.why_impossible ? check.why_impossible(fleet) : nullptr;
}

void EnableCheck(ViolationKind kind, Scenario& scenario) {
  const CheckKind::When when = CheckOf(kind).when;
  if (when == CheckKind::When::kAlways || when == CheckKind::When::kWithPeers)
    return;
  scenario.checks.enabled.insert(Name(kind));
}

std::string Describe(const Scenario& scenario, const History& history,
                     const Violation& violation) {
  return CheckOf(violation.kind)
      .describe({scenario, history, violation,
                 scenario.candidates[violation.candidate].name,
                 scenario.candidates[violation.rival].name,
                 sim::FormatSeconds(violation.to - violation.from) +
                     (violation.ongoing ? " (to the end of the run)" : "")});
}

}  // namespace tenure::model
