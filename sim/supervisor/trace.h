// What the programs of one run did, kept so that two runs can be compared.

#ifndef TENURE_SIM_SUPERVISOR_TRACE_H_
#define TENURE_SIM_SUPERVISOR_TRACE_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "sim/chooser.h"
#include "sim/time.h"

namespace tenure::sim::supervisor {

// One trapped system call, or another stop that takes a thread's time.
struct Step {
  // In place of a call's number.
  static constexpr int16_t kSignal = -1;
  static constexpr int16_t kRdtsc = -2;
  static constexpr int16_t kLap = -3;

  Time at;
  int16_t machine = 0;
  int16_t call = 0;
  // Counts the threads of its machine, in order of birth.
  int32_t thread = 0;

  bool operator==(const Step&) const = default;
};

struct Trace {
  // Later steps count only in the digest.
  static constexpr size_t kMaxSteps = 500'000;

  void Add(const Step& step) {
    if (steps.size() < kMaxSteps) steps.push_back(step);
    ++length;
    digest = Mix(digest ^ step.at.time_since_epoch().count());
    digest = Mix(digest + (int64_t{step.thread} << 32) +
                 (int64_t{step.machine} << 16) + step.call);
  }

  std::vector<Step> steps;
  uint64_t length = 0;
  uint64_t digest = 0;
};

}  // namespace tenure::sim::supervisor

#endif  // TENURE_SIM_SUPERVISOR_TRACE_H_
