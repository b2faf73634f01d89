// Any text is either refused with the file's name, or names a usable server.

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "lib/kube/kubeconfig.h"
#include "lib/kube/server_url.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  constexpr char kPath[] = "/fuzz/config";
  tenure::kube::Kubeconfig kubeconfig;
  absl::Status status = kubeconfig.Add(
      std::string(reinterpret_cast<const char*>(data), size), kPath);
  if (status.ok()) {
    const auto config = kubeconfig.Resolve("");
    if (config.ok() && !tenure::kube::ParseServerUrl(config->cluster).ok()) {
      std::abort();
    }
    status = config.status();
  }
  if (!status.ok() && !absl::StartsWith(status.message(), kPath)) std::abort();
  return 0;
}
