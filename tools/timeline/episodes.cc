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

constexpr size_t kMaxEvents = 10;
constexpr size_t kViolationsWithEvents = 3;
constexpr char kFiguresStartThen[] =
    "The figures above count from the start of the first term.";

// The kinds of story line that explain an episode, the most telling first.
constexpr EventKind kTelling[] = {
    EventKind::kTermGranted,  EventKind::kFaultTargeted,
    EventKind::kWorkStarted,  EventKind::kStopNotice,
    EventKind::kPauseNotice,  EventKind::kResumeNotice,
    EventKind::kProbe,        EventKind::kFaultEnded,
    EventKind::kLeaseDeleted, EventKind::kLeaseChanged,
    EventKind::kStarted,      EventKind::kLog,
    EventKind::kAnswered,     EventKind::kCancelled,
    EventKind::kWorkCutShort, EventKind::kExited,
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
      episode.from - 2 * StuckBound(run.scenario(), run.outcome.history);
  std::vector<const StoryLine*> chosen;
  std::set<std::tuple<std::string, size_t, std::string>> seen;
  bool begun = false;
  for (const StoryLine& line : story) {
    if (line.at > episode.to) break;
    const bool is_fault = line.kind == EventKind::kFaultTargeted ||
                          line.kind == EventKind::kFaultEnded;
    begun = begun || line.at >= (is_fault ? earliest : episode.from);
    // Only a restart is news.
    if (!begun || Rank(line) == std::size(kTelling) || line.text == "starts") {
      continue;
    }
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
                               .candidate = gap->candidate}),
                 run.scenario().candidates[gap->candidate].name};
}

// The renewal that came nearest to the expiry, if over half the time had gone.
std::optional<Episode> NearMiss(
    const RunResult& run, const std::map<int, std::vector<Record>>& leases) {
  std::optional<Episode> nearest;
  Duration least = sim::kMaxDuration;
  for (const auto& [lease, records] : leases) {
    for (size_t i = 0; i + 1 < records.size(); ++i) {
      const Record& record = records[i];
      if (!record.expires || !records[i + 1].renews) continue;
      const Duration left = *record.expires - record.to;
      if (left <= Duration(0) || left >= least ||
          left >= record.to - record.write->at) {
        continue;
      }
      least = left;
      nearest = Episode{
          record.to, record.to,
          "Near miss: the Lease is renewed with " + FormatSeconds(left) +
              " left",
          "The renewal before was at " + FormatSeconds(record.write->at) + ".",
          run.scenario().candidates[record.write->candidate].name};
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
                   kFiguresStartThen)};
}

class Episodes {
 public:
  explicit Episodes(const RunResult& run)
      : run_(run), story_(report::UnfoldedLines(run)) {}

  void AddViolation(const model::Violation& violation) {
    Add({.from = violation.from,
         .to = violation.to,
         .title =
             absl::StrCat(Name(violation.kind), ": ", run_.Headline(violation)),
         .why = episodes_.size() < report::kViolationsExplained
                    ? Explain(run_, violation)
                    : "",
         .row = run_.scenario().candidates[violation.candidate].name,
         .is_violation = true},
        episodes_.size() < kViolationsWithEvents);
  }

  // The longest time unserved often holds the longest with no leader.
  void AddGaps() {
    const std::optional<Episode> gap = NoLeader(run_);
    Episode* told = gap ? &AddUnlessTold(*gap) : nullptr;
    const std::optional<Span> unserved =
        LongestGap(run_, run_.outcome.history.serving);
    if (!unserved) return;
    const std::string length = FormatSeconds(unserved->to - unserved->from);
    if (!gap || gap->from < unserved->from || gap->to > unserved->to) {
      AddUnlessTold(
          {unserved->from, unserved->to,
           "For " + length + ", the leader is cut off or there is none"});
    } else if (gap->from != unserved->from || gap->to != unserved->to) {
      absl::StrAppend(&told->why,
                      " With the time in which the leader was cut off, nobody "
                      "was served for ",
                      length, " from ", FormatSeconds(unserved->from), ".");
    }
  }

  void AddFirstWait() {
    const std::optional<Episode> wait = FirstWait(run_);
    if (!wait) return;
    Episode& told = AddUnlessTold(*wait);
    if (told.is_violation) absl::StrAppend(&told.why, " ", kFiguresStartThen);
  }

  void Add(Episode episode, bool with_events) {
    if (with_events) episode.events = KeyEvents(run_, story_, episode);
    episodes_.push_back(std::move(episode));
  }

  // The violations in order of time, then the rest, and last the first wait.
  std::vector<Episode> Sorted() && {
    std::ranges::stable_sort(episodes_, {}, [](const Episode& episode) {
      return std::tuple(!episode.is_violation,
                        !episode.is_violation && episode.from == sim::Time(),
                        episode.from);
    });
    return std::move(episodes_);
  }

 private:
  // Returns the episode that now covers exactly this time. Events that another
  // episode lists are not listed again.
  Episode& AddUnlessTold(const Episode& episode) {
    bool overlaps = false;
    for (Episode& other : episodes_) {
      if (other.from == episode.from && other.to == episode.to) return other;
      overlaps = overlaps || (other.from < episode.to &&
                              episode.from < other.to && !other.events.empty());
    }
    Add(episode, !overlaps);
    return episodes_.back();
  }

  const RunResult& run_;
  const std::vector<StoryLine> story_;
  std::vector<Episode> episodes_;
};

}  // namespace

std::vector<Episode> EpisodesOf(
    const RunResult& run, std::span<const model::Violation> violations,
    const std::map<int, std::vector<Record>>& leases) {
  Episodes episodes(run);
  for (const model::Violation& violation : violations) {
    episodes.AddViolation(violation);
  }
  episodes.AddGaps();
  episodes.AddFirstWait();
  if (const std::optional<Episode> near_miss = NearMiss(run, leases)) {
    episodes.Add(*near_miss, /*with_events=*/false);
  }
  return std::move(episodes).Sorted();
}

}  // namespace tenure::timeline
