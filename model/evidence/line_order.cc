#include "model/evidence/line_order.h"

#include <algorithm>
#include <map>
#include <string>
#include <tuple>

namespace tenure::evidence {
namespace {

// Two files that share a term's start or end, to the microsecond and the pid,
// are excerpts of one process.
void JoinExcerpts(std::vector<Observation>& lines) {
  std::map<std::tuple<absl::Time, int, Kind, std::string>, std::string>
      logged_by;
  std::map<std::string, std::string> same_as;
  for (const Observation& line : lines) {
    if (line.pid == 0 ||
        (line.kind != Kind::kAcquired && line.kind != Kind::kGaveUp)) {
      continue;
    }
    const std::string& first =
        logged_by
            .try_emplace({line.at, line.pid, line.kind, line.lock},
                         line.process)
            .first->second;
    if (first != line.process) same_as.try_emplace(line.process, first);
  }
  for (Observation& line : lines) {
    const auto other = same_as.find(line.process);
    if (other != same_as.end()) line.process = other->second;
  }
}

auto Identity(const Observation& line) {
  return std::tie(line.at, line.process, line.pid, line.kind, line.lock,
                  line.message, line.value, line.caller_line, line.exits);
}

// Where in a sequence of events a line belongs, if its time does not tell.
auto Order(const Observation& line) {
  absl::Time latest = line.at;
  // A program's logger may cut its time short, and the library's may not.
  if (line.kind == Kind::kStopRequested || line.kind == Kind::kShutDown ||
      line.kind == Kind::kStopped) {
    latest += (line.coarse ? absl::Seconds(1) : absl::Milliseconds(1)) -
              absl::Nanoseconds(1);
  }
  // A term ends before the next is sought.
  const bool begins = line.kind <= Kind::kHeldByOther;
  return std::tuple(latest, begins, line.kind, line.file, line.line);
}

}  // namespace

void PutInOrder(std::vector<Observation>& lines) {
  JoinExcerpts(lines);
  std::ranges::stable_sort(lines, {}, Identity);
  const auto repeats = std::ranges::unique(lines, {}, Identity);
  lines.erase(repeats.begin(), repeats.end());
  std::ranges::sort(lines, {}, Order);
}

}  // namespace tenure::evidence
