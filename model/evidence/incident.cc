#include "model/evidence/incident.h"

#include <algorithm>
#include <chrono>
#include <ranges>
#include <string_view>

#include "absl/strings/str_cat.h"

namespace tenure::evidence {
namespace {

using model::Event;
using model::EventKind;
using std::chrono::milliseconds;

constexpr Duration kTolerance = milliseconds(500);

bool HasAllFailures(const Evidence& evidence, const Episode* episode) {
  if (episode == nullptr) return false;
  const Observation& first = *episode->failures.front();
  return !first.is_audit() && !evidence.incomplete &&
         evidence.ExtentOf(first.process).first < first.at &&
         std::ranges::none_of(episode->failures, &Observation::folded);
}

Incident EndOf(const Evidence& evidence, const Diagnosis& diagnosis,
               const Term& term) {
  const Election& election = diagnosis.election;
  const Episode* episode = LastEpisode(election, term);
  const Term* rival = Successor(election, term);
  return {
      .process = term.process,
      .term = &term,
      .rival = rival,
      .episode = episode,
      .cause = WhatEnded(evidence, election, diagnosis.library, term),
      .has_all_failures = HasAllFailures(evidence, episode),
      .lives_on = term.end != nullptr && evidence.ExtentOf(term.process).last >
                                             term.end->at + absl::Seconds(1),
      .anchor = term.gave_up != nullptr ? term.gave_up
                : term.end != nullptr   ? term.end
                                        : rival->start};
}

struct FailedRequest {
  sim::Time at;
  bool is_write = false;
  bool answered = false;
  // It was sent with no read before it.
  bool is_fast_write = false;
};

// What candidate 0 did in a run.
struct Replayed {
  Replayed(const model::Outcome& outcome, const model::EventLog& log) {
    bool has_read = false;
    for (const Event& event : log.events) {
      if (event.candidate != 0) continue;
      if (event.kind == EventKind::kLog && !gave_up &&
          std::string_view(event.text) == "failed to renew lease") {
        gave_up = event.at;
      }
      if (event.kind == EventKind::kLeaseChanged && event.IsOwnRecord() &&
          !gave_up) {
        last_renewal = event.at;
      }
      const bool answered = event.kind == EventKind::kAnswered;
      if ((!answered && event.kind != EventKind::kCancelled) ||
          event.verb == Verb::kPing || event.verb == Verb::kWatch) {
        continue;
      }
      const bool ok = answered && event.value >= http::kOk &&
                      event.value < http::kBadRequest;
      const bool is_write = IsWrite(event.verb);
      if (!ok && outcome.history.first_fault <= event.at) {
        (gave_up ? release : failures)
            .push_back({event.at, is_write, answered, is_write && !has_read});
      }
      has_read = ok && !is_write;
    }
    for (const model::Span& term : outcome.history.terms) {
      if (term.candidate == 0 && !start) {
        start = term.from;
        if (term.to < outcome.history.end) end = term.to;
      } else if (term.candidate != 0 && !rival) {
        rival = term.from;
      }
    }
  }

  std::vector<FailedRequest> failures;
  std::vector<FailedRequest> release;
  std::optional<sim::Time> start;
  std::optional<sim::Time> last_renewal;
  std::optional<sim::Time> gave_up;
  std::optional<sim::Time> end;
  std::optional<sim::Time> rival;
};

std::optional<Duration> Span(std::optional<sim::Time> from,
                             std::optional<sim::Time> to) {
  return from && to ? std::optional(*to - *from) : std::nullopt;
}

std::string RequestText(bool is_write, bool answered) {
  return absl::StrCat(is_write ? "a write" : "a read",
                      answered ? " failed" : " got no answer");
}

class Comparer {
 public:
  Comparer(const Diagnosis& diagnosis, const Incident& incident, Replayed run)
      : diagnosis_(diagnosis), incident_(incident), run_(std::move(run)) {}

  Measures Compare() && {
    switch (incident_.shape) {
      case Incident::Shape::kTermEnded:
        CompareEnding();
        break;
      case Incident::Shape::kFailures:
        CompareFailures();
        if (!run_.failures.empty()) measures_.anchor = run_.failures.front().at;
        break;
      case Incident::Shape::kSlowStart:
        Times("the wait for the lock",
              Between(*incident_.term->attempt, *incident_.term->start),
              Span(sim::Time(), run_.start), /*by_chance=*/true);
        measures_.anchor = run_.start.value_or(sim::Time());
        break;
    }
    return std::move(measures_);
  }

 private:
  void Words(const char* what, const std::string& in_logs,
             const std::string& in_model) {
    measures_.comparisons.push_back(
        {what, in_logs, in_model, in_logs == in_model});
  }

  void Times(const char* what, Duration in_logs,
             std::optional<Duration> in_model, bool by_chance = false) {
    const Duration difference =
        in_model ? abs(in_logs - *in_model) : std::chrono::hours(1);
    measures_.comparisons.push_back(
        {what, sim::FormatSeconds(in_logs),
         in_model ? sim::FormatSeconds(*in_model) : "never",
         difference <= kTolerance * (incident_.anchor->coarse ? 3 : 1),
         difference, by_chance});
  }

  void CompareEnding() {
    const Term& term = *incident_.term;
    // After a failed release, fabric8 may never stop the work.
    if (!term.release.empty() && !term.end_confirmed) return;
    std::optional<sim::Time> anchor =
        term.end != nullptr ? run_.end : run_.rival;
    if (incident_.gave_up() &&
        diagnosis_.library.library == Library::kClientGo) {
      anchor = run_.gave_up;
      Words("the leader gave up", "yes", run_.gave_up ? "yes" : "no");
      if (incident_.episode != nullptr) CompareFailures();
      if (term.end_confirmed) {
        Times("from giving up to stopping", Between(*term.gave_up, *term.end),
              Span(run_.gave_up, run_.end));
        CompareRelease(term);
      }
    } else if (term.end != nullptr) {
      Words("the term ended", "yes", run_.end ? "yes" : "no");
    }
    measures_.anchor = anchor.value_or(sim::Time());
    if (incident_.rival == nullptr) return;
    const Observation& start = *incident_.rival->start;
    if (incident_.gave_up() && !term.end_confirmed) {
      Times("from giving up to the rival's start",
            Between(*term.gave_up, start), Span(run_.gave_up, run_.rival),
            /*by_chance=*/true);
    } else if (term.end != nullptr && term.end->is_audit()) {
      Times("from the release to the rival's start", Between(*term.end, start),
            Span(run_.end, run_.rival), /*by_chance=*/true);
    } else if (term.end != nullptr) {
      Times("from stopping to the rival's start", Between(*term.end, start),
            Span(run_.end, run_.rival), /*by_chance=*/true);
      CompareOverlap(term);
    } else if (term.last_renewal != nullptr) {
      Times("from the last renewal to the rival's start",
            Between(*term.last_renewal, start),
            Span(run_.last_renewal, run_.rival), /*by_chance=*/true);
    }
  }

  // Times that agree within the tolerance can still differ in this.
  void CompareOverlap(const Term& term) {
    const Duration overlap = Between(*incident_.rival->start, *term.end);
    if (incident_.anchor->coarse && abs(overlap) < std::chrono::seconds(1))
      return;
    Words("two leaders", overlap > Duration(0) ? "yes" : "no",
          run_.rival && (!run_.end || run_.rival < run_.end) ? "yes" : "no");
    measures_.comparisons.back().by_chance = true;
  }

  void CompareRelease(const Term& term) {
    if (diagnosis_.settings.release.value != true) return;
    const auto text = [](bool sent, bool answered) {
      return !sent      ? "no request failed"
             : answered ? "got an error"
                        : "got no answer";
    };
    const Observation* last =
        term.release.empty() ? nullptr : term.release.back();
    if (last != nullptr && last->from_limiter()) return;
    Words("the release",
          text(last != nullptr && last->failure != Failure::kBlankCache,
               last != nullptr && last->failure != Failure::kNoAnswer),
          text(!run_.release.empty(),
               !run_.release.empty() && run_.release.back().answered));
  }

  void CompareFailures() {
    const Episode& episode = *incident_.episode;
    const Observation* telling = TellingFailure(episode);
    // The limiter's lines are not requests.
    if (telling == nullptr || telling->from_limiter()) return;
    std::vector<FailedRequest> failures = run_.failures;
    if (!telling->is_audit() && !diagnosis_.library.is_within(0, 35) &&
        std::ranges::count(episode.failures, Kind::kFastWriteFailed,
                           &Observation::kind) == 0) {
      // From 0.36 these are logged only at -v=2.
      std::erase_if(failures, [](auto& each) { return each.is_fast_write; });
    }
    const Observation& first = *episode.failures.front();
    if (incident_.has_all_failures || &first == telling) {
      const bool is_write =
          first.kind != Kind::kReadFailed && first.message != "read failed";
      // An excerpt may begin at either request of an attempt.
      const bool any_request = !incident_.has_all_failures && !is_write;
      const auto found = std::ranges::find_if(
          failures, [&](auto& each) { return !any_request || !each.is_write; });
      Words("the first failure",
            RequestText(is_write, first.failure != Failure::kNoAnswer),
            found == failures.end()
                ? "none"
                : RequestText(found->is_write, found->answered));
    }
    if (!incident_.has_all_failures) return;
    const auto logged = std::ranges::count_if(
        episode.failures,
        [&](auto* line) { return !IsAtDeadline(*line, episode.gave_up); });
    const auto played = std::ranges::count_if(failures, [&](auto& each) {
      return !run_.gave_up || *run_.gave_up - each.at >= kAtDeadline;
    });
    Words("failed requests before the deadline", absl::StrCat(logged),
          absl::StrCat(played));
    measures_.comparisons.back().by_chance = !episode.as_leader;
    if (episode.gave_up != nullptr) {
      Times("from the first failure to giving up",
            Between(first, *episode.gave_up),
            failures.empty() ? std::nullopt
                             : Span(failures.front().at, run_.gave_up));
    } else if (episode.failures.size() > 1) {
      Times("from the first failure to the last",
            Between(first, *episode.failures.back()),
            failures.empty() ? std::nullopt
                             : Span(failures.front().at, failures.back().at),
            !episode.as_leader);
    }
  }

  const Diagnosis& diagnosis_;
  const Incident& incident_;
  const Replayed run_;
  Measures measures_;
};

}  // namespace

std::optional<Incident> ChooseIncident(const Evidence& evidence,
                                       const Diagnosis& diagnosis) {
  const Election& election = diagnosis.election;
  if (diagnosis.library.library == Library::kLeaderForLife) return std::nullopt;
  if (const Handover* overlap = WorstOverlap(election)) {
    return EndOf(evidence, diagnosis, election.terms[overlap->from]);
  }
  const Term* ended = nullptr;
  for (const Term& term : election.terms) {
    // With neither, a replay would rest on nothing but guesses.
    const bool is_shown = term.gave_up != nullptr || term.lost == false;
    if (!is_shown && Successor(election, term) == nullptr) continue;
    if (ended == nullptr || ended->lost != true || term.lost == true) {
      ended = &term;
    }
  }
  if (ended != nullptr) return EndOf(evidence, diagnosis, *ended);
  for (auto episode = election.episodes.rbegin();
       episode != election.episodes.rend(); ++episode) {
    const KnownCause* cause = FaultBehind(*episode);
    if (cause == nullptr) continue;
    return Incident{.shape = Incident::Shape::kFailures,
                    .process = episode->failures.front()->process,
                    .episode = &*episode,
                    .cause = cause,
                    .has_all_failures = HasAllFailures(evidence, &*episode),
                    .anchor = episode->failures.front()};
  }
  if (!HasCause(diagnosis.causes, "slow_start")) return std::nullopt;
  const Term& term = election.terms.front();
  return Incident{.shape = Incident::Shape::kSlowStart,
                  .process = term.process,
                  .term = &term,
                  .anchor = term.start};
}

Measures Compare(const Diagnosis& diagnosis, const Incident& incident,
                 const model::Outcome& outcome, const model::EventLog& log) {
  return Comparer(diagnosis, incident, Replayed(outcome, log)).Compare();
}

}  // namespace tenure::evidence
