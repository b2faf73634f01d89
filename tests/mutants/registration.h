#ifndef TENURE_TESTS_MUTANTS_REGISTRATION_H_
#define TENURE_TESTS_MUTANTS_REGISTRATION_H_

#include <memory>
#include <string>

#include "lib/os/status_macros.h"
#include "model/electors/registry.h"
#include "model/electors/tenure.h"

namespace tenure {

inline constexpr char kMutantPrefix[] = "mutant-";

// Configured exactly as the real core is.
template <typename Core, typename Policy>
bool RegisterMutant(const std::string& name,
                    absl::StatusOr<SafeTimings> (*check)(const Timings&)) {
  return model::RegisterElector(
      {.name = kMutantPrefix + name,
       .on_loss = model::OnLoss::kRejoin,
       .makes_promises = true,
       .prepare = [check](const std::string&,
                          const model::ElectorSettings& settings)
           -> absl::StatusOr<model::ElectorFactory> {
         TENURE_RETURN_IF_ERROR(model::TenureTimings(settings).status());
         TENURE_ASSIGN_OR_RETURN(const SafeTimings timings,
                                 check(model::AsTimings(settings)));
         const auto policy = model::AsPolicy<Policy>(settings);
         return model::ElectorFactory(
             [timings, policy](const ElectorContext& context) {
               return std::make_unique<Core>(context, timings, policy);
             });
       },
       .can_pause = true});
}

}  // namespace tenure

#endif  // TENURE_TESTS_MUTANTS_REGISTRATION_H_
