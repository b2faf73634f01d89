// Not a model: this configures the production core.

#include "model/electors/tenure.h"

#include <memory>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "lib/core/elector_core.h"
#include "lib/os/status_macros.h"

namespace tenure::model {
namespace {

absl::StatusOr<ElectorFactory> Prepare(const std::string& /*version*/,
                                       const ElectorSettings& settings) {
  if (settings.on_loss == OnLoss::kIdle) {
    return absl::InvalidArgumentError(
        "tenure never goes idle: on_loss must be REJOIN, EXIT or PAUSE");
  }
  TENURE_ASSIGN_OR_RETURN(const SafeTimings timings, TenureTimings(settings));
  const auto policy = AsPolicy<core::Policy>(settings);
  return ElectorFactory([timings, policy](const ElectorContext& context) {
    return std::make_unique<core::ElectorCore>(context, timings, policy);
  });
}

void Resolve(const std::string& /*version*/, ElectorSettings& settings) {
  settings.release = settings.release.value_or(true);
  if (const auto timings = TenureTimings(settings); timings.ok()) {
    settings.request_timeout = timings->request_timeout;
  }
}

}  // namespace

Timings AsTimings(const ElectorSettings& settings) {
  return {.lease_duration = settings.lease_duration,
          .renew_deadline = settings.renew_deadline,
          .retry_period = settings.retry_period,
          .stop_time =
              settings.stop_allowance.value_or(settings.unchecked_stop_time),
          .max_clock_drift =
              settings.max_clock_drift.value_or(Timings().max_clock_drift),
          .missing_lease_wait = settings.missing_lease_wait,
          .request_timeout = settings.request_timeout,
          .progress_timeout = settings.progress_timeout,
          .max_pause = settings.max_pause};
}

absl::StatusOr<SafeTimings> TenureTimings(const ElectorSettings& settings) {
  absl::StatusOr<SafeTimings> timings = CheckTimings(AsTimings(settings));
  if (timings.ok()) return timings;
  return absl::InvalidArgumentError(absl::StrCat(
      "tenure refuses these timings: ", timings.status().message()));
}

ElectorKind TenureKind() {
  return {.name = "tenure",
          .summary = "the production core of this project's C++ library",
          .on_loss = OnLoss::kRejoin,
          .makes_promises = true,
          .prepare = Prepare,
          .resolve = Resolve,
          .ignored_fields = {"shutdown_grace"},
          .can_pause = true};
}

}  // namespace tenure::model
