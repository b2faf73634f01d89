#include "model/faults/fault_kind.h"

namespace tenure::model {
namespace {

bool Inject(const Injection& on) {
  on.world.network.ExpireToken(on.target());
  return on.world.network.HasConnection(on.target());
}

bool Searched(const Scenario& fleet, bool /*vary_timings*/) {
  return std::ranges::all_of(fleet.candidates, &Candidate::reloads_token);
}

}  // namespace

FaultKind ExpireCredentialsFault() {
  return {.name = "expire_credentials",
          .summary = "answers 401 until the process reads its token again",
          .extent = Extent::kInstant,
          .inject = Inject,
          .searched = Searched,
          .group = "server",
          .rarity = Rarity::kOccasional};
}

}  // namespace tenure::model
