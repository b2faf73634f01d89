#include "model/faults/fault_kind.h"

namespace tenure::model {
namespace {

bool Inject(const Injection& on) {
  return on.world.network.EndWatches(on.target());
}

}  // namespace

FaultKind ExpireWatchFault() {
  return {.name = "expire_watch",
          .summary = "ends the open watches with 410 Gone",
          .extent = Extent::kInstant,
          .inject = Inject};
}

}  // namespace tenure::model
