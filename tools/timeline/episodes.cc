#include "tools/timeline/episodes.h"

#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "model/checks/stuck_follower.h"
#include "tools/report/explain.h"
#include "tools/report/story.h"

namespace tenure::timeline {
namespace {

using model::EventKind;
using model::Span;
using report::RunResult;
using report::StoryLine;
using sim::FormatSeconds;

constexpr size_t kMaxEvents = 8;
constexpr size_t kViolationsWithEvents = 3;

// The kinds of story line that explain an episode, the most telling first.
constexpr EventKind kTelling[] = {
    EventKind::kTermGranted,  EventKind::kFaultTargeted,
    EventKind::kWorkStarted,  EventKind::kStopNotice,
    EventKind::kPauseNotice,  EventKind::kResumeNotice,
    EventKind::kProbe,        EventKind::kFaultEnded,
    EventKind::kLeaseDeleted, EventKind::kLog,
    EventKind::kAnswered,     EventKind::kCancelled,
    EventKind::kLeaseChanged, EventKind::kWorkCutShort,
    EventKind::kExited,       EventKind::kStarted,
    EventKind::kWorkEnded,    EventKind::kReady};

size_t Rank(const StoryLine& line) {
  return std::ranges::find(kTelling, line.kind) - std::begin(kTelling);
}

// The most telling lines from the first fault that may have led to the episode
// until its end. Of lines that repeat, only the first.
std::vector<StoryLine> KeyEvents(const RunResult& run,
                                 const std::vector<StoryLine>& story,
                                 const Episode& episode) {
  const sim::Time earliest =
      episode.from - StuckBound(run.scenario(), run.outcome.history);
  std::vector<const StoryLine*> chosen;
  std::set<std::tuple<std::string, size_t, std::string>> seen;
  bool begun = false;
  for (const StoryLine& line : story) {
    if (line.at > episode.to) break;
    const bool is_fault = line.kind == EventKind::kFaultTargeted ||
                          line.kind == EventKind::kFaultEnded;
    begun = begun || line.at >= (is_fault ? earliest : episode.from);
    if (!begun || Rank(line) == std::size(kTelling)) continue;
    // The texts of failed requests differ in their times.
    const bool is_request =
        line.kind == EventKind::kAnswered || line.kind == EventKind::kCancelled;
    if (seen.emplace(line.who, Rank(line), is_request ? "" : line.text)
            .second) {
      chosen.push_back(&line);
    }
  }
  std::ranges::stable_sort(chosen, {},
                           [](const StoryLine* line) { return Rank(*line); });
  chosen.resize(std::min(chosen.size(), kMaxEvents));
  std::ranges::sort(chosen);
  std::vector<StoryLine> events;
  events.reserve(chosen.size());
  for (const StoryLine* line : chosen) events.push_back(*line);
  return events;
}

// The longest gap between the `spans` of any one resource, after its first
// term. The candidate is the one that ended the gap, or else the first leader.
std::optional<Span> LongestGap(const RunResult& run,
                               const std::vector<Span>& spans) {
  const model::History& history = run.outcome.history;
  const auto resource_of = [&](const Span& span) {
    return run.scenario().candidates[span.candidate].resource;
  };
  std::optional<Span> longest;
  std::set<int> resources;
  for (const Span& term : history.terms) {
    if (!resources.insert(resource_of(term)).second) continue;
    std::vector<Span> own;
    for (const Span& span : spans) {
      if (resource_of(span) == resource_of(term)) own.push_back(span);
    }
    for (Span gap : history.Gaps(own, term.from)) {
      if (longest && gap.to - gap.from <= longest->to - longest->from) continue;
      const auto next = std::ranges::lower_bound(own, gap.to, {}, &Span::from);
      gap.candidate = next == own.end() ? term.candidate : next->candidate;
      longest = gap;
    }
  }
  return longest;
}

std::optional<Episode> NoLeader(const RunResult& run) {
  const std::optional<Span> gap = LongestGap(run, run.outcome.history.acting);
  if (!gap) return std::nullopt;
  return Episode{gap->from, gap->to,
                 "Nobody leads for " + FormatSeconds(gap->to - gap->from),
                 Explain(run, {.kind = model::ViolationKind::kStuckFollower,
                               .from = gap->from,
                               .to = gap->to,
                               .candidate = gap->candidate})};
}

std::optional<Episode> Unserved(const RunResult& run) {
  const std::optional<Span> gap = LongestGap(run, run.outcome.history.serving);
  if (!gap) return std::nullopt;
  return Episode{gap->from, gap->to,
                 "No leader can reach the server for " +
                     FormatSeconds(gap->to - gap->from)};
}

// The renewal that came nearest to the expiry, if over half the time had gone.
std::optional<Episode> NearMiss(
    const std::map<int, std::vector<Record>>& leases) {
  std::optional<Episode> nearest;
  Duration least = sim::kMaxDuration;
  for (const auto& [lease, records] : leases) {
    for (size_t i = 0; i + 1 < records.size(); ++i) {
      const Record& record = records[i];
      if (!record.expires || !records[i + 1].renews) continue;
      const Duration left = *record.expires - record.to;
      if (left <= Duration(0) || left >= least ||
          left >= record.to - record.from) {
        continue;
      }
      least = left;
      nearest = Episode{record.from, record.to,
                        "Near miss: the Lease is renewed with " +
                            FormatSeconds(left) + " left"};
    }
  }
  return nearest;
}

std::optional<Episode> FirstWait(const RunResult& run) {
  const model::History& history = run.outcome.history;
  if (history.terms.empty()) return std::nullopt;
  const Span& first = history.terms.front();
  const model::Candidate& winner = run.scenario().candidates[first.candidate];
  if (first.from.time_since_epoch() <= winner.settings.retry_period) {
    return std::nullopt;
  }
  // A model's story says this itself.
  const bool claims = run.real() && HasModel(winner) && winner.makes_promises &&
                      !run.scenario().lease;
  return Episode{
      sim::Time(), first.from,
      "The first leader starts after " + FormatSeconds(first.from),
      absl::StrCat(claims ? "Tenure's elector waits before it leads on a new "
                            "Lease, in case a deleted one still has a leader. "
                          : "",
                   "The figures count from then on.")};
}

bool Overlap(const Episode& one, const Episode& other) {
  return one.from < other.to && other.from < one.to;
}

}  // namespace

std::vector<Episode> EpisodesOf(
    const RunResult& run, std::span<const model::Violation> violations,
    const std::map<int, std::vector<Record>>& leases) {
  const std::vector<StoryLine> story = report::UnfoldedLines(run);
  std::vector<Episode> episodes;
  const auto add = [&](Episode episode, bool with_events) {
    if (with_events) episode.events = KeyEvents(run, story, episode);
    episodes.push_back(std::move(episode));
  };
  for (const model::Violation& violation : violations) {
    add({.from = violation.from,
         .to = violation.to,
         .title =
             absl::StrCat(Name(violation.kind), ": ", run.Headline(violation)),
         .why = episodes.size() < report::kViolationsExplained
                    ? Explain(run, violation)
                    : "",
         .is_violation = true},
        episodes.size() < kViolationsWithEvents);
  }
  for (const std::optional<Episode>& episode :
       {NoLeader(run), Unserved(run), NearMiss(leases), FirstWait(run)}) {
    if (!episode) continue;
    const auto told = std::ranges::find_if(episodes, [&](const Episode& other) {
      return Overlap(*episode, other);
    });
    if (told == episodes.end()) {
      add(*episode, /*with_events=*/true);
    } else if (told->from != episode->from || told->to != episode->to) {
      add(*episode, /*with_events=*/false);
    }
  }
  return episodes;
}

}  // namespace tenure::timeline
