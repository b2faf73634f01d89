#ifndef TENURE_LIB_CORE_WRITE_LOG_H_
#define TENURE_LIB_CORE_WRITE_LOG_H_

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <vector>

#include "lib/protocol.h"

namespace tenure::core {

// Remembers when writes were sent, so that whichever of them commits can be
// recognised by its renew time. On a slow server that is the oldest of many.
class WriteLog {
 public:
  // A write older than `term` can neither start nor extend one.
  explicit WriteLog(Duration term) : term_(term) {}

  // The renew time for a write sent now. Its microseconds count writes, so no
  // step of the wall clock can make a renewal look like an earlier one.
  WallTime Stamp(Now now) {
    const WallTime stamp =
        std::chrono::floor<std::chrono::milliseconds>(now.wall) +
        std::chrono::microseconds(++writes_ % kStampsPerMillisecond);
    if (entries_.size() == entries_.capacity()) {
      std::erase_if(entries_, [&](const Entry& entry) {
        return entry.sent + kTermsKept * term_ < now.mono;
      });
    }
    entries_.push_back({stamp, now.mono});
    return stamp;
  }

  // kNever if it remembers no such write.
  MonoTime SentAt(WallTime stamp) const {
    const auto found = std::ranges::find(entries_, stamp, &Entry::stamp);
    return found == entries_.end() ? kNever : found->sent;
  }

  bool empty() const { return entries_.empty(); }
  void Clear() { entries_.clear(); }

 private:
  // More than one, so that a write that committed too late is known as such,
  // and its author lets the others go first.
  static constexpr int kTermsKept = 4;
  // A Lease's times are in microseconds.
  static constexpr int kStampsPerMillisecond = 1000;

  struct Entry {
    WallTime stamp;
    MonoTime sent;
  };

  Duration term_;
  std::vector<Entry> entries_;
  uint32_t writes_ = 0;
};

}  // namespace tenure::core

#endif  // TENURE_LIB_CORE_WRITE_LOG_H_
