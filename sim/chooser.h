// The source of every draw and tie-break in a run.

#ifndef TENURE_SIM_CHOOSER_H_
#define TENURE_SIM_CHOOSER_H_

#include <cstdint>
#include <string_view>

#include "sim/time.h"

namespace tenure::sim {

// The SplitMix64 finaliser.
constexpr uint64_t Mix(uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

// FNV-1a: the same on every platform, unlike std::hash.
constexpr uint64_t HashName(std::string_view name) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const char c : name) {
    hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  }
  return hash;
}

// Answers "what is draw number `index` of the stream `key`?". Streams are keyed
// by name, so adding or removing one actor leaves the others' draws unchanged.
class Chooser {
 public:
  virtual ~Chooser() = default;
  virtual uint64_t Choose(uint64_t key, uint64_t index) = 0;
};

class SeededChooser final : public Chooser {
 public:
  explicit SeededChooser(uint64_t seed) : seed_(Mix(seed)) {}

  uint64_t Choose(uint64_t key, uint64_t index) override {
    return Mix(Mix(seed_ ^ key) + index * 0x9e3779b97f4a7c15);
  }

 private:
  uint64_t seed_;
};

// One actor's draws for one purpose. Integer arithmetic only.
class Stream {
 public:
  Stream(Chooser* chooser, std::string_view actor, std::string_view purpose)
      : chooser_(chooser), key_(Mix(HashName(actor)) ^ HashName(purpose)) {}

  uint64_t Bits() { return chooser_->Choose(key_, index_++); }

  // Uniform in [0, count).
  uint64_t Below(uint64_t count) {
    return static_cast<uint64_t>((static_cast<__uint128_t>(Bits()) * count) >>
                                 64);
  }

  bool OneIn(uint64_t count) { return Below(count) == 0; }

  Duration Within(Range range) {
    if (range.low == range.high) return range.low;
    return range.low + Duration(Below((range.high - range.low).count() + 1));
  }

  template <typename Container>
  const auto& Among(const Container& choices) {
    return std::data(choices)[Below(std::size(choices))];
  }

  // A long-tailed duration: log-logistic, with the given median and 99th
  // percentile, cut off at the 99.999th.
  Duration LongTailed(Duration median, Duration p99);

  // The wait for the next of a Poisson process. One that is longer than any run
  // is cut to twice kMaxDuration.
  Duration Exponential(Duration mean);

 private:
  Chooser* chooser_;
  uint64_t key_;
  uint64_t index_ = 0;
};

}  // namespace tenure::sim

#endif  // TENURE_SIM_CHOOSER_H_
