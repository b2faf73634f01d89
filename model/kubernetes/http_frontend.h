// The fake API server as a client that speaks bytes sees it. Its Lease requests
// go through the same network, faults and store as a model's typed ones.

#ifndef TENURE_MODEL_KUBERNETES_HTTP_FRONTEND_H_
#define TENURE_MODEL_KUBERNETES_HTTP_FRONTEND_H_

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <variant>

#include "model/kubernetes/api_server.h"
#include "model/kubernetes/connection.h"
#include "model/kubernetes/lease_api.h"
#include "model/world/process.h"

namespace tenure::model {

// What the front ends of one run share.
struct Gateway {
  ApiServer& server;
  const TlsIdentity& tls;
  LeaseApi api{server.store()};
  // By the scenario's Lease: the first NAMESPACE/NAME that was asked for.
  std::map<int, std::string> lease_names;
  // The first candidate that wrote each identity as its own.
  std::map<Identity, int> claims;
  // Text that events point to.
  std::shared_ptr<std::deque<std::string>> notes =
      std::make_shared<std::deque<std::string>>();

  // Puts a line in the story.
  void Note(const Process& process, const std::string& text) const;
};

// For one life of one process. Its host moves the bytes.
class HttpFrontend {
 public:
  HttpFrontend(Gateway& gateway, Process& process)
      : gateway_(gateway), process_(process), network_(process.network()) {}

  // The newest that the process has been given.
  void SetToken(const std::string& token) { token_ = token; }

  ConnectionId Open();
  void Receive(ConnectionId id, std::string_view bytes);
  // Offers `send` what the faults let through: while they silence a connection,
  // that is no handshake, no answer to a ping and no close. `send` returns how
  // many bytes it took. Returns false if the server has closed the connection.
  bool Transmit(ConnectionId id,
                const std::function<size_t(std::string_view)>& send);
  // Call it whichever side closed the connection.
  void Close(ConnectionId id);

  void Deliver(const Message& message);

  bool was_reached() const { return newest_ != ConnectionId::kNone; }

 private:
  // A Lease request that is still to be answered.
  struct Exchange {
    ConnectionId connection;
    StreamId stream;
    LeaseApi::Call call;
    bool streaming = false;
  };

  void TakeRequests(ConnectionId id);
  void OnRequest(ConnectionId connection, const Incoming& incoming);
  std::variant<LeaseApi::Call, Response> Admit(const Incoming& incoming);
  void NoteIdentity(const LeaseApi::Call& call);
  void OnReply(const Reply& reply);

  Gateway& gateway_;
  Process& process_;
  Network& network_;
  std::string token_;
  std::map<ConnectionId, Connection> connections_;
  std::map<RequestId, Exchange> exchanges_;
  ConnectionId newest_ = ConnectionId::kNone;
  RequestId last_request_ = RequestId::kNone;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_KUBERNETES_HTTP_FRONTEND_H_
