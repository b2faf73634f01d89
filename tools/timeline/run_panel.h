#ifndef TENURE_TOOLS_TIMELINE_RUN_PANEL_H_
#define TENURE_TOOLS_TIMELINE_RUN_PANEL_H_

#include "tools/report/run_result.h"
#include "tools/timeline/panel.h"

namespace tenure::timeline {

// Needs the log.
Panel RunPanel(const report::RunResult& run);

}  // namespace tenure::timeline

#endif  // TENURE_TOOLS_TIMELINE_RUN_PANEL_H_
