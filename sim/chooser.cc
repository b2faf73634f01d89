#include "sim/chooser.h"

#include <algorithm>
#include <bit>

namespace tenure::sim {
namespace {

// Fixed point, because libm's results differ between platforms.
constexpr int kFractionBits = 20;
constexpr uint64_t kLn2 = 744261118;  // Scaled by 2^30.

int64_t Log2(uint64_t value) {
  const int whole = std::bit_width(value) - 1;
  uint64_t mantissa =
      (value << (63 - whole)) >> 32;  // In [1, 2), scaled by 2^31.
  int64_t result = whole;
  for (int bit = 0; bit < kFractionBits; ++bit) {
    mantissa = (mantissa * mantissa) >> 31;
    const uint64_t carry = mantissa >> 32;
    result = result * 2 + static_cast<int64_t>(carry);
    mantissa >>= carry;
  }
  return result;
}

uint64_t Exp2(int64_t exponent) {
  const uint64_t x =
      ((exponent & ((1 << kFractionBits) - 1)) * kLn2) >> kFractionBits;
  uint64_t sum = 0;
  uint64_t term = uint64_t{1} << 30;
  for (int n = 1; term != 0; ++n) {
    sum += term;
    term = ((term * x) >> 30) / n;
  }
  return static_cast<uint64_t>(
      (static_cast<__uint128_t>(sum) << (exponent >> kFractionBits)) >> 30);
}

}  // namespace

Duration Stream::LongTailed(Duration median, Duration p99) {
  constexpr uint64_t kSteps = 100'000;
  const uint64_t step = 1 + Below(kSteps - 1);
  const int64_t log_odds = Log2(step) - Log2(kSteps - step);
  const int64_t log_median = Log2(median.count());
  const int64_t log_draw =
      log_median + log_odds * (Log2(p99.count()) - log_median) / Log2(99);
  return Duration(
      Exp2(std::clamp<int64_t>(log_draw, 0, Log2(kMaxDuration.count()))));
}

Duration Stream::Exponential(Duration mean) {
  constexpr int kBits = 40;
  const int64_t halvings =
      (int64_t{kBits} << kFractionBits) - Log2(1 + Below(uint64_t{1} << kBits));
  const __int128_t wait =
      (static_cast<__int128_t>(mean.count()) * halvings * kLn2) >>
      (kFractionBits + 30);
  return Duration(static_cast<int64_t>(
      std::min<__int128_t>(wait, (2 * kMaxDuration).count())));
}

}  // namespace tenure::sim
