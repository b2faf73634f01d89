#include "tools/report/story.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "tools/report/explain.h"
#include "tools/report/figures.h"
#include "tools/report/policy.h"
#include "tools/report/words.h"

namespace tenure::report {
namespace {

using model::TraceEntry;
using model::TraceKind;

constexpr int kRepeatsShown = 3;
constexpr size_t kViolationsExplained = 20;

// Null for the core's decisions that the rest of the story already shows.
const char* Remark(Probe probe) {
  switch (probe) {
    case Probe::kRequestOverdue:
      return "has had no answer, and tries a new connection";
    case Probe::kOwnWriteRecognised:
      return "reads the Lease, and recognises its own write";
    case Probe::kMissingLeaseClaimed:
      return "claims the new Lease, and will wait in case an old one was "
             "deleted under a leader";
    case Probe::kSilentWatchReplaced:
      return "finds that its watch has missed a change, and replaces it";
    case Probe::kWatchForbidden:
      return "may not watch, so it polls";
    default:
      return nullptr;
  }
}

class Narrator {
 public:
  Narrator(const Played& played, bool verbose)
      : played_(played), scenario_(played.scenario()), verbose_(verbose) {}

  std::vector<StoryLine> Tell() && {
    const std::vector<TraceEntry>& entries = played_.trace.entries;
    for (size_t i = 0; i < entries.size(); ++i) {
      if (entries[i].kind == TraceKind::kFaultStarted) {
        i = TellFault(i);
      } else {
        Tell(entries[i]);
      }
    }
    size_t told = 0;
    for (const model::Violation& violation :
         played_.outcome.verdict.violations) {
      lines_.push_back(
          {violation.from, "!!",
           absl::StrCat(Name(violation.kind), ": ",
                        Headline(played_, violation)),
           ++told <= kViolationsExplained ? Explain(played_, violation) : ""});
    }
    if (played_.trace.thinned()) {
      lines_.push_back({entries[model::Trace::kMostDetailed - 1].at, "",
                        "from here on, requests are too many to tell"});
    }
    if (played_.trace.truncated) {
      lines_.push_back({entries.back().at, "", "the rest is too long to tell"});
    }
    std::stable_sort(lines_.begin(), lines_.end(),
                     [](const auto& a, const auto& b) { return a.at < b.at; });
    return std::move(lines_);
  }

 private:
  struct Pending {
    sim::Time sent;
    int applied = -1;
  };
  struct Series {
    int count = 0;
    size_t line = 0;
  };

  const std::string& Who(const TraceEntry& entry) const {
    return scenario_.candidates[entry.candidate].name;
  }

  void Say(const TraceEntry& entry, std::string text) {
    lines_.push_back({entry.at, Who(entry), std::move(text)});
  }

  // News of the process itself, after which its failures are worth telling
  // again.
  void Announce(const TraceEntry& entry, std::string text) {
    series_[entry.candidate].clear();
    Say(entry, std::move(text));
  }

  void SayUnlessRepeated(const TraceEntry& entry, const std::string& kind,
                         const std::string& text) {
    Series& series = series_[entry.candidate][kind];
    if (verbose_ || ++series.count <= kRepeatsShown) {
      series.line = lines_.size();
      return Say(entry, text);
    }
    lines_[series.line].detail =
        absl::StrCat("(and ", series.count - kRepeatsShown,
                     " more like it, up to ", Secs(entry.at), ")");
  }

  // Returns the index of the last entry that it covered.
  size_t TellFault(size_t first) {
    const std::vector<TraceEntry>& entries = played_.trace.entries;
    const TraceEntry& start = entries[first];
    std::vector<std::string> targets;
    size_t at = first;
    for (; at < entries.size() && entries[at].kind == start.kind &&
           entries[at].value == start.value && entries[at].at == start.at;
         ++at) {
      targets.push_back(Who(entries[at]));
    }
    const model::Fault& fault = scenario_.faults[start.value];
    std::string on = absl::StrCat(" on ", absl::StrJoin(targets, ", "));
    if (targets.size() > 5) {
      on = absl::StrCat(" on ", targets.size(), " candidates");
    }
    if (targets.size() == scenario_.candidates.size() && targets.size() > 1) {
      on = " on everyone";
    }
    if (IsOnStore(fault.kind)) {
      on = "";
    }
    lines_.push_back({start.at, "fault", FaultName(scenario_, fault) + on});
    return at - 1;
  }

  void TellLease(const TraceEntry& entry) {
    const bool deleted = entry.kind == TraceKind::kLeaseDeleted;
    const Holder holder = deleted ? Holder{} : entry.lease.spec.holder;
    const auto [known, is_new] = holders_.try_emplace(entry.value, holder);
    const bool changed =
        std::exchange(known->second, holder) != holder || is_new;
    const std::string by =
        entry.candidate == model::kNobody ? "an outsider" : Who(entry);
    std::string text;
    if (deleted) {
      text = "deleted by " + by;
    } else if (!changed) {
      if (!verbose_) return;
      text = entry.candidate == model::kNobody ? "touched by an outsider"
                                               : "renewed by " + by;
    } else {
      text = holder.empty() ? (is_new ? "names nobody" : "emptied by " + by)
                            : "names " + HolderName(scenario_, holder);
    }
    if (verbose_) {
      absl::StrAppend(&text, " (version ",
                      static_cast<uint64_t>(entry.lease.version), ")");
    }
    const auto key = static_cast<size_t>(entry.value);
    const std::string which =
        key >= scenario_.lease_names.size() ? "(forked copy) "
        : key > 0 ? "\"" + scenario_.lease_names[key] + "\" "
                  : "";
    lines_.push_back({entry.at, "Lease", which + text});
  }

  void TellRequest(const TraceEntry& entry) {
    const std::string name =
        verbose_ ? absl::StrCat(VerbName(entry.verb), " #", entry.request)
                 : VerbName(entry.verb);
    if (entry.kind == TraceKind::kSent) {
      pending_[entry.request] = {entry.at};
      if (verbose_) Say(entry, name + " sent");
      return;
    }
    const auto found = pending_.find(entry.request);
    if (entry.kind == TraceKind::kApplied) {
      const bool commits = IsWrite(entry.verb) &&
                           entry.value < http::kBadRequest && entry.value != 0;
      if (found != pending_.end()) {
        found->second.applied = entry.value;
      } else if (commits) {
        SayUnlessRepeated(entry, "late",
                          name + " is applied, after the client gave up on it");
      }
      return;
    }
    if (found == pending_.end()) return;
    const Pending request = found->second;
    pending_.erase(found);
    const std::string took = Secs(entry.at - request.sent);
    if (entry.kind == TraceKind::kCancelled) {
      const bool routine =
          entry.verb == Verb::kWatch ||
          entry.at - request.sent <= 2 * scenario_.latency.High();
      const bool committed =
          IsWrite(entry.verb) &&
          (request.applied == http::kOk || request.applied == http::kCreated);
      if (routine && !verbose_) return;
      return SayUnlessRepeated(
          entry, name,
          absl::StrCat(name, " is given up after ", took,
                       committed ? ", although it was applied" : ""));
    }
    const bool failed =
        entry.value != http::kOk && entry.value != http::kCreated;
    const bool routine =
        entry.value == http::kNotFound ||
        (entry.value == http::kConflict && entry.verb == Verb::kCreate);
    const bool slow =
        entry.at - request.sent >
        scenario_.candidates[entry.candidate].settings.retry_period;
    if (!verbose_ && (!failed || routine) && !slow) return;
    const std::string text =
        absl::StrCat(name, " gets ", StatusName(entry.value));
    SayUnlessRepeated(
        entry, text,
        slow || verbose_ ? absl::StrCat(text, " after ", took) : text);
  }

  void Tell(const TraceEntry& entry) {
    switch (entry.kind) {
      case TraceKind::kStarted:
        return Announce(entry, entry.value == 1 ? "starts" : "restarts");
      case TraceKind::kAskedToStop:
        return Announce(entry, "is asked to stop");
      case TraceKind::kExited:
        return Announce(entry, "exits");
      case TraceKind::kCrashed:
        return Announce(entry, "dies");
      case TraceKind::kFrozen:
        return Announce(entry, "freezes");
      case TraceKind::kThawed:
        return Announce(entry, "thaws");
      case TraceKind::kElectorEnded:
        // Of a real program, only its output and its exit can be seen.
        if (played_.live) return;
        return Announce(entry, "its elector returns");
      case TraceKind::kTermGranted:
        granted_[entry.candidate] = lines_.size();
        return Announce(
            entry,
            entry.lease.version == Version::kNone
                ? "wins the election"
                : absl::StrCat("wins the election with token ",
                               static_cast<uint64_t>(entry.lease.version)));
      case TraceKind::kWorkStarted:
        if (StoryLine& won = lines_[granted_[entry.candidate]];
            won.at == entry.at) {
          won.text += ", and LEADS";
          return;
        }
        return Announce(entry, "has started up, and LEADS");
      case TraceKind::kStopNotice:
        if (played_.live) return;
        return Announce(
            entry,
            absl::StrCat(
                "tells its work to stop: ",
                std::string(Describe(static_cast<StopReason>(entry.value)))));
      case TraceKind::kWorkCutShort:
        return Announce(entry,
                        "its Term ends the work, which had not finished "
                        "stopping: a rival may start now");
      case TraceKind::kWorkEnded:
        return Announce(entry, "no longer leads");
      case TraceKind::kSent:
      case TraceKind::kApplied:
      case TraceKind::kAnswered:
      case TraceKind::kCancelled:
        return TellRequest(entry);
      case TraceKind::kClosed:
        return SayUnlessRepeated(
            entry, "close", absl::StrCat("drops connection ", entry.value));
      case TraceKind::kWatchEvent:
        if (verbose_) {
          Say(entry, absl::StrCat("WATCH #", entry.request, " shows version ",
                                  static_cast<uint64_t>(entry.lease.version)));
        }
        return;
      case TraceKind::kLeaseChanged:
      case TraceKind::kLeaseDeleted:
        return TellLease(entry);
      case TraceKind::kFaultEnded:
        // One that has no end of its own only gives way to its next round.
        if (const model::Fault& fault = scenario_.faults[entry.value];
            fault.every > Duration(0) && !fault.length && !fault.until) {
          return;
        }
        return lines_.push_back(
            {entry.at, "fault",
             absl::StrCat(Info(scenario_.faults[entry.value].kind).name,
                          " ends")});
      case TraceKind::kWriteFenced:
        return SayUnlessRepeated(
            entry, "fenced",
            "the resource refuses its write: the token is old");
      case TraceKind::kLog:
        return SayUnlessRepeated(
            entry, entry.text,
            played_.live ? entry.text
                         : absl::StrCat("logs \"", entry.text, "\""));
      case TraceKind::kProbe:
        if (const char* text = Remark(static_cast<Probe>(entry.value))) {
          SayUnlessRepeated(entry, text, text);
        }
        return;
      case TraceKind::kFaultStarted:
      case TraceKind::kTimer:
        return;
    }
  }

  const Played& played_;
  const model::Scenario& scenario_;
  const bool verbose_;
  std::vector<StoryLine> lines_;
  std::map<uint32_t, Pending> pending_;
  std::map<int, Holder> holders_;
  std::map<int, size_t> granted_;
  std::map<int, std::map<std::string, Series>> series_;
};

}  // namespace

std::vector<StoryLine> StoryLines(const Played& played, bool verbose) {
  return Narrator(played, verbose).Tell();
}

std::string Introduction(const model::Scenario& scenario) {
  return absl::StrCat(
      Printable(scenario.name),
      scenario.source.empty() ? "" : " (" + Printable(scenario.source) + ")",
      "\n", Wrap(scenario.description, "  "),
      scenario.inferred.empty() ? ""
                                : Wrap("Inferred: " + scenario.inferred, "  "));
}

std::string Story(const Played& played, bool verbose) {
  const std::vector<StoryLine> lines = StoryLines(played, verbose);
  size_t width = 5;
  for (const StoryLine& line : lines) width = std::max(width, line.who.size());
  std::string text = absl::StrCat(
      "== ", PlayName(played),
      played.live ? "" : absl::StrCat(", seed ", played.seed), "\n",
      played.live ? "" : Wrap(PolicyText(played.scenario()), "   "),
      Wrap(ChangedText(*played.play), "   "));
  for (const StoryLine& line : lines) {
    absl::StrAppendFormat(
        &text, "%9.3fs  %-*s  %s\n%s", sim::Seconds(line.at), width,
        Printable(line.who), Printable(line.text),
        Wrap(line.detail, std::string(std::min<size_t>(width, 20) + 16, ' ')));
  }
  const model::SeedRanges figures = RangesOf(played);
  absl::StrAppend(&text, played.ok() ? "AS EXPECTED: " : "FAILED: ",
                  VerdictSummary(figures), "; ", FiguresSummary(figures),
                  ", requests ", played.outcome.history.requests, "\n");
  for (const std::string& mismatch : played.mismatches) {
    absl::StrAppend(&text, "  - ", mismatch, "\n");
  }
  return text;
}

}  // namespace tenure::report
