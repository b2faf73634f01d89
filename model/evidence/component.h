// Which component a container runs, and how its manifests set its election up.

#ifndef TENURE_MODEL_EVIDENCE_COMPONENT_H_
#define TENURE_MODEL_EVIDENCE_COMPONENT_H_

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "model/evidence/container.h"
#include "model/evidence/presets.h"

namespace tenure::evidence {

// The options that make up an elector's settings.
inline constexpr const char* kSettingNames[] = {
    "lease_duration", "renew_deadline", "retry_period", "request_timeout",
    "release"};

// Longer timings would take too long to simulate.
inline constexpr std::chrono::seconds kLongestTiming = std::chrono::hours(1);

struct Origin {
  enum class Kind : uint8_t { kFlag, kVariable, kConfiguration, kLease };

  Kind kind = Kind::kFlag;
  // Of the flag, the variable, the key or the Lease.
  std::string name;
};

struct Component {
  // Neither is null.
  const Preset* preset = nullptr;
  const Preset::Version* version = nullptr;
  // If not, it only looks like an operator, and the preset is a guess.
  bool known = true;
  // Its own version is in the catalogue.
  bool exact_version = true;
  bool elects = true;
  // Each replica serves its own node, so it needs no election.
  bool per_node = false;
  // Something that may set its election up is not in the manifests.
  bool hidden = false;
  // The path of its configuration, if a file among the inputs was taken for it.
  std::optional<std::string> loose_configuration;
  // The namespace of its lock, if it is told one.
  std::optional<Given> lock_space;
  // Only its configuration counts.
  bool ignores_flags = false;
  // The settings that the manifests give, and where.
  Overrides found;
  std::map<std::string, Origin> origins;
  std::vector<std::string> notes;

  // Without this, its figures can show a risk but cannot rule one out.
  bool is_certain() const { return known && !hidden; }
  // The settings that they do not give, and "version" if that is a guess.
  std::vector<std::string> Assumed() const;
  // Such as "cert-manager@1.19".
  std::string Name() const;
  // As a scenario would name it.
  std::string Elector() const;
};

// Absent if it is no known component, and shows no sign of an election. An
// error if it has a value that the component would not take.
absl::StatusOr<std::optional<Component>> Recognise(const Object& workload,
                                                   const Container& container);

}  // namespace tenure::evidence

#endif  // TENURE_MODEL_EVIDENCE_COMPONENT_H_
