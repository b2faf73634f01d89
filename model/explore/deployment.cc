#include "model/explore/deployment.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "lib/os/status_macros.h"
#include "model/electors/registry.h"
#include "model/faults/fault_kind.h"

namespace tenure::model {

using sim::Range;
using std::chrono::milliseconds;

Duration SettledAt(const Deployment& deployment) {
  return 5 * deployment.candidate.settings.retry_period +
         20 * deployment.latency.High();
}

absl::StatusOr<Scenario> FleetOf(const Deployment& deployment, int candidates) {
  Candidate candidate = deployment.candidate;
  candidate.work.checks_term = false;
  TENURE_RETURN_IF_ERROR(PrepareCandidate(candidate));
  const ElectorSettings& settings = candidate.settings;
  Scenario scenario{
      .duration = SettledAt(deployment) + 2 * settings.lease_duration +
                  8 * settings.retry_period + candidate.work.stop_time.high +
                  20 * deployment.latency.High(),
      .latency = deployment.latency,
      .lease = InitialLease{.duration_seconds = 1}};
  for (int i = 0; i < candidates; ++i) {
    candidate.name = i == 0 ? "first" : absl::StrCat("standby-", i);
    if (i > 0) {
      candidate.start = {4 * deployment.latency.High() + milliseconds(1),
                         4 * deployment.latency.High() + settings.retry_period};
    }
    scenario.candidates.push_back(candidate);
  }
  return scenario;
}

absl::StatusOr<Scenario> LeaderSuffers(const Deployment& deployment,
                                       const char* kind) {
  TENURE_ASSIGN_OR_RETURN(Scenario scenario,
                          FleetOf(deployment, deployment.candidates));
  const Duration from = SettledAt(deployment);
  scenario.faults = {MakeFault(
      kind, {.at = {from, from + deployment.candidate.settings.retry_period},
             .on_leader = true})};
  if (deployment.candidates == 1) {
    scenario.candidates[0].restart = {Range::Exactly(kLoneRestart)};
    scenario.duration += kLoneRestart;
  }
  return scenario;
}

std::vector<Trigger> RenewalPhases(const Deployment& deployment) {
  std::vector<Trigger> phases = {{.event = TriggerEvent::kWriteSent, .by = 0}};
  const Duration period = deployment.candidate.settings.retry_period;
  const Duration latency = deployment.latency.range.low;
  // Just before the next request, whether that counts from the send or the
  // reply.
  std::vector<Duration> offsets = {period + latency,
                                   std::max(period - latency, Duration(0))};
  for (int i = 0; i < kEvenPhases; ++i)
    offsets.push_back(period * i / kEvenPhases);
  for (const Duration offset : offsets) {
    phases.push_back(
        {.event = TriggerEvent::kRenewed, .plus = Range::Exactly(offset)});
  }
  return phases;
}

}  // namespace tenure::model
