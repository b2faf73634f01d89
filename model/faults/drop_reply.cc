#include "model/faults/fault_kind.h"

namespace tenure::model {
namespace {

Effect Intercept(const Interception& request) {
  request.treatment.drop_reply = true;
  return Effect::kDecided;
}

}  // namespace

FaultKind DropReplyFault() {
  return {.name = "drop_reply",
          .summary = "applies requests, and loses the replies",
          .extent = Extent::kRequests,
          .impose = FailsRequests,
          .intercept = Intercept,
          .searched = Always,
          .group = "network",
          .rarity = Rarity::kOccasional};
}

}  // namespace tenure::model
