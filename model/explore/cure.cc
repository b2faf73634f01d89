#include "model/explore/cure.h"

#include <utility>

#include "lib/os/status_macros.h"
#include "model/electors/registry.h"

namespace tenure::model {
namespace {

// Adds the deployment if it is safe, or else with a longer lease if that is.
absl::Status AddIfSafe(Deployment deployment, Assessment found,
                       std::vector<Cure>& cures) {
  ElectorSettings& settings = deployment.candidate.settings;
  if (found.margin && *found.margin < Duration(0)) {
    settings.lease_duration = LeaseToCover(found.parts.lease - *found.margin);
    TENURE_ASSIGN_OR_RETURN(found, Assess(deployment));
  }
  // Timings under which nobody takes over are safe, but no cure.
  if (found.safe() && !found.crash.failover.empty() &&
      !found.graceful.failover.empty()) {
    cures.push_back({settings, std::move(found)});
  }
  return absl::OkStatus();
}

}  // namespace

bool CanTurnReleaseOff(const Candidate& candidate) {
  const bool releases = ResolveSettings(candidate.elector, candidate.settings)
                            .release.value_or(false);
  if (!(*FindElector(candidate.elector))->is_preset) return releases;
  return releases && !*ResolveSettings(candidate.elector, {}).release;
}

absl::StatusOr<std::vector<Cure>> Cures(const Deployment& deployment,
                                        const Assessment& found) {
  std::vector<Cure> cures;
  if (CanTurnReleaseOff(deployment.candidate)) {
    Deployment without = deployment;
    without.candidate.settings.release = false;
    TENURE_ASSIGN_OR_RETURN(Assessment evidence, Assess(without));
    TENURE_RETURN_IF_ERROR(AddIfSafe(without, std::move(evidence), cures));
  }
  TENURE_RETURN_IF_ERROR(AddIfSafe(deployment, found, cures));
  // At the same lease, keeping the release makes a graceful stop faster.
  if (cures.size() == 2 &&
      cures[1].settings.lease_duration <= cures[0].settings.lease_duration) {
    cures.erase(cures.begin());
  }
  return cures;
}

}  // namespace tenure::model
