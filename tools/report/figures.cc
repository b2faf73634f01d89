#include "tools/report/figures.h"

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace tenure::report {
namespace {

std::string FromTo(const std::string& low, const std::string& high) {
  return low == high ? low : absl::StrCat(low, " to ", high);
}

// Nothing if it is all of them.
std::string InSome(uint64_t some, uint64_t all) {
  return some == all ? "" : absl::StrCat(" in ", some, " of ", all);
}

}  // namespace

model::SeedRanges RangesOf(const RunResult& run) {
  model::SeedRanges ranges;
  ranges.Add(run.outcome, run.ok());
  return ranges;
}

std::string RangeText(const model::MinMax<Duration>& range) {
  return FromTo(sim::FormatSeconds(range.min()),
                sim::FormatSeconds(range.max()));
}

std::string RangeText(const model::MinMax<int>& range) {
  return FromTo(absl::StrCat(range.min()), absl::StrCat(range.max()));
}

std::string RangeText(const model::MinMax<double>& shares) {
  return FromTo(Percent(shares.min()), Percent(shares.max()));
}

std::string Percent(double share) {
  return absl::StrCat(std::floor(share * 1000) / 10, "%");
}

std::string VerdictSummary(const model::SeedRanges& ranges) {
  std::vector<std::string> parts;
  for (size_t i = 0; i < ranges.kinds.size(); ++i) {
    const model::SeedRanges::Kind& kind = ranges.kinds[i];
    if (kind.runs == 0) continue;
    std::string& part = parts.emplace_back(Name(model::kViolationKinds[i]));
    if (kind.longest.max() > Duration(0)) part += " " + RangeText(kind.longest);
    if (kind.runs_ongoing > 0) {
      part += kind.runs_ongoing == kind.runs ? " and still going"
                                             : " and sometimes still going";
    }
    part += InSome(kind.runs, ranges.runs);
  }
  return parts.empty() ? "no violation" : absl::StrJoin(parts, ", ");
}

std::string Leaderless(const model::SeedRanges& ranges) {
  if (ranges.runs_without_leader == ranges.runs) return "always";
  if (ranges.runs_without_leader == 0) return RangeText(ranges.max_leaderless);
  return absl::StrCat(RangeText(ranges.max_leaderless), ", and always",
                      InSome(ranges.runs_without_leader, ranges.runs));
}

std::string FiguresSummary(const model::SeedRanges& ranges) {
  return absl::StrCat(ranges.runs_without_leader == ranges.runs
                          ? "   nobody ever led"
                          : "   longest without a leader " + Leaderless(ranges),
                      "; longest unserved (no leader, or one that is cut off) ",
                      RangeText(ranges.max_unserved), "\n   availability ",
                      RangeText(ranges.availability), ", terms lost ",
                      RangeText(ranges.losses), ", restarts ",
                      RangeText(ranges.restarts));
}

}  // namespace tenure::report
