// Carries requests to the store, and replies and watch events back.
//
// A request has three moments: sent, applied and answered. Nothing the client
// does after the first can prevent the second, unless the request never left.

#ifndef TENURE_MODEL_WORLD_NETWORK_H_
#define TENURE_MODEL_WORLD_NETWORK_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "lib/protocol.h"
#include "model/server/lease_store.h"
#include "model/world/fault_engine.h"
#include "model/world/observer.h"
#include "model/world/stage.h"
#include "sim/chooser.h"

namespace tenure::model {

// With a large fleet the cost is in cache misses, so what delivery reads comes
// first, here and in Network::Endpoint.
struct alignas(64) Message {
  uint32_t session = 0;
  int process = 0;
  bool is_event = false;
  bool deleted = false;
  // Its id is always set. Also carries a watch event's object.
  Reply reply;
  uint32_t number = 0;
  Request request;
  Fate fate;
  Holder sender;
};

class Network {
 public:
  Network(Stage& stage, FaultEngine& faults, Observer& observer);

  // A new elector runs in `process`, with request ids and connections of its
  // own.
  void BeginSession(int process, Holder holder);
  // Drops every connection of `process`.
  void EndSession(int process);
  void OnProcessStarted(int process);

  void Send(int process, const Request& request);
  void Cancel(int process, RequestId id);
  void Close(int process, ConnectionId connection);

  void OnThrottled(uint32_t message);
  void AtServer(uint32_t message);
  // The message, if the process is to have it now. Valid until the next call.
  const Message* AtClient(uint32_t message);

  void SetFrozen(int process, bool frozen);
  // For the faults on connections, requests and the store. As in FaultTarget.
  bool Strike(int fault, std::span<const int> processes);
  void Lift(int fault, std::span<const int> processes);

  bool HasValidToken(int process) const {
    return !endpoints_[process].token_expired;
  }
  bool IsCutOff(int process) const {
    return endpoints_[process].partitions > 0;
  }
  bool IsDead(int process, ConnectionId connection) const {
    return connection <= endpoints_[process].dead_through;
  }
  // For a connection that is opened before its first request.
  void NoteConnection(int process, ConnectionId connection);

  // How many messages and revisions it has room for.
  size_t Footprint() const { return pool_.size() + store_.Footprint(); }

  LeaseStore& store() { return store_; }
  LeaseKey key(int process) const { return endpoints_[process].key; }

 private:
  struct Open {
    RequestId id;
    ConnectionId connection;
    uint32_t number;
    Verb verb;
  };

  struct Watch {
    Open request;
    // Keeps its events in order.
    sim::Time last_arrival;
  };

  struct alignas(64) Endpoint {
    uint32_t session = 0;
    ConnectionId dead_through = ConnectionId::kNone;
    int partitions = 0;
    bool frozen = false;
    bool token_expired = false;
    bool limited = false;
    // This session has been shown the Lease, or that there is none.
    bool informed = false;
    LeaseKey key{};
    ConnectionId newest = ConnectionId::kNone;
    std::vector<Open> open;
    // Those that still deliver.
    std::vector<Watch> watches;
    sim::Stream latency;
    Holder holder;
    // Dead by faults that never end.
    ConnectionId dead_for_good = ConnectionId::kNone;
    // When the rate limiter's bucket will be full again.
    sim::Time bucket_full_at;
    // Kept back by a partition, or by a freeze.
    std::vector<uint32_t> outbox;
    std::vector<uint32_t> inbox;
  };

  uint32_t Allocate();
  void Free(uint32_t message) { free_.push_back(message); }
  Duration Latency(int process);
  void Schedule(EventKind kind, uint32_t message, Duration after);
  const Open* FindOpen(const Message& message) const;
  void Record(TraceKind kind, int process, const Open& request, int value = 0,
              const Lease& lease = {});
  template <typename Predicate>
  void Forget(int process, Predicate matches);

  void Transmit(uint32_t message);
  bool Serve(uint32_t message);
  void ServeWrite(uint32_t message);
  void BeginWatch(uint32_t message);
  void Publish(LeaseKey key, const Author& author);
  void SendEvent(int process, size_t watch, const Revision& revision,
                 const Fate& fate);
  void Reject(Message& message, const Fault& fault);
  void Flush(int process);
  void ReportConnected(int process);
  void NoteFirstSight(const Message& message);

  // In network_faults.cc.
  sim::Time TakeTokens(int process, int tokens);
  void EndWatches(int process);
  bool StrikeConnection(const Fault& fault, int process);
  bool StrikeLease(const Fault& fault, LeaseKey key);
  bool Touch(LeaseKey key);
  bool WriteAsOutsider(LeaseKey key, const Request& request);

  Stage& stage_;
  FaultEngine& faults_;
  Observer& observer_;
  const model::Latency latency_;
  LeaseStore store_;
  std::vector<Endpoint> endpoints_;
  // Messages are named by index, since the pool moves when it grows.
  std::vector<Message> pool_;
  std::vector<uint32_t> free_;
  std::vector<uint32_t> held_;
  // The processes that have ever watched.
  std::vector<int> watchers_;
  std::vector<bool> is_watcher_;
  uint32_t sent_ = 0;
  uint32_t labels_ = 0;
  std::optional<sim::Time> touched_at_;
  // When the records that replace_lease has erased would all have run out.
  sim::Time replaced_record_ends_;
  Message delivered_;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_WORLD_NETWORK_H_
