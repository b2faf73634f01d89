#include "tools/report/explain.h"

#include <chrono>
#include <cstddef>
#include <functional>
#include <map>
#include <set>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "model/checks/check.h"
#include "model/checks/stuck_follower.h"
#include "model/electors/registry.h"
#include "tools/report/words.h"

namespace tenure::report {
namespace {

using model::Event;
using model::EventKind;
using model::Violation;
using model::ViolationKind;

const std::string& NameOf(const RunResult& run, int candidate) {
  return run.scenario().candidates[candidate].name;
}

template <typename Predicate>
const Event* LastUpTo(const RunResult& run, sim::Time time, Predicate matches) {
  const Event* found = nullptr;
  for (const Event& event : run.log.events) {
    if (event.at > time) break;
    if (matches(event)) found = &event;
  }
  return found;
}

template <typename Predicate>
const Event* FirstFrom(const RunResult& run, sim::Time time,
                       Predicate matches) {
  for (const Event& event : run.log.events) {
    if (event.at >= time && matches(event)) return &event;
  }
  return nullptr;
}

std::chrono::seconds DurationOf(const Event& write) {
  return std::chrono::seconds(write.lease.spec.duration_seconds);
}

std::string HoldersView(const RunResult& run, const Event& renewal) {
  const sim::Time since = renewal.at;
  const std::string& name = NameOf(run, renewal.candidate);
  // An elector may go on renewing while its work winds down.
  const Event* latest = LastUpTo(run, since, [&](const Event& event) {
    return &event < &renewal && event.candidate == renewal.candidate &&
           (event.kind == EventKind::kStarted ||
            event.kind == EventKind::kTermGranted ||
            event.kind == EventKind::kStopNotice ||
            event.kind == EventKind::kWorkEnded);
  });
  const bool winds_down =
      latest != nullptr && latest->kind == EventKind::kStopNotice;
  const Event* told =
      winds_down ? latest : FirstFrom(run, since, [&](const Event& event) {
        return event.candidate == renewal.candidate &&
               (event.kind == EventKind::kStopNotice ||
                event.kind == EventKind::kPauseNotice ||
                event.kind == EventKind::kCrashed ||
                event.kind == EventKind::kExited);
      });
  const std::string text = absl::StrCat(
      "The last successful renewal by ", name, " was at ",
      sim::FormatSeconds(renewal.at),
      DurationOf(renewal) > Duration(0)
          ? ", good until " +
                sim::FormatSeconds(renewal.at + DurationOf(renewal))
          : ", with no duration in the record",
      ". ");
  if (told == nullptr) {
    return absl::StrCat(text, name,
                        run.real() ? " never printed that it had stopped. "
                                   : " was never told to stop. ");
  }
  if (told->kind == EventKind::kPauseNotice) {
    return absl::StrCat(text, name, " told its work to pause at ",
                        sim::FormatSeconds(told->at), ". ");
  }
  if (told->kind != EventKind::kStopNotice) {
    return absl::StrCat(text, name, " went down at ",
                        sim::FormatSeconds(told->at), ". ");
  }
  // client-go logs this as it gives up, and releases before it tells the work.
  const Event* gave_up = FirstFrom(run, since, [&](const Event& event) {
    return event.candidate == renewal.candidate &&
           event.kind == EventKind::kLog &&
           std::string_view(event.text) == "failed to renew lease";
  });
  if (gave_up != nullptr &&
      told->at - gave_up->at > 4 * run.scenario().latency.High()) {
    return absl::StrCat(
        text, name, " gave up at ", sim::FormatSeconds(gave_up->at),
        ", but its release hung, and it told its work to stop only at ",
        sim::FormatSeconds(told->at), ". ");
  }
  return absl::StrCat(
      text, name, run.real() ? " stopped at " : " told its work to stop at ",
      sim::FormatSeconds(told->at), ". ");
}

bool ShowsLeaseTo(int watcher, const Event& event) {
  return event.candidate == watcher && event.verb != Verb::kDelete &&
         (event.kind == EventKind::kAnswered ||
          event.kind == EventKind::kWatchEvent);
}

// The watcher's first sight of an earlier record that it takes for this
// renewal, if it compares renew times in whole seconds.
const Event* SightOfSameSecond(const RunResult& run, const Event& renewal,
                               int watcher, sim::Time until) {
  const absl::StatusOr<const model::ElectorKind*> kind =
      model::FindElector(run.scenario().candidates[watcher].elector);
  if (!kind.ok() || (*kind)->expiry != model::Expiry::kFromFirstSightOfSecond)
    return nullptr;
  const Event* start = LastUpTo(run, until, [&](const Event& event) {
    return event.candidate == watcher && event.kind == EventKind::kStarted;
  });
  if (start == nullptr) return nullptr;
  const auto second = [](const Event& event) {
    return std::chrono::floor<std::chrono::seconds>(
        event.lease.spec.renew_time);
  };
  const Event* first = FirstFrom(run, start->at, [&](const Event& event) {
    return ShowsLeaseTo(watcher, event) &&
           event.lease.spec.holder == renewal.lease.spec.holder &&
           second(event) == second(renewal);
  });
  return first != nullptr &&
                 first->lease.spec.renew_time < renewal.lease.spec.renew_time
             ? first
             : nullptr;
}

std::string WatchersView(const RunResult& run, const Event& renewal,
                         int watcher, sim::Time since) {
  const std::string& name = NameOf(run, watcher);
  const Event* seen = FirstFrom(run, since, [&](const Event& event) {
    return ShowsLeaseTo(watcher, event) &&
           event.lease.spec == renewal.lease.spec;
  });
  if (seen == nullptr && run.log.thinned()) return "";
  if (seen == nullptr) return absl::StrCat(name, " never saw that renewal. ");
  const Event* earlier = SightOfSameSecond(run, renewal, watcher, seen->at);
  if (earlier != nullptr) seen = earlier;
  const std::string text = absl::StrCat(
      name,
      earlier == nullptr ? " first saw that renewal at "
                         : " compares renew times in whole seconds, so it took "
                           "that renewal for a record that it first saw at ",
      sim::FormatSeconds(seen->at));
  if (DurationOf(renewal) <= Duration(0)) return text + ". ";
  return absl::StrCat(text, "; counted from there, it would run out at ",
                      sim::FormatSeconds(seen->at + DurationOf(renewal)), ". ");
}

// A holder that restarts under a new identity waits out its own renewal. Empty
// unless it did so by `until`.
std::string RestartedView(const RunResult& run, const Event& renewal,
                          sim::Time until) {
  const auto next_of_kind = [&](EventKind kind, sim::Time from) {
    return FirstFrom(run, from, [&](const Event& event) {
      return &event > &renewal && event.kind == kind &&
             event.candidate == renewal.candidate;
    });
  };
  const Event* restart = next_of_kind(EventKind::kStarted, renewal.at);
  if (restart == nullptr || restart->at > until) return "";
  const Event* write = next_of_kind(EventKind::kLeaseChanged, restart->at);
  if (write == nullptr || write->write().before.spec != renewal.lease.spec ||
      write->new_holder() == renewal.new_holder()) {
    return "";
  }
  return absl::StrCat(
      "It restarted at ", sim::FormatSeconds(restart->at),
      " under a new identity, so the Lease was no longer its own. ",
      WatchersView(run, renewal, renewal.candidate, restart->at));
}

// What the violation's candidate had to wait for after the renewal.
std::string NextView(const RunResult& run, const Event& renewal,
                     const Violation& violation) {
  const Event* next = FirstFrom(run, renewal.at, [&](const Event& event) {
    return &event > &renewal && event.kind == EventKind::kLeaseChanged &&
           event.value == renewal.value;
  });
  if (next != nullptr && next->at <= violation.to &&
      next->candidate == renewal.candidate && next->new_holder().empty()) {
    return "It released the Lease at " + sim::FormatSeconds(next->at) + ". ";
  }
  return renewal.candidate == violation.candidate
             ? RestartedView(run, renewal, violation.to)
             : WatchersView(run, renewal, violation.candidate, renewal.at);
}

// The write with which the author of `latest` came to hold the Lease, and what
// the Lease was just before it.
std::string Takeover(const RunResult& run, const Event& latest) {
  const Event* write = &latest;
  const Event* before = nullptr;
  for (const Event* event = write;
       before == nullptr && event != run.log.events.data();) {
    --event;
    const bool changed = event->kind == EventKind::kLeaseChanged;
    if ((!changed && event->kind != EventKind::kLeaseDeleted) ||
        event->value != write->value) {
      continue;
    }
    const bool same_holding =
        changed && event->lease.spec.holder == write->lease.spec.holder;
    if (same_holding && event->candidate == write->candidate) {
      write = event;
    } else if (!same_holding || event->candidate != model::kNobody) {
      before = event;
    }
  }
  std::string what = "took the Lease";
  if (before == nullptr) {
    what = "wrote a separate Lease";
  } else if (before->kind == EventKind::kLeaseDeleted) {
    what = "found the Lease deleted at " + sim::FormatSeconds(before->at) +
           ", and created it anew";
  } else if (before->lease.spec.holder.empty()) {
    what = "found the Lease empty and took it";
  } else if (before->lease.spec.holder == write->lease.spec.holder) {
    what = "found its own identity in the Lease and renewed it";
  }
  return absl::StrCat(NameOf(run, write->candidate), " ", what, " at ",
                      sim::FormatSeconds(write->at), ". ");
}

// Those that began by the end of the violation, and had not long been over at
// its start.
std::string FaultsInPlay(const RunResult& run, const Violation& violation) {
  constexpr size_t kMaxListed = 6;
  const model::Scenario& scenario = run.scenario();
  const sim::Time long_ago =
      violation.from - 2 * StuckBound(scenario, run.outcome.history);
  std::map<int, std::vector<const Event*>> started;
  std::map<int, int> servers;
  for (const Event& event : run.log.events) {
    if (event.at > violation.to) break;
    if (event.kind == EventKind::kFaultEnded && event.at < long_ago) {
      started.erase(event.value);
    }
    if (event.kind == EventKind::kFaultStarted) {
      servers[event.value] = std::get<model::OnServer>(event.detail).index;
    }
    if (event.kind != EventKind::kFaultTargeted) continue;
    std::vector<const Event*>& targets = started[event.value];
    if (!targets.empty() && targets.front()->at != event.at) {
      if (event.at > violation.from) continue;
      targets.clear();
    }
    targets.push_back(&event);
  }
  std::vector<std::string> faults;
  for (const auto& [index, targets] : started) {
    if (faults.size() == kMaxListed) {
      faults.push_back(absl::StrCat(started.size() - kMaxListed, " more"));
      break;
    }
    std::string target =
        targets.size() == 1
            ? NameOf(run, targets[0]->candidate)
            : absl::StrCat(targets.size(),
                           scenario.has_peers ? " processes" : " candidates");
    if (servers[index] != model::kAnyServer) {
      target = absl::StrCat("API server ", servers[index] + 1);
    }
    faults.push_back(absl::StrCat(FaultName(scenario, scenario.faults[index]),
                                  " on ", target, FarEndsText(run, *targets[0]),
                                  " from ",
                                  sim::FormatSeconds(targets[0]->at)));
  }
  return faults.empty()
             ? "No fault was in play."
             : absl::StrCat("Faults in play: ", absl::StrJoin(faults, "; "),
                            ".");
}

bool IsAboutOwnTerm(ViolationKind kind) {
  return kind == ViolationKind::kLostTerm ||
         kind == ViolationKind::kUnforcedLoss ||
         kind == ViolationKind::kStaleWrite ||
         kind == ViolationKind::kOverstay || kind == ViolationKind::kStopNotice;
}

// A write that kept the Lease alive while nobody acted.
std::string LaterWriteText(const RunResult& run, const Event& write) {
  const std::string& name = NameOf(run, write.candidate);
  const std::string at = sim::FormatSeconds(write.at);
  return write.write().author_gone
             ? absl::StrCat("A write that ", name,
                            " had sent before it went down landed at ", at,
                            ", and renewed the Lease. ")
             : absl::StrCat("A write of ", name, " renewed the Lease at ", at,
                            ", although it was not acting. ");
}

// With no Lease to read, all that is known is what each program printed.
std::string TermsOf(const RunResult& run, const Violation& violation) {
  std::string text;
  std::set<int> leaders = {violation.candidate};
  if (violation.kind == ViolationKind::kTwoLeaders ||
      violation.kind == ViolationKind::kDuplicateTerm) {
    leaders.insert(violation.rival);
  }
  for (const int leader : leaders) {
    const Event* won = LastUpTo(run, violation.from, [&](const Event& event) {
      return event.kind == EventKind::kTermGranted &&
             (event.candidate == leader ||
              violation.kind == ViolationKind::kStuckFollower);
    });
    if (won == nullptr) return "Nobody had led yet. ";
    const Event* ended = FirstFrom(run, won->at, [&](const Event& event) {
      return &event > won && event.kind == EventKind::kWorkEnded &&
             event.candidate == won->candidate;
    });
    const auto* term = std::get_if<model::TermNumber>(&won->detail);
    absl::StrAppend(&text, NameOf(run, won->candidate), " won ",
                    term ? absl::StrCat("term ", term->number, " ") : "", "at ",
                    sim::FormatSeconds(won->at),
                    ended ? ", and stopped at " + sim::FormatSeconds(ended->at)
                          : ", and never printed that it had stopped",
                    ". ");
  }
  if (const auto& allowed = run.scenario().checks.fenced_overlap;
      allowed && violation.kind == ViolationKind::kTwoLeaders) {
    absl::StrAppend(
        &text, "fenced_overlap allows ", sim::FormatSeconds(*allowed),
        " for all the overlaps of one term, and none at the end of the run. ");
  }
  return text;
}

}  // namespace

std::string Explain(const RunResult& run, const Violation& violation) {
  if (run.log.truncated && violation.to > run.log.events.back().at) {
    return "The run is too long to say why.";
  }
  // These are not about who holds the Lease.
  if (violation.kind == ViolationKind::kStuckRollout ||
      violation.kind == ViolationKind::kStuckService ||
      violation.kind == ViolationKind::kRestart) {
    return FaultsInPlay(run, violation);
  }
  if (run.scenario().able_to_lead ||
      violation.kind == ViolationKind::kDuplicateTerm) {
    return TermsOf(run, violation) + FaultsInPlay(run, violation);
  }
  const std::vector<model::Candidate>& fleet = run.scenario().candidates;
  const auto holding = [&](int candidate) {
    return [&, candidate](const Event& event) {
      return event.kind == EventKind::kLeaseChanged &&
             event.candidate != model::kNobody &&
             fleet[event.candidate].resource ==
                 fleet[violation.candidate].resource &&
             !event.lease.spec.holder.empty() &&
             (candidate == model::kAnyone || event.candidate == candidate);
    };
  };
  std::string text;
  const bool has_rival = violation.kind == ViolationKind::kTwoLeaders ||
                         violation.kind == ViolationKind::kStaleWrite;
  if (has_rival && violation.candidate == violation.rival) {
    text = NameOf(run, violation.candidate) +
           " won again before the work of its last term was over. ";
  } else if (violation.kind == ViolationKind::kTwoLeaders) {
    // A leader that thaws begins to act second, but its term is the older.
    const auto term_start = [&](int candidate) {
      return LastUpTo(run, violation.from, [candidate](const Event& event) {
        return event.kind == EventKind::kWorkStarted &&
               event.candidate == candidate;
      });
    };
    const bool in_order = std::less<>()(term_start(violation.candidate),
                                        term_start(violation.rival));
    const int older = in_order ? violation.candidate : violation.rival;
    const int newer = in_order ? violation.rival : violation.candidate;
    const sim::Time began =
        term_start(newer) == nullptr ? violation.from : term_start(newer)->at;
    if (const Event* renewal = LastUpTo(run, began, holding(older))) {
      text = HoldersView(run, *renewal) +
             WatchersView(run, *renewal, newer, renewal->at);
    }
    if (const Event* write = LastUpTo(run, began, holding(newer))) {
      text += Takeover(run, *write);
    }
  } else if (const Event* renewal = LastUpTo(
                 run, violation.from,
                 holding(IsAboutOwnTerm(violation.kind) ? violation.candidate
                                                        : model::kAnyone))) {
    text = HoldersView(run, *renewal);
    text += NextView(run, *renewal, violation);
    const Event* later = LastUpTo(run, violation.to - std::chrono::seconds(1),
                                  holding(model::kAnyone));
    if (violation.kind == ViolationKind::kStuckFollower && later != nullptr &&
        later->at > violation.from) {
      text += LaterWriteText(run, *later);
    }
  } else if (const auto& initial = run.scenario().lease;
             initial && initial->holder != Identity::kNone) {
    text = absl::StrCat("From the start the Lease named ",
                        HolderName(run.scenario(), {initial->holder}),
                        ", with a duration of ", initial->duration_seconds,
                        "s, and no candidate had written it yet. ");
  } else {
    text = "No candidate had written the Lease yet. ";
  }
  const Event* last_run = LastUpTo(run, violation.to, [&](const Event& event) {
    return event.candidate == violation.candidate &&
           (event.kind == EventKind::kElectorEnded ||
            event.kind == EventKind::kSent);
  });
  if (last_run != nullptr && last_run->kind == EventKind::kElectorEnded &&
      violation.ongoing && !run.log.thinned()) {
    absl::StrAppend(&text, "The elector of ", NameOf(run, violation.candidate),
                    " stopped running at ", sim::FormatSeconds(last_run->at),
                    ", and nothing ran it again. ");
  }
  return text + FaultsInPlay(run, violation);
}

}  // namespace tenure::report
