#include "model/explore/many_seeds.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "sim/statistics.h"

namespace tenure::model {

void ManySeeds::Add(const Verdict& verdict) {
  for (size_t i = 0; i < samples_.size(); ++i) {
    samples_[i].push_back(verdict.*expectation_.percentiles[i].figure);
  }
}

bool ManySeeds::Illustrates(const Verdict& verdict) const {
  return std::ranges::any_of(expectation_.shares, [&](const ShareBound& share) {
    return verdict.Has(share.violation);
  });
}

std::vector<ManySeeds::Result> ManySeeds::Judge(
    const SeedRanges& ranges) const {
  std::vector<Result> results;
  for (const auto& [violation, over, under] : expectation_.shares) {
    const uint64_t seeds = ranges.kinds[static_cast<size_t>(violation)].runs;
    const double share =
        static_cast<double>(seeds) / static_cast<double>(ranges.runs);
    std::string miss;
    if (over && share <= *over) {
      miss = *over == 0
                 ? ", but was expected on some"
                 : absl::StrCat(", which is not over ", *over * 100, "%");
    } else if (under && share >= *under) {
      miss = absl::StrCat(", which is not under ", *under * 100, "%");
    }
    results.push_back(
        {absl::StrFormat("%s on %d of %d seeds (%.3g%%)%s", Name(violation),
                         seeds, ranges.runs, share * 100, miss),
         miss.empty()});
  }
  for (size_t i = 0; i < samples_.size(); ++i) {
    const PercentileBound& bound = expectation_.percentiles[i];
    const Duration value =
        sim::Distribution(samples_[i]).Percentile(bound.percent);
    const bool holds = bound.allowed.Contains(value);
    results.push_back(
        {absl::StrCat("p", bound.percent, " of ", bound.name, " over ",
                      ranges.runs, " seeds is ", sim::FormatSeconds(value),
                      holds ? "" : ", not " + sim::FormatRange(bound.allowed)),
         holds});
  }
  return results;
}

}  // namespace tenure::model
