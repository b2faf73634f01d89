// What an elector and its driver say to each other.
//
// An elector is a state machine with no clock, thread, socket or random source
// of its own. The Kubernetes client and the simulator both drive it through
// `Elector` and carry out what it asks of its `Sink`.

#ifndef TENURE_LIB_PROTOCOL_H_
#define TENURE_LIB_PROTOCOL_H_

#include <chrono>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "probe.h"

namespace tenure {

using Duration = std::chrono::nanoseconds;

// The process's own clock, which never steps and is never negative.
struct MonotonicClock {
  using duration = Duration;
};
using MonoTime = std::chrono::time_point<MonotonicClock>;
inline constexpr MonoTime kNever = MonoTime::max();

// Microseconds, as in a Lease, which also reaches to the year 9999.
using WallTime = std::chrono::sys_time<std::chrono::microseconds>;
inline constexpr WallTime kNoWallTime = WallTime::min();

struct Now {
  MonoTime mono;
  WallTime wall;
};

// Handles for text that the driver keeps. Equal text has equal handles.
enum class Identity : uint32_t { kNone = 0 };
enum class Uid : uint32_t { kNone = 0 };
// Labels, annotations and whatever else an elector does not own.
enum class ForeignFields : uint32_t { kNone = 0 };

// Tells apart processes that share an identity.
enum class Incarnation : uint64_t { kNone = 0 };
// A resourceVersion.
enum class Version : uint64_t { kNone = 0 };

// Chosen by the elector, counting up from 1.
enum class RequestId : uint32_t { kNone = 0 };
enum class ConnectionId : uint32_t { kNone = 0 };

template <typename Id>
constexpr Id Successor(Id id) {
  return static_cast<Id>(static_cast<std::underlying_type_t<Id>>(id) + 1);
}

// A holderIdentity: the identity, followed by the incarnation if there is one.
struct Holder {
  Identity identity = Identity::kNone;
  Incarnation incarnation = Incarnation::kNone;

  bool empty() const { return identity == Identity::kNone; }
  bool operator==(const Holder&) const = default;
};

struct LeaseSpec {
  WallTime renew_time = kNoWallTime;
  WallTime acquire_time = kNoWallTime;
  Holder holder;
  int32_t duration_seconds = 0;  // Zero: absent.
  int32_t transitions = 0;

  bool operator==(const LeaseSpec&) const = default;
};

// How to send a duration of zero, which the server refuses like a negative one.
inline constexpr int32_t kZeroDuration = -1;

// Claiming a new Lease writes no transition. Starting a term always writes one.
constexpr bool IsClaim(const LeaseSpec& spec) { return spec.transitions == 0; }

struct Lease {
  Version version = Version::kNone;
  Uid uid = Uid::kNone;
  ForeignFields foreign = ForeignFields::kNone;
  LeaseSpec spec;
};

enum class Verb : uint8_t {
  kGet,
  kWatch,  // From the current state, which comes as the first event.
  kCreate,
  kUpdate,
  kPatch,  // A merge patch of `Request::patched`.
  kDelete,
  kPing,  // An HTTP/2 ping: the connection answers it, not the API server.
};

constexpr bool IsRead(Verb verb) { return verb <= Verb::kWatch; }
constexpr bool IsWrite(Verb verb) {
  return verb >= Verb::kCreate && verb <= Verb::kDelete;
}

enum PatchedField : uint8_t {
  kPatchHolder = 1,
  kPatchDuration = 2,
  kPatchAcquireTime = 4,
  kPatchRenewTime = 8,
  kPatchTransitions = 16,
  kPatchSpec = 31,
  kPatchForeign = 32,
};

struct Request {
  RequestId id = RequestId::kNone;
  // Opened on first use; its requests share it, as in HTTP/2.
  ConnectionId connection = ConnectionId::kNone;
  Verb verb = Verb::kGet;
  uint8_t patched = 0;
  // Read the token again before sending.
  bool reload_credentials = false;
  // For writes. Its version and uid are preconditions.
  Lease lease;
};

namespace http {
inline constexpr int kTransportError = 0;
inline constexpr int kOk = 200;
inline constexpr int kCreated = 201;
inline constexpr int kBadRequest = 400;
inline constexpr int kUnauthorized = 401;
inline constexpr int kForbidden = 403;
inline constexpr int kNotFound = 404;
inline constexpr int kMethodNotAllowed = 405;
inline constexpr int kConflict = 409;
inline constexpr int kGone = 410;
inline constexpr int kInvalid = 422;
inline constexpr int kTooManyRequests = 429;
inline constexpr int kInternalError = 500;
inline constexpr int kUnavailable = 503;
}  // namespace http

// The end of a request. A watch gets one when it ends, for whatever reason.
struct Reply {
  RequestId id = RequestId::kNone;
  // kTransportError: no usable answer came, and a write may have been applied.
  int status = http::kTransportError;
  Duration retry_after{0};
  Lease lease;

  bool ok() const { return status == http::kOk || status == http::kCreated; }
};

struct WatchEvent {
  RequestId id = RequestId::kNone;
  bool deleted = false;
  Lease lease;
};

struct TermLimits {
  // The term ends here unless it is renewed.
  MonoTime valid_until = kNever;
  // A rival may start here, so winding down must be over.
  MonoTime stop_by = kNever;
};

enum class StopReason : uint8_t {
  kDeadline,
  kDeposed,
  kLeaseDeleted,
  kNoProgress,
  kWorkEnded,
  kResigned,
  kShutdown,
};

// Whether the elector would have kept the term if it could.
constexpr bool IsLoss(StopReason reason) {
  return reason <= StopReason::kLeaseDeleted;
}

constexpr std::string_view Describe(StopReason reason) {
  switch (reason) {
    case StopReason::kDeadline:
      return "the renew deadline passed";
    case StopReason::kDeposed:
      return "the Lease names another holder";
    case StopReason::kLeaseDeleted:
      return "the Lease was deleted";
    case StopReason::kNoProgress:
      return "the work stopped reporting progress";
    case StopReason::kWorkEnded:
      return "the work ended";
    case StopReason::kResigned:
      return "it resigned";
    case StopReason::kShutdown:
      return "it is shutting down";
  }
  return "";
}

// An elector's outputs. No method calls back into the elector.
class Sink {
 public:
  virtual ~Sink() = default;

  virtual void Send(const Request& request) = 0;
  // Nothing more arrives for this request. A write may still be applied.
  virtual void Cancel(RequestId id) = 0;
  // Drops the connection, and cancels every request on it.
  virtual void Close(ConnectionId connection) = 0;
  // Sets the elector's one timer, replacing the earlier setting.
  virtual void WakeAt(MonoTime time) = 0;

  // `token` is the fencing token, or kNone from an elector that has none.
  virtual void StartWork(Version token, TermLimits limits) = 0;
  virtual void ExtendTerm(TermLimits limits) = 0;
  // Answered by Elector::OnWorkStopped once the work is gone.
  virtual void StopWork(StopReason reason) = 0;
  // Only from an elector that was asked to pause. The work must take no step
  // until ResumeWork, which keeps its token. StopWork may come instead.
  virtual void PauseWork() {}
  virtual void ResumeWork(TermLimits /*limits*/) {}
  // The elector has ended, and takes no more input.
  virtual void Finish() = 0;

  virtual void Reach(Probe /*probe*/) {}
  // A line that the elector would log. `text` outlives the elector.
  virtual void Log(const char* /*text*/) {}
};

struct ElectorContext {
  Sink* sink = nullptr;
  Identity identity = Identity::kNone;
  Incarnation incarnation = Incarnation::kNone;
  uint64_t seed = 0;
};

// An elector's inputs. Calls never overlap.
class Elector {
 public:
  virtual ~Elector() = default;

  virtual void Start(Now now) = 0;
  virtual void OnTimer(Now now) = 0;
  virtual void OnReply(Now now, const Reply& reply) = 0;
  virtual void OnWatchEvent(Now /*now*/, const WatchEvent& /*event*/) {}
  // The work is gone, whether or not it was told to stop.
  virtual void OnWorkStopped(Now /*now*/) {}
  virtual void OnWorkProgress(Now /*now*/) {}
  // Ends the term, if there is one, and lets the others go first.
  virtual void Resign(Now /*now*/) {}
  // Asks the elector to wind up and call Sink::Finish.
  virtual void Shutdown(Now now) = 0;
};

static_assert(std::is_trivially_copyable_v<Request> &&
              std::is_trivially_copyable_v<Reply> &&
              std::is_trivially_copyable_v<WatchEvent>);

}  // namespace tenure

#endif  // TENURE_LIB_PROTOCOL_H_
