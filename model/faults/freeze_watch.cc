#include "model/faults/fault_kind.h"

namespace tenure::model {
namespace {

bool Inject(const Injection& on) {
  return on.world.network.SilenceWatches(on.target());
}

}  // namespace

FaultKind FreezeWatchFault() {
  return {.name = "freeze_watch",
          .summary = "keeps the open watches open, but silent",
          .extent = Extent::kInstant,
          .inject = Inject,
          .searched = Always,
          .group = "network",
          .rarity = Rarity::kOccasional};
}

}  // namespace tenure::model
