#ifndef TENURE_TOOLS_REPORT_LOG_TIMELINE_H_
#define TENURE_TOOLS_REPORT_LOG_TIMELINE_H_

#include "tools/report/diagnosis.h"
#include "tools/report/timeline.h"

namespace tenure::report {

// Draws what the logs show and, below it on the same axis, its replay.
void AddToTimeline(const Explanation& explanation, TimelinePage& page);

}  // namespace tenure::report

#endif  // TENURE_TOOLS_REPORT_LOG_TIMELINE_H_
