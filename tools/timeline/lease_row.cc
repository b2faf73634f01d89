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

bool IsInitial(const Event& write) {
  return write.candidate == model::kNobody && write.write().created &&
         write.at == sim::Time();
}

// Tenure's elector lets its first record on a new Lease run out on purpose.
bool IsTenuresClaim(const model::Scenario& scenario, const Event& write) {
  if (!write.IsOwnRecord() || !IsClaim(write.lease.spec)) return false;
  const model::Candidate& author = scenario.candidates[write.candidate];
  return HasModel(author) && author.makes_promises;
}

std::optional<sim::Time> Expiry(const model::Scenario& scenario,
                                const Event& write) {
  const std::chrono::seconds duration(write.lease.spec.duration_seconds);
  if (write.new_holder().empty() || duration <= Duration(0) ||
      IsTenuresClaim(scenario, write)) {
    return std::nullopt;
  }
  const bool is_old = scenario.lease && IsInitial(write);
  return write.at + duration - (is_old ? scenario.lease->age : Duration(0));
}

std::string LeaseName(const model::Scenario& scenario, int lease) {
  if (lease == 0) return "Lease";
  return std::cmp_less(lease, scenario.lease_names.size())
             ? "Lease " + scenario.lease_names[lease]
             : "Lease (forked copy)";
}

// Some electors go by the time in the record, and not by when it was written.
std::string RenewTimeText(const model::Scenario& scenario, const Event& write) {
  constexpr std::chrono::seconds kWorthTelling(2);
  const WallTime written = write.lease.spec.renew_time;
  if (written == kNoWallTime) return "";
  const auto ahead = std::chrono::round<std::chrono::seconds>(
      written - scenario.WallAt(write.at));
  if (abs(ahead) < kWorthTelling) return "";
  return absl::StrCat(", with a renewTime ", abs(ahead).count(), "s in the ",
                      ahead.count() > 0 ? "future" : "past");
}

std::string RecordText(const model::Scenario& scenario, const Record& record,
                       const std::string& holder) {
  const Event& write = *record.write;
  const char* what = record.renews         ? "is renewed by "
                     : write.IsOwnRecord() ? "is taken by "
                     : IsInitial(write)
                         ? "already names "
                         : "is written by someone else, and names ";
  const Duration left = *record.expires - record.to;
  return absl::StrCat(what, holder, RenewTimeText(scenario, write),
                      left > Duration(0) ? ". Its time left falls to " +
                                               sim::FormatSeconds(left)
                                         : ". It then expires");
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
    Record record{&event, end, Expiry(run.scenario(), event)};
    if (!records.empty()) {
      const Event& before = *records.back().write;
      records.back().to = event.at;
      record.renews = event.IsOwnRecord() && before.IsOwnRecord() &&
                      before.new_holder() == event.new_holder();
    }
    records.push_back(record);
  }
  return leases;
}

Row LeaseRow(const model::Scenario& scenario, int lease,
             const std::vector<Record>& records, sim::Time last) {
  Row row{.name = LeaseName(scenario, lease)};
  Spans holders;
  for (const Record& record : records) {
    const sim::Time from = record.write->at;
    const Holder named = record.write->new_holder();
    const std::string holder = report::HolderName(scenario, named);
    const bool waits = IsTenuresClaim(scenario, *record.write);
    holders.Change({.from = from,
                    .style = named.empty() ? "" : "holder",
                    .text = waits ? "is claimed by " + holder +
                                        ", which waits in case a deleted Lease "
                                        "still has a leader"
                                  : "names " + holder,
                    .label = waits ? holder + " waits" : holder});
    if (!record.expires) continue;
    const sim::Time live_to = std::clamp(*record.expires, from, record.to);
    if (from <= last && *record.expires > from) {
      row.marks.push_back({from, live_to, "time left",
                           RecordText(scenario, record, holder), "",
                           record.expires});
    }
    if (live_to < record.to) {
      row.marks.push_back(
          {live_to, record.to, "expired",
           "has not been written for its whole duration, and still names " +
               holder,
           "expired"});
    }
  }
  if (!records.empty()) holders.Close(records.back().to, row);
  return row;
}

}  // namespace tenure::timeline
