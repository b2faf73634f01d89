#include "model/faults/fault_kind.h"

namespace tenure::model {
namespace {

bool Inject(const Injection& on) { return on.process.host().Resign(); }

}  // namespace

FaultKind ResignFault() {
  return {
      .name = "resign",
      .summary = "asks the elector to step down, if it can",
      .extent = Extent::kInstant,
      .needs_model = "there is no standard way to ask a program to step down",
      .inject = Inject,
      .searched = Always,
      .group = "process",
      .rarity = Rarity::kOccasional};
}

}  // namespace tenure::model
