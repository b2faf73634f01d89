#include "model/faults/fault_kind.h"

namespace tenure::model {
namespace {

bool Inject(const Injection& on) {
  on.memo = static_cast<int64_t>(on.server.store().Fork(on.lease()));
  return true;
}

void Impose(const ActiveFault& active, Conditions& conditions) {
  conditions.store_copy = active.memo;
}

std::vector<Fault> MenuOf(const Menu& menu) {
  return {{.length = menu.past_lease}};
}

}  // namespace

FaultKind ForkStoreFault() {
  return {
      .name = "fork_store",
      .summary = "gives its targets a copy of the store that goes its own way",
      .extent = Extent::kWindow,
      .scope = Scope::kLease,
      .inject = Inject,
      .impose = Impose,
      .menu = MenuOf,
      .rarity = Rarity::kRare};
}

}  // namespace tenure::model
