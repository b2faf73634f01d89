#ifndef TENURE_MODEL_EXPLORE_MANY_SEEDS_H_
#define TENURE_MODEL_EXPLORE_MANY_SEEDS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "model/checks/expectation.h"
#include "model/explore/seed_ranges.h"

namespace tenure::model {

// Judges what an expectation says of many seeds together.
class ManySeeds {
 public:
  // The expectation must outlive it.
  explicit ManySeeds(const Expectation& expectation)
      : expectation_(expectation), samples_(expectation.percentiles.size()) {}

  void Add(const Verdict& verdict);
  // Whether the run is an example of a violation that has a share.
  bool Illustrates(const Verdict& verdict) const;

  struct Result {
    // Such as "TWO_LEADERS on 12 of 1000 seeds (1.2%), which is not under 1%".
    std::string text;
    bool holds = false;
  };
  // One for each bound. `ranges` must be of the same runs.
  std::vector<Result> Judge(const SeedRanges& ranges) const;

 private:
  const Expectation& expectation_;
  // By percentile.
  std::vector<std::vector<Duration>> samples_;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_EXPLORE_MANY_SEEDS_H_
