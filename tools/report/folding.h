#ifndef TENURE_TOOLS_REPORT_FOLDING_H_
#define TENURE_TOOLS_REPORT_FOLDING_H_

#include <vector>

#include "tools/report/story.h"

namespace tenure::report {

// A line that comes very often is told only its first few times, and just
// before a violation that is told. Each stretch that is left out becomes one
// line, and the last of those counts what was in them all.
std::vector<StoryLine> FoldRepeats(const std::vector<StoryLine>& lines);

}  // namespace tenure::report

#endif  // TENURE_TOOLS_REPORT_FOLDING_H_
