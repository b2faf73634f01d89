#include "tools/exec/status_server.h"

#include <netdb.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <cstdint>
#include <deque>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"

namespace tenure::exec {
namespace {

constexpr size_t kMostClients = 64;
constexpr size_t kLongestRequest = 16384;
constexpr Duration kClientTime = std::chrono::seconds(10);

std::string Label(const char* name, const std::string& value) {
  return absl::StrCat(
      name, "=\"",
      absl::StrReplaceAll(value,
                          {{"\\", "\\\\"}, {"\"", "\\\""}, {"\n", "\\n"}}),
      "\"");
}

// Returns an invalid descriptor, with errno set, on failure.
kube::Fd Bind(const std::string& host, int port) {
  const addrinfo hints{.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (getaddrinfo(host.c_str(), absl::StrCat(port).c_str(), &hints, &found)) {
    errno = EADDRNOTAVAIL;
    return {};
  }
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(found,
                                                                 freeaddrinfo);
  kube::Fd listener(
      socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  const int on = 1;
  const int off = 0;
  setsockopt(listener.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  setsockopt(listener.get(), IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof off);
  if (bind(listener.get(), found->ai_addr, found->ai_addrlen) != 0 ||
      listen(listener.get(), kMostClients) != 0) {
    return {};
  }
  return listener;
}

}  // namespace

absl::StatusOr<kube::Fd> Listen(const std::string& address) {
  const size_t colon = address.rfind(':');
  int port = 0;
  if (colon == std::string::npos ||
      !absl::SimpleAtoi(address.substr(colon + 1), &port) || port < 1 ||
      port > UINT16_MAX) {
    return absl::InvalidArgumentError(absl::StrCat(
        "\"", address, "\" is not IP:PORT or :PORT, with a port up to 65535"));
  }
  std::string host = address.substr(0, colon);
  if (absl::StartsWith(host, "[") && absl::EndsWith(host, "]")) {
    host = host.substr(1, host.size() - 2);
  }
  if (host == "localhost") host = "127.0.0.1";
  kube::Fd listener = Bind(host.empty() ? "::" : host, port);
  if (!listener.valid() && host.empty()) listener = Bind("0.0.0.0", port);
  if (listener.valid()) return listener;
  return absl::InvalidArgumentError(
      absl::StrCat("cannot listen on ", address, ": ", kube::ErrnoText(errno)));
}

std::string MetricsPage(const LeaderElector& elector) {
  const ElectorCounters counters = elector.counters();
  // Without the random suffix, which would make new series at every restart.
  const std::string holder = elector.identity();
  const std::string identity = holder.substr(0, holder.rfind('_'));
  const std::string labels = absl::StrCat(Label("lease", elector.lease()), ",",
                                          Label("identity", identity));
  std::string page;
  const auto describe = [&page](const char* name, const char* help) {
    absl::StrAppend(&page, "# HELP ", name, " ", help, "\n# TYPE ", name,
                    absl::EndsWith(name, "_total") ? " counter\n" : " gauge\n");
  };
  const auto add = [&](const char* name, const char* help, uint64_t value) {
    describe(name, help);
    absl::StrAppend(&page, name, "{", labels, "} ", value, "\n");
  };
  add("tenure_leading", "1 while the term is valid.", elector.leading());
  add("tenure_healthy", "1 while /healthz is OK.", elector.health().ok());
  add("tenure_terms_total", "Terms started.", counters.terms);
  add("tenure_losses_total", "Terms lost.", counters.losses);
  add("tenure_renewals_total", "Successful renewals.", counters.renewals);
  add("tenure_requests_total", "Requests sent.", counters.requests);
  add("tenure_failed_requests_total", "Requests that ended in an error.",
      counters.failed_requests);
  add("tenure_watch_events_total", "Watch events seen.", counters.watch_events);
  add("tenure_leader_changes_total", "New holders seen.",
      counters.leader_changes);
  describe("tenure_rare_paths_total", "Rare paths that the elector took.");
  for (size_t i = 0; i < kProbeNames.size(); ++i) {
    absl::StrAppend(&page, "tenure_rare_paths_total{", labels, ",",
                    Label("path", std::string(kProbeNames[i])), "} ",
                    counters.rare_paths[i], "\n");
  }
  return page;
}

struct StatusServer::Client {
  kube::Fd socket;
  MonoTime deadline;
  std::string request;
  std::string unsent;
};

StatusServer::StatusServer(kube::Fd listener, const LeaderElector& elector)
    : listener_(std::move(listener)),
      elector_(elector),
      thread_([this] { Serve(); }) {}

StatusServer::~StatusServer() {
  stop_.Ring();
  thread_.join();
}

void StatusServer::Serve() {
  std::deque<Client> clients;  // The oldest first.
  while (true) {
    std::vector<pollfd> fds = {{stop_.fd(), POLLIN}, {listener_.get(), POLLIN}};
    for (const Client& client : clients) {
      fds.push_back(
          {client.socket.get(),
           static_cast<short>(client.unsent.empty() ? POLLIN : POLLOUT)});
    }
    poll(fds.data(), fds.size(),
         clients.empty() ? -1 : kube::PollTimeout(clients.front().deadline));
    if (fds[0].revents != 0) return;
    const MonoTime now = kube::MonoNow();
    for (size_t i = 0; i < clients.size(); ++i) {
      if (now >= clients[i].deadline ||
          (fds[i + 2].revents != 0 && !Advance(clients[i]))) {
        clients[i].socket.Close();
      }
    }
    std::erase_if(clients,
                  [](const Client& client) { return !client.socket.valid(); });
    if (fds[1].revents == 0) continue;
    kube::Fd socket(accept4(listener_.get(), nullptr, nullptr,
                            SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (!socket.valid()) continue;
    if (clients.size() == kMostClients) clients.pop_front();
    clients.push_back({std::move(socket), now + kClientTime});
  }
}

bool StatusServer::Advance(Client& client) const {
  if (!client.unsent.empty()) {
    const ssize_t sent = send(client.socket.get(), client.unsent.data(),
                              client.unsent.size(), MSG_NOSIGNAL);
    if (sent > 0) client.unsent.erase(0, sent);
    return sent > 0 && !client.unsent.empty();
  }
  std::array<char, 4096> buffer;
  const ssize_t size =
      recv(client.socket.get(), buffer.data(), buffer.size(), 0);
  if (size <= 0) return false;
  client.request.append(buffer.data(), size);
  if (absl::StrContains(client.request, "\r\n\r\n") ||
      absl::StrContains(client.request, "\n\n")) {
    client.unsent = Respond(client.request);
  }
  return client.request.size() <= kLongestRequest;
}

std::string StatusServer::Respond(const std::string& request) const {
  const std::pair<std::string, std::string> line =
      absl::StrSplit(request, absl::ByAnyChar(" ?"));
  const auto& [method, path] = line;
  std::string status = "200 OK";
  std::string type = "text/plain; charset=utf-8";
  std::string body;
  if (method != "GET" && method != "HEAD") {
    status = "405 Method Not Allowed\r\nAllow: GET, HEAD";
  } else if (path == "/metrics") {
    type += "; version=0.0.4";
    body = MetricsPage(elector_);
  } else if (path == "/healthz") {
    const absl::Status health = elector_.health();
    if (!health.ok()) status = "503 Service Unavailable";
    body = absl::StrCat(health.ok() ? "ok" : health.message(), "\n");
  } else {
    status = "404 Not Found";
    body = "try /healthz or /metrics\n";
  }
  return absl::StrCat(
      "HTTP/1.1 ", status, "\r\nContent-Type: ", type,
      "\r\nX-Content-Type-Options: nosniff\r\nContent-Length: ", body.size(),
      "\r\nConnection: close\r\n\r\n", method == "HEAD" ? "" : body);
}

}  // namespace tenure::exec
