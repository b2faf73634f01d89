#include "model/electors/registry.h"

#include <algorithm>
#include <cstddef>
#include <limits>
#include <optional>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "lib/os/spelling.h"
#include "lib/os/status_macros.h"
#include "model/electors/multi_lock.h"
#include "model/electors/version.h"
#include "model/scenario/scenario.h"

// One line for each model. Its file defines the function.
#define TENURE_BUILT_IN_ELECTORS(X) \
  X(TenureKind)                     \
  X(ClientGoKind)                   \
  X(ControllerRuntimeKind)          \
  X(KubeSchedulerKind)              \
  X(KubeControllerManagerKind)      \
  X(Fabric8Kind)                    \
  X(PythonKind)                     \
  X(RayKind)                        \
  X(OperatorSdkKind)                \
  X(OperatorLibKind)                \
  X(SpringCloudKind)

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

// Versions whose model has the same switches as one that docs/testing.md
// compares with its library. A `last` with no patch number takes in them all.
struct Checked {
  std::string name;
  std::string first;
  std::string last;
};

std::vector<Checked>& CheckedModels() {
  static auto* const checked = [] {
    auto* const all =
        new std::vector<Checked>{{"client-go", "0.17", "0.17.13"},
                                 {"client-go", "0.18.18", "0.18"},
                                 {"client-go", "0.19.5", "0.19"},
                                 {"controller-runtime", "0.25", "0.25"},
                                 {"fabric8", "6.7.2", "6.8"},
                                 {"fabric8", "7.0", "7.4"},
                                 {"fabric8", "7.7", "8.0"},
                                 {"python", "35", "35"},
                                 {"python", "37", "37"}};
    // Kubernetes 1.N is built on client-go 0.N.
    for (const auto& [first, last] :
         {std::pair("20", "25"), {"27", "29"}, {"31", "31"}, {"34", "37"}}) {
      for (const auto& [name, major] : {std::pair("client-go", "0."),
                                        {"kube-scheduler", "1."},
                                        {"kube-controller-manager", "1."}}) {
        all->push_back(
            {name, absl::StrCat(major, first), absl::StrCat(major, last)});
      }
    }
    all->push_back({"client-go", "0.38", "0.38"});
    return all;
  }();
  return *checked;
}

bool Covers(const Checked& checked, const std::string& version) {
  const std::optional<LibraryVersion> parsed = ParseLibraryVersion(version);
  // Python's versions are one number, and none means 35.
  if (!parsed) return checked.first == (version.empty() ? "35" : version);
  LibraryVersion last = *ParseLibraryVersion(checked.last);
  if (std::ranges::count(checked.last, '.') == 1) {
    last.patch = std::numeric_limits<int>::max();
  }
  return *parsed >= *ParseLibraryVersion(checked.first) && *parsed <= last;
}

std::string VersionOf(const std::string& elector) {
  const size_t at = elector.find('@');
  return at == std::string::npos ? "" : elector.substr(at + 1);
}

absl::Status CheckFeatures(const ElectorKind& kind,
                           const Candidate& candidate) {
  if (kind.judges_by_pod && !candidate.pod) {
    return absl::InvalidArgumentError(
        kind.name +
        " ties leadership to a pod, so the candidate needs `pod {}`");
  }
  if (!kind.is_client_go &&
      (candidate.second_lease || candidate.settings.coordinated)) {
    return absl::InvalidArgumentError(absl::StrCat(
        candidate.second_lease ? "second_lease_name" : "coordinated",
        " is for client-go and what is built on it, not for ", kind.name));
  }
  if (candidate.second_lease == candidate.lease) {
    return absl::InvalidArgumentError(
        "second_lease_name is the same as lease_name");
  }
  return absl::OkStatus();
}

}  // namespace

const std::vector<ElectorKind>& ElectorKinds() { return MutableKinds(); }

bool RegisterElector(ElectorKind kind) {
  std::erase_if(MutableKinds(),
                [&](const ElectorKind& old) { return old.name == kind.name; });
  std::erase_if(CheckedModels(),
                [&](const Checked& old) { return old.name == kind.name; });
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
      "unknown elector \"", elector, "\"", os::DidYouMean(name, names),
      " (there are: ", absl::StrJoin(offers, ", "), ")"));
}

absl::StatusOr<ElectorFactory> PrepareElector(const std::string& elector,
                                              const ElectorSettings& settings) {
  TENURE_ASSIGN_OR_RETURN(const ElectorKind* kind, FindElector(elector));
  if (settings.on_loss == OnLoss::kPause && !kind->can_pause) {
    return absl::InvalidArgumentError(absl::StrCat(
        kind->name,
        " cannot pause: on_loss: PAUSE is for tenure and client-go@0.38"));
  }
  return kind->prepare(VersionOf(elector), settings);
}

std::string CheckedVersions(const std::string& name) {
  std::vector<std::string> ranges;
  for (const auto& [model, first, last] : CheckedModels()) {
    if (model != name) continue;
    // "0.18.18 to 0.18" would read backwards.
    const char* patches = first.starts_with(last + ".") ? ".x" : "";
    ranges.push_back(
        first == last ? first : absl::StrCat(first, " to ", last, patches));
  }
  return absl::StrJoin(ranges, ", ");
}

bool IsUncheckedModel(const std::string& elector) {
  const std::string name = elector.substr(0, elector.find('@'));
  return name != "tenure" &&
         std::ranges::none_of(CheckedModels(), [&](const Checked& checked) {
           return checked.name == name && Covers(checked, VersionOf(elector));
         });
}

absl::Status PrepareCandidate(Candidate& candidate) {
  TENURE_ASSIGN_OR_RETURN(const ElectorKind* kind,
                          FindElector(candidate.elector));
  TENURE_RETURN_IF_ERROR(CheckFeatures(*kind, candidate));
  candidate.settings.work_start_time = candidate.work.start_time.high;
  candidate.settings.unchecked_stop_time =
      candidate.work.step_time + (candidate.work.checks_term
                                      ? Duration(0)
                                      : candidate.work.stop_time.high);
  TENURE_ASSIGN_OR_RETURN(
      candidate.factory, PrepareElector(candidate.elector, candidate.settings));
  if (candidate.second_lease) {
    candidate.factory = WithMultiLock(candidate.factory);
  }
  candidate.identity_is_pod_name =
      kind->judges_by_pod || (candidate.pod && candidate.pod->name_as_identity);
  candidate.may_have_token = !kind->is_client_go && !kind->judges_by_pod;
  candidate.lock_dies_with_pod = kind->lock_dies_with_pod;
  candidate.watches_own_pod = kind->watches_own_pod;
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
