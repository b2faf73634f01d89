// Judges whether what a library did is what its model does.

#ifndef TENURE_TESTS_LIBRARIES_COMPARE_AGREEMENT_H_
#define TENURE_TESTS_LIBRARIES_COMPARE_AGREEMENT_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "tests/libraries/compare_observation.h"

namespace tenure::model {

struct Match {
  // One seed of the model has the library's violations and counts, and both of
  // its times to within 0.25 s. Requests need not be equal.
  bool agrees = false;
  // That seed, or else the one that came nearest.
  uint64_t seed = 0;
  Observation nearest;
};

// If the model is true, the library's value of a measure is as likely to have
// any rank among the model's as any other. A model that is too wide puts it in
// the middle too often, and a biased one to one side.
struct RankTest {
  std::string measure;
  // Those in which the measure varies between seeds, or differs.
  size_t schedules = 0;
  // Of the ranks from a uniform distribution, as Kolmogorov and Smirnov have
  // it.
  double distance = 0;
  // A true model exceeds this once in 10,000 comparisons.
  double limit = 0;

  bool passes() const { return distance <= limit; }
};

class Agreement {
 public:
  // Only a schedule that has no match yet is played on all of `max_seeds`.
  explicit Agreement(uint64_t max_seeds) : max_seeds_(max_seeds) {}

  // Plays the model of one schedule, and counts the result.
  absl::StatusOr<Match> Add(const Scenario& model, const Observation& library);

  int schedules() const { return schedules_; }
  int agreed() const { return agreed_; }
  std::vector<RankTest> RankTests() const;

 private:
  void AddRanks(const std::vector<Observation>& sample,
                const Observation& library);

  const uint64_t max_seeds_;
  int schedules_ = 0;
  int agreed_ = 0;
  // By measure, each from 0 to 1.
  std::map<std::string, std::vector<double>> ranks_;
};

}  // namespace tenure::model

#endif  // TENURE_TESTS_LIBRARIES_COMPARE_AGREEMENT_H_
