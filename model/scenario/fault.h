// What can go wrong, when, and to whom.

#ifndef TENURE_MODEL_SCENARIO_FAULT_H_
#define TENURE_MODEL_SCENARIO_FAULT_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lib/protocol.h"
#include "sim/time.h"

namespace tenure::model {

enum class FaultKind : uint8_t {
  kCrash,
  kStop,
  kPause,
  kKillWork,
  kResign,
  kClock,
  kPartition,
  kDeadConnection,
  kFreezeWatch,
  kExpireCredentials,
  kTraffic,
  kDelay,
  kHold,
  kDropReply,
  kReject,
  kRefuse,
  kConflict,
  kStaleReads,
  kDeleteLease,
  kEditLease,
  kRollBack,
  kForkStore,
  kReplaceLease,
};

// How long a kind of fault can last.
enum class Extent : uint8_t {
  kInstant,
  // Until `for` or `until`, or to the end.
  kWindow,
  // The same, and `only` and `count` pick the requests it affects.
  kRequests,
};

struct FaultKindInfo {
  const char* name;
  Extent extent;
  const char* summary;
};

inline constexpr auto kFaultKinds = std::to_array<FaultKindInfo>({
    {"crash", Extent::kWindow,
     "kills the process; with `for`, starts it again at the end"},
    {"stop", Extent::kWindow,
     "asks the process to stop; with `for`, starts it again at the end"},
    {"pause", Extent::kWindow, "freezes the process while its clocks run on"},
    {"kill_work", Extent::kInstant,
     "kills the guarded work, or with `silent` hangs it"},
    {"resign", Extent::kInstant, "asks the elector to step down, if it can"},
    {"clock", Extent::kWindow,
     "steps the wall clock, or changes the rate of both clocks"},
    {"partition", Extent::kRequests,
     "holds all traffic, and delivers it on connections that survive"},
    {"dead_connection", Extent::kWindow,
     "silently kills the open connections; new ones work"},
    {"freeze_watch", Extent::kInstant,
     "keeps the open watches open, but silent"},
    {"expire_credentials", Extent::kInstant,
     "answers 401 until the process reads its token again"},
    {"traffic", Extent::kInstant,
     "queues other requests in the client's rate limiter"},
    {"delay", Extent::kRequests, "slows requests, replies or both"},
    {"hold", Extent::kRequests,
     "stalls requests at the server, and applies them when it ends"},
    {"drop_reply", Extent::kRequests,
     "applies requests, and loses the replies"},
    {"reject", Extent::kRequests, "answers with an HTTP error"},
    {"refuse", Extent::kRequests, "refuses connections"},
    {"conflict", Extent::kRequests,
     "has a bystander touch the Lease just before each write"},
    {"stale_reads", Extent::kRequests,
     "serves reads and watches from the past"},
    {"delete_lease", Extent::kInstant, "deletes the Lease"},
    {"edit_lease", Extent::kInstant,
     "edits the Lease; with no fields, changes a label"},
    {"roll_back", Extent::kInstant, "restores the store to an earlier state"},
    {"fork_store", Extent::kWindow,
     "gives its targets a copy of the store that goes its own way"},
    {"replace_lease", Extent::kInstant,
     "deletes the Lease, and at once creates an empty one"},
});
static_assert(kFaultKinds.size() ==
              static_cast<size_t>(FaultKind::kReplaceLease) + 1);

constexpr const FaultKindInfo& Info(FaultKind kind) {
  return kFaultKinds[static_cast<size_t>(kind)];
}

// It strikes the store or the Lease, whoever it is aimed at.
constexpr bool IsOnStore(FaultKind kind) {
  return kind >= FaultKind::kDeleteLease && kind != FaultKind::kForkStore;
}

// What an outside observer can see happen. The order is scenario.proto's.
enum class Happening : uint8_t {
  kAcquired,
  kRenewed,
  kReleased,
  kHolderChanged,
  kWorkStarted,
  kWorkStopped,
  kLost,
  kExited,
  kReadSent,
  kWriteSent,
};

inline constexpr int kAnyone = -1;

struct Trigger {
  Happening event = Happening::kRenewed;
  int nth = 1;
  sim::Range plus;
  // A candidate's index.
  int by = kAnyone;

  bool operator==(const Trigger&) const = default;
};

enum class Only : uint8_t { kAll, kRead, kWrite };

inline constexpr int64_t kTrueRatePpm = 1'000'000;

struct Fault {
  FaultKind kind = FaultKind::kCrash;

  // With `after`, when events begin to count.
  sim::Range at;
  std::optional<Trigger> after;
  std::optional<sim::Range> length;
  std::optional<Trigger> until;
  // Zero: once.
  Duration every{0};

  // Candidates' indices. With no target at all, it hits everyone.
  std::vector<int> on;
  bool on_leader = false;
  bool on_followers = false;
  Only only = Only::kAll;
  // Zero: no limit.
  int count = 0;
  bool optional = false;

  sim::Range request_delay;         // delay
  sim::Range reply_delay;           // delay
  Duration lag{0};                  // stale_reads, roll_back
  int status = http::kUnavailable;  // reject
  Duration retry_after{0};          // reject
  bool after_commit = false;        // reject
  Duration step{0};                 // clock, edit_lease (of the renew time)
  int64_t rate_ppm = kTrueRatePpm;  // clock
  bool silent = false;              // kill_work
  int requests = 0;                 // traffic
  std::optional<Identity> holder;   // edit_lease
  std::optional<int32_t> duration_seconds;  // edit_lease

  // Keys its draws, so that they do not depend on its place in the file.
  std::string stream;
  int line = 0;

  // A whole partition cuts the link; one narrowed to some requests holds those.
  bool CutsLink() const {
    return kind == FaultKind::kPartition && only == Only::kAll && count == 0;
  }
  bool operator==(const Fault&) const = default;
};

// Calls `visit(range, may_be_zero)` on each time that a fault spells out as a
// range.
template <typename FaultType, typename Visit>
void ForEachTime(FaultType& fault, Visit visit) {
  const auto range = [&](auto& value, bool may_be_zero) {
    if (value.high > Duration(0)) visit(value, may_be_zero);
  };
  range(fault.at, true);
  if (fault.after) range(fault.after->plus, true);
  if (fault.length) range(*fault.length, false);
  if (fault.until) range(fault.until->plus, true);
  range(fault.request_delay, fault.reply_delay.high > Duration(0));
  range(fault.reply_delay, fault.request_delay.high > Duration(0));
}

}  // namespace tenure::model

#endif  // TENURE_MODEL_SCENARIO_FAULT_H_
