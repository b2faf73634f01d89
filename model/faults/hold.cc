#include "model/faults/fault_kind.h"

namespace tenure::model {
namespace {

Effect Intercept(const Interception& request) {
  request.treatment.held_by = request.active.index;
  return Effect::kDecided;
}

std::vector<Fault> MenuOf(const Menu& menu) {
  return {{.length = menu.past_deadline, .count = 1}};
}

}  // namespace

FaultKind HoldFault() {
  return {
      .name = "hold",
      .summary = "stalls requests at the server, and applies them when it ends",
      .extent = Extent::kRequests,
      .impose = HoldsRequests,
      .intercept = Intercept,
      .searched = Always,
      .group = "network",
      .menu = MenuOf};
}

}  // namespace tenure::model
