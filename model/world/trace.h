// Everything that happened in a run, for people to read. Recorded on request.

#ifndef TENURE_MODEL_WORLD_TRACE_H_
#define TENURE_MODEL_WORLD_TRACE_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "lib/protocol.h"
#include "sim/time.h"

namespace tenure::model {

inline constexpr int kNobody = -1;

enum class TraceKind : uint8_t {
  kStarted,  // value: which life, from 1
  kAskedToStop,
  kExited,
  kCrashed,
  kFrozen,
  kThawed,
  kElectorEnded,
  kTermGranted,  // lease.version: the token
  kStopNotice,   // value: a StopReason
  kWorkStarted,
  kWorkCutShort,
  kWorkEnded,
  kSent,
  kApplied,   // value: the status
  kAnswered,  // value: the status
  kCancelled,
  kClosed,  // value: the connection
  kWatchEvent,
  kLeaseChanged,  // value: which Lease
  kLeaseDeleted,  // value: which Lease
  kFaultStarted,  // value: which fault; one entry for each target
  kFaultEnded,    // value: which fault
  kWriteFenced,
  kLog,
  kProbe,  // value: a Probe
  kTimer,
};

constexpr bool IsDetail(TraceKind kind) {
  return (kind >= TraceKind::kSent && kind <= TraceKind::kWatchEvent) ||
         kind >= TraceKind::kProbe;
}

struct TraceEntry {
  TraceKind kind = TraceKind::kLog;
  int candidate = kNobody;
  int value = 0;
  // Numbers the requests of the whole run, from 1.
  uint32_t request = 0;
  Verb verb = Verb::kGet;
  const char* text = nullptr;
  Lease lease;
  sim::Time at;
};

struct Trace {
  // Past the first, only what concerns processes, faults and the Lease is kept.
  static constexpr size_t kMostDetailed = 900'000;
  static constexpr size_t kMostEntries = 1'000'000;

  std::vector<TraceEntry> entries;
  // The run went on after the last entry that fitted.
  bool truncated = false;

  bool thinned() const { return entries.size() >= kMostDetailed; }
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_WORLD_TRACE_H_
