#include "lib/exec/status_server.h"

#include <fcntl.h>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ip/v6_only.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <cstdint>
#include <deque>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"

namespace tenure::exec {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast::http;
using asio::ip::tcp;
using boost::system::error_code;

// Another drops the oldest, so clients that stall cannot use up descriptors.
constexpr size_t kMaxClients = 64;

struct Client {
  tcp::socket socket;
  boost::beast::flat_buffer buffer;
  beast::request<beast::empty_body> request;
  beast::response<beast::string_body> response;
};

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

void Respond(const LeaderElector& elector, Client& client) {
  const beast::verb method = client.request.method();
  const auto target = client.request.target();
  const auto path = target.substr(0, target.find('?'));
  auto& response = client.response;
  std::string type = "text/plain; charset=utf-8";
  if (method != beast::verb::get && method != beast::verb::head) {
    response.result(http::kMethodNotAllowed);
    response.set("Allow", "GET, HEAD");
  } else if (path == "/metrics") {
    type += "; version=0.0.4";
    response.body() = MetricsPage(elector);
  } else if (path == "/healthz") {
    const absl::Status health = elector.health();
    if (!health.ok()) response.result(http::kUnavailable);
    response.body() = absl::StrCat(health.ok() ? "ok" : health.message(), "\n");
  } else {
    response.result(http::kNotFound);
    response.body() = "try /healthz or /metrics\n";
  }
  response.set("Content-Type", type);
  response.set("X-Content-Type-Options", "nosniff");
  response.keep_alive(false);
  response.prepare_payload();
  if (method == beast::verb::head) response.body().clear();
}

// The connection closes when the last handler lets go of the client.
void Serve(const LeaderElector& elector,
           const std::shared_ptr<Client>& client) {
  beast::async_read(client->socket, client->buffer, client->request,
                    [&elector, client](error_code error, size_t) {
                      // A request with a body is no GET, and is answered
                      // without reading that.
                      if (error && error != beast::error::unexpected_body) {
                        return;
                      }
                      Respond(elector, *client);
                      beast::async_write(client->socket, client->response,
                                         [client](error_code, size_t) {});
                    });
}

}  // namespace

struct StatusServer::Listener {
  asio::io_context context;
  tcp::acceptor acceptor{context};
  // The oldest first.
  std::deque<std::weak_ptr<Client>> clients;

  error_code Bind(const std::string& host, uint16_t port) {
    error_code error;
    const tcp::endpoint endpoint(asio::ip::make_address(host, error), port);
    acceptor = tcp::acceptor(context);
    if (error || acceptor.open(endpoint.protocol(), error)) return error;
    fcntl(acceptor.native_handle(), F_SETFD, FD_CLOEXEC);
    acceptor.set_option(tcp::acceptor::reuse_address(true));
    if (endpoint.address().is_v6()) {
      acceptor.set_option(asio::ip::v6_only(false));
    }
    return acceptor.bind(endpoint, error) ? error
                                          : acceptor.listen(kMaxClients, error);
  }

  void Accept(const LeaderElector& elector) {
    acceptor.async_accept([this, &elector](error_code error,
                                           tcp::socket socket) {
      Accept(elector);
      if (error) return;
      fcntl(socket.native_handle(), F_SETFD, FD_CLOEXEC);
      const auto client = std::make_shared<Client>(Client{std::move(socket)});
      Serve(elector, client);
      clients.push_back(client);
      if (clients.size() <= kMaxClients) return;
      if (const auto oldest = clients.front().lock()) oldest->socket.close();
      clients.pop_front();
    });
  }
};

StatusServer::StatusServer() : listener_(std::make_unique<Listener>()) {}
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
  error_code error = listener_->Bind(host.empty() ? "::" : host, port);
  if (error && host.empty()) error = listener_->Bind("0.0.0.0", port);
  if (!error) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("cannot listen on ", address, ": ", error.message()));
}

void StatusServer::Start(const LeaderElector& elector) {
  listener_->Accept(elector);
  thread_ = std::thread([this] { listener_->context.run(); });
}

void StatusServer::Stop() {
  listener_->context.stop();
  thread_.join();
}

}  // namespace tenure::exec
