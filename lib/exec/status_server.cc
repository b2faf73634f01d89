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
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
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

bool IsLoopback(const asio::ip::address& address) {
  if (address.is_v6() && address.to_v6().is_v4_mapped()) {
    return asio::ip::make_address_v4(asio::ip::v4_mapped, address.to_v6())
        .is_loopback();
  }
  return address.is_loopback();
}

void Respond(const StatusServer::Pages& pages, Client& client) {
  const std::string target(client.request.target());
  error_code error;
  const tcp::endpoint peer = client.socket.remote_endpoint(error);
  const Page page = pages({std::string(client.request.method_string()),
                           target.substr(0, target.find('?')),
                           !error && IsLoopback(peer.address())});
  auto& response = client.response;
  response.result(page.status);
  response.body() = page.body;
  if (!page.allow.empty()) response.set("Allow", page.allow);
  response.set("Content-Type", page.content_type);
  response.set("X-Content-Type-Options", "nosniff");
  response.set("Cache-Control", "no-store");
  response.keep_alive(false);
  response.prepare_payload();
  if (client.request.method() == beast::verb::head) response.body().clear();
}

// The connection closes when the last handler lets go of the client.
void Serve(const StatusServer::Pages& pages,
           const std::shared_ptr<Client>& client) {
  beast::async_read(client->socket, client->buffer, client->request,
                    [&pages, client](error_code error, size_t) {
                      // No page takes a body, so it is not read.
                      if (error && error != beast::error::unexpected_body) {
                        return;
                      }
                      Respond(pages, *client);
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

  void Accept(const StatusServer::Pages& pages) {
    acceptor.async_accept([this, &pages](error_code error, tcp::socket socket) {
      Accept(pages);
      if (error) return;
      fcntl(socket.native_handle(), F_SETFD, FD_CLOEXEC);
      const auto client = std::make_shared<Client>(Client{std::move(socket)});
      Serve(pages, client);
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
        "\"", address,
        "\" is not IP:PORT or :PORT, with a port from 1 to 65535"));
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

void StatusServer::Start(Pages pages) {
  pages_ = std::move(pages);
  listener_->Accept(pages_);
  thread_ = std::thread([this] { listener_->context.run(); });
}

void StatusServer::Stop() {
  listener_->context.stop();
  thread_.join();
}

}  // namespace tenure::exec
