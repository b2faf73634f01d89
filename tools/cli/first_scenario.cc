#include "tools/cli/first_scenario.h"

#include <algorithm>
#include <chrono>
#include <iostream>
#include <optional>
#include <span>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"
#include "lib/os/status_macros.h"
#include "model/format/scenario_file.h"
#include "model/runner/program_runner.h"
#include "tools/cli/flags.h"
#include "tools/cli/test_cases.h"

namespace tenure::cli {
namespace {

using model::Event;
using model::EventKind;
using std::chrono::seconds;

// A 403 fails each attempt at once and no client repeats it, so the moment at
// which the program gives up is its deadline and nothing else. Once it leads
// again it is stopped, which shows whether it releases.
constexpr char kTrial[] = R"(duration: "30m" network { latency: "1ms" } $0
candidate { name: "a" restart { after: "5m" } program { $1 } }
fault { after { event: RENEWED nth: 4 plus: "50ms" } for: "5m" reject { status: 403 } }
fault { after { event: RENEWED nth: 8 plus: "50ms" } for: "1h" stop {} })";

constexpr char kScenario[] =
    R"(# Written by `tenure new`. Play it, and then search it:
#   tenure run FILE --programs
#   tenure search FILE --programs
description: "The leader crashes. Its successors are stopped, cut off, and lose a reply."
duration: "$0"
$1
defaults {
  # As measured. They set the bounds of the checks, and do not change the program.
$2
  restart { after: "10s" }
  program {
    $3
  }
}
candidate { name: "a" }
candidate { name: "b" start: "1s" }

$4)";

struct Measured {
  std::string lock;
  sim::Time first_write;
  Duration lease_duration{0};
  Duration retry_period{0};
  std::optional<Duration> renew_deadline;
  std::optional<bool> release;
  bool says_it_leads = false;
};

Duration Rounded(Duration duration) {
  using Tenths = std::chrono::duration<int64_t, std::deci>;
  return std::max(Tenths(1), std::chrono::round<Tenths>(duration));
}

std::string Quoted(const std::vector<std::string>& words) {
  return absl::StrJoin(words, ", ",
                       [](std::string* out, const std::string& word) {
                         absl::StrAppend(out, "\"", absl::CEscape(word), "\"");
                       });
}

std::string ClusterText(const NewProgram& program) {
  if (program.manifests.empty()) return "";
  return absl::StrCat("cluster { manifests: [", Quoted(program.manifests),
                      "] }");
}

std::vector<std::string> ProgramFields(const NewProgram& program) {
  std::vector<std::string> fields = {
      absl::StrCat("command: [", Quoted(program.command), "]")};
  if (program.in_cluster) fields.emplace_back("in_cluster: true");
  if (!program.space.empty()) {
    fields.push_back("namespace: " + Quoted({program.space}));
  }
  return fields;
}

// `events` start with the refusals. It gives up when it exits, when it says so,
// when it tries to release, or when it sends its last request, if that is well
// before the refusals end.
std::optional<Duration> MeasureDeadline(std::span<const Event> events,
                                        Duration retry_period) {
  std::optional<sim::Time> first;
  sim::Time last;
  for (const Event& event : events) {
    if (event.kind == EventKind::kSent) {
      last = event.at;
      first = first.value_or(last);
    }
    if (!first) continue;
    const bool releases = event.kind == EventKind::kSent &&
                          event.verb == Verb::kUpdate &&
                          event.lease.spec.holder.empty();
    if (releases || event.kind == EventKind::kWorkEnded ||
        event.kind == EventKind::kExited) {
      return Rounded(event.at - *first);
    }
    if (event.kind == EventKind::kFaultEnded) {
      if (event.at - last < 3 * retry_period || last == *first) break;
      return Rounded(last - *first);
    }
  }
  return std::nullopt;
}

absl::StatusOr<Measured> Measure(const model::Outcome& outcome,
                                 const std::vector<Event>& events) {
  Measured measured{.lock = outcome.locks.front(),
                    .says_it_leads = !outcome.history.terms.empty()};
  const auto refusals =
      std::ranges::find(events, EventKind::kFaultStarted, &Event::kind);
  std::vector<const Event*> writes;
  for (const Event& event : std::span(events.begin(), refusals)) {
    if (event.kind == EventKind::kLeaseChanged && event.IsOwnRecord()) {
      writes.push_back(&event);
    }
  }
  if (refusals == events.end() || writes.size() < 2) {
    return absl::FailedPreconditionError(
        writes.empty()
            ? "the program never took a Lease, or a ConfigMap or Endpoints "
              "lock. It may need a flag such as --leader-elect, or wait for "
              "something that the cluster lacks. --show_output shows all its "
              "lines." +
                  outcome.last_lines
            : "the program took " + measured.lock +
                  ", but did not keep renewing it");
  }
  measured.first_write = writes.front()->at;
  measured.lease_duration = seconds(writes.back()->lease.spec.duration_seconds);
  measured.retry_period = Rounded(writes.back()->at - writes.end()[-2]->at);
  measured.renew_deadline =
      MeasureDeadline({refusals, events.end()}, measured.retry_period);
  const auto stop =
      std::ranges::find(events, EventKind::kAskedToStop, &Event::kind);
  if (stop != events.end()) {
    measured.release = std::any_of(stop, events.end(), [](const Event& event) {
      return event.kind == EventKind::kLeaseDeleted ||
             (event.kind == EventKind::kLeaseChanged &&
              event.new_holder().empty());
    });
  }
  return measured;
}

std::string SettingsText(const Measured& measured) {
  const Duration lease = measured.lease_duration;
  const bool has_deadline =
      measured.renew_deadline && *measured.renew_deadline < lease;
  std::string text = absl::StrCat(
      "  lease_duration: \"", sim::FormatDuration(lease), "\"\n",
      "  renew_deadline: \"",
      sim::FormatDuration(has_deadline ? *measured.renew_deadline
                                       : Rounded(lease * 2 / 3)),
      "\"",
      has_deadline
          ? ""
          : "  # A guess: it was not seen to give up within its lease.",
      "\n  retry_period: \"", sim::FormatDuration(measured.retry_period), "\"");
  if (measured.release) {
    absl::StrAppend(&text,
                    "\n  release: ", *measured.release ? "true" : "false");
  }
  return text;
}

std::string ScenarioText(const NewProgram& program, const Measured& measured) {
  std::vector<std::string> fields = ProgramFields(program);
  fields.push_back(absl::StrCat("lock: ", Quoted({measured.lock})));
  if (measured.says_it_leads) {
    fields.insert(
        fields.end(),
        {"# It acts from its library's log line until it exits. To judge only",
         "# what it writes to the API server, add judge_by_writes: true."});
  } else {
    fields.insert(
        fields.end(),
        {"# No known line says when it leads. If it prints one of its own, "
         "name",
         "# that in acts_from, and the one for its end in acts_until.",
         "judge_by_writes: true"});
  }
  // Time enough between faults for the slowest failover.
  const Duration gap = 2 * measured.lease_duration + 5 * measured.retry_period;
  const auto at = [&](int gaps) {
    return sim::FormatDuration(std::chrono::ceil<seconds>(
        measured.first_write.time_since_epoch() + gaps * gap));
  };
  const std::string faults = absl::Substitute(
      R"(fault { at: "$0" on: "leader" crash {} }
fault { at: "$1" on: "leader" stop {} }
fault { at: "$2" on: "leader" for: "$3" partition {} }
fault { at: "$4" on: "leader" only: WRITE count: 1 drop_reply {} }
)",
      at(1), at(2), at(3), sim::FormatDuration(gap), at(5));
  return absl::Substitute(kScenario, at(7), ClusterText(program),
                          SettingsText(measured),
                          absl::StrJoin(fields, "\n    "), faults);
}

}  // namespace

absl::StatusOr<std::string> WriteFirstScenario(const std::string& path,
                                               const NewProgram& program) {
  TENURE_RETURN_IF_ERROR(model::CheckTracing());
  TENURE_ASSIGN_OR_RETURN(
      const model::ScenarioFile trial,
      model::ParseScenario(
          absl::Substitute(kTrial, ClusterText(program),
                           absl::StrJoin(ProgramFields(program), " ")),
          path));
  TENURE_ASSIGN_OR_RETURN(const model::TestCase fleet, trial.Fleet(""));
  model::EventLog log;
  const model::Outcome outcome =
      model::ProgramRunner(path, FLAGS_show_output ? &std::cerr : nullptr)
          .Run(fleet.scenario, fleet.scenario.seed, &log);
  TENURE_RETURN_IF_ERROR(outcome.status);
  for (const std::string& remark : outcome.remarks) Warn(remark);
  for (const std::string& line : outcome.not_served)
    Warn("not served: " + line);
  TENURE_ASSIGN_OR_RETURN(const Measured measured,
                          Measure(outcome, log.events));
  if (measured.lease_duration == Duration(0)) {
    return absl::FailedPreconditionError(
        "the program's record in " + measured.lock + " has no lease duration");
  }
  if (!measured.says_it_leads) {
    Warn(
        "warning: no known log line says when this program leads, so the "
        "scenario judges only its writes to the API server. If it makes none, "
        "name its own lines in acts_from and acts_until");
  }
  return ScenarioText(program, measured);
}

}  // namespace tenure::cli
