#include "tools/report/story.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "model/faults/fault_kind.h"
#include "tools/report/cluster_words.h"
#include "tools/report/explain.h"
#include "tools/report/figures.h"
#include "tools/report/folding.h"
#include "tools/report/policy.h"
#include "tools/report/programs.h"
#include "tools/report/unchecked.h"
#include "tools/report/words.h"

namespace tenure::report {
namespace {

using model::Event;
using model::EventKind;

constexpr int kRepeatsShown = 3;

// Null for the core's decisions that the rest of the story already shows.
const char* Remark(Probe probe) {
  static const auto* const kRemarks = new std::map<Probe, const char*>{
      {Probe::kRequestOverdue, "has had no answer, and tries a new connection"},
      {Probe::kRefusingServerLeft,
       "keeps getting errors, and tries a new connection"},
      {Probe::kOwnWriteRecognised,
       "reads the Lease, and recognises its own write"},
      {Probe::kMissingLeaseClaimed,
       "claims the new Lease, and waits in case a deleted one still has a "
       "leader"},
      {Probe::kSilentWatchReplaced,
       "finds that its watch has missed a change, and replaces it"},
      {Probe::kHeadStartGiven,
       "reaches the server again, and gives the holder time to resume"},
      {Probe::kRenewedTooLate,
       "finds that a renewal landed, but too late to resume on"},
      {Probe::kRenewalsTooSlow,
       "finds its renewals too slow to keep a term, and gives up"},
      {Probe::kPauseExpired, "has been paused for its max_pause"},
      {Probe::kWatchForbidden, "may not watch, so it polls"}};
  return kRemarks->contains(probe) ? kRemarks->at(probe) : nullptr;
}

class Narrator {
 public:
  Narrator(const RunResult& run, bool verbose)
      : run_(run), scenario_(run.scenario()), verbose_(verbose) {}

  std::vector<StoryLine> TellEvents() && {
    const std::vector<Event>& events = run_.log.events;
    for (size_t i = 0; i < events.size(); ++i) {
      const size_t told = lines_.size();
      if (events[i].kind == EventKind::kFaultTargeted) {
        i = TellFault(i);
      } else {
        Tell(events[i]);
      }
      if (lines_.size() > told) lines_.back().kind = events[i].kind;
    }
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

  const std::string& Who(const Event& event) const {
    return scenario_.candidates[event.candidate].name;
  }

  void Say(const Event& event, std::string text) {
    lines_.push_back({event.at, Who(event), std::move(text)});
  }

  // News of the process itself, after which its failures are worth telling
  // again.
  void Announce(const Event& event, std::string text) {
    series_[event.candidate].clear();
    Say(event, std::move(text));
  }

  void SayUnlessRepeated(const Event& event, const std::string& kind,
                         const std::string& text) {
    Series& series = series_[event.candidate][kind];
    if (verbose_ || ++series.count <= kRepeatsShown) {
      series.line = lines_.size();
      return Say(event, text);
    }
    lines_[series.line].detail = absl::StrCat(
        "(and ", series.count - kRepeatsShown, " more like it, up to ",
        sim::FormatSeconds(event.at), ")");
  }

  // Returns the index of the last entry that it covered.
  size_t TellFault(size_t first) {
    const std::vector<Event>& events = run_.log.events;
    const Event& start = events[first];
    std::vector<std::string> targets;
    size_t at = first;
    for (; at < events.size() && events[at].kind == start.kind &&
           events[at].value == start.value && events[at].at == start.at;
         ++at) {
      targets.push_back(Who(events[at]));
    }
    const model::Fault& fault = scenario_.faults[start.value];
    std::string on = absl::StrCat(" on ", absl::StrJoin(targets, ", "));
    if (targets.size() > 5) {
      on = absl::StrCat(" on ", targets.size(),
                        scenario_.has_peers ? " processes" : " candidates");
    }
    if (targets.size() > 1 &&
        (targets.size() == scenario_.candidates.size() ||
         (fault.on.empty() && !fault.by_role() && fault.pick == 0))) {
      const bool spares_services =
          targets.size() < scenario_.candidates.size() && scenario_.has_peers;
      on = spares_services ? " on every candidate" : " on everyone";
    }
    on += FarEndsText(run_, start);
    if (fault.kind->IsOnStore()) {
      on = "";
    }
    if (fault.kind->scope == model::Scope::kDeployment) on = "";
    if (server_ != model::kAnyServer) {
      on = absl::StrCat(" on API server ", server_ + 1,
                        on == " on everyone" ? "" : ", for" + on.substr(3));
    }
    lines_.push_back({start.at, "fault", FaultName(scenario_, fault) + on});
    return at - 1;
  }

  void TellLease(const Event& event) {
    if (IsOfUnusedLease(scenario_, event)) return;
    const bool deleted = event.kind == EventKind::kLeaseDeleted;
    const Holder holder = deleted ? Holder{} : event.lease.spec.holder;
    const auto [known, is_new] = holders_.try_emplace(event.value, holder);
    const bool changed =
        std::exchange(known->second, holder) != holder || is_new;
    const std::string by =
        event.candidate == model::kNobody ? "an outsider" : Who(event);
    std::string text;
    if (deleted) {
      text = "deleted by " + by;
    } else if (!changed) {
      if (!verbose_) return;
      text = event.candidate == model::kNobody ? "touched by an outsider"
                                               : "renewed by " + by;
    } else {
      text = holder.empty() ? (is_new ? "names nobody" : "emptied by " + by)
                            : "names " + HolderName(scenario_, holder);
      if (event.IsOwnRecord() &&
          absl::StartsWith(HolderName(scenario_, holder), by + "#")) {
        absl::StrAppend(&text, " (a new process of ", by, ")");
      }
    }
    if (verbose_) {
      absl::StrAppend(&text, " (version ",
                      static_cast<uint64_t>(event.lease.version), ")");
    }
    const auto key = static_cast<size_t>(event.value);
    const std::string which =
        key >= scenario_.lease_names.size() ? "(forked copy) "
        : key > 0 ? "\"" + scenario_.lease_names[key] + "\" "
                  : "";
    lines_.push_back({event.at, "Lease", which + text});
  }

  void TellRequest(const Event& event) {
    const std::string name =
        verbose_ ? absl::StrCat(VerbName(event.verb), " #", event.request)
                 : VerbName(event.verb);
    if (event.kind == EventKind::kSent) {
      pending_[event.request] = {event.at};
      if (verbose_) Say(event, name + " sent");
      return;
    }
    const auto found = pending_.find(event.request);
    if (event.kind == EventKind::kApplied) {
      const bool commits = IsWrite(event.verb) &&
                           event.value < http::kBadRequest && event.value != 0;
      if (found != pending_.end()) {
        found->second.applied = event.value;
      } else if (commits) {
        SayUnlessRepeated(event, "late",
                          name + " is applied, after the client gave up on it");
      }
      return;
    }
    if (found == pending_.end()) return;
    const Pending request = found->second;
    pending_.erase(found);
    const std::string took = sim::FormatSeconds(event.at - request.sent);
    if (event.kind == EventKind::kCancelled) {
      const bool routine =
          event.verb == Verb::kWatch ||
          event.at - request.sent <= 2 * scenario_.latency.High();
      const bool committed =
          IsWrite(event.verb) &&
          (request.applied == http::kOk || request.applied == http::kCreated);
      if (routine && !verbose_) return;
      return SayUnlessRepeated(
          event, name,
          absl::StrCat(name, " has no answer after ", took, ", and is given up",
                       committed ? ", although it was applied" : ""));
    }
    const bool failed =
        event.value != http::kOk && event.value != http::kCreated;
    const bool routine = IsRoutineRefusal(event);
    const bool slow =
        event.at - request.sent >
        scenario_.candidates[event.candidate].settings.retry_period;
    if (!verbose_ && (!failed || routine) && !slow) return;
    const std::string text =
        absl::StrCat(name, " gets ", StatusName(event.value));
    SayUnlessRepeated(
        event, text,
        slow || verbose_ ? absl::StrCat(text, " after ", took) : text);
  }

  void Tell(const Event& event) {
    switch (event.kind) {
      case EventKind::kStarted:
        return Announce(event,
                        new_pods_.erase(event.candidate) > 0 || event.value == 1
                            ? "starts"
                            : "restarts");
      case EventKind::kReady:
        return Announce(event, "is ready");
      case EventKind::kDialled:
        if (verbose_) Say(event, DialText(scenario_, event));
        return;
      case EventKind::kPodChanged:
        if (static_cast<model::PodChange>(event.value) ==
            model::PodChange::kCreated) {
          new_pods_.insert(event.candidate);
        }
        if (std::string text = PodText(scenario_, event); !text.empty()) {
          Say(event, std::move(text));
        }
        return;
      case EventKind::kRollout:
        if (std::string text = RolloutText(scenario_, event); !text.empty()) {
          lines_.push_back({event.at, "pods", std::move(text)});
        }
        return;
      case EventKind::kProbeFailed:
        return SayUnlessRepeated(event, "probe", "fails its liveness probe");
      case EventKind::kBackOff:
        return Say(event,
                   "is in CrashLoopBackOff for " +
                       sim::FormatSeconds(std::get<sim::Time>(event.detail) -
                                          event.at));
      case EventKind::kConnected:
        return SayUnlessRepeated(
            event, absl::StrCat("server ", event.value),
            absl::StrCat("now uses API server ", event.value + 1));
      case EventKind::kPinged:
        return SayUnlessRepeated(
            event, "ping",
            "is pinged by the coordinator, which waits up to 5s");
      case EventKind::kPreferred:
        return lines_.push_back(
            {event.at, "Lease",
             "prefers " + Who(event) + ", so its holder may not renew"});
      case EventKind::kFaultStarted:
        server_ = std::get<model::OnServer>(event.detail).index;
        return;
      case EventKind::kAskedToStop:
        return Announce(event, "is asked to stop");
      case EventKind::kExited:
        if (event.value == 0) Announce(event, "exits");
        return;
      case EventKind::kCrashed:
        return Announce(event, event.value == 0
                                   ? "dies"
                                   : "is KILLED: its grace period is over");
      case EventKind::kFrozen:
        return Announce(event, "freezes");
      case EventKind::kThawed:
        return Announce(event, "thaws");
      case EventKind::kElectorEnded:
        return Announce(event, "its elector stops running");
      case EventKind::kTermGranted:
        granted_[event.candidate] = lines_.size();
        if (const auto* term = std::get_if<model::TermNumber>(&event.detail)) {
          return Announce(event, absl::StrCat("wins term ", term->number));
        }
        return Announce(
            event,
            event.lease.version == Version::kNone
                ? "wins the election"
                : absl::StrCat("wins the election with fencing token ",
                               static_cast<uint64_t>(event.lease.version)));
      case EventKind::kWorkStarted:
        ++working_[event.candidate];
        if (StoryLine& won = lines_[granted_[event.candidate]];
            won.at == event.at) {
          won.text += ", and LEADS";
          return;
        }
        return Announce(event, "has started up, and LEADS");
      case EventKind::kStopNotice:
        // Of a real program, only its output and its exit can be seen.
        if (run_.real()) return;
        return Announce(
            event,
            absl::StrCat(
                "tells its work to stop: ",
                std::string(Describe(static_cast<StopReason>(event.value)))));
      case EventKind::kPauseNotice:
        return Announce(
            event, run_.real() ? "PAUSES its work"
                               : "PAUSES its work: the renew deadline passed");
      case EventKind::kResumeNotice:
        return Announce(
            event, run_.real()
                       ? "RESUMES its work"
                       : "has renewed the same record, and RESUMES its work");
      case EventKind::kWorkCutShort:
        return Announce(event,
                        "its work had not finished stopping, and is cut short "
                        "because a rival may start now");
      case EventKind::kWorkEnded:
        return Announce(event, --working_[event.candidate] > 0
                                   ? "the work of one of its terms ends"
                                   : "no longer leads");
      case EventKind::kSent:
      case EventKind::kApplied:
      case EventKind::kAnswered:
      case EventKind::kCancelled:
        return TellRequest(event);
      case EventKind::kClosed:
        return SayUnlessRepeated(
            event, "close", absl::StrCat("drops connection ", event.value));
      case EventKind::kWatchEvent:
        if (verbose_) {
          Say(event, absl::StrCat("WATCH #", event.request, " shows version ",
                                  static_cast<uint64_t>(event.lease.version)));
        }
        return;
      case EventKind::kLeaseChanged:
      case EventKind::kLeaseDeleted:
        return TellLease(event);
      case EventKind::kFaultEnded:
        // One that has no end of its own only gives way to its next round.
        if (const model::Fault& fault = scenario_.faults[event.value];
            fault.repeats() && !fault.length && !fault.until) {
          return;
        }
        return lines_.push_back(
            {event.at, "fault",
             absl::StrCat(scenario_.faults[event.value].kind->name, " ends")});
      case EventKind::kWriteFenced:
        return SayUnlessRepeated(
            event, "fenced",
            "the resource refuses its write: the token is old");
      case EventKind::kLog:
        return SayUnlessRepeated(
            event, event.text,
            run_.real() ? event.text
                        : absl::StrCat("logs \"", event.text, "\""));
      case EventKind::kProbe:
        if (const char* text = Remark(static_cast<Probe>(event.value))) {
          SayUnlessRepeated(event, text, text);
        }
        return;
      // Other lines tell these, or only the checks need them.
      case EventKind::kClockChanged:
      case EventKind::kResigned:
      case EventKind::kWorkPaused:
      case EventKind::kWorkResumed:
      case EventKind::kWorkDraining:
      case EventKind::kWorkKilled:
      case EventKind::kWorkHung:
      case EventKind::kWorkExited:
      case EventKind::kWriteAccepted:
      case EventKind::kLinkChanged:
      case EventKind::kConnectionChanged:
      case EventKind::kConnectionsKilled:
      case EventKind::kTokenExpired:
      case EventKind::kFirstSight:
      case EventKind::kWriteConflicted:
      case EventKind::kStoreRestored:
      case EventKind::kDeadlineSet:
      case EventKind::kPeerLinkChanged:
      case EventKind::kFaultTargeted:
      case EventKind::kFaultFarEnd:
      case EventKind::kKeptDown:
      case EventKind::kTimer:
        return;
    }
  }

  const RunResult& run_;
  const model::Scenario& scenario_;
  const bool verbose_;
  std::vector<StoryLine> lines_;
  std::map<uint32_t, Pending> pending_;
  std::map<int, Holder> holders_;
  std::map<int, size_t> granted_;
  std::map<int, int> working_;
  std::set<int> new_pods_;
  // Of the fault that started last.
  int server_ = model::kAnyServer;
  std::map<int, std::map<std::string, Series>> series_;
};

// Puts the violations, and what the log leaves out, among the lines.
void AddVerdict(const RunResult& run, std::vector<StoryLine>& lines) {
  const std::vector<Event>& events = run.log.events;
  size_t told = 0;
  for (const model::Violation& violation : run.outcome.verdict.violations) {
    lines.push_back(
        {violation.from, "!!",
         absl::StrCat(Name(violation.kind), ": ", run.Headline(violation)),
         ++told <= kViolationsExplained ? Explain(run, violation) : ""});
  }
  for (const model::Violation& overlap : run.outcome.verdict.fenced_overlaps) {
    lines.push_back({overlap.from, "!",
                     run.Headline(overlap) + ", which fenced_overlap allows"});
  }
  if (run.log.thinned()) {
    lines.push_back({events[model::EventLog::kMaxDetailed - 1].at, "",
                     "from here on, requests are too many to tell"});
  }
  if (run.log.truncated) {
    lines.push_back({events.back().at, "", "the rest is too long to tell"});
  }
  std::stable_sort(lines.begin(), lines.end(),
                   [](const auto& a, const auto& b) { return a.at < b.at; });
}

}  // namespace

std::vector<StoryLine> StoryLines(const RunResult& run, bool verbose) {
  std::vector<StoryLine> lines = Narrator(run, verbose).TellEvents();
  AddVerdict(run, lines);
  return verbose ? lines : FoldRepeats(lines);
}

std::vector<StoryLine> UnfoldedLines(const RunResult& run) {
  return Narrator(run, /*verbose=*/false).TellEvents();
}

std::string Introduction(const model::Scenario& scenario) {
  return absl::StrCat(
      Printable(scenario.name),
      scenario.source.empty() ? "" : " (" + Printable(scenario.source) + ")",
      "\n", Wrap(scenario.description, "  "),
      scenario.inferred.empty() ? ""
                                : Wrap("Inferred: " + scenario.inferred, "  "));
}

std::string Story(const RunResult& run, bool verbose) {
  const std::vector<StoryLine> lines = StoryLines(run, verbose);
  size_t width = 5;
  for (const StoryLine& line : lines) width = std::max(width, line.who.size());
  std::string text = absl::StrCat(
      "== ", CaseName(run), run.live() ? "" : absl::StrCat(", seed ", run.seed),
      "\n", run.real() ? "" : Wrap(PolicyText(run.scenario()), "   "),
      Wrap(ChangedText(*run.test_case), "   "),
      Wrap(UncheckedText(run.scenario().candidates, run.real()), "   "));
  for (const StoryLine& line : lines) {
    absl::StrAppendFormat(
        &text, "%9.3fs  %-*s  %s\n%s", sim::Seconds(line.at), width,
        Printable(line.who), Printable(line.text),
        Wrap(line.detail, std::string(std::min<size_t>(width, 20) + 16, ' ')));
  }
  const model::SeedRanges figures = RangesOf(run);
  absl::StrAppend(&text, run.ok() ? "AS EXPECTED: " : "FAILED: ",
                  VerdictSummary(figures), "\n", FiguresSummary(figures),
                  run.scenario().able_to_lead
                      ? ""
                      : absl::StrCat(", requests ", run.outcome.requests),
                  "\n");
  for (const std::string& mismatch : run.mismatches) {
    absl::StrAppend(&text, "  - ", mismatch, "\n");
  }
  text += Wrap(NotJudgedText(run), "");
  if (run.real()) text += DescriptionHints(run) + NotServedText(run);
  if (run.real() && !run.live()) text += Wrap(DeterminismText(run), "");
  return text;
}

}  // namespace tenure::report
