#include "lib/exec/status_server.h"

#include <httplib.h>

#include <chrono>
#include <cstdint>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "lib/os/posix.h"

namespace tenure::exec {
namespace {

// A client holds a thread while it is connected, so one that stalls is dropped
// soon. Probes and scrapers are few.
constexpr size_t kThreads = 8;
constexpr std::chrono::seconds kClientTimeout(2);

std::string Label(const char* name, const std::string& value) {
  return absl::StrCat(
      name, "=\"",
      absl::StrReplaceAll(value,
                          {{"\\", "\\\\"}, {"\"", "\\\""}, {"\n", "\\n"}}),
      "\"");
}

// The Prometheus text format.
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

void Respond(const LeaderElector& elector, const httplib::Request& request,
             httplib::Response& response) {
  constexpr char kText[] = "text/plain; charset=utf-8";
  response.status = http::kOk;
  if (request.method != "GET" && request.method != "HEAD") {
    response.status = http::kMethodNotAllowed;
    response.set_header("Allow", "GET, HEAD");
  } else if (request.path == "/metrics") {
    response.set_content(MetricsPage(elector),
                         absl::StrCat(kText, "; version=0.0.4"));
  } else if (request.path == "/healthz") {
    const absl::Status health = elector.health();
    if (!health.ok()) response.status = http::kUnavailable;
    response.set_content(
        absl::StrCat(health.ok() ? "ok" : health.message(), "\n"), kText);
  } else {
    response.status = http::kNotFound;
    response.set_content("try /healthz or /metrics\n", kText);
  }
}

}  // namespace

StatusServer::StatusServer() : server_(std::make_unique<httplib::Server>()) {
  server_->new_task_queue = [] { return new httplib::ThreadPool(kThreads); };
  server_->set_default_headers({{"X-Content-Type-Options", "nosniff"}})
      .set_keep_alive_max_count(1)
      .set_keep_alive_timeout(kClientTimeout.count())
      .set_read_timeout(kClientTimeout)
      // The default, SO_REUSEPORT, would share a port that is in use.
      .set_socket_options([](int socket) {
        const int on = 1;
        setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
      });
}

StatusServer::~StatusServer() = default;

absl::Status StatusServer::Listen(const std::string& address) {
  const size_t colon = address.rfind(':');
  int port = 0;
  if (colon == std::string::npos ||
      !absl::SimpleAtoi(address.substr(colon + 1), &port) || port < 1 ||
      port > UINT16_MAX) {
    return absl::InvalidArgumentError(absl::StrCat(
        "\"", address, "\" is not IP:PORT or :PORT, with a port up to 65535"));
  }
  std::string host(
      absl::StripSuffix(absl::StripPrefix(address.substr(0, colon), "["), "]"));
  if (host == "localhost") host = "127.0.0.1";
  const auto bind = [&](const std::string& ip) {
    errno = EADDRNOTAVAIL;
    return server_->bind_to_port(ip, port, AI_NUMERICHOST);
  };
  if (host.empty() ? bind("::") || bind("0.0.0.0") : bind(host)) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      absl::StrCat("cannot listen on ", address, ": ", os::ErrnoText(errno)));
}

void StatusServer::Start(const LeaderElector& elector) {
  server_->set_pre_routing_handler(
      [&elector](const httplib::Request& request, httplib::Response& response) {
        Respond(elector, request, response);
        return httplib::Server::HandlerResponse::Handled;
      });
  serving_ = std::async(std::launch::async,
                        [this] { return server_->listen_after_bind(); });
}

void StatusServer::Stop() {
  // The library ignores a stop that comes before its thread has started.
  while (!server_->is_running() && serving_.wait_for(std::chrono::milliseconds(
                                       1)) != std::future_status::ready) {
  }
  server_->stop();
  serving_.wait();
}

}  // namespace tenure::exec
