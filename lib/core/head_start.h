#ifndef TENURE_LIB_CORE_HEAD_START_H_
#define TENURE_LIB_CORE_HEAD_START_H_

#include <utility>

#include "lib/protocol.h"

namespace tenure::core {

// What a follower that was cut off owes to a holder that may be paused. The
// outage may have been the same for everyone, and then the leader should stay.
class HeadStart {
 public:
  explicit HeadStart(Duration retry_period)
      : length_(kPeriods * retry_period) {}

  // A request failed, or is overdue.
  void OnCutOff() { cut_off_ = true; }

  // A read was answered, and showed a record that runs out at `free_at`.
  // Returns whether the follower will wait longer than that.
  bool OnAnswer(MonoTime now, MonoTime free_at) {
    if (!std::exchange(cut_off_, false) || WasGiven(free_at)) return false;
    ends_ = now + length_;
    return WasGiven(free_at);
  }

  // When the follower may take that record. While it is cut off it must not
  // try, because the write could be the first thing to reach the server.
  MonoTime TakeAt(MonoTime free_at) const {
    if (WasGiven(free_at)) return ends_;
    return cut_off_ ? kNever : free_at;
  }

 private:
  // A paused holder renews within one period of the server's return. The second
  // allows for a Retry-After, and for a holder with a longer period.
  static constexpr int kPeriods = 2;

  // A record gets only one, or a link that flaps would put off the takeover for
  // ever.
  bool WasGiven(MonoTime free_at) const { return ends_ > free_at; }

  const Duration length_;
  bool cut_off_ = false;
  MonoTime ends_;
};

}  // namespace tenure::core

#endif  // TENURE_LIB_CORE_HEAD_START_H_
