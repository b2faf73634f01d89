#include "tests/libraries/compare_agreement.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "lib/os/status_macros.h"
#include "model/runner/simulation.h"
#include "sim/chooser.h"

namespace tenure::model {
namespace {

constexpr double kToleranceSeconds = 0.25;
// The seeds among which the library is ranked.
constexpr uint64_t kSampleSeeds = 50;
// A program takes a few round trips to connect, which a model does not.
constexpr double kTieSeconds = 0.05;
constexpr double kFalseAlarms = 1e-4;

struct Measure {
  const char* name;
  double (*of)(const Observation&);
  // Values that are no further apart rank alike.
  double tie = 0;
};

constexpr std::array<Measure, 4> kMeasures = {
    {{"leaderless", [](const Observation& o) { return o.max_leaderless; },
      kTieSeconds},
     {"losses", [](const Observation& o) -> double { return o.losses; }},
     {"overlap", [](const Observation& o) { return o.max_overlap; },
      kTieSeconds},
     {"requests", [](const Observation& o) -> double { return o.requests; }}}};

// In seconds. A count that differs outweighs any time.
double Distance(const Observation& one, const Observation& other) {
  constexpr double kPerCount = 1e6;
  const std::array differs = {
      one.violations != other.violations, one.terms != other.terms,
      one.losses != other.losses, one.restarts != other.restarts,
      one.holder_changes != other.holder_changes};
  return kPerCount * static_cast<double>(std::ranges::count(differs, true)) +
         std::max(std::abs(one.max_overlap - other.max_overlap),
                  std::abs(one.max_leaderless - other.max_leaderless));
}

double DistanceFromUniform(std::vector<double> ranks) {
  std::ranges::sort(ranks);
  const double step = 1 / static_cast<double>(ranks.size());
  double below = 0;
  double distance = 0;
  for (const double rank : ranks) {
    distance = std::max({distance, rank - below, below + step - rank});
    below += step;
  }
  return distance;
}

}  // namespace

absl::StatusOr<Match> Agreement::Add(const Scenario& model,
                                     const Observation& library) {
  Match match;
  double least = std::numeric_limits<double>::infinity();
  std::vector<Observation> sample;
  for (uint64_t seed = 1;
       seed <= kSampleSeeds || (!match.agrees && seed <= max_seeds_); ++seed) {
    TENURE_ASSIGN_OR_RETURN(const Observation seen,
                            Observe(ModelRunner(), model, seed));
    if (seed <= kSampleSeeds) sample.push_back(seen);
    if (const double distance = Distance(seen, library); distance < least) {
      least = distance;
      match = {distance <= kToleranceSeconds, seed, seen};
    }
  }
  ++schedules_;
  agreed_ += match.agrees;
  AddRanks(sample, library);
  return match;
}

// The library takes a drawn place among the seeds that tie with it.
void Agreement::AddRanks(const std::vector<Observation>& sample,
                         const Observation& library) {
  constexpr uint64_t kPlaces = 1'000'000;
  sim::SeededChooser chooser(schedules_);
  for (const Measure& measure : kMeasures) {
    size_t below = 0;
    size_t tied = 0;
    for (const Observation& seen : sample) {
      const double excess = measure.of(library) - measure.of(seen);
      below += excess > measure.tie;
      tied += std::abs(excess) <= measure.tie;
    }
    if (tied == sample.size()) continue;
    sim::Stream draws(&chooser, "compare", measure.name);
    const double place = static_cast<double>(draws.Below(kPlaces)) / kPlaces;
    ranks_[measure.name].push_back(
        (static_cast<double>(below) + place * static_cast<double>(tied + 1)) /
        static_cast<double>(sample.size() + 1));
  }
}

std::vector<RankTest> Agreement::RankTests() const {
  std::vector<RankTest> tests;
  tests.reserve(ranks_.size());
  for (const auto& [measure, ranks] : ranks_) {
    // The bound of Dvoretzky, Kiefer and Wolfowitz.
    const double limit = std::sqrt(std::log(2 / kFalseAlarms) /
                                   (2 * static_cast<double>(ranks.size())));
    tests.push_back({measure, ranks.size(), DistanceFromUniform(ranks), limit});
  }
  return tests;
}

}  // namespace tenure::model
