#include "tools/report/explain.h"

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "tools/report/words.h"

namespace tenure::report {
namespace {

using model::TraceEntry;
using model::TraceKind;
using model::Violation;
using model::ViolationKind;

const std::string& NameOf(const Played& played, int candidate) {
  return played.scenario().candidates[candidate].name;
}

template <typename Predicate>
const TraceEntry* LastUpTo(const Played& played, sim::Time time,
                           Predicate matches) {
  const TraceEntry* found = nullptr;
  for (const TraceEntry& entry : played.trace.entries) {
    if (entry.at > time) break;
    if (matches(entry)) found = &entry;
  }
  return found;
}

template <typename Predicate>
const TraceEntry* FirstFrom(const Played& played, sim::Time time,
                            Predicate matches) {
  for (const TraceEntry& entry : played.trace.entries) {
    if (entry.at >= time && matches(entry)) return &entry;
  }
  return nullptr;
}

std::chrono::seconds DurationOf(const TraceEntry& write) {
  return std::chrono::seconds(write.lease.spec.duration_seconds);
}

std::string HoldersView(const Played& played, const TraceEntry& renewal,
                        sim::Time since) {
  const std::string& name = NameOf(played, renewal.candidate);
  const TraceEntry* told =
      FirstFrom(played, since, [&](const TraceEntry& entry) {
        return entry.candidate == renewal.candidate &&
               (entry.kind == TraceKind::kStopNotice ||
                entry.kind == TraceKind::kCrashed ||
                entry.kind == TraceKind::kExited);
      });
  const std::string text = absl::StrCat(
      "The last successful renewal by ", name, " was at ", Secs(renewal.at),
      DurationOf(renewal) > Duration(0)
          ? ", good until " + Secs(renewal.at + DurationOf(renewal))
          : ", with no duration in the record",
      ". ");
  if (told == nullptr) {
    return absl::StrCat(text, name,
                        played.live ? " never printed that it had stopped. "
                                    : " was never told to stop. ");
  }
  if (told->kind != TraceKind::kStopNotice) {
    return absl::StrCat(text, name, " went down at ", Secs(told->at), ". ");
  }
  return absl::StrCat(
      text, name, played.live ? " stopped at " : " told its work to stop at ",
      Secs(told->at), ". ");
}

std::string WatchersView(const Played& played, const TraceEntry& renewal,
                         int watcher) {
  const std::string& name = NameOf(played, watcher);
  const TraceEntry* seen =
      FirstFrom(played, renewal.at, [&](const TraceEntry& entry) {
        return entry.candidate == watcher && entry.verb != Verb::kDelete &&
               entry.lease.spec == renewal.lease.spec &&
               (entry.kind == TraceKind::kAnswered ||
                entry.kind == TraceKind::kWatchEvent);
      });
  if (seen == nullptr && played.trace.thinned()) return "";
  if (seen == nullptr) return absl::StrCat(name, " never saw that renewal. ");
  const std::string text =
      absl::StrCat(name, " first saw that renewal at ", Secs(seen->at));
  if (DurationOf(renewal) <= Duration(0)) return text + ". ";
  return absl::StrCat(text, "; counted from there, it would run out at ",
                      Secs(seen->at + DurationOf(renewal)), ". ");
}

// The write with which the author of `latest` came to hold the Lease, and what
// the Lease was just before it.
std::string Takeover(const Played& played, const TraceEntry& latest) {
  const TraceEntry* write = &latest;
  const TraceEntry* before = nullptr;
  for (const TraceEntry* entry = write;
       before == nullptr && entry != played.trace.entries.data();) {
    --entry;
    const bool changed = entry->kind == TraceKind::kLeaseChanged;
    if ((!changed && entry->kind != TraceKind::kLeaseDeleted) ||
        entry->value != write->value) {
      continue;
    }
    const bool same_holding =
        changed && entry->lease.spec.holder == write->lease.spec.holder;
    if (same_holding && entry->candidate == write->candidate) {
      write = entry;
    } else if (!same_holding || entry->candidate != model::kNobody) {
      before = entry;
    }
  }
  std::string what = "took the Lease";
  if (before == nullptr) {
    what = "wrote a separate Lease";
  } else if (before->kind == TraceKind::kLeaseDeleted) {
    what = "found the Lease deleted at " + Secs(before->at) +
           ", and created it anew";
  } else if (before->lease.spec.holder.empty()) {
    what = "found the Lease empty and took it";
  } else if (before->lease.spec.holder == write->lease.spec.holder) {
    what = "found its own identity in the Lease and renewed it";
  }
  return absl::StrCat(NameOf(played, write->candidate), " ", what, " at ",
                      Secs(write->at), ". ");
}

// Those that began by the end of the violation, and had not long been over at
// its start.
std::string FaultsInPlay(const Played& played, const Violation& violation) {
  constexpr size_t kMostListed = 6;
  const model::Scenario& scenario = played.scenario();
  const sim::Time long_ago =
      violation.from - 2 * StuckBound(scenario, played.outcome.history);
  std::map<int, std::vector<const TraceEntry*>> started;
  for (const TraceEntry& entry : played.trace.entries) {
    if (entry.at > violation.to) break;
    if (entry.kind == TraceKind::kFaultEnded && entry.at < long_ago) {
      started.erase(entry.value);
    }
    if (entry.kind != TraceKind::kFaultStarted) continue;
    std::vector<const TraceEntry*>& targets = started[entry.value];
    if (!targets.empty() && targets.front()->at != entry.at) {
      if (entry.at > violation.from) continue;
      targets.clear();
    }
    targets.push_back(&entry);
  }
  std::vector<std::string> faults;
  for (const auto& [index, targets] : started) {
    if (faults.size() == kMostListed) {
      faults.push_back(absl::StrCat(started.size() - kMostListed, " more"));
      break;
    }
    faults.push_back(absl::StrCat(
        FaultName(scenario, scenario.faults[index]), " on ",
        targets.size() == 1 ? NameOf(played, targets[0]->candidate)
                            : absl::StrCat(targets.size(), " candidates"),
        " from ", Secs(targets[0]->at)));
  }
  return faults.empty()
             ? "No fault was in play."
             : absl::StrCat("Faults in play: ", absl::StrJoin(faults, "; "),
                            ".");
}

bool Deleted(const Played& played, const Violation& release) {
  return std::ranges::any_of(played.outcome.history.lease_writes,
                             [&](const model::LeaseWrite& write) {
                               return write.deleted && write.at == release.from;
                             });
}

}  // namespace

std::string Headline(const Played& played, const Violation& violation) {
  const std::string& name = NameOf(played, violation.candidate);
  const std::string& rival = NameOf(played, violation.rival);
  const std::string length =
      absl::StrCat(Secs(violation.to - violation.from),
                   violation.ongoing ? " (to the end of the run)" : "");
  switch (violation.kind) {
    case ViolationKind::kTwoLeaders:
      return absl::StrCat(name, " and ", rival, " both act for ", length);
    case ViolationKind::kStuckFollower:
      return absl::StrCat(
          "nobody acts for ", length, ", although ", name,
          " could reach the API server; the bound is ",
          Secs(StuckBound(played.scenario(), played.outcome.history)));
    case ViolationKind::kStaleWrite:
      return absl::StrCat("the resource accepts a write from an old term of ",
                          name, " after one from ", rival);
    case ViolationKind::kForeignRelease:
      return absl::StrCat(name,
                          Deleted(played, violation) ? " deletes" : " empties",
                          " a Lease that names another holder");
    case ViolationKind::kStopNotice:
      return absl::StrCat(
          "this term of ", name,
          " does not end with exactly one stop notice, on time");
    case ViolationKind::kTokenOrder:
      return absl::StrCat(
          name, " gets a fencing token no higher than an earlier term's");
    case ViolationKind::kFieldsLost:
      return absl::StrCat(
          name, " overwrites fields of the Lease that it does not own");
    case ViolationKind::kEarlyTakeover:
      return absl::StrCat(
          name, " takes a record that is neither released nor expired");
    case ViolationKind::kOverstay:
      return absl::StrCat(name, " acts beyond the duration that it last wrote");
    case ViolationKind::kUnforcedLoss:
      return absl::StrCat(name, " loses its term before any fault has begun");
  }
  return "";
}

std::string Explain(const Played& played, const Violation& violation) {
  const auto holding = [](int candidate) {
    return [candidate](const TraceEntry& entry) {
      return entry.kind == TraceKind::kLeaseChanged &&
             entry.candidate != model::kNobody &&
             !entry.lease.spec.holder.empty() &&
             (candidate == model::kAnyone || entry.candidate == candidate);
    };
  };
  std::string text;
  if (violation.kind == ViolationKind::kTwoLeaders) {
    // A leader that thaws begins to act second, but its term is the older.
    const auto term_start = [&](int candidate) {
      return LastUpTo(played, violation.from,
                      [candidate](const TraceEntry& entry) {
                        return entry.kind == TraceKind::kWorkStarted &&
                               entry.candidate == candidate;
                      });
    };
    const bool in_order = std::less<>()(term_start(violation.candidate),
                                        term_start(violation.rival));
    const int older = in_order ? violation.candidate : violation.rival;
    const int newer = in_order ? violation.rival : violation.candidate;
    const sim::Time began =
        term_start(newer) == nullptr ? violation.from : term_start(newer)->at;
    if (const TraceEntry* renewal = LastUpTo(played, began, holding(older))) {
      text = HoldersView(played, *renewal, renewal->at) +
             WatchersView(played, *renewal, newer);
    }
    if (const TraceEntry* write = LastUpTo(played, began, holding(newer))) {
      text += Takeover(played, *write);
    }
  } else if (const TraceEntry* renewal =
                 LastUpTo(played, violation.from, holding(model::kAnyone))) {
    text = HoldersView(played, *renewal, renewal->at);
    if (renewal->candidate != violation.candidate) {
      text += WatchersView(played, *renewal, violation.candidate);
    }
    const TraceEntry* later =
        LastUpTo(played, violation.to - std::chrono::seconds(1),
                 holding(model::kAnyone));
    if (violation.kind == ViolationKind::kStuckFollower && later != nullptr &&
        later->at > violation.from) {
      absl::StrAppend(&text, NameOf(played, later->candidate),
                      " was still renewing at ", Secs(later->at),
                      " without acting. ");
    }
  } else {
    text = "No candidate had written the Lease yet. ";
  }
  const TraceEntry* last_run =
      LastUpTo(played, violation.to, [&](const TraceEntry& entry) {
        return entry.candidate == violation.candidate &&
               (entry.kind == TraceKind::kElectorEnded ||
                entry.kind == TraceKind::kSent);
      });
  if (last_run != nullptr && last_run->kind == TraceKind::kElectorEnded &&
      violation.ongoing && !played.trace.thinned()) {
    absl::StrAppend(&text, "The elector of ",
                    NameOf(played, violation.candidate), " returned at ",
                    Secs(last_run->at), ", and nothing ran it again. ");
  }
  return text + FaultsInPlay(played, violation);
}

}  // namespace tenure::report
