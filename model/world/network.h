// Carries requests to a service, and its replies and watch events back.
//
// A request has three moments: sent, applied and answered. Nothing the client
// does after the first can prevent the second, unless the request never left.

#ifndef TENURE_MODEL_WORLD_NETWORK_H_
#define TENURE_MODEL_WORLD_NETWORK_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "lib/protocol.h"
#include "model/world/balancer.h"
#include "model/world/conditions.h"
#include "model/world/run_context.h"

namespace tenure::model {

// What a message to a client is. All but a reply are events of a watch.
enum class Delivery : uint8_t {
  kReply,
  kWatchOpened,  // With the version of the Lease that it starts with, if any.
  kAdded,
  kModified,
  kDeleted
};

// With a large fleet the cost is in cache misses, so what delivery reads comes
// first, here and in Network::Endpoint.
struct Message {
  uint32_t slot = 0;
  uint32_t session = 0;
  int process = 0;
  Delivery delivery = Delivery::kReply;
  // Its id is always set. Also carries a watch event's object.
  Reply reply;
  // Counts the requests of the run, or the events of one watch.
  uint32_t number = 0;
  Request request;
  Treatment treatment;
  Holder sender;
  // It waited for a partition to end.
  bool was_kept_back = false;
  bool about_second_lease = false;
  // For a watch from an HTTP client, which is told when it opens. kNone: from
  // the present state.
  std::optional<Version> watch_after;
};

// What is at the other end of the network.
class Service {
 public:
  virtual ~Service() = default;
  // Returns whether it has set a reply to send.
  virtual bool Serve(Message& message) = 0;
};

class Network {
 public:
  explicit Network(RunContext& context);
  void Attach(Service& service, Interceptor& interceptor) {
    service_ = &service;
    interceptor_ = &interceptor;
  }

  // For a process and its host. A session has request ids and connections of
  // its own, and all its connections drop when it ends.
  void OnProcessStarted(int process);
  void SetSender(int process, Holder holder) {
    endpoints_[process].sender = holder;
  }
  void EndSession(int process);
  void Send(int process, const Request& request,
            const Version* watch_after = nullptr,
            bool about_second_lease = false);
  void Cancel(int process, RequestId id);
  void Close(int process, ConnectionId connection);
  // For a connection that is opened before its first request.
  void NoteConnection(int process, ConnectionId connection);
  // Whether a byte from the server would reach the process on it.
  bool Carries(int process, ConnectionId connection) const {
    return !IsCutOff(process, connection) && !IsDead(process, connection);
  }
  // Whether a request on its newest connection would be served.
  bool ReachesServer(int process) const {
    return endpoints_[process].connected && !endpoints_[process].link.blocked;
  }
  // Of several API servers, the one that it last asked about the lock.
  std::optional<int> ServerInUse(int process) const {
    return balancer_ ? balancer_->ServerInUse(process) : std::nullopt;
  }
  void SetFrozen(int process, bool frozen);
  // Each request then waits for a token.
  void SetRateLimit(int process, RateLimit limit) {
    endpoints_[process].rate_limit = limit;
  }
  // For the elections of one process.
  void ShareRateLimiter(int process, int owner) {
    endpoints_[process].limiter = owner;
  }

  // For the queue. AtClient returns the message if the process is to have it
  // now, and the caller then frees it.
  void OnThrottled(uint32_t slot);
  void AtServer(uint32_t slot);
  Message* AtClient(uint32_t slot);
  void Free(Message& message) { free_.push_back(&message); }

  // For the service.
  bool IsAwaited(const Message& message) {
    return FindOpen(message) != nullptr;
  }
  bool IsSenderGone(const Message& message) const {
    return message.session != endpoints_[message.process].session;
  }
  bool IsDead(int process, ConnectionId connection) const {
    const Endpoint& endpoint = endpoints_[process];
    return endpoint.Ordinal(connection) <=
           std::max(endpoint.conditions.dead_connections,
                    endpoint.dead_for_good);
  }
  bool HasValidToken(int process) const {
    return !endpoints_[process].token_expired;
  }
  // `request` must be awaited.
  void OpenWatch(const Message& request);
  void PushToNewestWatch(int process, Delivery delivery, const Lease& lease,
                         const Treatment& treatment);
  void PushToWatches(int process, Delivery delivery, const Lease& lease);
  // With 410 Gone. This and SilenceWatches return whether there were any.
  bool EndWatches(int process);

  // For faults.
  void SetConditions(int process, const Conditions& conditions);
  const Conditions& conditions(int process) const {
    return endpoints_[process].conditions;
  }
  void ReleaseHeld(int fault);
  bool SilenceWatches(int process);
  // Breaks the watches that go to this server, or with kAnyServer to any.
  bool ResetWatches(int process, int server);
  bool HasConnection(int process) const {
    return endpoints_[process].newest != ConnectionId::kNone;
  }
  // Returns the Conditions::dead_connections that keeps them dead, unless they
  // are dead for good.
  int64_t KillConnections(int process, bool for_good);
  void ExpireToken(int process);
  // Returns when the rate limiter grants the last of them.
  sim::Time TakeTokens(int process, int tokens);

  uint64_t requests() const { return requests_; }
  size_t Footprint() const { return pool_.size(); }

 private:
  struct Open {
    RequestId id;
    ConnectionId connection;
    uint32_t number;
    Verb verb;
    uint32_t events_delivered = 0;
  };

  struct Watch {
    Open request;
    sim::Time last_arrival;
    uint32_t events_sent = 0;
  };

  struct Endpoint {
    uint32_t session = 0;
    bool frozen = false;
    bool token_expired = false;
    bool connected = true;
    // This session has been shown the Lease, or that there is none.
    bool informed = false;
    ConnectionId newest = ConnectionId::kNone;
    int64_t past_connections = 0;
    int64_t dead_for_good = 0;
    std::vector<Open> open;
    // Those that still deliver.
    std::vector<Watch> watches;
    sim::Stream latency;
    Conditions conditions;
    // As last reported.
    LinkState link;
    Holder sender;
    std::optional<RateLimit> rate_limit;
    // The process whose bucket it takes its tokens from.
    int limiter = 0;
    sim::Time bucket_full_at;
    // Kept back by a partition, or by a freeze.
    std::vector<Message*> outbox;
    std::vector<Message*> inbox;
    // Watch events that came before an earlier one.
    std::vector<Message*> early;

    // Its place among all the connections that the candidate has ever had.
    int64_t Ordinal(ConnectionId connection) const {
      return past_connections + static_cast<int64_t>(connection);
    }
  };

  int ServerOf(int process, ConnectionId connection) const {
    return balancer_ ? balancer_->ServerOf(process, connection) : 0;
  }
  bool IsCutOff(int process, ConnectionId connection) const {
    const Conditions& now = conditions(process);
    return now.partitioned ||
           (!now.servers.empty() &&
            now.servers[ServerOf(process, connection)].partitioned);
  }
  Message& NewMessage(int process, RequestId id, Delivery delivery);
  Duration Latency(int process);
  void Schedule(TaskKind kind, const Message& message, Duration after);
  Open* FindOpen(const Message& message);
  void Emit(EventKind kind, int process, const Open& request, int value = 0,
            const Lease& lease = {});
  template <typename Predicate>
  void Forget(int process, Predicate matches);
  Treatment Intercept(int process, ConnectionId connection, Verb verb,
                      bool is_watch_event);
  void ApplyServerTimeout(Message& message);
  void Transmit(Message& message);
  void Push(int process, size_t watch, Delivery delivery, const Lease& lease,
            const Treatment& treatment);
  void Redeliver(std::vector<Message*>& messages);
  void Flush(int process);
  void ReportLink(int process);
  void ReportConnection(int process);

  RunContext& context_;
  const model::Latency latency_;
  Service* service_ = nullptr;
  Interceptor* interceptor_ = nullptr;
  std::vector<Endpoint> endpoints_;
  std::vector<std::unique_ptr<Message>> pool_;
  std::vector<Message*> free_;
  std::vector<Message*> held_;
  // Absent if there is one API server.
  std::optional<Balancer> balancer_;
  uint32_t sent_ = 0;
  uint64_t requests_ = 0;
  // A request may start or use up a fault, but that must send no other.
  bool sending_ = false;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_WORLD_NETWORK_H_
