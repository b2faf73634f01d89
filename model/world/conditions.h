// What faults can do to the world, which knows no kind of fault.

#ifndef TENURE_MODEL_WORLD_CONDITIONS_H_
#define TENURE_MODEL_WORLD_CONDITIONS_H_

#include <chrono>
#include <cstdint>
#include <optional>
#include <vector>

#include "model/events/event.h"
#include "model/scenario/fault.h"
#include "model/scenario/scenario.h"
#include "sim/chooser.h"

namespace tenure::model {

inline constexpr int kNoFault = -1;

// How long a message takes one way, before any fault adds to that.
inline Duration DrawLatency(const Latency& latency, sim::Stream& draws) {
  if (latency.p99 > Duration(0)) [[unlikely]] {
    return draws.LongTailed(latency.range.low, latency.p99);
  }
  return draws.Within(latency.range);
}

// What holds between one process and one of several API servers.
struct ServerConditions {
  bool partitioned = false;
  LinkState link;
  int holds_reads = kNoFault;
  int holds_writes = kNoFault;

  bool operator==(const ServerConditions&) const = default;
};

// What one fault does on the way from one process to another.
struct PathConditions {
  int fault = kNoFault;
  // What is sent waits until this ends.
  bool holds = false;
  // Of the connections that are opened this way.
  bool refuses = false;
  // The chance that a packet is lost.
  int64_t loss_ppm = 0;
  sim::Range delay;
  // Those among the first this many connections of the run carry nothing.
  int64_t dead_connections = 0;
  // They stay dead when the fault is no longer active.
  bool dead_for_good = false;

  bool operator==(const PathConditions&) const = default;
};

// What the faults on one process do to its link with another.
struct PeerConditions {
  std::vector<PathConditions> out;
  std::vector<PathConditions> in;

  bool operator==(const PeerConditions&) const = default;
};

// A process that is short of CPU stalls and runs by turns.
struct Throttling {
  sim::Range stall;
  Duration run{0};

  bool operator==(const Throttling&) const = default;
};

// What holds for one process at present. It is worked out anew from the active
// faults whenever they change, so nothing is ever undone by hand.
struct Conditions {
  bool kept_down = false;
  bool frozen = false;
  int64_t clock_rate_ppm = kTrueRatePpm;
  std::chrono::microseconds clock_offset{0};

  bool partitioned = false;
  // By API server. Empty unless a fault is on only one of them.
  std::vector<ServerConditions> servers;
  // Its first this many connections swallow everything.
  int64_t dead_connections = 0;
  // Each request must be shown to the Interceptor.
  bool intercepted = false;
  // The faults that keep every read, and every write, waiting at the server.
  int holds_reads = kNoFault;
  int holds_writes = kNoFault;
  // With `servers`, what is wrong on the way to all of them.
  LinkState link;

  // By process. Empty unless a fault is on its links to others.
  std::vector<PeerConditions> peers;

  // It is served from this copy of the store.
  std::optional<int64_t> store_copy;

  std::optional<Throttling> throttling;
  bool node_down = false;
  bool fails_liveness = false;
  bool fails_readiness = false;

  bool operator==(const Conditions&) const = default;
};

// What the faults do to one request or watch event.
struct Treatment {
  Duration request_delay{0};
  Duration reply_delay{0};
  Duration lag{0};
  Duration retry_after{0};
  // It waits at the server until this fault ends.
  int held_by = kNoFault;
  // The status that it gets instead of an answer.
  std::optional<int16_t> rejection;
  bool commits_anyway = false;
  bool drop_reply = false;
  bool conflict = false;
  bool affected = false;
  // The API server that it goes to.
  uint8_t server = 0;
};

class Interceptor {
 public:
  virtual ~Interceptor() = default;
  virtual Treatment Intercept(int process, int server, Verb verb,
                              bool is_watch_event) = 0;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_WORLD_CONDITIONS_H_
