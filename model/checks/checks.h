// Judges a history. docs/checks.md defines each violation.

#ifndef TENURE_MODEL_CHECKS_CHECKS_H_
#define TENURE_MODEL_CHECKS_CHECKS_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "model/checks/history.h"
#include "model/scenario/scenario.h"
#include "sim/time.h"

namespace tenure::model {

// The order is scenario.proto's.
enum class ViolationKind : uint8_t {
  kTwoLeaders,
  kStuckFollower,
  kStaleWrite,
  kForeignRelease,
  // Only with Checks::promises.
  kStopNotice,
  kTokenOrder,
  kFieldsLost,
  kEarlyTakeover,
  kOverstay,
  // Only with Checks::keeps_term.
  kUnforcedLoss,
};

inline constexpr auto kViolationNames = std::to_array<const char*>(
    {"TWO_LEADERS", "STUCK_FOLLOWER", "STALE_WRITE", "FOREIGN_RELEASE",
     "STOP_NOTICE", "TOKEN_ORDER", "FIELDS_LOST", "EARLY_TAKEOVER", "OVERSTAY",
     "UNFORCED_LOSS"});

constexpr const char* Name(ViolationKind kind) {
  return kViolationNames[static_cast<size_t>(kind)];
}

struct Violation {
  ViolationKind kind = ViolationKind::kTwoLeaders;
  sim::Time from;
  sim::Time to;
  // It had not ended when the run did.
  bool ongoing = false;
  // The earlier leader, the stuck follower, or the writer.
  int candidate = 0;
  // The later leader.
  int rival = 0;
};

struct Verdict {
  // Sorted by start.
  std::vector<Violation> violations;
  Duration max_overlap{0};
  // After the first term starts.
  Duration max_leaderless{0};
  // Of the time since the first term started, the share in which someone acted
  // and could reach the API server, and the longest stretch in which nobody
  // did. If nobody ever led: zero, and the whole run.
  double availability = 0;
  Duration max_unserved{0};

  bool Has(ViolationKind kind) const;
};

// What the bound allows for polling, back-off and letting others go first.
inline constexpr int kPeriodsInBound = 5;

// How long nobody may act while a candidate could.
Duration StuckBound(const Scenario& scenario, const History& history);

Verdict Check(const Scenario& scenario, const History& history);

}  // namespace tenure::model

#endif  // TENURE_MODEL_CHECKS_CHECKS_H_
