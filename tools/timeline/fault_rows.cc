#include "tools/timeline/fault_rows.h"

#include <algorithm>
#include <optional>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "model/faults/fault_kind.h"
#include "tools/report/words.h"

namespace tenure::timeline {
namespace {

using model::Event;
using model::EventKind;

// One start of a fault.
struct Round {
  // The event for its first target.
  const Event* start = nullptr;
  std::optional<sim::Time> end;
  std::vector<int> targets;
  std::vector<int> far_ends;
};

std::vector<Round> RoundsOf(const report::RunResult& run) {
  std::vector<Round> rounds;
  std::map<int, size_t> latest;
  for (const Event& event : run.log.events) {
    const auto found = latest.find(event.value);
    Round* round = found == latest.end() ? nullptr : &rounds[found->second];
    if (event.kind == EventKind::kFaultTargeted) {
      if (round == nullptr || round->start->at != event.at) {
        latest[event.value] = rounds.size();
        round = &rounds.emplace_back(Round{&event});
      }
      round->targets.push_back(event.candidate);
    } else if (event.kind == EventKind::kFaultFarEnd && round != nullptr) {
      round->far_ends.push_back(event.candidate);
    } else if (event.kind == EventKind::kFaultEnded && round != nullptr) {
      round->end = event.at;
    }
  }
  return rounds;
}

// Without an end, a crash or a dead connection happens once, but a clock stays
// wrong.
bool Lasts(const model::Fault& fault) {
  const model::FaultKind& kind = *fault.kind;
  return fault.has_end() ||
         (kind.extent != model::Extent::kInstant && fault.count == 0 &&
          (!kind.may_be_endless || kind.adds_up));
}

std::string TargetsText(const report::RunResult& run, const Round& round) {
  constexpr size_t kMaxNamed = 5;
  if (round.targets.size() > kMaxNamed) {
    return absl::StrCat(" on ", round.targets.size(), " processes");
  }
  std::vector<std::string> names;
  names.reserve(round.targets.size());
  for (const int target : round.targets) {
    names.push_back(run.scenario().candidates[target].name);
  }
  return " on " + absl::StrJoin(names, ", ") +
         report::FarEndsText(run, *round.start);
}

}  // namespace

std::vector<Row> FaultRows(const report::RunResult& run, sim::Time end,
                           std::map<int, Row>& processes) {
  std::vector<Row> rows;
  for (const Round& round : RoundsOf(run)) {
    const model::Fault& fault = run.scenario().faults[round.start->value];
    const sim::Time from = round.start->at;
    const Mark shade{from, Lasts(fault) ? round.end.value_or(end) : from,
                     "fault"};
    const std::string text =
        report::FaultName(run.scenario(), fault) +
        (fault.kind->IsOnStore() ? "" : TargetsText(run, round));
    const std::string name = fault.kind->name;
    auto row = std::ranges::find(rows, name, &Row::name);
    if (row == rows.end()) row = rows.insert(row, {.name = name});
    row->marks.push_back({shade.from, shade.to, "fault", text, text});
    for (const std::vector<int>* side : {&round.targets, &round.far_ends}) {
      for (const int process : *side) {
        if (processes.contains(process)) {
          processes[process].shades.push_back(shade);
        }
      }
    }
  }
  return rows;
}

}  // namespace tenure::timeline
