#include "model/hosts/credential_files.h"

#include <sys/stat.h>

#include <cerrno>

#include "absl/strings/str_cat.h"
#include "lib/os/posix.h"
#include "lib/os/status_macros.h"
#include "nlohmann/json.hpp"

namespace tenure::model {
namespace {

// JSON, which is also YAML.
std::string Kubeconfig(const Variables& variables) {
  using nlohmann::json;
  constexpr char kName[] = "tenure-live";
  const auto named = [&](const char* kind, const json& value) {
    return json::array({{{"name", kName}, {kind, value}}});
  };
  const json config = {
      {"apiVersion", "v1"},
      {"kind", "Config"},
      {"clusters",
       named("cluster", {{"server", variables.at("SERVER")},
                         {"certificate-authority", variables.at("CA_FILE")}})},
      {"users", named("user", {{"tokenFile", variables.at("TOKEN_FILE")}})},
      {"contexts",
       named("context", {{"cluster", kName},
                         {"user", kName},
                         {"namespace", variables.at("NAMESPACE")}})},
      {"current-context", kName}};
  return config.dump(-1, ' ', false, json::error_handler_t::replace);
}

// Not durable: the loop cannot wait for the disk.
absl::Status WriteFile(const std::string& path, const std::string& text) {
  if (os::ReplaceFile(path, text, /*durable=*/false)) return absl::OkStatus();
  return absl::UnavailableError(
      absl::StrCat("cannot write ", path, ": ", os::ErrnoText(errno)));
}

}  // namespace

absl::StatusOr<Variables> CredentialFiles::Write(
    int port, const std::string& certificate_pem,
    const std::string& space) const {
  const std::string account = service_account();
  // A failure shows when a file is written there.
  mkdir(account.c_str(), S_IRWXU);
  Variables variables = {{"KUBECONFIG", folder_ + "/kubeconfig"},
                         {"CA_FILE", account + "/ca.crt"},
                         {"TOKEN_FILE", account + "/token"},
                         {"NAMESPACE", space},
                         {"SERVER", absl::StrCat("https://127.0.0.1:", port)}};
  TENURE_RETURN_IF_ERROR(WriteFile(account + "/namespace", space));
  TENURE_RETURN_IF_ERROR(WriteFile(variables["CA_FILE"], certificate_pem));
  TENURE_RETURN_IF_ERROR(
      WriteFile(variables["KUBECONFIG"], Kubeconfig(variables)));
  return variables;
}

absl::StatusOr<std::string> CredentialFiles::IssueToken() {
  std::string token = absl::StrCat("token-", ++tokens_issued_);
  TENURE_RETURN_IF_ERROR(WriteFile(service_account() + "/token", token));
  return token;
}

}  // namespace tenure::model
