#ifndef TENURE_LIB_CORE_BACKOFF_H_
#define TENURE_LIB_CORE_BACKOFF_H_

#include <algorithm>
#include <cstdint>

#include "lib/jitter.h"
#include "lib/protocol.h"
#include "lib/timings.h"

namespace tenure::core {

// How long to pause after requests that failed.
class Backoff {
 public:
  Backoff(const SafeTimings& timings, uint64_t seed)
      : timings_(timings), jitter_(seed) {}

  void Reset() { failures_ = 0; }
  // Counts a failure that needs no pause if it is the first.
  bool ForgiveFirst() {
    if (failures_ > 0) return false;
    failures_ = 1;
    return true;
  }

  Duration NextForFollower() { return Next(timings_.retry_period); }

  // Twice as often as a follower, so that a read and a write both fit into the
  // period after an outage.
  Duration NextWhilePaused() { return Next(timings_.retry_period / 2); }

  // The last tries come ever closer, so that an outage which ends in time is
  // survived.
  Duration NextForLeader(Duration term_left) {
    const Duration longest = timings_.patience / kLeaderTriesPerPatience;
    return std::min(Next(longest), std::max(term_left / kTriesInTermLeft,
                                            longest / kMaxGrowth));
  }

  // A leader that obeyed Retry-After to its deadline would have no try left.
  static Duration LeadersRetryAfterLimit(Duration term_left) {
    return term_left * (kTriesInTermLeft - 1) / kTriesInTermLeft;
  }

 private:
  // The first pause is short enough to hide a blip, and this many doublings
  // later it is a whole retry period.
  static constexpr int kMaxDoublings = 4;
  static constexpr int kMaxGrowth = 1 << kMaxDoublings;
  // A leader that is refused tries more often than one that gets no answer,
  // since a refusal costs the server little and the term is running out.
  static constexpr int kLeaderTriesPerPatience = 4;
  // Each pause leaves room for this many tries in what is left of the term.
  static constexpr int kTriesInTermLeft = 4;

  // Up to half is taken off, so that candidates do not retry in step.
  Duration Next(Duration longest) {
    const Duration first = timings_.retry_period / kMaxGrowth;
    const Duration pause = std::min(first * (1 << failures_), longest);
    failures_ = std::min(failures_ + 1, kMaxDoublings);
    return pause - jitter_.Below(pause / 2);
  }

  const SafeTimings& timings_;
  Jitter jitter_;
  int failures_ = 0;
};

}  // namespace tenure::core

#endif  // TENURE_LIB_CORE_BACKOFF_H_
