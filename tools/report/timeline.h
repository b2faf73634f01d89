#ifndef TENURE_TOOLS_REPORT_TIMELINE_H_
#define TENURE_TOOLS_REPORT_TIMELINE_H_

#include <string>
#include <vector>

#include "tools/report/played.h"

namespace tenure::report {

// One page that needs no network, with the runs one above the other on one time
// axis. Needs their traces.
std::string TimelineHtml(const std::vector<const Played*>& runs);

}  // namespace tenure::report

#endif  // TENURE_TOOLS_REPORT_TIMELINE_H_
