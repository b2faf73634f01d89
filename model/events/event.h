// The one record of a run: facts in true time, with no judgement in them.

#ifndef TENURE_MODEL_EVENTS_EVENT_H_
#define TENURE_MODEL_EVENTS_EVENT_H_

#include <cstdint>
#include <variant>

#include "lib/protocol.h"
#include "sim/time.h"

namespace tenure::model {

inline constexpr int kNobody = -1;

enum class EventKind : uint8_t {
  // Of a process.
  kStarted,  // value: which life, from 1
  kAskedToStop,
  kCrashed,  // value: whether it was killed for outlasting its grace period
  kExited,   // After its work has ended. value: whether it crashed
  kFrozen,
  kThawed,
  kClockChanged,  // value: its rate, in parts per million
  kReady,         // Of a service, once in each life.
  kKeptDown,      // Of a service that is due to start, by a fault.

  // Of a pod, and of the Deployment that it is in.
  kPodChanged,   // value: a PodChange
  kProbeFailed,  // Its liveness probe.
  kBackOff,      // detail: when its container will start again
  kRollout,      // value: a RolloutStage

  // Of an elector.
  kTermGranted,  // value: which work; lease.version: the token; detail: a
                 // TermNumber, if it has one
  kStopNotice,   // value: a StopReason
  kPauseNotice,
  kResumeNotice,
  kResigned,
  kWorkKilled,  // All of its work, from outside.
  kElectorEnded,
  kLog,  // text: the line

  // Of the work of one term. value: which work, among those of its process.
  kWorkStarted,
  kWorkPaused,
  kWorkResumed,
  kWorkDraining,
  kWorkCutShort,
  kWorkHung,
  kWorkEnded,      // It acts no more.
  kWorkExited,     // It is gone, whether or not it ever acted.
  kWriteAccepted,  // The first of a series. detail: when its term began
  kWriteFenced,

  // Of the way from a process to the server.
  kLinkChanged,        // detail: a LinkState
  kConnected,          // value: which of several API servers it now uses
  kConnectionChanged,  // value: whether its newest connection and token work
  kConnectionsKilled,  // value: whether it had any
  kTokenExpired,       // value: whether it had a connection
  kFirstSight,       // An elector first sees the Lease, or that there is none.
  kWriteConflicted,  // A 409 that no fault arranged for this very write.

  // Of the link between two processes. value: the other
  kPeerLinkChanged,  // detail: a PeerLinkState

  // Of the store. The author is kNobody for an outsider.
  kLeaseChanged,  // value: which Lease; detail: a LeaseWrite
  kLeaseDeleted,  // The same. lease: its last state
  kStoreRestored,
  kPinged,     // The coordinator asks whether this candidate is alive.
  kPreferred,  // The coordinator has made this candidate the preferred holder.

  // Of a fault. value: its index in the scenario.
  kFaultStarted,   // detail: an OnServer
  kFaultTargeted,  // One for each target, straight after the start.
  kFaultFarEnd,    // After those, one for each process in its `to`.
  kFaultEnded,

  // The rest are frequent.
  kSent,
  kApplied,   // value: the status
  kAnswered,  // value: the status
  kCancelled,
  kClosed,   // value: the connection
  kDialled,  // value: the other process; detail: a DialResult
  kWatchEvent,
  kDeadlineSet,  // detail: when the term ends unless it is renewed
  kProbe,        // value: a Probe
  kTimer,
};

enum class PodChange : uint8_t {
  kCreated,
  kReady,
  kUnready,
  kUnhealthy,  // Its liveness probe has failed too often.
  kNodeNotReady,
  kEvicted,
  kTerminating,
  kGone,
};

enum class RolloutStage : uint8_t { kStarted, kProgressed, kFinished };

// What a new request of one process would meet.
struct LinkState {
  // It may fail, or get a wrong answer.
  bool faulty = false;
  // Every read fails, or every write.
  bool blocked = false;
  // Added to the round trip.
  sim::Range delay;
  // The server asks for this wait when it refuses.
  Duration retry_after{0};

  bool operator==(const LinkState&) const = default;
};

// What holds between two processes, in either direction.
struct PeerLinkState {
  // Bytes are held, or connections refused.
  bool blocked = false;
  bool lossy = false;
  // Their newest connection is dead, though another would work.
  bool newest_dead = false;
  // One that is still open is dead.
  bool any_dead = false;
  // Added to the round trip.
  sim::Range delay;

  bool operator==(const PeerLinkState&) const = default;
};

struct DialResult {
  int port = 0;
  bool refused = false;
};

// What the election itself calls a term.
struct TermNumber {
  uint64_t number = 0;
};

struct LeaseWrite {
  // If the write created the Lease, the last state of the one before it.
  Lease before;
  // The name that the author went by when it sent the write.
  Holder author;
  bool created = false;
  // The author has since ended.
  bool author_gone = false;
  bool hit_by_fault = false;
};

// Which of several API servers a fault is on, from 0. Negative: all.
struct OnServer {
  int index = 0;
};

struct Event {
  EventKind kind = EventKind::kLog;
  int candidate = kNobody;
  int value = 0;
  // Numbers the requests of the whole run, from 1.
  uint32_t request = 0;
  Verb verb = Verb::kGet;
  const char* text = nullptr;
  Lease lease;
  std::variant<std::monostate, sim::Time, LinkState, LeaseWrite, OnServer,
               PeerLinkState, DialResult, TermNumber>
      detail;
  sim::Time at;

  // The rest is for kLeaseChanged and kLeaseDeleted.
  const LeaseWrite& write() const { return std::get<LeaseWrite>(detail); }
  Holder old_holder() const {
    return write().created ? Holder{} : write().before.spec.holder;
  }
  Holder new_holder() const {
    return kind == EventKind::kLeaseDeleted ? Holder{} : lease.spec.holder;
  }

  // An elector with no incarnations writes its bare identity.
  bool NamesAuthor(Holder holder) const {
    const Holder& author = write().author;
    return candidate != kNobody && !holder.empty() &&
           holder.identity == author.identity &&
           (holder.incarnation == Incarnation::kNone ||
            holder.incarnation == author.incarnation);
  }
  // A candidate has acquired or renewed the Lease.
  bool IsOwnRecord() const { return NamesAuthor(new_holder()); }
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_EVENTS_EVENT_H_
