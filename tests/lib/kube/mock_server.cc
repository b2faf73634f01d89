#include "tests/lib/kube/mock_server.h"

#include <openssl/ssl.h>
#include <poll.h>
#include <sys/socket.h>

#include <chrono>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "lib/kube/json.h"

namespace tenure::testing {
namespace {

using kube::Json;

bool Write(SSL* tls, const std::string& bytes) {
  return SSL_write(tls, bytes.data(), static_cast<int>(bytes.size())) > 0;
}

std::string Header(const std::string& head, const std::string& prefix) {
  for (const absl::string_view line : absl::StrSplit(head, "\r\n")) {
    if (absl::StartsWith(line, prefix)) {
      return std::string(line.substr(prefix.size()));
    }
  }
  return "";
}

bool Read(SSL* tls, MockRequest& request) {
  std::string head;
  for (char byte = 0; !absl::EndsWith(head, "\r\n\r\n"); head += byte) {
    if (SSL_read(tls, &byte, 1) != 1) return false;
  }
  const std::vector<std::string> words = absl::StrSplit(head, ' ');
  request.method = words[0];
  request.path = words[1];
  request.token = Header(head, "Authorization: Bearer ");
  request.body.resize(std::stoul("0" + Header(head, "Content-Length: ")));
  for (char& byte : request.body) {
    if (SSL_read(tls, &byte, 1) != 1) return false;
  }
  return true;
}

}  // namespace

std::string Response(int status, const std::string& body,
                     const std::string& headers) {
  return absl::StrCat("HTTP/1.1 ", status,
                      " X\r\nContent-Length: ", body.size(), "\r\n", headers,
                      "\r\n", body);
}

std::string Refusal(int status, const std::string& message,
                    const std::string& subject) {
  return Response(status, Json({{"kind", "Status"},
                                {"code", status},
                                {"message", message},
                                {"details", {{"kind", subject}}}})
                              .dump());
}

MockServer::MockServer() : context_(NewServerContext(certificate_)) {
  acceptor_ = std::thread([this] { Accept(); });
}

MockServer::~MockServer() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  ConnectToLoopback(port());
  acceptor_.join();
  for (const os::Fd& socket : sockets_) shutdown(socket.get(), SHUT_RDWR);
  for (std::thread& thread : threads_) thread.join();
  SSL_CTX_free(context_);
}

std::string MockServer::Kubeconfig(const std::string& user,
                                   const std::string& cluster) const {
  return absl::StrCat(
      "current-context: mock\n"
      "contexts: [{name: mock, context: {cluster: c, user: u}}]\n"
      "users: [{name: u, user: {",
      user,
      "}}]\nclusters: [{name: c, cluster: {server: 'https://127.0.0.1:", port(),
      "', certificate-authority-data: ", absl::Base64Escape(certificate_.pem),
      ", ", cluster, "}}]\n");
}

void MockServer::SetScript(Script script) {
  const std::lock_guard lock(mutex_);
  script_ = std::move(script);
}

std::vector<MockRequest> MockServer::requests() const {
  const std::lock_guard lock(mutex_);
  return requests_;
}

int MockServer::open_connections() const {
  const std::lock_guard lock(mutex_);
  return open_connections_;
}

std::string MockServer::holder() const {
  const std::lock_guard lock(mutex_);
  if (lease_.empty()) return "";
  return Json::parse(lease_)["spec"]["holderIdentity"];
}

void MockServer::SetHolder(const std::string& holder) {
  const std::lock_guard lock(mutex_);
  lease_ =
      Json({{"kind", "Lease"},
            {"metadata",
             {{"name", "lock"}, {"resourceVersion", absl::StrCat(++version_)}}},
            {"spec",
             {{"holderIdentity", holder}, {"leaseDurationSeconds", 3600}}}})
          .dump();
  changed_.notify_all();
}

void MockServer::Accept() {
  // OpenSSL's writes raise SIGPIPE. The threads started here inherit the mask.
  os::BlockAllSignals();
  for (int number = 1;; ++number) {
    os::Fd socket(
        accept4(listener_.socket.get(), nullptr, nullptr, SOCK_CLOEXEC));
    const std::lock_guard lock(mutex_);
    if (stopping_) return;
    ++open_connections_;
    threads_.emplace_back(
        [this, fd = socket.get(), number] { Serve(fd, number); });
    sockets_.push_back(std::move(socket));
  }
}

void MockServer::Serve(int socket, int number) {
  SSL* tls = SSL_new(context_);
  SSL_set_fd(tls, socket);
  MockRequest request{.connection = number};
  if (SSL_accept(tls) == 1) {
    while (Read(tls, request) && Answer(tls, request)) {
    }
    SSL_shutdown(tls);
  }
  SSL_free(tls);
  shutdown(socket, SHUT_RDWR);
  const std::lock_guard lock(mutex_);
  --open_connections_;
}

bool MockServer::Answer(SSL* tls, const MockRequest& request) {
  std::unique_lock lock(mutex_);
  requests_.push_back(request);
  const std::optional<std::string> scripted =
      script_ ? script_(request) : std::nullopt;
  if (!scripted && !request.is_watch()) return Write(tls, Apply(request));
  lock.unlock();
  if (!scripted) {
    Watch(tls);
  } else if (scripted->empty()) {
    return true;
  } else {
    Write(tls, *scripted);
  }
  return false;
}

void MockServer::Watch(SSL* tls) {
  Write(tls, "HTTP/1.1 200 OK\r\n\r\n");
  pollfd hang_up{SSL_get_fd(tls), POLLIN};
  for (int sent = 0; poll(&hang_up, 1, 0) == 0;) {
    std::unique_lock lock(mutex_);
    if (changed_.wait_for(lock, std::chrono::milliseconds(20),
                          [&] { return version_ != sent; })) {
      sent = version_;
      Write(tls,
            absl::StrCat(R"({"type":"MODIFIED","object":)", lease_, "}\n"));
    }
  }
}

std::string MockServer::Apply(const MockRequest& request) {
  if (request.path.ends_with("/events")) return Response(http::kCreated, "{}");
  const bool creates = request.method == "POST";
  if (lease_.empty() && !creates) return Refusal(http::kNotFound, "not found");
  if (request.method == "GET") return Response(http::kOk, lease_);
  Json lease = Json::parse(request.body);
  Json& version = lease["metadata"]["resourceVersion"];
  if (creates ? !lease_.empty() : version != absl::StrCat(version_)) {
    return Refusal(http::kConflict, "modified");
  }
  version = absl::StrCat(++version_);
  lease_ = lease.dump();
  changed_.notify_all();
  return Response(creates ? http::kCreated : http::kOk, lease_);
}

}  // namespace tenure::testing
