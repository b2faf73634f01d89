#include "model/evidence/election.h"

#include <algorithm>
#include <chrono>
#include <map>

#include "model/evidence/by_lock.h"
#include "model/evidence/terms.h"

namespace tenure::evidence {
namespace {

using std::chrono::seconds;
using enum Kind;

// A thawed leader spends a whole renew deadline before it gives up, and few
// deadlines are shorter than this.
constexpr Duration kShortDeadline = seconds(5);
constexpr Duration kUsualPeriod = std::chrono::milliseconds(2050);
// On the usual timings it takes longer than this to win a Lease and lose it.
constexpr Duration kShortestTerm = seconds(25);
// Few failovers take longer.
constexpr Duration kFailover = seconds(60);
// Two times that are this close are taken to be in one zone.
constexpr Duration kOneZone = std::chrono::minutes(10);
// A term is compared with this many later ones.
constexpr size_t kRivalsCompared = 16;

bool SameProcess(const Term& a, const Term& b) {
  return a.process == b.process && (a.pid == b.pid || a.pid == 0 || b.pid == 0);
}

// Whether `term` was under way when `rival` started.
bool CameFirst(const Evidence& evidence, const Term& term, const Term& rival) {
  if (term.first->at <= rival.start->at) return true;
  if (term.start != nullptr) return false;
  // Its log would have shown it win.
  return evidence.ExtentOf(term.process).first <= rival.start->at ||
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
  // A leader that runs meets its rival's write at its next renewal.
  return Between(*rival.start, first) >
         (MetAnotherWriter(first) ? kUsualPeriod : Duration(0));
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
    handover.exact = term.end_confirmed;
  }
  return handover;
}

// It renewed after its rival had started, so it had not stopped.
std::optional<Handover> OpenOverlap(const Election& election, size_t from) {
  const Term& term = election.terms[from];
  const Term* rival = Successor(election, term);
  if (term.end != nullptr || term.last_renewal == nullptr || rival == nullptr ||
      term.first->is_audit() || term.last_renewal->at <= rival->start->at) {
    return std::nullopt;
  }
  return Handover{from, from + 1, Between(*rival->start, *term.last_renewal),
                  false};
}

// Zones are half hours apart, and a failover takes seconds.
bool SuggestsTwoZones(const Handover& handover) {
  constexpr Duration kStep = std::chrono::minutes(30);
  constexpr Duration kWidestShift = std::chrono::hours(26);
  if (handover.overlap < Duration(0)) {
    // A shift that puts whole terms out of order leaves a gap of any length.
    // Between terms that are not neighbours, a long gap is normal.
    return handover.to == handover.from + 1 && -handover.overlap > kOneZone &&
           -handover.overlap <= kWidestShift;
  }
  const Duration shifted = handover.overlap + kFailover;
  return shifted >= kStep && shifted <= kWidestShift &&
         shifted % kStep <= 2 * kFailover;
}

void FindOverlap(const Evidence& evidence, Election& election) {
  const std::vector<Term>& terms = election.terms;
  bool all_shown = !evidence.incomplete;
  std::vector<Handover> handovers;
  std::vector<Handover> open;
  for (size_t from = 0; from < terms.size(); ++from) {
    // One whose start is not shown may come after its successor in the list.
    for (size_t to = from == 0 ? 0 : from - 1;
         to < std::min(terms.size(), from + kRivalsCompared); ++to) {
      const std::optional<Handover> handover =
          Compare(evidence, election, from, to);
      if (to == from + 1 && !SameProcess(terms[from], terms[to])) {
        all_shown &= handover && handover->exact;
      }
      if (handover) handovers.push_back(*handover);
    }
    if (const auto overlap = OpenOverlap(election, from)) {
      open.push_back(*overlap);
    }
    // Whether it ended before a later rival started is not shown either.
    all_shown &= terms[from].end != nullptr || from + 1 == terms.size() ||
                 SameProcess(terms[from], terms[from + 1]);
  }
  election.zones_differ =
      !evidence.zone_shown && std::ranges::any_of(handovers, SuggestsTwoZones);
  all_shown &= !election.zones_differ;
  if (election.contradiction != nullptr) return;
  for (const Handover& handover : open) {
    if (election.zones_differ && handover.overlap > kOneZone) continue;
    election.open_overlap = handover;
    break;
  }
  for (const Handover& handover : handovers) {
    if (election.zones_differ &&
        abs(Between(*terms[handover.to].start, *terms[handover.from].end)) >
            kOneZone) {
      continue;
    }
    if (handover.overlaps()) ++election.overlaps;
    if (!election.closest || handover.overlap > election.closest->overlap) {
      election.closest = handover;
    }
  }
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

const Handover* WorstOverlap(const Election& election) {
  if (election.closest && election.closest->overlaps()) {
    return &*election.closest;
  }
  return election.open_overlap ? &*election.open_overlap : nullptr;
}

Lines::const_iterator FirstFrom(const Lines& lines, absl::Time time) {
  return std::ranges::lower_bound(lines, time, {}, &Observation::at);
}

const Episode* LastEpisode(const Election& election, const Term& term) {
  return term.episode ? &election.episodes[*term.episode] : nullptr;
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
  return gave_up != nullptr && Between(failure, *gave_up) < kAtDeadline;
}

}  // namespace tenure::evidence
