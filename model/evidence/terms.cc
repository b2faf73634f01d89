#include "model/evidence/terms.h"

#include <algorithm>
#include <chrono>
#include <map>
#include <utility>

namespace tenure::evidence {
namespace {

using std::chrono::minutes;
using std::chrono::seconds;
using enum Kind;

// A request can hang for the server's minute, and a retry period follows.
constexpr Duration kEpisodeGap = seconds(90);
// A stop that is logged later than this is not the end of the same term.
constexpr Duration kLongestEnding = minutes(20);
// Two logs of one event differ by latency and by their clocks.
constexpr Duration kSameEvent = seconds(1);

constexpr std::ptrdiff_t kTermsMatched = 16;

// Follows the log of one process.
class ProcessWalker {
 public:
  explicit ProcessWalker(Election& election) : election_(election) {}

  void Take(const Observation& line) {
    if (role_ == Role::kEnding && Between(*term().end, line) > kLongestEnding) {
      role_ = Role::kUnknown;
    }
    if (line.kind == kAttempting) return OnAttempt(line);
    if (line.kind == kAcquired || line.kind == kRecovered) {
      return OnAcquired(line);
    }
    if (line.kind == kRenewed) {
      Lead(line).last_renewal = &line;
      episode_.reset();
    }
    if (line.kind == kHeldByOther && role_ == Role::kUnknown) {
      role_ = Role::kFollowing;
    }
    // Without its line number, 0.34's read for a release looks like any other.
    const bool releases =
        line.is_release() || (line.kind == kReadFailed &&
                              role_ == Role::kEnding && line.caller_line == 0);
    if (releases) return OnReleaseFailed(line);
    if (line.is_failed_request()) return OnFailure(line);
    if (line.kind == kGaveUp) return OnGaveUp(line);
    if (line.kind == kStopRequested) asked_to_stop_ = true;
    if (line.kind == kStopped || line.kind == kShutDown) OnStopped(line);
  }

 private:
  enum class Role : uint8_t { kUnknown, kFollowing, kLeading, kEnding, kEnded };

  Term& term() { return election_.terms[*term_]; }

  Term& Begin(const Observation& line) {
    term_ = election_.terms.size();
    election_.terms.push_back(
        {.process = line.process, .pid = line.pid, .first = &line});
    role_ = Role::kLeading;
    return term();
  }

  // The line is one that only a leader logs.
  Term& Lead(const Observation& line) {
    if (role_ == Role::kLeading) return term();
    if (role_ == Role::kFollowing) Contradict(line);
    return Begin(line);
  }

  void Contradict(const Observation& line) {
    if (election_.contradiction == nullptr) election_.contradiction = &line;
  }

  void OnAttempt(const Observation& line) {
    if (term_ && term().next_attempt == nullptr) {
      term().next_attempt = &line;
      // client-go cannot try again without having told the work to stop.
      term().end_confirmed |=
          term().end != nullptr && line.library == Library::kClientGo;
    }
    role_ = Role::kFollowing;
    attempt_ = &line;
    asked_to_stop_ = false;
    episode_.reset();
  }

  void OnAcquired(const Observation& line) {
    if (role_ == Role::kLeading && term().start != nullptr) {
      // The library and the program may both announce it.
      if (line.message != term().start->message) return;
      Contradict(line);
    }
    Begin(line).start = &line;
    term().attempt = std::exchange(attempt_, nullptr);
    episode_.reset();
  }

  void OnFailure(const Observation& line) {
    if (line.kind == kFastWriteFailed && role_ != Role::kEnding) Lead(line);
    if (line.failure == Failure::kCancelled) {
      asked_to_stop_ = true;
      return;
    }
    std::vector<Episode>& episodes = election_.episodes;
    if (!episode_ ||
        (line.folded == 0 &&
         Between(*episodes[*episode_].failures.back(), line) > kEpisodeGap)) {
      episode_ = episodes.size();
      episodes.emplace_back();
    }
    episodes[*episode_].failures.push_back(&line);
    episodes[*episode_].as_leader |= role_ == Role::kLeading;
  }

  void OnGaveUp(const Observation& line) {
    Term& ended = Lead(line);
    ended.gave_up = ended.end = &line;
    // Before 0.32 a cancelled round is worded as a lost one.
    ended.lost = line.failure != Failure::kCancelled && !asked_to_stop_;
    role_ = Role::kEnding;
    if (const auto index = std::exchange(episode_, std::nullopt)) {
      Episode& episode = election_.episodes[*index];
      if (*ended.lost &&
          Between(*episode.failures.back(), line) <= kEpisodeGap) {
        ended.episode = index;
        episode.gave_up = &line;
        episode.as_leader = true;
      }
    }
  }

  void OnReleaseFailed(const Observation& line) {
    if (role_ == Role::kEnded) return term().release.push_back(&line);
    if (role_ == Role::kFollowing) return;
    Term& ended = role_ == Role::kEnding ? term() : Lead(line);
    ended.release.push_back(&line);
    ended.end = &line;
    // fabric8 may never tell the work to stop.
    ended.end_confirmed = line.library == Library::kClientGo;
    if (asked_to_stop_ && !ended.lost) ended.lost = false;
    role_ = Role::kEnding;
  }

  void OnStopped(const Observation& line) {
    if (role_ == Role::kEnded) term().exited |= line.exits;
    // A standby's stop callback runs too.
    if (role_ == Role::kEnded || role_ == Role::kFollowing ||
        (role_ == Role::kUnknown && line.kind == kShutDown)) {
      return;
    }
    if (line.loose && role_ != Role::kEnding &&
        !(line.exits && role_ == Role::kLeading)) {
      return;
    }
    // Its time was cut short, and it is of the term before.
    if (role_ == Role::kLeading && term().start != nullptr &&
        line.at <= term().start->at) {
      return;
    }
    Term& ended = role_ == Role::kEnding ? term() : Lead(line);
    // A time to the second says less than the library's own of just before.
    if (ended.end == nullptr ||
        Between(*ended.end, line) >= seconds(line.coarse ? 1 : 0)) {
      ended.end = &line;
    }
    ended.end_confirmed = true;
    ended.exited = line.exits || line.kind == kShutDown;
    if (!ended.lost && (asked_to_stop_ || line.kind == kShutDown)) {
      ended.lost = false;
    } else if (!ended.lost && line.message == "leader election lost" &&
               (ended.start == nullptr || line.from_controller_runtime)) {
      ended.lost = true;
    }
    role_ = Role::kEnded;
  }

  Election& election_;
  Role role_ = Role::kUnknown;
  std::optional<size_t> term_;
  std::optional<size_t> episode_;
  const Observation* attempt_ = nullptr;
  bool asked_to_stop_ = false;
};

// The server sees who holds the Lease, but not when their work ends.
std::vector<Term> AuditTerms(const Lines& lines) {
  Lines writes;
  std::ranges::copy_if(lines, std::back_inserter(writes), [](const auto* line) {
    return line->kind == kAuditWrite || line->kind == kAuditDelete;
  });
  // A policy can log a client's writes at different levels.
  std::map<std::string, std::string> holders;
  for (const Observation* write : writes) {
    if (write->value > "") holders.try_emplace(write->process, *write->value);
  }
  std::vector<Term> terms;
  bool vacant = false;
  for (size_t i = 0; i < writes.size(); ++i) {
    const Observation& write = *writes[i];
    if (write.kind == kAuditDelete || write.value == "") {
      if (!terms.empty() && !vacant && write.kind == kAuditWrite &&
          write.process == terms.back().last_renewal->process) {
        terms.back().end = &write;
        terms.back().lost = false;
      }
      // A leader whose Lease is deleted may make it again, in the same term.
      vacant = write.kind == kAuditWrite;
      continue;
    }
    if (write.value) holders[write.process] = *write.value;
    const std::string holder =
        holders.try_emplace(write.process, write.process).first->second;
    if (!terms.empty() && !vacant && terms.back().process == holder) {
      terms.back().last_renewal = &write;
      continue;
    }
    // With no record to read, a lone write may be anyone's edit.
    if (!write.value && i + 1 < writes.size() &&
        writes[i + 1]->process != write.process) {
      continue;
    }
    if (!terms.empty() && !vacant && write.value) terms.back().lost = true;
    const bool is_new =
        !terms.empty() || vacant || write.status == http::kCreated;
    terms.push_back({.process = holder,
                     .first = &write,
                     .start = is_new ? &write : nullptr,
                     .last_renewal = &write});
    vacant = false;
  }
  return terms;
}

bool IsSameTerm(const Term& logged, const Term& audited, const Term* next) {
  if (logged.start != nullptr && audited.start != nullptr) {
    return abs(Between(*logged.start, *audited.start)) <= kSameEvent;
  }
  // One of them began before its log does.
  const absl::Duration leeway = absl::FromChrono(kSameEvent);
  if (logged.start != nullptr) {
    return logged.start->at <= audited.first->at + leeway &&
           (logged.end == nullptr || logged.end->at > audited.first->at);
  }
  return audited.first->at <= logged.first->at &&
         (next == nullptr || next->first->at > logged.first->at);
}

void AddAuditTerms(Election& election) {
  const std::vector<Term> audited = AuditTerms(election.lines);
  std::vector<Term> unmatched;
  std::vector<absl::Time> began;
  began.reserve(election.terms.size());
  for (const Term& term : election.terms) began.push_back(term.first->at);
  std::ranges::sort(began);
  for (size_t i = 0; i < audited.size(); ++i) {
    const Term* next = i + 1 < audited.size() ? &audited[i + 1] : nullptr;
    // The logged terms are in order, so only the last few before it can match.
    const absl::Time until =
        next == nullptr ? absl::InfiniteFuture() : next->first->at;
    const auto latest =
        std::make_reverse_iterator(std::ranges::upper_bound(began, until) -
                                   began.begin() + election.terms.begin());
    const auto earliest =
        latest + std::min(kTermsMatched, election.terms.rend() - latest);
    const auto same = std::find_if(latest, earliest, [&](const Term& term) {
      return IsSameTerm(term, audited[i], next);
    });
    if (same == earliest) {
      unmatched.push_back(audited[i]);
      continue;
    }
    // With no record to read, the last write may have been a release.
    if (audited[i].last_renewal->value || same->end == nullptr) {
      same->last_renewal = audited[i].last_renewal;
    }
    if (same->start == nullptr && audited[i].start != nullptr) {
      same->first = same->start = audited[i].start;
    }
  }
  std::ranges::move(unmatched, std::back_inserter(election.terms));
}

void AddAuditEpisodes(Election& election) {
  std::map<std::string, size_t> latest;
  for (const Observation* line : election.lines) {
    if (line->kind != kAuditFailure) continue;
    const auto [place, first] = latest.try_emplace(line->process);
    if (first || Between(*election.episodes[place->second].failures.back(),
                         *line) > kEpisodeGap) {
      place->second = election.episodes.size();
      election.episodes.emplace_back();
    }
    election.episodes[place->second].failures.push_back(line);
  }
}

}  // namespace

void FindTerms(Election& election) {
  std::map<std::pair<std::string, int>, ProcessWalker> walkers;
  // Only klog shows the pid, and a program may use other loggers beside it.
  std::map<std::string, int> pids;
  for (const Observation* line : election.lines) {
    if (line->pid != 0) pids.try_emplace(line->process, line->pid);
  }
  for (const Observation* line : election.lines) {
    if (line->is_audit()) continue;
    int& pid = pids[line->process];
    if (line->pid != 0) pid = line->pid;
    walkers.try_emplace({line->process, pid}, election)
        .first->second.Take(*line);
  }
  AddAuditTerms(election);
  AddAuditEpisodes(election);
  std::ranges::stable_sort(election.terms, {},
                           [](const Term& term) { return term.first->at; });
}

}  // namespace tenure::evidence
