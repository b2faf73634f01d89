#include "model/faults/fault_kind.h"

namespace tenure::model {
namespace {

// The memo says whether anything is on the node. A pod that is created later
// goes to another.
bool Inject(const Injection& on) {
  on.memo = !on.process.vacant();
  on.process.Crash(/*comes_back=*/true);
  return on.memo != 0;
}

void Impose(const ActiveFault& active, Conditions& conditions) {
  if (active.memo != 0) conditions.node_down = conditions.kept_down = true;
}

std::vector<Fault> MenuOf(const Menu& menu) {
  return {{.length = menu.past_lease}};
}

}  // namespace

FaultKind NodeDownFault() {
  return {
      .name = "node_down",
      .summary =
          "kills the node with all that is on it; with `for`, it comes back",
      .extent = Extent::kWindow,
      .scope = Scope::kNode,
      .ends_process = true,
      .inject = Inject,
      .impose = Impose,
      .searched = WithPods,
      .group = "pods",
      .menu = MenuOf};
}

}  // namespace tenure::model
