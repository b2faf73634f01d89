#include "model/faults/fault_kind.h"

namespace tenure::model {
namespace {

bool Inject(const Injection& on) {
  return on.process.Crash(on.fault.has_end());
}

void Impose(const ActiveFault& active, Conditions& conditions) {
  conditions.kept_down |= active.fault->has_end();
}

std::vector<Fault> MenuOf(const Menu& menu) { return {{.length = menu.brief}}; }

}  // namespace

FaultKind CrashFault() {
  return {
      .name = "crash",
      .summary = "kills the process; with `for`, starts it again at the end",
      .extent = Extent::kWindow,
      .ends_process = true,
      .inject = Inject,
      .impose = Impose,
      .searched = Always,
      .group = "process",
      .may_be_endless = true,
      .menu = MenuOf,
      .on_process_alone = true};
}

}  // namespace tenure::model
