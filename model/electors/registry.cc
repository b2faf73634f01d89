#include "model/electors/registry.h"

#include <cstddef>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "lib/os/status_macros.h"
#include "model/scenario/scenario.h"
#include "sim/spelling.h"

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
  if (settings.on_loss == OnLoss::kPause && !kind->can_pause) {
    return absl::InvalidArgumentError(absl::StrCat(
        kind->name, " cannot pause: on_loss: PAUSE is for client-go@0.38"));
  }
  return kind->prepare(VersionOf(elector), settings);
}

absl::Status PrepareCandidate(Candidate& candidate) {
  TENURE_ASSIGN_OR_RETURN(const ElectorKind* kind,
                          FindElector(candidate.elector));
  candidate.settings.work_start_time = candidate.work.start_time.high;
  candidate.settings.unchecked_stop_time =
      candidate.work.step_time + (candidate.work.checks_term
                                      ? Duration(0)
                                      : candidate.work.stop_time.high);
  TENURE_ASSIGN_OR_RETURN(
      candidate.factory, PrepareElector(candidate.elector, candidate.settings));
  candidate.on_loss = candidate.settings.on_loss.value_or(kind->on_loss);
  // An elector that pauses finishes only when it has lost for good.
  if (candidate.on_loss == OnLoss::kPause) candidate.on_loss = OnLoss::kExit;
  candidate.makes_promises = kind->makes_promises;
  // Tenure's elector releases after a loss whatever the setting.
  candidate.may_release = kind->makes_promises ||
                          ResolveSettings(candidate.elector, candidate.settings)
                              .release.value_or(true);
  return absl::OkStatus();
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
