#ifndef TENURE_TOOLS_TIMELINE_LEASE_ROW_H_
#define TENURE_TOOLS_TIMELINE_LEASE_ROW_H_

#include <map>
#include <optional>
#include <vector>

#include "tools/report/run_result.h"
#include "tools/timeline/panel.h"

namespace tenure::timeline {

// What a Lease said, from one write until the next.
struct Record {
  // In the run's log.
  const model::Event* write = nullptr;
  sim::Time to;
  // Its duration after the write reached the server. Nothing if it has no
  // holder or no duration, or if it is a claim.
  std::optional<sim::Time> expires;
  // Its holder wrote both it and the record before it.
  bool renews = false;
};

// By Lease. A write that changes only labels makes no record. Needs the log.
std::map<int, std::vector<Record>> RecordsOf(const report::RunResult& run,
                                             sim::Time end);

// Who holds the Lease, and how long it has left. Single records are left out
// after `last`.
Row LeaseRow(const model::Scenario& scenario, int lease,
             const std::vector<Record>& records, sim::Time last);

}  // namespace tenure::timeline

#endif  // TENURE_TOOLS_TIMELINE_LEASE_ROW_H_
