// The figures of one run, or their ranges over many, in words.

#ifndef TENURE_TOOLS_REPORT_FIGURES_H_
#define TENURE_TOOLS_REPORT_FIGURES_H_

#include <string>

#include "model/explore/seed_ranges.h"
#include "tools/report/run_result.h"

namespace tenure::report {

model::SeedRanges RangesOf(const RunResult& run);

// Such as "1.5s to 2s", or "2s" if there is no spread.
std::string RangeText(const model::MinMax<Duration>& range);
std::string RangeText(const model::MinMax<int>& range);
std::string RangeText(const model::MinMax<double>& shares);
// Rounded down, so that 100% means all.
std::string Percent(double share);

// Such as "TWO_LEADERS 4.2s", or "TWO_LEADERS 1s to 2s in 70 of 200".
std::string VerdictSummary(const model::SeedRanges& ranges);
std::string Leaderless(const model::SeedRanges& ranges);
// Time with no leader and unserved, availability, losses and restarts: two
// indented lines, of which the second is not ended.
std::string FiguresSummary(const model::SeedRanges& ranges);

}  // namespace tenure::report

#endif  // TENURE_TOOLS_REPORT_FIGURES_H_
