#include "tools/report/words.h"

#include <algorithm>
#include <cstddef>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "model/faults/fault_kind.h"
#include "model/format/scenario_writer.h"
#include "model/format/settings.h"
#include "tools/report/programs.h"

namespace tenure::report {
namespace {

size_t Width(absl::string_view text) {
  return std::count_if(text.begin(), text.end(),
                       [](char byte) { return (byte & 0xC0) != 0x80; });
}

}  // namespace

std::string HolderName(const model::Scenario& scenario, Holder holder) {
  return holder.empty() ? "nobody"
                        : Printable(IdentityText(scenario, holder.identity));
}

const char* VerbName(Verb verb) {
  constexpr const char* kNames[] = {"GET",   "WATCH",  "POST", "PUT",
                                    "PATCH", "DELETE", "PING"};
  return kNames[static_cast<int>(verb)];
}

std::string StatusName(int status) {
  static const auto* const kNames =
      new std::map<int, const char*>{{200, "OK"},
                                     {201, "Created"},
                                     {400, "Bad Request"},
                                     {401, "Unauthorized"},
                                     {403, "Forbidden"},
                                     {404, "Not Found"},
                                     {409, "Conflict"},
                                     {410, "Gone"},
                                     {422, "Invalid"},
                                     {429, "Too Many Requests"},
                                     {500, "Internal Error"},
                                     {503, "Unavailable"},
                                     {504, "Timeout"}};
  if (status == http::kTransportError) return "connection refused";
  const auto found = kNames->find(status);
  return found == kNames->end() ? absl::StrCat(status)
                                : absl::StrCat(status, " ", found->second);
}

std::string FaultName(const model::Scenario& scenario,
                      const model::Fault& fault) {
  std::string name = WriteFaultKind(scenario, fault);
  if (fault.kind->extent == model::Extent::kRequests &&
      fault.chance_ppm < model::kCertainPpm) {
    absl::StrAppend(
        &name, " (", 100.0 * fault.chance_ppm / model::kCertainPpm,
        IsOnPeerLinks(fault, scenario) ? "% of packets)" : "% of the time)");
  }
  if (fault.direction != model::Direction::kBoth) {
    name += fault.direction == model::Direction::kOut ? " (outward only)"
                                                      : " (inward only)";
  }
  if (fault.only == model::Only::kAll && fault.count == 0) return name;
  const char* noun = fault.only == model::Only::kRead    ? "read"
                     : fault.only == model::Only::kWrite ? "write"
                                                         : "request";
  if (fault.count == 0) return absl::StrCat(name, " (", noun, "s only)");
  return absl::StrCat(
      name, " (the next ",
      fault.count == 1 ? noun : absl::StrCat(fault.count, " ", noun, "s"), ")");
}

std::string FarEndsText(const RunResult& run, const model::Event& targeted) {
  std::vector<std::string> names;
  const model::Event* end = run.log.events.data() + run.log.events.size();
  const model::Event* event = &targeted;
  while (event != end && event->kind == model::EventKind::kFaultTargeted)
    ++event;
  for (; event != end && event->kind == model::EventKind::kFaultFarEnd;
       ++event) {
    names.push_back(run.scenario().candidates[event->candidate].name);
  }
  return names.empty() ? ""
                       : " (links with " + absl::StrJoin(names, ", ") + ")";
}

bool IsRoutineRefusal(const model::Event& answer) {
  return answer.value == http::kNotFound ||
         (answer.value == http::kConflict && answer.verb == Verb::kCreate);
}

bool IsOfUnusedLease(const model::Scenario& scenario,
                     const model::Event& write) {
  return write.candidate == model::kNobody && write.at == sim::Time() &&
         std::ranges::none_of(scenario.candidates,
                              [&](const model::Candidate& each) {
                                return each.lease == write.value ||
                                       each.second_lease == write.value;
                              });
}

std::string DialText(const model::Scenario& scenario,
                     const model::Event& event) {
  const auto& dial = std::get<model::DialResult>(event.detail);
  return absl::StrCat(dial.refused ? "is refused by " : "connects to ",
                      scenario.candidates[event.value].name, ", port ",
                      dial.port);
}

std::string SetSuffix(const model::TestCase& test_case) {
  return test_case.set.empty() ? ""
                               : ", " + Printable(SettingsText(test_case.set));
}

std::string CaseName(const RunResult& run) {
  const std::string fleet =
      (run.live() ? "real programs" : FleetTitle(run.scenario(), run.real())) +
      SetSuffix(*run.test_case);
  return run.test_case->name.empty()
             ? fleet
             : absl::StrCat(fleet, " (", Printable(run.test_case->name), ")");
}

std::string Table(const std::vector<std::vector<std::string>>& rows) {
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], Width(row[i]));
    }
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      absl::StrAppend(&line, Printable(row[i]),
                      std::string(widths[i] - Width(row[i]) + 2, ' '));
    }
    absl::StrAppend(&text, absl::StripTrailingAsciiWhitespace(line), "\n");
  }
  return text;
}

std::string Wrap(const std::string& text, const std::string& indent) {
  constexpr size_t kColumns = 100;
  std::string wrapped;
  std::string line = indent;
  const std::string printable = Printable(text);
  for (const absl::string_view word :
       absl::StrSplit(printable, ' ', absl::SkipEmpty())) {
    if (line != indent && Width(line) + 1 + Width(word) > kColumns) {
      absl::StrAppend(&wrapped, line, "\n");
      line = indent;
    }
    absl::StrAppend(&line, line == indent ? "" : " ", word);
  }
  return line == indent ? wrapped : absl::StrCat(wrapped, line, "\n");
}

}  // namespace tenure::report
