#include "lib/kube/proxy.h"

#include <arpa/inet.h>
#include <curl/curl.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdint>
#include <optional>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "lib/kube/url.h"
#include "lib/os/posix.h"

namespace tenure::kube {
namespace {

struct Scheme {
  const char* name;
  const char* for_libcurl;
  // libcurl would take 1080 for an HTTP proxy.
  const char* default_port;
};
constexpr std::array<Scheme, 6> kSchemes = {{
    {"http", "http", "80"},
    {"https", "https", "443"},
    // Go always leaves the name lookup to the proxy.
    {"socks5", "socks5h", "1080"},
    {"socks5h", "socks5h", "1080"},
    {"socks4", "socks4", "1080"},
    {"socks4a", "socks4a", "1080"},
}};

// An IPv4 address is kept as ::ffff:a.b.c.d.
using Address = std::array<uint8_t, sizeof(in6_addr)>;
constexpr int kIpv6Bits = 128;
constexpr int kIpv4Bits = 32;

std::optional<Address> ParseAddress(const std::string& text) {
  const std::string ipv6 =
      absl::StrContains(text, ':') ? text : "::ffff:" + text;
  Address address{};
  if (inet_pton(AF_INET6, ipv6.c_str(), address.data()) != 1) return {};
  return address;
}

// `range` is in CIDR notation. As in Go, ::/0 holds no IPv4 address.
bool InRange(const std::string& host, const std::string& range) {
  const std::pair<std::string, std::string> parts =
      absl::StrSplit(range, absl::MaxSplits('/', 1));
  const bool is_ipv6 = absl::StrContains(parts.first, ':');
  const int width = is_ipv6 ? kIpv6Bits : kIpv4Bits;
  const std::optional<Address> address = ParseAddress(host);
  const std::optional<Address> base = ParseAddress(parts.first);
  int prefix = 0;
  if (!address || !base || is_ipv6 != absl::StrContains(host, ':') ||
      !absl::SimpleAtoi(parts.second, &prefix) || prefix < 0 ||
      prefix > width) {
    return false;
  }
  for (int bit = 0; bit < kIpv6Bits - width + prefix; ++bit) {
    const int difference = (*address)[bit / CHAR_BIT] ^ (*base)[bit / CHAR_BIT];
    if ((difference & (0x80 >> bit % CHAR_BIT)) != 0) return false;
  }
  return true;
}

// The port is empty if there is none, as in a bare IPv6 address.
std::pair<std::string, std::string> SplitHostAndPort(const std::string& text) {
  if (absl::StartsWith(text, "[")) {
    const std::string inner = text.substr(1);
    return absl::StrSplit(inner, absl::MaxSplits("]:", 1));
  }
  if (std::ranges::count(text, ':') != 1) return {text, ""};
  return absl::StrSplit(text, ':');
}

bool Matches(const ServerUrl& server, const std::string& entry) {
  if (entry == "*") return true;
  if (absl::StrContains(entry, '/')) return InRange(server.host, entry);
  const auto [host, port] = SplitHostAndPort(entry);
  if (host.empty() || (!port.empty() && port != server.port)) return false;
  if (const std::optional<Address> address = ParseAddress(server.host)) {
    return address == ParseAddress(host);
  }
  if (absl::StartsWith(host, "*.") || absl::StartsWith(host, ".")) {
    return absl::EndsWith(server.host, absl::StripPrefix(host, "*"));
  }
  return server.host == host || absl::EndsWith(server.host, "." + host);
}

bool IsLoopback(const std::string& host) {
  return host == "localhost" || InRange(host, "127.0.0.0/8") ||
         InRange(host, "::1/128");
}

// The upper-case name, unless that variable is empty.
std::string VariableInUse(const std::string& upper) {
  return os::Environment(upper.c_str()).empty() ? absl::AsciiStrToLower(upper)
                                                : upper;
}

// Go ends the password at the last "@", and libcurl at the first.
std::string EscapeCredentials(const std::string& text) {
  const size_t at = text.rfind('@');
  if (at == std::string::npos) return text;
  return absl::StrReplaceAll(text.substr(0, at), {{"@", "%40"}}) +
         text.substr(at);
}

std::string SystemAuthorities() {
  const char* path = curl_version_info(CURLVERSION_NOW)->cainfo;
  return path == nullptr ? "" : os::ReadFile(path).value_or("");
}

}  // namespace

absl::StatusOr<Proxy> ParseProxy(const std::string& text) {
  Url url;
  const std::string whole =
      absl::StrContains(text, "://") ? text : "http://" + text;
  if (const CURLUcode code = url.Set(CURLUPART_URL, EscapeCredentials(whole),
                                     CURLU_NON_SUPPORT_SCHEME)) {
    return absl::InvalidArgumentError(
        absl::StrCat("is not a URL: ", curl_url_strerror(code)));
  }
  const std::string name = url.Get(CURLUPART_SCHEME);
  for (const Scheme& scheme : kSchemes) {
    if (name != scheme.name) continue;
    url.Set(CURLUPART_SCHEME, scheme.for_libcurl, CURLU_NON_SUPPORT_SCHEME);
    if (url.Get(CURLUPART_PORT).empty()) {
      url.Set(CURLUPART_PORT, scheme.default_port);
    }
    return Proxy{.url = url.Get(CURLUPART_URL), .tls = name == "https"};
  }
  return absl::UnimplementedError(
      "must start with http://, https:// or socks5://");
}

bool IsExemptFromProxy(const ServerUrl& server, const std::string& no_proxy) {
  for (const absl::string_view entry : absl::StrSplit(no_proxy, ',')) {
    if (Matches(server,
                absl::AsciiStrToLower(absl::StripAsciiWhitespace(entry)))) {
      return true;
    }
  }
  return false;
}

absl::StatusOr<Proxy> ChooseProxy(const Cluster& cluster,
                                  const ServerUrl& server) {
  std::string source = "proxy-url";
  std::string text = cluster.proxy_url;
  if (text.empty() && !IsLoopback(server.host) &&
      !IsExemptFromProxy(server,
                         os::Environment(VariableInUse("NO_PROXY").c_str()))) {
    source = VariableInUse(server.tls ? "HTTPS_PROXY" : "HTTP_PROXY");
    // In a CGI program, whoever sends the request can set HTTP_PROXY.
    if (!server.tls && !os::Environment("REQUEST_METHOD").empty()) {
      source = "http_proxy";
    }
    text = os::Environment(source.c_str());
  }
  if (text.empty()) return Proxy{};
  absl::StatusOr<Proxy> proxy = ParseProxy(text);
  // Go takes a variable that is not a URL to be unset.
  if (cluster.proxy_url.empty() && absl::IsInvalidArgument(proxy.status())) {
    return Proxy{};
  }
  if (!proxy.ok()) {
    return absl::InvalidArgumentError(
        absl::StrCat(source, " ", proxy.status().message()));
  }
  if (proxy->tls) proxy->system_authorities = SystemAuthorities();
  return proxy;
}

absl::StatusOr<ServerUrl> RouteToServer(const ClusterConfig& config) {
  absl::StatusOr<ServerUrl> url = ParseServerUrl(config.cluster);
  if (!url.ok()) {
    return absl::InvalidArgumentError(
        absl::StrCat(config.origin, ": ", url.status().message()));
  }
  absl::StatusOr<Proxy> proxy = ChooseProxy(config.cluster, *url);
  if (!proxy.ok()) return proxy.status();
  url->proxy = *std::move(proxy);
  return url;
}

}  // namespace tenure::kube
