#include "tools/report/log_words.h"

#include "absl/strings/str_cat.h"
#include "tools/report/figures.h"
#include "tools/report/words.h"

namespace tenure::report {

using evidence::Kind;
using sim::FormatSeconds;

std::string Quote(const evidence::Observation& line) {
  std::string text(line.message);
  if (line.kind == Kind::kAuditWrite && line.value == "") {
    text = "released the Lease";
  } else if (line.kind != Kind::kRestarted && line.value) {
    absl::StrAppend(
        &text, line.value->empty() ? " (nobody)" : " (" + *line.value + ")");
  }
  if (line.request_timeout > Duration(0)) {
    absl::StrAppend(
        &text, " [timeout=", sim::FormatDuration(*line.request_timeout), "]");
  }
  if (line.kind == Kind::kAuditFailure) {
    absl::StrAppend(&text, ": ", StatusName(line.status));
  } else if (line.failure == evidence::Failure::kUnknown) {
    if (line.library == evidence::Library::kClientGo) {
      text += ": (an error that Tenure does not know)";
    }
  } else if (!line.error.empty()) {
    absl::StrAppend(&text, ": ", std::string(line.error));
  }
  return text;
}

std::string LockName(const evidence::Election& election) {
  return election.lock.empty() ? "a lock whose name is not shown"
                               : election.lock;
}

std::string LibraryText(const evidence::Identification& library) {
  if (library.library == evidence::Library::kUnknown) return "not shown";
  std::string text = evidence::LibraryName(library.library);
  if (library.library == evidence::Library::kLeaderForLife) {
    return text + "'s leader-for-life";
  }
  if (library.lowest.empty()) {
    text += ", version not shown";
  } else {
    absl::StrAppend(
        &text, " ", library.lowest,
        library.lowest == library.highest ? "" : " to " + library.highest);
  }
  return library.controller_runtime_line == nullptr
             ? text
             : text + ", under controller-runtime";
}

std::string OverlapText(const evidence::Election& election) {
  const bool is_open = election.open_overlap &&
                       WorstOverlap(election) == &*election.open_overlap;
  if (!is_open && !election.closest) {
    return absl::StrCat(
        "Overlap: not shown. ",
        election.contradiction != nullptr
            ? "The lines do not fit together; see the notes."
        : election.zones_differ
            ? "The logs may be in different zones."
            : "The logs would need to show one leader stop and another start.");
  }
  const evidence::Handover& handover =
      is_open ? *election.open_overlap : *election.closest;
  const evidence::Term& first = election.terms[handover.from];
  const evidence::Term& second = election.terms[handover.to];
  const auto name = [&](const evidence::Term& term) {
    return first.process == second.process ? absl::StrCat("pid ", term.pid)
                                           : term.process;
  };
  const std::string old = name(first);
  const std::string rival = name(second);
  if (is_open) {
    return absl::StrCat("TWO LEADERS: ", old, " renewed ",
                        FormatSeconds(handover.overlap), " after ", rival,
                        " had started, and is not seen to stop.");
  }
  const std::string length = FormatSeconds(abs(handover.overlap));
  if (handover.too_close) {
    return absl::StrCat(
        "Overlap: not shown. ", rival, " started and ", old,
        " stopped within a second, and the times are no finer.");
  }
  if (handover.overlaps()) {
    return handover.exact
               ? absl::StrCat("TWO LEADERS for ", length, ": ", rival,
                              " started before ", old, " stopped.")
               : absl::StrCat("TWO LEADERS for up to ", length, ": ", rival,
                              " started before ", old,
                              " stopped, which may have been frozen for part "
                              "of that time.");
  }
  if (!handover.exact) {
    return absl::StrCat(
        "Overlap: not shown. ", rival, " started ", length, " after ", old,
        " let the lock go, but no line shows that ", old, " stopped its work.");
  }
  return absl::StrCat(election.max_overlap
                          ? "No overlap. At the closest, "
                          : "Overlap: not shown for every change of leader. In "
                            "the closest that is, ",
                      rival, " started ", length, " after ", old, " stopped.");
}

std::string OddsText(const evidence::Fit& fit) {
  if (!fit.odds) {
    return fit.agrees() ? "There are no odds, since the logs do not show a "
                          "fault to repeat."
                        : "There are no odds without a replay that agrees.";
  }
  const evidence::Odds& odds = *fit.odds;
  const auto share = [&](uint64_t count) {
    return Percent(static_cast<double>(count) / static_cast<double>(odds.runs));
  };
  const model::Scenario& scenario = fit.test_case.scenario;
  std::string text = scenario.inferred.empty()
                         ? "This fault"
                         : "On the replay's assumptions, this fault";
  if (scenario.candidates.size() == 1) {
    return absl::StrCat(text, " leaves nobody leading in ",
                        share(odds.stuck_follower), " of ", odds.runs,
                        " runs.");
  }
  absl::StrAppend(&text, " gives two leaders in ", share(odds.two_leaders),
                  " of ", odds.runs, " runs");
  if (odds.two_leaders > 0) {
    absl::StrAppend(&text, ", for up to ", FormatSeconds(odds.longest_overlap));
  }
  if (odds.stuck_follower > 0) {
    absl::StrAppend(&text, ", and a stuck follower in ",
                    share(odds.stuck_follower));
  }
  return text + ".";
}

}  // namespace tenure::report
