#ifndef TENURE_MODEL_ELECTORS_TENURE_H_
#define TENURE_MODEL_ELECTORS_TENURE_H_

#include "absl/status/statusor.h"
#include "lib/timings.h"
#include "model/electors/registry.h"

namespace tenure::model {

Timings AsTimings(const ElectorSettings& settings);

// A template, because each mutant of the core has a Policy of its own.
template <typename Policy>
Policy AsPolicy(const ElectorSettings& settings) {
  return {.release_on_shutdown = settings.release.value_or(true),
          .rejoin = settings.on_loss != OnLoss::kExit,
          .pause = settings.on_loss == OnLoss::kPause};
}

// The core's timings for a candidate with these settings.
absl::StatusOr<SafeTimings> TenureTimings(const ElectorSettings& settings);

}  // namespace tenure::model

#endif  // TENURE_MODEL_ELECTORS_TENURE_H_
