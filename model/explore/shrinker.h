#ifndef TENURE_MODEL_EXPLORE_SHRINKER_H_
#define TENURE_MODEL_EXPLORE_SHRINKER_H_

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

// The fewest faults, then the fewest candidates, then the plainest, roundest
// and shortest times that still show the finding. If `keep_going` says no, it
// returns what it has.
Shrunk ShrinkFinding(const Runner& runner, const Finding& finding, bool endless,
                     const KeepGoing& keep_going = nullptr);

}  // namespace tenure::model

#endif  // TENURE_MODEL_EXPLORE_SHRINKER_H_
