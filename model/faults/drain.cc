#include "model/faults/fault_kind.h"

namespace tenure::model {
namespace {

bool Inject(const Injection& on) {
  return on.controllers.pods.Delete(on.target());
}

}  // namespace

FaultKind DrainFault() {
  return {.name = "drain",
          .summary = "deletes every pod on the node",
          .extent = Extent::kInstant,
          .scope = Scope::kNode,
          .inject = Inject,
          .group = "pods",
          .needs_pod = true};
}

}  // namespace tenure::model
