#include "lib/kube/server_url.h"

#include <arpa/inet.h>
#include <curl/curl.h>

#include <memory>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace tenure::kube {
namespace {

std::string Part(CURLU* url, CURLUPart part, unsigned flags = 0) {
  char* text = nullptr;
  if (curl_url_get(url, part, &text, flags) != CURLUE_OK) return "";
  std::string copy = text;
  curl_free(text);
  return copy;
}

bool IsLoopback(const std::string& host) {
  in_addr address{};
  return host == "localhost" || host == "[::1]" ||
         (inet_pton(AF_INET, host.c_str(), &address) == 1 &&
          ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET);
}

}  // namespace

// The messages do not quote the URL, which may hold a password.
absl::StatusOr<ServerUrl> ParseServerUrl(const Cluster& cluster) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> owner(
      curl_url(), curl_url_cleanup);
  CURLU* const url = owner.get();
  if (const CURLUcode code = curl_url_set(
          url, CURLUPART_URL, cluster.server.c_str(), CURLU_DEFAULT_SCHEME)) {
    return absl::InvalidArgumentError(
        absl::StrCat("server is not a URL: ", curl_url_strerror(code)));
  }
  const std::string scheme = Part(url, CURLUPART_SCHEME);
  if (scheme != "https" && scheme != "http") {
    return absl::InvalidArgumentError("server must start with https://");
  }
  for (const CURLUPart part : {CURLUPART_USER, CURLUPART_PASSWORD,
                               CURLUPART_QUERY, CURLUPART_FRAGMENT}) {
    if (!Part(url, part).empty()) {
      return absl::InvalidArgumentError(
          "server must have no user, password, query or fragment");
    }
  }
  const std::string host = Part(url, CURLUPART_HOST);
  ServerUrl result{.tls = scheme == "https", .loopback = IsLoopback(host)};
  if (result.tls && !cluster.tls_server_name.empty()) {
    result.address =
        absl::StrCat(host, ":", Part(url, CURLUPART_PORT, CURLU_DEFAULT_PORT));
    if (curl_url_set(url, CURLUPART_HOST, cluster.tls_server_name.c_str(), 0)) {
      return absl::InvalidArgumentError("tls-server-name is not a host name");
    }
  }
  result.base = Part(url, CURLUPART_URL);
  while (absl::EndsWith(result.base, "/")) result.base.pop_back();
  return result;
}

}  // namespace tenure::kube
