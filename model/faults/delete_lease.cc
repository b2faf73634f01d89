#include "model/faults/fault_kind.h"

namespace tenure::model {
namespace {

bool Inject(const Injection& on) {
  if (!on.server.WriteAsOutsider(on.lease(), {.verb = Verb::kDelete})) {
    return false;
  }
  if (on.world.AnyoneActs()) {
    ++on.world.context.coverage[WorldProbe::kDeletedUnderLeader];
  }
  return true;
}

bool Searched(const Scenario& fleet, bool /*vary_timings*/) {
  return SurvivesDeletion(fleet);
}

}  // namespace

FaultKind DeleteLeaseFault() {
  return {.name = "delete_lease",
          .summary = "deletes the Lease",
          .extent = Extent::kInstant,
          .scope = Scope::kLease,
          .inject = Inject,
          .searched = Searched,
          .rarity = Rarity::kRare};
}

}  // namespace tenure::model
