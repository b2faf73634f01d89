#include "model/faults/fault_kind.h"

namespace tenure::model {
namespace {

// One that is narrowed to some requests holds those, and leaves the link whole.
bool CutsLink(const Fault& fault) {
  return fault.only == Only::kAll && fault.count == 0 &&
         fault.chance_ppm == kCertainPpm;
}

bool Inject(const Injection& on) {
  return CutsLink(on.fault) && on.process.WillRun();
}

void Impose(const ActiveFault& active, Conditions& conditions) {
  if (!CutsLink(*active.fault)) return HoldsRequests(active, conditions);
  FailsRequests(active, conditions);
  conditions.partitioned = true;
}

void ImposeOnPath(const ActiveFault& active, Direction /*direction*/,
                  PathConditions& path) {
  if (active.fault->chance_ppm == kCertainPpm) {
    path.holds = true;
  } else {
    path.loss_ppm = active.fault->chance_ppm;
  }
}

Effect Intercept(const Interception& request) {
  if (CutsLink(*request.active.fault)) return Effect::kNone;
  request.treatment.held_by = request.active.index;
  return Effect::kDecided;
}

std::vector<Fault> MenuOf(const Menu& menu) {
  return {{.length = menu.past_deadline}, {.length = menu.past_lease}};
}

}  // namespace

FaultKind PartitionFault() {
  return {.name = "partition",
          .summary =
              "holds all traffic, and delivers it on connections that survive",
          .extent = Extent::kRequests,
          .inject = Inject,
          .impose = Impose,
          .intercept = Intercept,
          .searched = Always,
          .group = "network",
          .menu = MenuOf,
          .impose_on_path = ImposeOnPath,
          .takes_direction = true,
          .hits_packets = true};
}

}  // namespace tenure::model
