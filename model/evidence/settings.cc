#include "model/evidence/settings.h"

#include <algorithm>
#include <chrono>
#include <set>
#include <vector>

#include "lib/os/duration_text.h"

namespace tenure::evidence {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;
using enum Kind;

// What latency and scheduling may add to a timer.
constexpr Duration kSlack = milliseconds(100);
// How long an API server works on a request that sets no timeout.
constexpr Duration kServerTimeout = seconds(60);

template <typename Value>
void State(Reading<Value>& reading, Value value, const Observation* line,
           const std::string& reasoning = "") {
  if (reading.conflict != nullptr) return;
  if (!reading.value) {
    reading = {.value = value, .line = line, .reasoning = reasoning};
  } else if (*reading.value != value) {
    reading = {.line = reading.line, .conflict = line};
  }
}

void Bound(Reading<Duration>& reading, std::optional<Duration> at_least,
           Duration at_most, const Observation* line,
           const std::string& reasoning) {
  if (reading.line != nullptr) return;
  reading = {.at_least = at_least,
             .at_most = at_most,
             .line = line,
             .reasoning = reasoning};
}

// People choose round timings, so a measure that is not one is not trusted.
std::optional<Duration> Round(Duration measured, Duration step,
                              Duration slack) {
  const Duration nearest = (measured + step / 2) / step * step;
  return nearest > Duration(0) && abs(measured - nearest) <= slack
             ? std::optional(nearest)
             : std::nullopt;
}

void ReadFlags(const Lines& lines, Settings& settings) {
  // A configuration file can set what the flags leave at their defaults.
  if (std::ranges::any_of(lines, [](const Observation* line) {
        return line->kind == kFlag && !line->value;
      })) {
    return;
  }
  for (const Observation* line : lines) {
    if (line->kind != kFlag) continue;
    const absl::StatusOr<Duration> value = os::ParseDuration(*line->value);
    if (!value.ok() || *value == Duration(0)) continue;
    State(line->message.ends_with("duration")   ? settings.lease_duration
          : line->message.ends_with("deadline") ? settings.renew_deadline
                                                : settings.retry_period,
          *value, line);
  }
}

void ReadStated(const Lines& lines, Settings& settings) {
  for (const Observation* line : lines) {
    if (line->request_timeout && line->library == Library::kClientGo) {
      State(settings.request_timeout, *line->request_timeout, line);
    }
    if (line->is_release()) State(settings.release, true, line);
    if (line->kind != kAuditWrite || !line->value) continue;
    if (line->value->empty()) {
      State(settings.release, true, line);
    } else if (line->lease_duration) {
      State(settings.lease_duration, *line->lease_duration, line);
    }
  }
}

// A release takes a round trip, or logs why it could not.
void ReadRelease(const Election& election, const Identification& library,
                 Settings& settings) {
  for (const Term& term : election.terms) {
    if (term.gave_up == nullptr || term.end->kind != kStopped ||
        term.end->coarse || !term.release.empty() ||
        Between(*term.gave_up, *term.end) >= milliseconds(1) ||
        library.library != Library::kClientGo) {
      continue;
    }
    // Before 0.34 it is skipped by a leader that has read of another holder.
    const Episode* episode = LastEpisode(election, term);
    const Term* rival = Successor(election, term);
    const bool still_holder =
        episode != nullptr &&
        IsAtDeadline(*episode->failures.back(), term.gave_up) &&
        !episode->failures.back()->from_limiter() &&
        episode->failures.back()->failure != Failure::kConflict &&
        (rival == nullptr || rival->start->at > term.gave_up->at);
    if (still_holder || library.is_within(34)) {
      State(settings.release, false, term.end,
            "it stopped within 1 ms of giving up");
    }
  }
}

// Whether the log goes back far enough to hold the whole round.
bool Covers(const Evidence& evidence, const Observation& line,
            absl::Time round_start) {
  return evidence.ExtentOf(line.process).first <
         round_start - absl::FromChrono(kSlack);
}

// Whether a failed attempt logs its first request. From 0.36 it need not.
bool BeginsAttempt(const Observation& line, const Identification& library) {
  return line.kind == kFastWriteFailed ||
         (line.kind == kReadFailed && library.is_within(0, 29));
}

// Requests that hang follow each other from the round's start to its deadline.
void MeasureHungRound(const Evidence& evidence, const Episode& episode,
                      const Identification& library, Settings& settings) {
  const Observation& first = *episode.failures.front();
  const Duration timeout = first.request_timeout.value_or(Duration(0));
  if (first.failure != Failure::kNoAnswer || timeout == Duration(0) ||
      !BeginsAttempt(first, library)) {
    return;
  }
  if (IsAtDeadline(first, episode.gave_up)) {
    return Bound(settings.renew_deadline, std::nullopt, timeout, &first,
                 "one request used all of it");
  }
  // A failed connection ends sooner than the timeout.
  if (first.error != "Client.Timeout exceeded" &&
      first.error != "context deadline exceeded") {
    return;
  }
  const Observation* before = &first;
  for (const Observation* line : episode.failures) {
    // After a longer gap, a renewal may have begun a new round.
    if (Between(*before, *line) > timeout + kSlack) return;
    if (line != &first && !IsAtDeadline(*line, episode.gave_up) &&
        Between(*before, *line) < timeout - kSlack) {
      return;
    }
    // A fast write follows a failed attempt at once, and a success later.
    if (line != &first && line->kind == kFastWriteFailed &&
        before->kind == kFastWriteFailed) {
      return;
    }
    before = line;
  }
  const absl::Time start = first.at - absl::FromChrono(timeout);
  const std::optional<Duration> deadline =
      Round(Between(start, episode.gave_up->at), seconds(1), kSlack);
  if (deadline && IsAtDeadline(*before, episode.gave_up) &&
      Covers(evidence, first, start)) {
    State(settings.renew_deadline, *deadline, &first,
          "from when this request was sent until the leader gave up");
  }
}

bool FailsAtOnce(const Observation& line) {
  return line.error == "connection refused" ||
         line.failure == Failure::kUnauthorized ||
         line.failure == Failure::kForbidden ||
         line.failure == Failure::kConflict;
}

// The last line of each attempt, or nothing unless all of them failed at once.
Lines QuickAttempts(const Episode& episode) {
  Lines attempts;
  const Observation* before = nullptr;
  for (const Observation* line : episode.failures) {
    if (line->folded > 0) return {};
    if (IsAtDeadline(*line, episode.gave_up)) break;
    const bool follows_fast_write = before != nullptr &&
                                    before->kind == kFastWriteFailed &&
                                    Between(*before, *line) < kSlack;
    if (line->kind == kFastWriteFailed) {
      // The last one's slow path must have failed too, or it was a success.
      if (before != nullptr && before->kind == kFastWriteFailed) return {};
    } else if (FailsAtOnce(*line) ||
               (follows_fast_write && line->failure == before->failure)) {
      attempts.push_back(follows_fast_write ? before : line);
    } else {
      return {};
    }
    before = line;
  }
  return attempts;
}

// Attempts that fail at once lie on a grid that starts with the round.
void MeasureQuickRound(const Evidence& evidence, const Episode& episode,
                       Settings& settings) {
  const Lines attempts = QuickAttempts(episode);
  if (attempts.size() < 3) return;
  const Observation& first = *attempts.front();
  const Duration span = Between(first, *attempts.back());
  const std::optional<Duration> period =
      Round(span / (std::ssize(attempts) - 1), milliseconds(250), kSlack / 2);
  if (!period) return;
  for (int i = 0; i < std::ssize(attempts); ++i) {
    if (abs(Between(first, *attempts[i]) - i * *period) > kSlack) return;
  }
  State(settings.retry_period, *period, attempts[1],
        "the leader's failed attempts are this far apart");
  if (episode.gave_up == nullptr || &first != episode.failures.front() ||
      Between(*attempts.back(), *episode.gave_up) > *period + kSlack ||
      !Covers(evidence, first, first.at - absl::FromChrono(*period))) {
    return;
  }
  if (const auto deadline =
          Round(Between(first, *episode.gave_up), seconds(1), kSlack)) {
    State(settings.renew_deadline, *deadline, &first,
          "from this first failure until the leader gave up");
  }
}

// A standby sleeps for 1 to 2.2 periods after each attempt.
void MeasureStandby(const Election& election, const Episode& episode,
                    Settings& settings) {
  const Lines& failures = episode.failures;
  const Observation& first = *failures.front();
  if (first.failure != Failure::kServerTimeout) return;
  const absl::Time sent = first.at - absl::FromChrono(kServerTimeout);
  if (std::none_of(FirstFrom(election.lines, sent - absl::FromChrono(kSlack)),
                   FirstFrom(election.lines, sent + absl::FromChrono(kSlack)),
                   [&](const Observation* line) {
                     return line->kind == kAttempting &&
                            line->process == first.process;
                   })) {
    return;
  }
  if (settings.request_timeout.line == nullptr) {
    State(settings.request_timeout, Duration(0), &first,
          "the read lasted the server's own 60s");
  }
  if (failures.size() < 2 || failures[1]->failure != first.failure) return;
  const Duration sleep = Between(first, *failures[1]) - kServerTimeout;
  if (sleep <= Duration(0)) return;
  Bound(settings.retry_period, sleep * 10 / 22, sleep, failures[1],
        "each read hung for 60s, and the rest is the sleep between them");
}

// client-go sleeps for exactly one period after a renewal.
void MeasureRenewals(const Lines& lines, Settings& settings) {
  constexpr size_t kEnough = 4;
  std::vector<Duration> gaps;
  const Observation* before = nullptr;
  for (const Observation* line : lines) {
    if (line->kind != kRenewed && line->kind != kAuditWrite) continue;
    if (before != nullptr && before->process == line->process &&
        line->folded == 0 && line->library == Library::kClientGo) {
      gaps.push_back(Between(*before, *line) - line->served_in);
    }
    before = line;
  }
  // A new leader writes again at once.
  std::erase_if(gaps, [](Duration gap) { return gap < kSlack; });
  if (gaps.size() < kEnough) return;
  std::ranges::sort(gaps);
  const Duration low = gaps[gaps.size() / 4];
  const std::optional<Duration> period =
      Round(low, milliseconds(250), kSlack / 2);
  if (period && gaps[gaps.size() * 3 / 4] - low < kSlack) {
    State(settings.retry_period, *period, before,
          "the renewals are this far apart");
  }
}

}  // namespace

Settings ReadSettings(const Evidence& evidence, const Election& election,
                      const Identification& library) {
  Settings settings;
  ReadFlags(election.lines, settings);
  ReadStated(election.lines, settings);
  if (library.library != Library::kClientGo) return settings;
  ReadRelease(election, library, settings);
  MeasureRenewals(election.lines, settings);
  // Lines of two processes, or with some left out, have misleading gaps.
  if (evidence.incomplete || election.contradiction != nullptr) return settings;
  for (const Episode& episode : election.episodes) {
    const Observation& first = *episode.failures.front();
    if (first.is_audit() || first.coarse) continue;
    if (episode.gave_up != nullptr) {
      MeasureHungRound(evidence, episode, library, settings);
    }
    if (episode.as_leader) {
      MeasureQuickRound(evidence, episode, settings);
    } else {
      MeasureStandby(election, episode, settings);
    }
  }
  return settings;
}

}  // namespace tenure::evidence
