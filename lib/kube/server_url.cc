#include "lib/kube/server_url.h"

#include <curl/curl.h>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "lib/kube/url.h"

namespace tenure::kube {

// The messages do not quote the URL, which may hold a password.
absl::StatusOr<ServerUrl> ParseServerUrl(const Cluster& cluster) {
  Url url;
  if (const CURLUcode code =
          url.Set(CURLUPART_URL, cluster.server, CURLU_DEFAULT_SCHEME)) {
    return absl::InvalidArgumentError(
        absl::StrCat("server is not a URL: ", curl_url_strerror(code)));
  }
  const std::string scheme = url.Get(CURLUPART_SCHEME);
  if (scheme != "https" && scheme != "http") {
    return absl::InvalidArgumentError("server must start with https://");
  }
  for (const CURLUPart part : {CURLUPART_USER, CURLUPART_PASSWORD,
                               CURLUPART_QUERY, CURLUPART_FRAGMENT}) {
    if (!url.Get(part).empty()) {
      return absl::InvalidArgumentError(
          "server must have no user, password, query or fragment");
    }
  }
  const std::string host = url.Get(CURLUPART_HOST);
  ServerUrl result{.host = absl::AsciiStrToLower(
                       absl::StripSuffix(absl::StripPrefix(host, "["), "]")),
                   .port = url.Get(CURLUPART_PORT, CURLU_DEFAULT_PORT),
                   .tls = scheme == "https"};
  if (result.tls && !cluster.tls_server_name.empty()) {
    result.address = absl::StrCat(host, ":", result.port);
    if (url.Set(CURLUPART_HOST, cluster.tls_server_name)) {
      return absl::InvalidArgumentError("tls-server-name is not a host name");
    }
  }
  result.base = url.Get(CURLUPART_URL);
  while (absl::EndsWith(result.base, "/")) result.base.pop_back();
  return result;
}

}  // namespace tenure::kube
