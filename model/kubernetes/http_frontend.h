// The fake API server as a client that speaks bytes sees it. Requests about the
// lock go through the same network, faults and store as a model's typed ones.
// The rest are served at once, whenever their connection carries bytes.

#ifndef TENURE_MODEL_KUBERNETES_HTTP_FRONTEND_H_
#define TENURE_MODEL_KUBERNETES_HTTP_FRONTEND_H_

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "model/kubernetes/connection.h"
#include "model/kubernetes/gateway.h"
#include "model/kubernetes/watch.h"
#include "model/world/process.h"

namespace tenure::model {

// For one life of one process. Its host moves the bytes.
class HttpFrontend {
 public:
  // Is told the method and path of each write that changes an object, other
  // than a Lease, the lock or an Event.
  using WriteListener = std::function<void(const std::string&)>;

  HttpFrontend(Gateway& gateway, Process& process,
               WriteListener on_write = nullptr)
      : gateway_(gateway),
        process_(process),
        network_(process.network()),
        on_write_(std::move(on_write)) {}

  // The newest that the process has been given.
  void SetToken(const std::string& token) { token_ = token; }

  ConnectionId Open();
  void Receive(ConnectionId id, std::string_view bytes);
  // Offers `send` what the faults let through: while they silence a connection,
  // that is no handshake, no answer to a ping and no close. `send` returns how
  // many bytes it took. Returns false if the server has closed the connection.
  bool Transmit(ConnectionId id,
                const std::function<size_t(std::string_view)>& send);
  // If the server closes it now, the client is to see a reset.
  bool MayReset(ConnectionId id) const {
    return connections_.at(id).may_reset();
  }
  // Call it whichever side closed the connection.
  void Close(ConnectionId id);

  void Deliver(const Message& message);

  // When Transmit has next to end a watch.
  sim::Time NextTimeout() const;
  bool was_reached() const { return newest_ != ConnectionId::kNone; }
  bool asked_for_lock() const { return last_request_ != RequestId::kNone; }
  // When its record expires, if the lock holds one that this life wrote.
  std::optional<sim::Time> HoldsLockUntil() const;

 private:
  struct Address {
    ConnectionId connection;
    StreamId stream;

    auto operator<=>(const Address&) const = default;
  };

  // A request about the lock that is still to be answered.
  struct Exchange {
    Address address;
    LeaseApi::Call call;
    // For a list: its other items, as they were at this version.
    Object others;
    Version version = Version::kNone;
  };

  // Any other request, while its connection is silenced.
  struct Waiting {
    Address address;
    Target target;
    HttpRequest request;
  };

  struct OpenWatch {
    Watch events;
    sim::Time ends;
    // The size of the catalog when it began.
    size_t kinds = 0;
    // Its response has begun.
    bool streaming = false;
    // The lock's events come to it through the network.
    bool follows_lock = false;
  };

  HttpCodec& Codec(Address address) {
    return connections_.at(address.connection).http();
  }
  void TakeRequests(ConnectionId id);
  void OnRequest(Address address, const Incoming& incoming);
  void Cancel(Address address);
  void ServeWaiting(ConnectionId id);
  void Serve(const Waiting& waiting);

  Refusal AskForLock(Address address, const Target& target,
                     const Incoming& incoming);
  void Send(Exchange exchange);
  void NoteIdentity(const LeaseApi::Call& call);
  void OnReply(const Reply& reply);
  HttpResponse ListWithLock(const Exchange& exchange, const Reply& reply);

  OpenWatch& AddWatch(Address address, const Target& target);
  void StartStreaming(Address address, OpenWatch& watch);
  void FeedWatches(ConnectionId id);
  // Returns whether it goes on.
  bool Feed(Address address, OpenWatch& watch);

  Gateway& gateway_;
  Process& process_;
  Network& network_;
  const WriteListener on_write_;
  std::string token_;
  std::map<ConnectionId, Connection> connections_;
  std::map<RequestId, Exchange> exchanges_;
  std::map<ConnectionId, std::vector<Waiting>> waiting_;
  std::map<Address, OpenWatch> watches_;
  ConnectionId newest_ = ConnectionId::kNone;
  RequestId last_request_ = RequestId::kNone;
  // The holder that it last wrote as its own, and when it first did.
  Holder claimed_;
  sim::Time claimed_at_;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_KUBERNETES_HTTP_FRONTEND_H_
