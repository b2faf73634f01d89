#include "model/faults/fault_kind.h"

namespace tenure::model {
namespace {

const char* WhyNoEffect(const Fault& fault) {
  return fault.only != Only::kAll || fault.count > 0
             ? "a server that is down refuses every request; `refuse` can pick "
               "some"
             : nullptr;
}

bool Inject(const Injection& on) {
  on.world.network.ResetWatches(on.target(), on.api_server);
  return on.process.WillRun();
}

Effect Intercept(const Interception& request) {
  request.treatment.rejection = http::kTransportError;
  return Effect::kDecided;
}

std::vector<Fault> MenuOf(const Menu& menu) {
  return {{.length = menu.past_deadline}};
}

void Draw(const Drawing& /*drawing*/, Fault& fault) {
  fault.only = Only::kAll;
  fault.count = 0;
}

}  // namespace

FaultKind RestartServerFault() {
  return {.name = "restart_server",
          .summary =
              "breaks the API server's watches, and refuses connections until "
              "it ends",
          .extent = Extent::kRequests,
          .why_no_effect = WhyNoEffect,
          .inject = Inject,
          .impose = FailsRequests,
          .intercept = Intercept,
          .draw = Draw,
          .menu = MenuOf};
}

}  // namespace tenure::model
