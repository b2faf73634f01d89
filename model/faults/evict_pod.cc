#include "model/faults/fault_kind.h"

namespace tenure::model {
namespace {

bool Inject(const Injection& on) {
  return on.controllers.pods.Evict(on.target());
}

}  // namespace

FaultKind EvictPodFault() {
  return {
      .name = "evict_pod",
      .summary = "kills the pod as memory pressure does, and leaves it Failed",
      .extent = Extent::kInstant,
      .inject = Inject,
      .group = "pods",
      .needs_pod = true,
      .rarity = Rarity::kOccasional};
}

}  // namespace tenure::model
