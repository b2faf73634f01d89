#ifndef TENURE_TOOLS_TIMELINE_EPISODES_H_
#define TENURE_TOOLS_TIMELINE_EPISODES_H_

#include <map>
#include <span>
#include <vector>

#include "tools/report/run_result.h"
#include "tools/timeline/lease_row.h"
#include "tools/timeline/panel.h"

namespace tenure::timeline {

// What decided a run's figures: the `violations`, the longest times with no
// leader, the nearest that a Lease came to expiring, and a wait for the first
// leader. Needs the log.
std::vector<Episode> EpisodesOf(
    const report::RunResult& run, std::span<const model::Violation> violations,
    const std::map<int, std::vector<Record>>& leases);

}  // namespace tenure::timeline

#endif  // TENURE_TOOLS_TIMELINE_EPISODES_H_
