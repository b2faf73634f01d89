#include "model/faults/fault_kind.h"

namespace tenure::model {
namespace {

bool Inject(const Injection& on) {
  if (!on.server.WriteAsOutsider(on.lease(), {.verb = Verb::kDelete})) {
    return false;
  }
  on.server.WriteAsOutsider(on.lease(), {.verb = Verb::kCreate});
  if (on.world.AnyoneActs()) {
    ++on.world.context.coverage[WorldProbe::kDeletedUnderLeader];
  }
  return true;
}

// The plain search was released without it, and its seeds keep their meaning.
bool Searched(const Scenario& fleet, bool vary_timings) {
  return vary_timings && SurvivesDeletion(fleet);
}

}  // namespace

FaultKind ReplaceLeaseFault() {
  return {.name = "replace_lease",
          .summary = "deletes the Lease, and at once creates an empty one",
          .extent = Extent::kInstant,
          .scope = Scope::kLease,
          .inject = Inject,
          .searched = Searched,
          .rarity = Rarity::kRare};
}

}  // namespace tenure::model
