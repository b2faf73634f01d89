#include "model/evidence/causes.h"

#include <algorithm>
#include <chrono>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "re2/re2.h"
#include "sim/time.h"

namespace tenure::evidence {
namespace {

using sim::FormatSeconds;
using std::chrono::seconds;
using enum Kind;

// A release that is shorter than this is not worth a word.
constexpr Duration kNoticeable = seconds(1);
// Where the lease is not shown: longer than most.
constexpr Duration kLongLease = seconds(60);
// The shortest in the presets.
constexpr Duration kShortLease = seconds(5);

const KnownCause* FaultOf(const Observation& line) {
  switch (line.failure) {
    case Failure::kNoAnswer:
      return CauseNamed("no_answer");
    case Failure::kServerTimeout:
      return CauseNamed("server_timeout");
    case Failure::kConnectionLost:
      return CauseNamed("dead_connection");
    case Failure::kRefused:
    case Failure::kBroken:
      return CauseNamed("connection_refused");
    case Failure::kUnauthorized:
    case Failure::kForbidden:
    case Failure::kCertificate:
      return CauseNamed("credentials");
    case Failure::kWebhook:
      return CauseNamed("webhook");
    case Failure::kServerError:
      return CauseNamed("server_error");
    // The request's own timeout ran out while it waited to be sent again.
    case Failure::kLimiterExpired:
    case Failure::kTooManyRequests:
      return CauseNamed("too_many_requests");
    case Failure::kLimiterWouldExceed:
      return CauseNamed("client_throttling");
    case Failure::kConflict:
      return CauseNamed("write_conflict");
    case Failure::kNotFound:
      return CauseNamed("lease_taken");
    case Failure::kNone:
    case Failure::kUnknown:
    case Failure::kBlankCache:
    case Failure::kCancelled:
      break;
  }
  return nullptr;
}

// Its fast write met a conflict, and it then read of the rival until its
// deadline.
bool WasDeposed(const Episode& episode) {
  const Observation* telling = TellingFailure(episode);
  return episode.gave_up != nullptr && telling == episode.failures.front() &&
         MetAnotherWriter(*telling) && !IsAtDeadline(*telling, episode.gave_up);
}

// A rival had won, and no request failed but those that the deadline cut short.
// With no rival to be seen, an excerpt may just have left the failures out.
bool WasReadingOfRival(const Term& term, const Episode* episode,
                       const Term* rival) {
  if (rival == nullptr || rival->start->at >= term.gave_up->at) return false;
  if (episode == nullptr) return true;
  const Observation& first = *episode->failures.front();
  if (!IsAtDeadline(first, term.gave_up)) return false;
  // A request that hung would have timed out, and said so.
  return first.from_limiter() ||
         (first.request_timeout > Duration(0) &&
          Between(*rival->start, first) > first.request_timeout);
}

// By the audit log, the record was live when it was replaced.
bool WasTakenEarly(const Election& election, const Observation& renewal,
                   const Observation& takeover) {
  if (takeover.at <= renewal.at) return false;
  return Between(renewal, takeover) + kNoticeable <
             renewal.lease_duration.value_or(Duration(0)) ||
         std::any_of(
             FirstFrom(election.lines, renewal.at),
             FirstFrom(election.lines, takeover.at),
             [](auto* line) {
               return line->kind == kAuditDelete ||
                      (line->kind == kAuditEdit && line->value == "");
             });
}

class Finder {
 public:
  Finder(const Evidence& evidence, const Election& election,
         const Identification& library, const Settings& settings)
      : evidence_(evidence),
        election_(election),
        library_(library),
        settings_(settings) {
    for (const Observation* line : election.lines) {
      if (line->kind == kRestarted) restarts_[line->process].push_back(line);
      if (line->kind == kHeldByOther) held_.push_back(line);
    }
  }

  std::vector<Cause> Find() && {
    if (library_.library == Library::kLeaderForLife) {
      Add("leader_for_life", "", {library_.library_line});
      return std::move(causes_);
    }
    for (const Term& term : election_.terms) AddEnding(term);
    for (const Episode& episode : election_.episodes) {
      if (episode.gave_up == nullptr) AddEpisode(episode);
    }
    AddEdits();
    AddOverlap();
    for (const Term& term : election_.terms) {
      AddRelease(term);
      AddAftermath(term);
      AddLiveRecord(term);
      AddWait(term);
    }
    return std::move(causes_);
  }

 private:
  void Add(const std::string& name, std::string seen, Lines lines) {
    const KnownCause* known = CauseNamed(name);
    const auto same = std::ranges::find(causes_, known, &Cause::known);
    if (same != causes_.end()) {
      ++same->times;
    } else {
      causes_.push_back({known, std::move(seen), std::move(lines)});
    }
  }

  void AddEpisode(const Episode& episode) {
    const KnownCause* fault = FaultBehind(episode);
    if (fault == nullptr) return;
    const Observation* telling = TellingFailure(episode);
    // Standbys race for a free lock, and all but one lose.
    if (!episode.as_leader && episode.failures.size() == 1 &&
        telling->failure == Failure::kConflict) {
      return;
    }
    Add(fault->name,
        absl::StrCat("Requests of ", telling->process, " failed",
                     episode.gave_up != nullptr ? " until it gave up." : "."),
        {telling});
  }

  void AddEnding(const Term& term) {
    const KnownCause* fault = WhatEnded(evidence_, election_, library_, term);
    if (fault == nullptr) return;
    if (const Episode* episode = LastEpisode(election_, term);
        episode != nullptr && fault == FaultBehind(*episode)) {
      return AddEpisode(*episode);
    }
    const Term* rival = Successor(election_, term);
    const Observation* line = term.end != nullptr ? term.end
                              : rival != nullptr  ? rival->start
                                                  : term.next_attempt;
    Add(fault->name, absl::StrCat("This ended a term of ", term.process, "."),
        {term.gave_up != nullptr ? term.gave_up : line});
  }

  void AddEdits() {
    Lines writes;
    int turns = 0;
    for (const Observation* line : election_.lines) {
      if (line->kind == kAuditDelete ||
          (line->kind == kAuditEdit && line->value == "")) {
        Add("lease_taken", line->process + " did it.", {line});
      }
      if (line->kind == kNewLeader && line->value == "" &&
          std::ranges::count(election_.terms, line->process, &Term::process) >
              0) {
        Add("blank_holder", "", {line});
      }
      if (line->kind != kAuditWrite) continue;
      const Observation* last = writes.empty() ? nullptr : writes.back();
      if (last != nullptr && last->process != line->process) {
        if (line->value == "" && last->value != "") {
          Add("erased_lease", line->process + " did it.", {last, line});
        }
        // One change of writer is a failover, and two may be a failback.
        turns = line->value == last->value ? turns + 1 : 0;
        if (turns == 4) Add("shared_identity", "", {last, line});
      } else if (writes.size() > 2 &&
                 writes[writes.size() - 3]->process == line->process &&
                 writes[writes.size() - 2]->process == line->process) {
        turns = 0;
      }
      writes.push_back(line);
    }
  }

  void AddOverlap() {
    if (const std::optional<Handover>& open = election_.open_overlap) {
      const Term& term = election_.terms[open->from];
      Add("two_leaders", term.process + " renewed after its rival had started.",
          {election_.terms[open->to].start, term.last_renewal});
    }
    if (!election_.closest || !election_.closest->overlaps()) return;
    const Term& term = election_.terms[election_.closest->from];
    const Term& rival = election_.terms[election_.closest->to];
    Add("two_leaders",
        absl::StrCat(rival.process, " started ",
                     FormatSeconds(Between(*rival.start, *term.end)),
                     " before ", term.process, " stopped."),
        {rival.start, term.end});
    causes_.back().times += election_.overlaps - 1;
  }

  void AddRelease(const Term& term) {
    if (term.release.empty()) return;
    const Observation* last = term.release.back();
    const Duration took =
        term.gave_up == nullptr ? Duration(0) : Between(*term.gave_up, *last);
    if (took >= kNoticeable && library_.library == Library::kClientGo) {
      Add("slow_release",
          absl::StrCat("The release took ", FormatSeconds(took), "."),
          {term.gave_up, last});
    }
    if (last->failure == Failure::kBlankCache) {
      Add("blank_cache", "", {last});
    } else if (library_.library == Library::kFabric8 || term.lost != true) {
      Add("failed_release",
          term.end_confirmed
              ? ""
              : "No line shows " + term.process + " stopping its work.",
          {last});
    } else if (last->failure == Failure::kConflict) {
      const Episode* episode = LastEpisode(election_, term);
      const Observation* telling =
          episode == nullptr ? nullptr : TellingFailure(*episode);
      if (telling != nullptr && telling->failure == Failure::kNoAnswer) {
        Add("stale_release", "", {telling, last});
      }
    }
  }

  void AddAftermath(const Term& term) {
    if (term.lost != true || term.end == nullptr) return;
    const Lines& restarts = restarts_[term.process];
    const auto restart = FirstFrom(restarts, term.end->at);
    if (restart != restarts.end()) {
      return Add("exit_on_loss",
                 absl::StrCat("All of ", term.process,
                              " exited, and was restarted about ",
                              FormatSeconds(std::chrono::round<seconds>(
                                  Between(*term.end, **restart))),
                              " later."),
                 {term.end, *restart});
    }
    if (term.exited) return Add("exit_on_loss", "", {term.end});
    // A log that ends as the leader gives up shows nothing of what followed.
    const Duration lived_on =
        Between(term.end->at, evidence_.ExtentOf(term.process).last);
    if (term.next_attempt != nullptr ||
        library_.library != Library::kClientGo ||
        (!term.end_confirmed && lived_on < kNoticeable)) {
      return;
    }
    Add("one_shot_elector",
        lived_on >= kNoticeable
            ? absl::StrCat(term.process, " logs for ", FormatSeconds(lived_on),
                           " more, and never tries again.")
            : absl::StrCat("No line shows ", term.process,
                           " exit or try again."),
        {term.end});
  }

  // The record of a leader that has given up must run out.
  void AddLiveRecord(const Term& term) {
    if (term.gave_up == nullptr || term.lost != true) return;
    const Term* next = &term == &election_.terms.back() ? nullptr : &term + 1;
    if (next != nullptr && next->process != term.process) return;
    const Duration lease = settings_.lease_duration.value.value_or(kLongLease);
    const auto held =
        FirstFrom(held_, term.gave_up->at + absl::FromChrono(lease));
    if (held == held_.end()) return;
    // A holder that has changed, or whose name is new at each start, is a
    // successor whose log is missing.
    const auto later = FirstFrom(held_, term.gave_up->at);
    const Observation* before = *(later == held_.begin() ? later : later - 1);
    static const re2::LazyRE2 kUuid = {"[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-"};
    if (before->value != (*held)->value ||
        RE2::PartialMatch((*held)->value.value_or(""), *kUuid)) {
      return;
    }
    Add("same_identity_restart",
        absl::StrCat(FormatSeconds(Between(*term.gave_up, **held)), " after ",
                     term.process, " gave up, ", (*held)->process,
                     " still saw the lock as held",
                     (*held)->value ? " by " + *(*held)->value : "", "."),
        {term.gave_up, *held});
  }

  void AddWait(const Term& term) {
    if (term.attempt == nullptr || term.lost == true ||
        &term != election_.terms.data()) {
      return;
    }
    const Duration wait = Between(*term.attempt, *term.start);
    const bool failed = std::ranges::any_of(
        election_.episodes,
        [&](auto& each) { return each.failures.front()->at < term.start->at; });
    if (wait < kShortLease || failed) return;
    Add("slow_start",
        absl::StrCat(term.process, " waited ", FormatSeconds(wait), "."),
        {term.attempt, term.start});
  }

  const Evidence& evidence_;
  const Election& election_;
  const Identification& library_;
  const Settings& settings_;
  std::map<std::string, Lines> restarts_;
  Lines held_;
  std::vector<Cause> causes_;
};

}  // namespace

bool HasCause(const std::vector<Cause>& causes, const std::string& name) {
  return std::ranges::count(causes, CauseNamed(name), &Cause::known) > 0;
}

const KnownCause* FaultBehind(const Episode& episode) {
  if (WasDeposed(episode)) return CauseNamed("lease_taken");
  const Observation* telling = TellingFailure(episode);
  return telling == nullptr ? nullptr : FaultOf(*telling);
}

const Observation* TellingFailure(const Episode& episode) {
  for (auto it = episode.failures.rbegin(); it != episode.failures.rend();
       ++it) {
    const Observation& line = **it;
    // At the deadline the limiter fails any request, in either of its wordings.
    const bool decoy =
        line.from_limiter() && (IsAtDeadline(line, episode.gave_up) ||
                                (line.failure == Failure::kLimiterExpired &&
                                 &line == episode.failures.back()));
    // The deadline also cuts short whichever request is in flight.
    const bool cut_short =
        line.failure == Failure::kNoAnswer &&
        IsAtDeadline(line, episode.gave_up) &&
        !IsAtDeadline(*episode.failures.front(), episode.gave_up);
    if (!decoy && !cut_short && FaultOf(line) != nullptr) return &line;
  }
  return nullptr;
}

const KnownCause* WhatEnded(const Evidence& evidence, const Election& election,
                            const Identification& library, const Term& term) {
  if (term.lost == false) return CauseNamed("requested_stop");
  if (term.end == nullptr) {
    const Term* rival = Successor(election, term);
    if (rival != nullptr && term.last_renewal != nullptr) {
      if (WasTakenEarly(election, *term.last_renewal, *rival->start)) {
        return CauseNamed("lease_taken");
      }
      if (term.last_renewal->at > rival->start->at) return nullptr;
    }
    // The audit log sees only that renewals cease.
    return (rival != nullptr || term.next_attempt != nullptr) &&
                   !term.first->is_audit() && !evidence.incomplete &&
                   election.contradiction == nullptr
               ? CauseNamed("leader_vanished")
               : nullptr;
  }
  if (term.gave_up == nullptr) return nullptr;
  const Episode* episode = LastEpisode(election, term);
  if (library.library == Library::kClientGo &&
      WasReadingOfRival(term, episode, Successor(election, term))) {
    return CauseNamed("frozen_leader");
  }
  return episode == nullptr ? nullptr : FaultBehind(*episode);
}

std::vector<Cause> FindCauses(const Evidence& evidence,
                              const Election& election,
                              const Identification& library,
                              const Settings& settings) {
  return Finder(evidence, election, library, settings).Find();
}

}  // namespace tenure::evidence
