#include "model/evidence/by_lock.h"

#include <algorithm>
#include <set>
#include <utility>

namespace tenure::evidence {
namespace {

using enum Kind;

bool IsAboutTheProcess(const Observation& line) {
  return line.kind == kFlag || line.kind == kVersion ||
         line.kind == kRestarted || line.kind == kStopRequested ||
         line.kind == kShutDown || line.loose;
}

// Of the lines of a process that name a lock, the one that `line` belongs with.
const Observation& Neighbour(const Lines& named, const Observation& line) {
  const auto after = std::ranges::lower_bound(named, &line);
  // A failed write comes before the lines that it leads to.
  if (after != named.end() &&
      (after == named.begin() || line.is_failed_request())) {
    return **after;
  }
  return **(after - 1);
}

// Says which locks of one process a line that names none is about.
class LocksOfProcess {
 public:
  void AddNamed(const Observation& line) {
    named_.push_back(&line);
    all_.insert(line.lock);
  }
  bool empty() const { return named_.empty(); }

  // Takes the lines of the process in order.
  std::set<std::string> Of(const Observation& line) {
    if (!line.lock.empty()) {
      if (lines_since_exit_ > 0) running_.clear();
      lines_since_exit_ = 0;
      running_.insert(line.lock);
      return {line.lock};
    }
    if (line.kind == kFlag || line.kind == kVersion) {
      const bool is_new = stated_.size() < kMaxSharedLines &&
                          stated_.emplace(line.message, line.value).second;
      return is_new ? all_ : std::set<std::string>();
    }
    if (!running_.empty() &&
        (line.exits || (IsAboutTheProcess(line) && !line.loose))) {
      return ++lines_since_exit_ <= kMaxSharedLines ? running_
                                                    : std::set<std::string>();
    }
    return {Neighbour(named_, line).lock};
  }

 private:
  // A process can have thousands of locks.
  static constexpr size_t kMaxSharedLines = 16;

  Lines named_;
  std::set<std::string> all_;
  // Those named since it last started.
  std::set<std::string> running_;
  size_t lines_since_exit_ = 0;
  std::set<std::pair<std::string_view, std::optional<std::string>>> stated_;
};

}  // namespace

std::map<std::string, Lines> ByLock(const Evidence& evidence) {
  std::map<std::string, LocksOfProcess> electing;
  std::set<std::string> locks;
  for (const Observation& line : evidence.observations) {
    if (IsAboutTheProcess(line)) continue;
    LocksOfProcess& own = electing[line.process];
    if (line.lock.empty()) continue;
    own.AddNamed(line);
    locks.insert(line.lock);
  }
  std::map<std::string, Lines> by_lock;
  for (const Observation& line : evidence.observations) {
    const auto own = electing.find(line.process);
    if (own == electing.end()) continue;
    if (own->second.empty()) {
      // A standby's excerpt may name no lock. Other lines could be anyone's.
      const bool joins = locks.size() == 1 && line.kind == kHeldByOther;
      by_lock[joins ? *locks.begin() : ""].push_back(&line);
      continue;
    }
    for (const std::string& lock : own->second.Of(line))
      by_lock[lock].push_back(&line);
  }
  return by_lock;
}

}  // namespace tenure::evidence
