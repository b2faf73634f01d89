// docs/checks.md defines each violation, and the figures.

#ifndef TENURE_MODEL_CHECKS_VERDICT_H_
#define TENURE_MODEL_CHECKS_VERDICT_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/checks/history.h"

namespace tenure::model {

// One line for each check. Its file defines NAMECheck(), and the line gives it
// ViolationKind::kNAME.
#define TENURE_CHECKS(X) \
  X(TwoLeaders)          \
  X(StuckFollower)       \
  X(StaleWrite)          \
  X(ForeignRelease)      \
  X(StopNotice)          \
  X(TokenOrder)          \
  X(FieldsLost)          \
  X(EarlyTakeover)       \
  X(Overstay)            \
  X(UnforcedLoss)        \
  X(NotReleased)         \
  X(UnsafeResume)        \
  X(LeftElection)        \
  X(LostTerm)            \
  X(Restart)             \
  X(StuckRollout)        \
  X(DuplicateTerm)       \
  X(NeedlessElection)    \
  X(StuckService)

#define TENURE_ENUMERATOR(name) k##name,
enum class ViolationKind : uint8_t { TENURE_CHECKS(TENURE_ENUMERATOR) };
#undef TENURE_ENUMERATOR

#define TENURE_QUALIFIED(name) ViolationKind::k##name,
inline constexpr std::array kViolationKinds = {TENURE_CHECKS(TENURE_QUALIFIED)};
#undef TENURE_QUALIFIED

// As the schema spells it.
const char* Name(ViolationKind kind);
std::optional<ViolationKind> FindViolationKind(const std::string& name);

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

// With several resources, each figure is that of the worst.
struct Verdict {
  // Sorted by start.
  std::vector<Violation> violations;
  // The overlaps that Checks::fenced_overlap allows. max_overlap counts them.
  std::vector<Violation> fenced_overlaps;
  Duration max_overlap{0};
  // After the first term starts.
  Duration max_leaderless{0};
  // Of the time since the first term started, the share in which someone acted
  // and could reach what it needs, and the longest stretch in which nobody
  // did. If nobody ever led: zero, and the whole run.
  double availability = 0;
  Duration max_unserved{0};

  bool Has(ViolationKind kind) const {
    return std::ranges::count(violations, kind, &Violation::kind) > 0;
  }
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_CHECKS_VERDICT_H_
