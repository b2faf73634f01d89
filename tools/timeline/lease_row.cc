#include "tools/timeline/lease_row.h"

#include <algorithm>
#include <chrono>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "tools/report/words.h"

namespace tenure::timeline {
namespace {

using model::Event;
using model::EventKind;

std::optional<sim::Time> Expiry(const model::Scenario& scenario,
                                const Event& write) {
  const std::chrono::seconds duration(write.lease.spec.duration_seconds);
  if (write.new_holder().empty() || duration <= Duration(0)) {
    return std::nullopt;
  }
  const bool is_initial = scenario.lease && write.write().created &&
                          write.candidate == model::kNobody &&
                          write.at == sim::Time();
  return write.at + duration - (is_initial ? scenario.lease->age : Duration(0));
}

std::string LeaseName(const model::Scenario& scenario, int lease) {
  if (lease == 0) return "Lease";
  return std::cmp_less(lease, scenario.lease_names.size())
             ? "Lease " + scenario.lease_names[lease]
             : "Lease (forked copy)";
}

std::string RecordText(const Record& record, const Record* before,
                       const std::string& holder) {
  if (!record.renews) return "is taken by " + holder;
  const std::string text = "is renewed for " + holder;
  if (!before->expires) return text;
  const Duration left = *before->expires - record.from;
  return left > Duration(0)
             ? absl::StrCat(text, ", with ", sim::FormatSeconds(left), " left")
             : absl::StrCat(text, ", ", sim::FormatSeconds(-left),
                            " after it expired");
}

}  // namespace

std::map<int, std::vector<Record>> RecordsOf(const report::RunResult& run,
                                             sim::Time end) {
  std::map<int, std::vector<Record>> leases;
  for (const Event& event : run.log.events) {
    const bool deleted = event.kind == EventKind::kLeaseDeleted;
    if (!deleted && event.kind != EventKind::kLeaseChanged) continue;
    if (report::IsOfUnusedLease(run.scenario(), event)) continue;
    std::vector<Record>& records = leases[event.value];
    if (!deleted && !event.write().created && !records.empty() &&
        event.lease.spec == event.write().before.spec) {
      continue;
    }
    Record record{event.at, end, event.new_holder(),
                  Expiry(run.scenario(), event)};
    if (!records.empty()) {
      records.back().to = event.at;
      record.renews = records.back().holder == record.holder;
    }
    records.push_back(record);
  }
  return leases;
}

Row LeaseRow(const model::Scenario& scenario, int lease,
             const std::vector<Record>& records, sim::Time last) {
  Row row{.name = LeaseName(scenario, lease)};
  Spans holders;
  const Record* before = nullptr;
  for (const Record& record : records) {
    const std::string holder = report::HolderName(scenario, record.holder);
    holders.Change({.from = record.from,
                    .style = record.holder.empty() ? "" : "holder",
                    .text = "names " + holder,
                    .label = holder});
    if (record.expires) {
      const sim::Time live_to =
          std::clamp(*record.expires, record.from, record.to);
      if (record.from <= last && *record.expires > record.from) {
        row.marks.push_back({record.from, live_to, "time left",
                             RecordText(record, before, holder), "",
                             record.expires});
      }
      if (live_to < record.to) {
        row.marks.push_back({live_to, record.to, "expired",
                             "has expired, and still names " + holder,
                             "expired"});
      }
    }
    before = &record;
  }
  if (before != nullptr) holders.Close(before->to, row);
  return row;
}

}  // namespace tenure::timeline
