#include "model/faults/fault_kind.h"

namespace tenure::model {
namespace {

void ImposeOnPath(const ActiveFault& /*active*/, Direction /*direction*/,
                  PathConditions& path) {
  path.refuses = true;
}

Effect Intercept(const Interception& request) {
  request.treatment.rejection = http::kTransportError;
  return Effect::kDecided;
}

}  // namespace

FaultKind RefuseFault() {
  return {.name = "refuse",
          .summary = "refuses connections",
          .extent = Extent::kRequests,
          .impose = FailsRequests,
          .intercept = Intercept,
          .searched = Always,
          .group = "network",
          .impose_on_path = ImposeOnPath,
          .takes_direction = true};
}

}  // namespace tenure::model
