#include "model/faults/fault_kind.h"

namespace tenure::model {
namespace {

bool Inject(const Injection& on) { return on.process.up(); }

void Impose(const ActiveFault& /*active*/, Conditions& conditions) {
  conditions.frozen = true;
}

// Work that does not ask its Term at once when it thaws cannot be kept safe.
bool Searched(const Scenario& fleet, bool /*vary_timings*/) {
  return std::ranges::all_of(fleet.candidates, [](const Candidate& candidate) {
    return candidate.work.checks_term &&
           candidate.work.step_time == Duration(0);
  });
}

std::vector<Fault> MenuOf(const Menu& menu) {
  return {{.length = menu.past_deadline}, {.length = menu.past_lease}};
}

}  // namespace

FaultKind PauseFault() {
  return {.name = "pause",
          .summary = "freezes the process while its clocks run on",
          .extent = Extent::kWindow,
          .evidence = EventKind::kFrozen,
          .inject = Inject,
          .impose = Impose,
          .searched = Searched,
          .group = "process",
          .menu = MenuOf,
          .rarity = Rarity::kOccasional,
          .on_process_alone = true};
}

}  // namespace tenure::model
