#ifndef TENURE_LIB_CORE_WRITE_LOG_H_
#define TENURE_LIB_CORE_WRITE_LOG_H_

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>

#include "lib/protocol.h"

namespace tenure::core {

// Remembers when recent writes were sent, so that one whose reply was lost can
// be recognised in a later read by its renew time.
class WriteLog {
 public:
  // The renew time for a write sent now. Its microseconds count writes, so no
  // step of the wall clock can make a renewal look like an earlier one.
  WallTime Stamp(Now now) {
    const WallTime stamp =
        std::chrono::floor<std::chrono::milliseconds>(now.wall) +
        std::chrono::microseconds(++writes_ % 1000);
    entries_[size_++ % entries_.size()] = {stamp, now.mono};
    return stamp;
  }

  // kNever if it remembers no such write.
  MonoTime SentAt(WallTime stamp) const {
    for (size_t i = 0; i < std::min(size_, entries_.size()); ++i) {
      if (entries_[i].stamp == stamp) return entries_[i].sent;
    }
    return kNever;
  }

  bool empty() const { return size_ == 0; }
  void Clear() { size_ = 0; }

 private:
  struct Entry {
    WallTime stamp;
    MonoTime sent;
  };

  // A write that falls out is merely not credited: the next one renews.
  std::array<Entry, 8> entries_{};
  size_t size_ = 0;
  uint32_t writes_ = 0;
};

}  // namespace tenure::core

#endif  // TENURE_LIB_CORE_WRITE_LOG_H_
