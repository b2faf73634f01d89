// What one line of a log says about an election.
//
// Lines can hold secrets, so none of their text is kept but names. Reports
// quote `message` and `error`, which point into Tenure's own tables.

#ifndef TENURE_MODEL_EVIDENCE_OBSERVATION_H_
#define TENURE_MODEL_EVIDENCE_OBSERVATION_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/time/time.h"
#include "lib/protocol.h"

namespace tenure::evidence {

enum class Kind : uint8_t {
  // From the library.
  kAttempting,
  kAcquired,
  kRenewed,
  kHeldByOther,
  kFastWriteFailed,
  kReadFailed,
  kWriteFailed,
  kGaveUp,
  kReleaseReadFailed,
  kReleaseFailed,
  kRecovered,
  kWaitingForLife,

  // From the program, or from what runs it.
  kStopRequested,
  kShutDown,
  kStopped,
  kNewLeader,
  kRestarted,
  kFlag,
  kVersion,

  // From an audit log.
  kAuditWrite,
  kAuditFailure,
  kAuditEdit,
  kAuditDelete,
};

enum class Failure : uint8_t {
  kNone,
  kUnknown,
  // The client's own request timeout, or the round's deadline.
  kNoAnswer,
  kServerTimeout,
  kConnectionLost,
  kRefused,
  kBroken,
  kUnauthorized,
  kForbidden,
  kTooManyRequests,
  kServerError,
  kWebhook,
  kCertificate,
  kConflict,
  kNotFound,
  kBlankCache,
  kCancelled,
  // The rate limiter is the first to notice a context that is over.
  kLimiterExpired,
  kLimiterWouldExceed,
};

enum class Library : uint8_t { kUnknown, kClientGo, kFabric8, kLeaderForLife };

// One bit for each span of releases in client_go_lines.cc.
using ReleaseSet = uint32_t;
inline constexpr ReleaseSet kAnyRelease = ~ReleaseSet{0};

struct Observation {
  Kind kind = Kind::kAttempting;
  Failure failure = Failure::kNone;
  Library library = Library::kUnknown;
  bool from_controller_runtime = false;
  // The program says that it is about to exit.
  bool exits = false;
  // Programs use these words of other things than this election too.
  bool loose = false;
  // The line's time has no fraction of a second.
  bool coarse = false;
  absl::Time at;

  std::string process;
  // Zero: not shown.
  int pid = 0;
  // NAMESPACE/NAME. Empty: not shown.
  std::string lock;
  // A holder, a flag's value or a version. Empty for a blank holder.
  std::optional<std::string> value;
  // Zero: the request had none.
  std::optional<Duration> request_timeout;
  std::optional<Duration> lease_duration;
  // How long the server had the request.
  Duration served_in{0};
  int status = 0;

  // The line of leaderelection.go that logged it. Zero: not shown.
  int caller_line = 0;
  ReleaseSet wording = kAnyRelease;
  std::string_view message;
  std::string_view error;

  std::string_view file;
  int64_t line = 0;
  // How many lines like it were left out just before it.
  int64_t folded = 0;

  bool is_failed_request() const {
    return kind == Kind::kFastWriteFailed || kind == Kind::kReadFailed ||
           kind == Kind::kWriteFailed;
  }
  bool is_release() const {
    return kind == Kind::kReleaseReadFailed || kind == Kind::kReleaseFailed;
  }
  bool is_audit() const { return kind >= Kind::kAuditWrite; }
  bool from_limiter() const {
    return failure == Failure::kLimiterExpired ||
           failure == Failure::kLimiterWouldExceed;
  }
};

inline bool Contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

inline Duration Between(absl::Time from, absl::Time to) {
  return absl::ToChronoNanoseconds(to - from);
}
inline Duration Between(const Observation& from, const Observation& to) {
  return Between(from.at, to.at);
}

}  // namespace tenure::evidence

#endif  // TENURE_MODEL_EVIDENCE_OBSERVATION_H_
