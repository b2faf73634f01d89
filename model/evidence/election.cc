#include "model/evidence/election.h"

#include <algorithm>
#include <chrono>
#include <map>
#include <set>

#include "model/evidence/terms.h"

namespace tenure::evidence {
namespace {

using std::chrono::seconds;
using enum Kind;

// A thawed leader spends a whole renew deadline before it gives up, and few
// deadlines are shorter than this.
constexpr Duration kShortDeadline = seconds(5);
// On the usual timings it takes longer than this to win a Lease and lose it.
constexpr Duration kShortestTerm = seconds(25);
// The API server gives a request up after a minute.
constexpr Duration kLongRelease = seconds(65);
// A term is compared with this many later ones.
constexpr size_t kRivalsCompared = 16;

bool IsAboutTheProcess(const Observation& line) {
  return line.kind == kFlag || line.kind == kVersion ||
         line.kind == kRestarted || line.kind == kStopRequested ||
         line.kind == kShutDown;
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

std::map<std::string, Lines> ByLock(const Evidence& evidence) {
  std::map<std::string, Lines> named;
  std::map<std::string, std::set<std::string>> locks_of;
  std::set<std::string> locks;
  std::set<std::string> electing;
  for (const Observation& line : evidence.observations) {
    if (!IsAboutTheProcess(line)) electing.insert(line.process);
    if (line.lock.empty()) continue;
    named[line.process].push_back(&line);
    locks_of[line.process].insert(line.lock);
    locks.insert(line.lock);
  }
  std::map<std::string, Lines> by_lock;
  for (const Observation& line : evidence.observations) {
    const std::set<std::string>& own = locks_of[line.process];
    if (!line.lock.empty()) {
      by_lock[line.lock].push_back(&line);
    } else if (!electing.contains(line.process)) {
      continue;
    } else if (own.empty()) {
      // A standby's excerpt may name no lock. Other lines could be anyone's.
      const bool joins = locks.size() == 1 && line.kind == kHeldByOther;
      by_lock[joins ? *locks.begin() : ""].push_back(&line);
    } else if (IsAboutTheProcess(line) || line.exits) {
      for (const std::string& lock : own) by_lock[lock].push_back(&line);
    } else {
      by_lock[Neighbour(named[line.process], line).lock].push_back(&line);
    }
  }
  return by_lock;
}

bool SameProcess(const Term& a, const Term& b) {
  return a.process == b.process && (a.pid == b.pid || a.pid == 0 || b.pid == 0);
}

// Whether `term` was under way when `rival` started.
bool CameFirst(const Evidence& evidence, const Term& term, const Term& rival) {
  if (term.first->at <= rival.start->at) return true;
  if (term.start != nullptr) return false;
  // Its log would have shown it win.
  const auto extent = evidence.extents.find(term.process);
  return (extent != evidence.extents.end() &&
          extent->second.first <= rival.start->at) ||
         Between(*rival.start, *term.first) < kShortestTerm;
}

bool MayHaveBeenFrozen(const Election& election, const Term& term,
                       const Term& rival) {
  if (term.gave_up == nullptr ||
      Between(*rival.start, *term.gave_up) < kShortDeadline) {
    return false;
  }
  const Episode* episode = LastEpisode(election, term);
  if (episode == nullptr) return true;
  const Observation& first = *episode->failures.front();
  return first.at > rival.start->at && !MetAnotherWriter(first);
}

std::optional<Handover> Compare(const Evidence& evidence,
                                const Election& election, size_t from,
                                size_t to) {
  const Term& term = election.terms[from];
  const Term& rival = election.terms[to];
  if (term.end == nullptr || term.end->is_audit() || rival.start == nullptr ||
      SameProcess(term, rival) || !CameFirst(evidence, term, rival)) {
    return std::nullopt;
  }
  const absl::Time end = rival.end == nullptr || rival.end->is_audit()
                             ? term.end->at
                             : std::min(term.end->at, rival.end->at);
  Handover handover{from, to, Between(rival.start->at, end)};
  handover.too_close =
      abs(handover.overlap) < seconds(1) &&
      (handover.overlap > Duration(0) ? rival.start : term.end)->coarse;
  if (handover.too_close) {
    handover.exact = false;
  } else if (handover.overlap > Duration(0)) {
    handover.exact = !MayHaveBeenFrozen(election, term, rival);
  } else {
    // A release that hung would have failed, and said so, by then.
    const auto extent = evidence.extents.find(term.process);
    handover.exact =
        term.end_confirmed ||
        (extent != evidence.extents.end() &&
         Between(term.end->at, extent->second.last) > kLongRelease);
  }
  return handover;
}

void FindOverlap(const Evidence& evidence, Election& election) {
  const std::vector<Term>& terms = election.terms;
  bool all_shown = !evidence.incomplete;
  for (size_t from = 0; from < terms.size(); ++from) {
    // One whose start is not shown may come after its successor in the list.
    for (size_t to = from == 0 ? 0 : from - 1;
         to < std::min(terms.size(), from + kRivalsCompared); ++to) {
      const std::optional<Handover> handover =
          Compare(evidence, election, from, to);
      if (to == from + 1 && !SameProcess(terms[from], terms[to])) {
        all_shown &= handover && handover->exact;
      }
      if (handover && (!election.closest ||
                       handover->overlap > election.closest->overlap)) {
        election.closest = handover;
      }
    }
    // Whether it ended before a later rival started is not shown either.
    all_shown &= terms[from].end != nullptr || from + 1 == terms.size() ||
                 SameProcess(terms[from], terms[from + 1]);
  }
  if (election.contradiction != nullptr) election.closest.reset();
  if (!election.closest || !election.closest->exact) return;
  if (election.closest->overlap > Duration(0) || all_shown) {
    election.max_overlap = std::max(election.closest->overlap, Duration(0));
  }
}

}  // namespace

std::vector<Election> FindElections(const Evidence& evidence) {
  std::vector<Election> elections;
  for (auto& [lock, lines] : ByLock(evidence)) {
    Election& election = elections.emplace_back(
        Election{.lock = lock, .lines = std::move(lines)});
    FindTerms(election);
    // Processes that name no lock need not share one.
    if (!lock.empty()) FindOverlap(evidence, election);
  }
  return elections;
}

const Episode* LastEpisode(const Election& election, const Term& term) {
  if (term.gave_up == nullptr) return nullptr;
  const auto found =
      std::ranges::find(election.episodes, term.gave_up, &Episode::gave_up);
  return found == election.episodes.end() ? nullptr : &*found;
}

const Term* Successor(const Election& election, const Term& term) {
  const size_t index = &term - election.terms.data();
  if (election.closest && election.closest->from == index) {
    return &election.terms[election.closest->to];
  }
  if (index + 1 == election.terms.size()) return nullptr;
  const Term& next = election.terms[index + 1];
  return next.start != nullptr && !SameProcess(term, next) ? &next : nullptr;
}

bool MetAnotherWriter(const Observation& line) {
  return line.kind == kFastWriteFailed && (line.failure == Failure::kConflict ||
                                           line.failure == Failure::kNotFound);
}

bool IsAtDeadline(const Observation& failure, const Observation* gave_up) {
  return gave_up != nullptr &&
         Between(failure, *gave_up) < std::chrono::milliseconds(50);
}

}  // namespace tenure::evidence
