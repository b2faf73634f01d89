#include "lib/kube/credentials.h"

#include <openssl/err.h>
#include <openssl/pem.h>

#include <algorithm>
#include <chrono>
#include <tuple>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "lib/kube/exec_plugin.h"

namespace tenure::kube {
namespace {

// The kubelet replaces a token with at least two minutes of its life left.
constexpr Duration kFilePeriod = std::chrono::minutes(1);
// The wait after a failed fetch doubles from the one to the other.
constexpr Duration kMinRetryDelay = std::chrono::seconds(1);
constexpr Duration kMaxRetryDelay = std::chrono::seconds(5);
constexpr Duration kMinPluginPeriod = std::chrono::seconds(1);

bool IsCertificate(const std::string& pem) {
  BIO* bio = BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size()));
  // Without a callback, OpenSSL would ask the terminal for a password.
  X509* certificate = PEM_read_bio_X509_AUX(
      bio, nullptr, [](char*, int, int, void*) { return -1; }, nullptr);
  const bool parsed = certificate != nullptr;
  X509_free(certificate);
  BIO_free(bio);
  ERR_clear_error();
  return parsed;
}

// Go passes over a broken certificate, where libcurl refuses the whole bundle.
std::string UsableCertificates(const std::string& bundle) {
  constexpr char kBegin[] = "-----BEGIN ";
  std::string usable;
  for (const absl::string_view rest : absl::StrSplit(bundle, kBegin)) {
    const std::string block = absl::StrCat(kBegin, rest);
    if (IsCertificate(block)) usable += block;
  }
  return usable;
}

absl::Status ReadMaterials(const ClusterConfig& config, Credentials& out) {
  for (const auto& [material, text, is_pem] :
       {std::tuple(&config.user.token, &out.token, false),
        std::tuple(&config.user.certificate, &out.certificate, true),
        std::tuple(&config.user.key, &out.key, true),
        std::tuple(&config.cluster.authority, &out.authority, true)}) {
    *text = material->text;
    if (material->path.empty()) continue;
    absl::StatusOr<std::string> file = os::ReadFile(material->path);
    if (!file.ok()) return file.status();
    if (absl::StripAsciiWhitespace(*file).empty()) {
      return absl::InvalidArgumentError(material->path + ": the file is empty");
    }
    if (is_pem && !absl::StrContains(*file, "-----BEGIN ")) {
      return absl::InvalidArgumentError(material->path + ": not a PEM file");
    }
    *text = *std::move(file);
    out.refresh_at = os::MonoNow() + kFilePeriod;
  }
  if (out.authority.empty()) return absl::OkStatus();
  out.authority = UsableCertificates(out.authority);
  // An empty authority would mean the system's.
  if (out.authority.empty()) {
    const std::string& path = config.cluster.authority.path;
    return absl::InvalidArgumentError(
        absl::StrCat(path.empty() ? "certificate-authority-data" : path,
                     ": no certificate in it can be read"));
  }
  return absl::OkStatus();
}

absl::StatusOr<Credentials> ReadFiles(const ClusterConfig& config) {
  Credentials result;
  if (absl::Status status = ReadMaterials(config, result); !status.ok()) {
    return absl::Status(status.code(), absl::StrCat(status.message(), " (for ",
                                                    config.origin, ")"));
  }
  return result;
}

// As in client-go, a token or certificate that is given outranks the plugin.
bool UsesPlugin(const User& user) {
  return user.plugin && user.token.empty() && user.key.empty();
}

// Reads the files and runs the plugin. Blocks.
absl::StatusOr<Credentials> FetchCredentials(const ClusterConfig& config,
                                             const os::Notifier& cancel) {
  absl::StatusOr<Credentials> files = ReadFiles(config);
  if (!files.ok()) return files.status();
  Credentials result = *std::move(files);
  if (UsesPlugin(config.user)) {
    const absl::StatusOr<PluginCredential> issued = RunPlugin(
        *config.user.plugin, config.cluster, result.authority, cancel);
    if (!issued.ok()) return issued.status();
    result.token = issued->token;
    result.certificate = issued->certificate;
    result.key = issued->key;
    result.refresh_at =
        issued->lifetime ? os::MonoNow() + std::max(*issued->lifetime / 5 * 4,
                                                    kMinPluginPeriod)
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

}  // namespace

CredentialCache::CredentialCache(ClusterConfig config)
    : config_(std::move(config)) {}

// Destroying `fetch_` then waits for its thread.
CredentialCache::~CredentialCache() { cancel_.Notify(); }

absl::Status CredentialCache::Load() {
  if (UsesPlugin(config_.user)) {
    absl::Status status = ReadFiles(config_).status();
    status.Update(CheckInstalled(*config_.user.plugin));
    current_.refresh_at = MonoTime();
    return status;
  }
  absl::StatusOr<Credentials> fetched = FetchCredentials(config_, cancel_);
  if (!fetched.ok()) return fetched.status();
  current_ = *std::move(fetched);
  loaded_ = true;
  return absl::OkStatus();
}

std::string CredentialCache::FitForLog(const std::string& text) const {
  constexpr size_t kMaxLength = 400;
  const std::string& token = current_.token;
  std::string line =
      token.empty() ? text : absl::StrReplaceAll(text, {{token, "[token]"}});
  if (line.size() > kMaxLength) line.erase(kMaxLength).append("...");
  std::ranges::replace_if(line, absl::ascii_iscntrl, ' ');
  return line;
}

void CredentialCache::Refresh() {
  if (refreshing()) return;
  fetch_ = std::async(std::launch::async, [this] {
    absl::StatusOr<Credentials> fetched = FetchCredentials(config_, cancel_);
    done_.Notify();
    return fetched;
  });
}

absl::Status CredentialCache::Finish() {
  done_.Clear();
  absl::StatusOr<Credentials> fetched = fetch_.get();
  if (!fetched.ok()) {
    retry_delay_ = std::clamp(2 * retry_delay_, kMinRetryDelay, kMaxRetryDelay);
    current_.refresh_at = os::MonoNow() + retry_delay_;
    return fetched.status();
  }
  retry_delay_ = Duration(0);
  loaded_ = true;
  current_ = *std::move(fetched);
  return absl::OkStatus();
}

}  // namespace tenure::kube
