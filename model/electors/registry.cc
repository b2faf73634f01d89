#include "model/electors/registry.h"

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "sim/spelling.h"
#include "sim/status_macros.h"

// One line for each model. Its file defines the function.
#define TENURE_BUILT_IN_ELECTORS(X) \
  X(TenureKind)                     \
  X(ClientGoKind)                   \
  X(ControllerRuntimeKind)          \
  X(KubeSchedulerKind)              \
  X(KubeControllerManagerKind)      \
  X(Fabric8Kind)                    \
  X(PythonKind)                     \
  X(RayKind)

namespace tenure::model {

#define TENURE_DECLARE(function) ElectorKind function();
TENURE_BUILT_IN_ELECTORS(TENURE_DECLARE)

namespace {

std::vector<ElectorKind>& MutableKinds() {
#define TENURE_CALL(function) function(),
  static auto* const kinds =
      new std::vector<ElectorKind>{TENURE_BUILT_IN_ELECTORS(TENURE_CALL)};
  return *kinds;
}

std::string VersionOf(const std::string& elector) {
  const size_t at = elector.find('@');
  return at == std::string::npos ? "" : elector.substr(at + 1);
}

}  // namespace

const std::vector<ElectorKind>& ElectorKinds() { return MutableKinds(); }

bool RegisterElector(ElectorKind kind) {
  std::erase_if(MutableKinds(),
                [&](const ElectorKind& old) { return old.name == kind.name; });
  MutableKinds().push_back(std::move(kind));
  return true;
}

absl::StatusOr<const ElectorKind*> FindElector(const std::string& elector) {
  const std::string name = elector.substr(0, elector.find('@'));
  std::vector<std::string> names;
  std::vector<std::string> offers;
  for (const ElectorKind& kind : ElectorKinds()) {
    if (kind.name != name) {
      names.push_back(kind.name);
      offers.push_back(kind.versions.empty() ? kind.name
                                             : kind.name + "@" + kind.versions);
      continue;
    }
    if (kind.versions.empty() && name != elector) {
      return absl::InvalidArgumentError(
          absl::StrCat("elector \"", name, "\" takes no version"));
    }
    return &kind;
  }
  return absl::InvalidArgumentError(absl::StrCat(
      "unknown elector \"", elector, "\"", sim::DidYouMean(name, names),
      " (there are: ", absl::StrJoin(offers, ", "), ")"));
}

absl::StatusOr<ElectorFactory> PrepareElector(const std::string& elector,
                                              const ElectorSettings& settings) {
  TENURE_ASSIGN_OR_RETURN(const ElectorKind* kind, FindElector(elector));
  return kind->prepare(VersionOf(elector), settings);
}

ElectorSettings ResolveSettings(const std::string& elector,
                                ElectorSettings settings) {
  const absl::StatusOr<const ElectorKind*> kind = FindElector(elector);
  if (!kind.ok()) return settings;
  if ((*kind)->resolve) (*kind)->resolve(VersionOf(elector), settings);
  settings.on_loss = settings.on_loss.value_or((*kind)->on_loss);
  return settings;
}

}  // namespace tenure::model
