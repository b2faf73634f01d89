#include "model/faults/fault_kind.h"

namespace tenure::model {
namespace {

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
          .group = "network"};
}

}  // namespace tenure::model
