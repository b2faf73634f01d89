#ifndef TENURE_TOOLS_TIMELINE_LOG_PANEL_H_
#define TENURE_TOOLS_TIMELINE_LOG_PANEL_H_

#include "tools/report/diagnosis.h"
#include "tools/timeline/page.h"

namespace tenure::timeline {

// Draws what the logs show and, below it on the same axis, its replay.
void AddLogs(const report::Explanation& explanation, Page& page);

}  // namespace tenure::timeline

#endif  // TENURE_TOOLS_TIMELINE_LOG_PANEL_H_
