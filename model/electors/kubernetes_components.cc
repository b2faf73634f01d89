// Presets: client-go as Kubernetes' own components set it up.

#include <optional>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "model/electors/registry.h"
#include "model/electors/version.h"

namespace tenure::model {
namespace {

// Kubernetes 1.N is built on client-go 0.N.
constexpr int kOldest = 20;
constexpr int kNewest = 37;
constexpr int kHalvesTheTimeoutFrom = 21;
constexpr int kSchedulerReleasesFrom = 22;

ElectorKind Preset(const std::string& name, std::string summary,
                   std::optional<int> releases_from) {
  const std::string versions = absl::StrCat("1.", kOldest, " to 1.", kNewest);
  const auto resolve = [releases_from](const std::string& version,
                                       ElectorSettings& settings) {
    const int minor =
        ParseLibraryVersion(version).value_or(LibraryVersion{}).minor;
    settings.release =
        settings.release.value_or(releases_from && minor >= *releases_from);
    settings.request_timeout = settings.request_timeout.value_or(
        minor < kHalvesTheTimeoutFrom ? settings.renew_deadline
                                      : HalfTheDeadline(settings));
  };
  const auto prepare =
      [=](const std::string& version,
          ElectorSettings settings) -> absl::StatusOr<ElectorFactory> {
    const std::optional<LibraryVersion> parsed = ParseLibraryVersion(version);
    if (!parsed || parsed->major != 1 || parsed->minor < kOldest ||
        parsed->minor > kNewest) {
      return absl::InvalidArgumentError(
          absl::StrCat("there is no preset for ", name, " \"", version,
                       "\": write ", name, "@", versions));
    }
    resolve(version, settings);
    return PrepareElector(absl::StrCat("client-go@0.", parsed->minor),
                          settings);
  };
  return {.name = name,
          .versions = versions,
          .summary = std::move(summary),
          .prepare = prepare,
          .resolve = resolve,
          .ignored_fields = TenuresFieldsAnd({"shutdown_grace"}),
          .expiry = Expiry::kFromFirstSightOfSecond,
          .is_preset = true,
          .is_client_go = true};
}

}  // namespace

ElectorKind KubeSchedulerKind() {
  return Preset(
      "kube-scheduler",
      "client-go with a timeout of half the deadline; releases from 1.22",
      kSchedulerReleasesFrom);
}

ElectorKind KubeControllerManagerKind() {
  return Preset("kube-controller-manager",
                "client-go with a timeout of half the deadline; no release",
                std::nullopt);
}

}  // namespace tenure::model
