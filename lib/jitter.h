#ifndef TENURE_LIB_JITTER_H_
#define TENURE_LIB_JITTER_H_

#include <cstdint>

#include "lib/protocol.h"

namespace tenure {

// Expands the seed that an elector is given into delays (SplitMix64).
class Jitter {
 public:
  explicit Jitter(uint64_t seed) : state_(seed) {}

  // Uniform in [0, limit).
  Duration Below(Duration limit) {
    uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    const __uint128_t scaled = static_cast<__uint128_t>(bits ^ (bits >> 31)) *
                               static_cast<uint64_t>(limit.count());
    return Duration(static_cast<int64_t>(scaled >> 64));
  }

 private:
  uint64_t state_;
};

}  // namespace tenure

#endif  // TENURE_LIB_JITTER_H_
