#include "tests/support/http_client.h"

#include <memory>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace tenure::model {
namespace {

constexpr int kMaxLeases = 1000;

Scenario OneCandidateForEachLease() {
  Scenario scenario{.lease_names = std::vector<std::string>(kMaxLeases)};
  for (int i = 0; i < kMaxLeases; ++i) {
    scenario.candidates.push_back({.lease = i});
  }
  return scenario;
}

std::string Unchunked(std::string chunks) {
  std::string body;
  while (!chunks.empty()) {
    const size_t size = std::stoul(chunks, nullptr, 16);
    const size_t from = chunks.find('\n') + 1;
    body += chunks.substr(from, size);
    chunks.erase(0, from + size + 2);
  }
  return body;
}

}  // namespace

class HttpClient::Program final : public Host {
 public:
  Program(Gateway& gateway, Process& process) : frontend(gateway, process) {}
  void Start() override {}
  void AskToStop() override {}
  void Kill() override {}
  void Freeze() override {}
  void Thaw() override {}
  void Deliver(const Message& message) override { frontend.Deliver(message); }
  bool acts() const override { return false; }

  HttpFrontend frontend;
};

HttpClient::HttpClient(std::set<std::string> namespaces)
    : scenario_(OneCandidateForEachLease()),
      tls_(*NewTlsIdentity()),
      simulation_(scenario_, 1, nullptr),
      gateway_(simulation_.server(), tls_, scenario_.date,
               std::move(namespaces)) {
  simulation_.AddHosts([this](Process& process) {
    auto program = std::make_unique<Program>(gateway_, process);
    frontends_.push_back(&program->frontend);
    return program;
  });
}

HttpResponse HttpClient::Call(const std::string& lease,
                              const HttpRequest& request) {
  HttpFrontend& frontend = *frontends_.at(
      candidates_.try_emplace(lease, candidates_.size()).first->second);
  const ConnectionId connection = frontend.Open();
  frontend.Receive(
      connection,
      absl::StrCat(request.method, " ", request.target,
                   " HTTP/1.1\r\nContent-Type: ", request.content_type,
                   "\r\nAccept: ", request.accept, "\r\nContent-Length: ",
                   request.body.size(), "\r\n\r\n", request.body));
  simulation_.RunUntil(simulation_.world().context.now() +
                       std::chrono::seconds(1));
  std::string bytes;
  frontend.Transmit(
      connection, [&](std::string_view sent) { return (bytes = sent).size(); });
  frontend.Close(connection);
  const std::pair<std::string, std::string> parts =
      absl::StrSplit(bytes, absl::MaxSplits("\r\n\r\n", 1));
  const auto& [head, body] = parts;
  return {std::stoi(head.substr(head.find(' '))),
          absl::StrContains(head, "chunked") ? Unchunked(body) : body};
}

}  // namespace tenure::model
