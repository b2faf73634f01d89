#ifndef TENURE_MODEL_EXPLORE_SHRINKER_H_
#define TENURE_MODEL_EXPLORE_SHRINKER_H_

#include <cstdint>
#include <functional>

#include "model/checks/expectation.h"
#include "model/explore/options.h"
#include "model/explore/search.h"
#include "model/scenario/scenario.h"

namespace tenure::model {

struct Shrunk {
  Scenario scenario;
  // What its seed does.
  Expectation expectation;
};

// How hard to try each simpler scenario.
struct ShrinkEffort {
  // A simpler schedule often needs other jitter to show the same thing, so it
  // is played on its own seed and then on 1, 2 and so on. This gives the number
  // of seeds in all; zero passes it over.
  std::function<uint64_t(const Scenario&)> seeds = [](const Scenario&) {
    return 25;
  };
  // Of all of them together.
  uint64_t max_runs = UINT64_MAX;
  int jobs = 1;
};

// The fewest faults, then the fewest candidates, then the plainest, roundest
// and shortest times that still show the finding. If `keep_going` says no, it
// returns what it has.
Shrunk ShrinkFinding(const Runner& runner, const Finding& finding, bool endless,
                     const KeepGoing& keep_going = nullptr,
                     const ShrinkEffort& effort = {});

}  // namespace tenure::model

#endif  // TENURE_MODEL_EXPLORE_SHRINKER_H_
