// The fake API server as one real process sees it: a port of its own, whose
// Lease requests go through the world's network, faults and store.

#ifndef TENURE_TOOLS_LIVE_SERVER_H_
#define TENURE_TOOLS_LIVE_SERVER_H_

#include <poll.h>

#include <cstddef>
#include <deque>
#include <map>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "lib/protocol.h"
#include "model/server/lease_api.h"
#include "model/world/network.h"
#include "tools/live/connection.h"
#include "tools/live/tls.h"

namespace tenure::live {

inline constexpr size_t kMostConnections = 128;

// What the servers of one run share.
struct Cluster {
  const model::Scenario& scenario;
  model::Network& network;
  const TlsIdentity& tls;
  // Text that the trace points to.
  std::deque<std::string>& notes;
  model::LeaseApi api{network.store()};
  // By the scenario's Lease: the first NAMESPACE/NAME that was asked for.
  std::map<int, std::string> lease_names;
  // The first candidate that wrote each identity as its own.
  std::map<Identity, int> claims;

  // Puts a line in the story.
  void Note(Sink& sink, const std::string& text);
};

class Server {
 public:
  Server(Cluster& cluster, int process, Sink& sink, Listener listener)
      : cluster_(cluster),
        process_(process),
        sink_(sink),
        listener_(std::move(listener)) {}

  void AddToPoll(std::vector<pollfd>& fds) const;
  // Takes in what the process has sent. `token` is the newest it was given.
  absl::Status Read(const std::string& token, sim::Time now);
  // Sends what the faults let through.
  void Write(sim::Time now);
  // When Read or Write has something to do unprompted.
  sim::Time NextTime() const;

  void OnReply(const Reply& reply);
  void OnWatchEvent(const WatchEvent& event);

  bool was_reached() const { return newest_ != ConnectionId::kNone; }

 private:
  // A Lease request that is still to be answered.
  struct Exchange {
    ConnectionId connection;
    StreamId stream;
    model::LeaseApi::Call call;
    // When a watch that has had neither event nor error gets its 200.
    sim::Time begin_at = sim::kEndOfTime;
    bool begun = false;
    bool lease_exists = false;
  };

  void OnRequest(ConnectionId connection, const Incoming& incoming,
                 const std::string& token, sim::Time now);
  std::variant<model::LeaseApi::Call, Response> Admit(const Incoming& incoming);
  void NoteIdentity(const model::LeaseApi::Call& call);
  void BeginWatch(Exchange& exchange);
  bool IsSilenced(ConnectionId connection) const;
  HttpCodec& HttpOf(const Exchange& exchange) {
    return connections_.at(exchange.connection).http();
  }

  Cluster& cluster_;
  const int process_;
  Sink& sink_;
  const Listener listener_;
  std::map<ConnectionId, Connection> connections_;
  std::map<RequestId, Exchange> exchanges_;
  ConnectionId newest_ = ConnectionId::kNone;
  RequestId last_request_ = RequestId::kNone;
  sim::Time read_at_;
  // In HTTP/1.1, a request may have been waiting behind the one just answered.
  bool answered_since_read_ = false;
};

}  // namespace tenure::live

#endif  // TENURE_TOOLS_LIVE_SERVER_H_
