#include "model/faults/fault_kind.h"

namespace tenure::model {
namespace {

const char* WhyNoEffect(const Fault& fault) {
  return fault.only == Only::kRead ? "conflicts hit only writes" : nullptr;
}

void Impose(const ActiveFault& /*active*/, Conditions& conditions) {
  conditions.link.faulty = true;
}

Effect Intercept(const Interception& request) {
  request.treatment.conflict = true;
  return Effect::kAffected;
}

}  // namespace

FaultKind ConflictFault() {
  return {.name = "conflict",
          .summary = "has a bystander touch the Lease just before each write",
          .extent = Extent::kRequests,
          .selects = Only::kWrite,
          .why_no_effect = WhyNoEffect,
          .impose = Impose,
          .intercept = Intercept,
          .searched = Always,
          .group = "server",
          .rarity = Rarity::kOccasional};
}

}  // namespace tenure::model
