#include "lib/kube/credentials.h"

#include <algorithm>
#include <chrono>
#include <future>
#include <string>
#include <tuple>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "lib/kube/exec_plugin.h"

namespace tenure::kube {
namespace {

// The kubelet replaces a token with at least two minutes of its life left.
constexpr Duration kFilePeriod = std::chrono::minutes(1);
constexpr Duration kAfterFailure = std::chrono::seconds(5);
constexpr Duration kShortestPluginPeriod = std::chrono::seconds(1);

absl::Status ReadMaterials(const ClusterConfig& config, Credentials& out) {
  for (const auto& [material, text, is_pem] :
       {std::tuple(&config.user.token, &out.token, false),
        std::tuple(&config.user.certificate, &out.certificate, true),
        std::tuple(&config.user.key, &out.key, true),
        std::tuple(&config.cluster.authority, &out.authority, true)}) {
    *text = material->text;
    if (material->path.empty()) continue;
    absl::StatusOr<std::string> file = ReadFile(material->path);
    if (!file.ok()) return file.status();
    if (absl::StripAsciiWhitespace(*file).empty()) {
      return absl::InvalidArgumentError(material->path + ": the file is empty");
    }
    if (is_pem && !absl::StrContains(*file, "-----BEGIN ")) {
      return absl::InvalidArgumentError(material->path + ": not a PEM file");
    }
    *text = *std::move(file);
    out.refresh_at = MonoNow() + kFilePeriod;
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Credentials> FetchCredentials(const ClusterConfig& config,
                                             const Bell& cancel) {
  Credentials result;
  if (absl::Status status = ReadMaterials(config, result); !status.ok()) {
    return absl::Status(status.code(), absl::StrCat(status.message(), " (for ",
                                                    config.origin, ")"));
  }
  // As in client-go, a token or certificate that is given outranks the plugin.
  if (config.user.plugin && result.token.empty() && result.key.empty()) {
    const absl::StatusOr<PluginCredential> issued = RunPlugin(
        *config.user.plugin, config.cluster, result.authority, cancel);
    if (!issued.ok()) return issued.status();
    result.token = issued->token;
    result.certificate = issued->certificate;
    result.key = issued->key;
    result.refresh_at = issued->lifetime
                            ? MonoNow() + std::max(*issued->lifetime / 5 * 4,
                                                   kShortestPluginPeriod)
                            : kNever;
  }
  absl::StripAsciiWhitespace(&result.token);
  // A line break would start a header of the token's choosing.
  if (!std::ranges::all_of(result.token, absl::ascii_isgraph)) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the token of ", config.origin,
        " has a space, a line break or a character that is not ASCII"));
  }
  return result;
}

CredentialCache::CredentialCache(ClusterConfig config)
    : config_(std::move(config)) {}

// Destroying `fetch_` then waits for its thread.
CredentialCache::~CredentialCache() { cancel_.Ring(); }

absl::Status CredentialCache::Load() {
  absl::StatusOr<Credentials> fetched = FetchCredentials(config_, cancel_);
  if (!fetched.ok()) return fetched.status();
  current_ = *std::move(fetched);
  return absl::OkStatus();
}

void CredentialCache::Refresh() {
  if (refreshing()) return;
  fetch_ = std::async(std::launch::async, [this] {
    absl::StatusOr<Credentials> fetched = FetchCredentials(config_, cancel_);
    done_.Ring();
    return fetched;
  });
}

absl::Status CredentialCache::Finish() {
  done_.Clear();
  absl::StatusOr<Credentials> fetched = fetch_.get();
  if (!fetched.ok()) {
    current_.refresh_at = MonoNow() + kAfterFailure;
    return fetched.status();
  }
  current_ = *std::move(fetched);
  return absl::OkStatus();
}

}  // namespace tenure::kube
