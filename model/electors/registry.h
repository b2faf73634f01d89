// The electors that a scenario can name.

#ifndef TENURE_MODEL_ELECTORS_REGISTRY_H_
#define TENURE_MODEL_ELECTORS_REGISTRY_H_

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/protocol.h"
#include "model/scenario/elector_settings.h"

namespace tenure::model {

// From when a follower counts a record's duration.
enum class Expiry : uint8_t {
  kFromFirstSight,
  // The same, but renewals within one second look alike.
  kFromFirstSightOfSecond,
  kFromRenewTime,
};

struct ElectorKind {
  std::string name;
  // What may follow "name@", in words. Empty if nothing may.
  std::string versions;
  std::string summary;
  // The default policy when it finishes after a loss.
  OnLoss on_loss = OnLoss::kExit;
  // Holds it to the promises that `checks { promises: true }` tests.
  bool makes_promises = false;
  // Refuses a version or settings that the real library would not have or take.
  std::function<absl::StatusOr<ElectorFactory>(const std::string& version,
                                               const ElectorSettings&)>
      prepare;
  // Sets `release` and `request_timeout` (zero: none) to what it really uses.
  // Null if that is not known.
  std::function<void(const std::string& version, ElectorSettings&)> resolve;
  // The candidate fields that it has no use for.
  std::vector<std::string> ignored_fields;
  Expiry expiry = Expiry::kFromFirstSight;
  // A library with the settings of one program, which users cannot change.
  bool is_preset = false;
  // It takes `on_loss: PAUSE`, and finishes only when it cannot resume.
  bool can_pause = false;
  // It is client-go or built on that, so it can hold two locks, or be
  // coordinated.
  bool is_client_go = false;
  // It goes by its pod's name, and judges a holder by that one's pod.
  bool judges_by_pod = false;
  // The garbage collector deletes its lock when its pod is gone.
  bool lock_dies_with_pod = false;
  // Its watch also has an event whenever its own pod's readiness changes.
  bool watches_own_pod = false;
};

const std::vector<ElectorKind>& ElectorKinds();

// Adds an elector, or replaces the one of that name. Call it before any
// scenario is loaded. Returns true, to initialise a global with.
bool RegisterElector(ElectorKind kind);

// The same, for a class whose constructor takes (const ElectorContext&, const
// ElectorSettings&).
template <typename YourElector>
bool RegisterElector(const std::string& name) {
  return RegisterElector(
      {.name = name,
       .prepare = [](const std::string&, const ElectorSettings& settings) {
         return ElectorFactory([settings](const ElectorContext& context) {
           return std::make_unique<YourElector>(context, settings);
         });
       }});
}

// `elector` is "name" or "name@version".
absl::StatusOr<const ElectorKind*> FindElector(const std::string& elector);
absl::StatusOr<ElectorFactory> PrepareElector(const std::string& elector,
                                              const ElectorSettings& settings);

// The versions of `name` whose model is held to the real library, in words.
// Empty if there are none.
std::string CheckedVersions(const std::string& name);

// Whether `elector` is a model that nothing holds to its library. Tenure's own
// elector is no model, but the real code.
bool IsUncheckedModel(const std::string& elector);

struct Candidate;

// Fills in the derived fields of a candidate from the others.
absl::Status PrepareCandidate(Candidate& candidate);

// The settings with the elector's own defaults filled in, where they are known.
ElectorSettings ResolveSettings(const std::string& elector,
                                ElectorSettings settings);

}  // namespace tenure::model

#endif  // TENURE_MODEL_ELECTORS_REGISTRY_H_
