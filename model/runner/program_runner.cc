#include "model/runner/program_runner.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <optional>
#include <tuple>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "lib/os/status_macros.h"
#include "model/checks/check.h"
#include "model/hosts/traced_launcher.h"
#include "model/runner/real_run.h"
#include "model/runner/run_record.h"
#include "sim/supervisor/supervisor.h"
#include "sim/worker.h"

namespace tenure::model {
namespace {

using sim::supervisor::Spin;
using sim::supervisor::Step;
using sim::supervisor::Supervisor;

// One play of a seed, inside a worker.
class Attempt {
 public:
  Attempt(const std::string& path, const Scenario& scenario, uint64_t seed,
          Supervisor& supervisor, EventLog& log)
      : path_(path),
        scenario_(scenario),
        supervisor_(supervisor),
        log_(log),
        run_(path, scenario, seed, &log) {}

  Outcome Play(const std::string& folder, std::ostream* echo) && {
    if (absl::Status status = AddHosts(folder, echo); !status.ok()) {
      return {status};
    }
    const absl::Status status = RunToEnd();
    Outcome outcome = std::move(run_).Finish();
    outcome.status.Update(status);
    outcome.trace =
        std::make_shared<sim::supervisor::Trace>(supervisor_.trace());
    outcome.digest = sim::Mix(outcome.digest ^ outcome.trace->digest);
    outcome.preempted = supervisor_.preempted();
    outcome.remarks = std::move(remarks_);
    return outcome;
  }

 private:
  absl::Status AddHosts(const std::string& folder, std::ostream* echo) {
    TENURE_ASSIGN_OR_RETURN(std::vector<Launch> launches,
                            MakeLaunches(path_, scenario_));
    // The length of a variable can change what a program does, so the file's
    // folder goes by a link: the run is then the same wherever the file is.
    const std::string link = folder + "/scenario";
    if (mkdir(folder.c_str(), S_IRWXU) != 0 ||
        symlink(launches[0].variables.at("SCENARIO_DIR").c_str(),
                link.c_str()) != 0) {
      return absl::UnavailableError(
          absl::StrCat("cannot create ", link, ": ", os::ErrnoText(errno)));
    }
    for (Launch& launch : launches) launch.variables["SCENARIO_DIR"] = link;
    const auto traced = [&](const Candidate& candidate,
                            const std::string& own) {
      return NewTracedLauncher(supervisor_, candidate.name, own);
    };
    if (scenario_.has_peers) run_.AddRelay(supervisor_);
    return run_.AddHosts(launches, folder, traced, echo);
  }

  absl::Status RunToEnd() {
    std::vector<pollfd> fds;
    TENURE_RETURN_IF_ERROR(run_.CatchUp(supervisor_.now()));
    while (!run_.IsOver()) {
      fds.clear();
      run_.AddToPoll(fds);
      const absl::Status status = supervisor_.RunUntil(run_.NextTime(), fds);
      TENURE_RETURN_IF_ERROR(run_.CatchUp(supervisor_.now()));
      TakeRemarks();
      if (!status.ok()) return Blame(status);
      // The parent judges the log, so it must be whole.
      if (log_.thinned()) {
        return absl::ResourceExhaustedError(absl::StrCat(
            "at ", sim::FormatSeconds(supervisor_.now()),
            " the run passed the limit of ", EventLog::kMaxDetailed,
            " events for real programs; shorten it"));
      }
    }
    return absl::OkStatus();
  }

  // Machines were added in the order of the candidates.
  void TakeRemarks() {
    for (const auto& [candidate, text] : supervisor_.TakeRemarks()) {
      run_.Note(candidate, text);
      remarks_.emplace_back(
          AboutCandidate(path_, scenario_.candidates[candidate], "it " + text)
              .message());
    }
  }

  absl::Status Blame(const absl::Status& status) const {
    const std::optional<int> culprit = supervisor_.culprit();
    if (!culprit) return status;
    return AboutCandidate(
        path_, scenario_.candidates[*culprit],
        absl::StrCat("at ", sim::FormatSeconds(supervisor_.now()), " ",
                     status.message()));
  }

  const std::string& path_;
  const Scenario& scenario_;
  Supervisor& supervisor_;
  const EventLog& log_;
  RealRun run_;
  std::vector<std::string> remarks_;
};

// Starts again whenever a loop with no system call is found. No run learns from
// another's loops, so a seed's run does not depend on which ran before it.
std::string PlayInWorker(const std::string& path, const Scenario& scenario,
                         uint64_t seed, const std::string& folder,
                         std::ostream* echo) {
  sim::supervisor::Options options{.seed = seed,
                                   .date = scenario.date.time_since_epoch(),
                                   .networked = scenario.has_peers};
  const std::string files = folder + "/run";
  while (true) {
    const auto supervisor = Supervisor::Create(options);
    if (!supervisor.ok()) return EncodeRun({supervisor.status()}, {});
    SeedTls(seed);
    EventLog log;
    const Outcome outcome =
        Attempt(path, scenario, seed, **supervisor, log).Play(files, echo);
    const std::optional<Spin> spin = (*supervisor)->new_spin();
    if (!spin) return EncodeRun(outcome, log.events);
    options.spins.push_back(*spin);
    os::RemoveTree(files);
  }
}

// A program is held to Tenure's promises only if the file says that it uses
// Tenure's elector, and only to those that show from outside.
bool CanBeJudged(const Scenario& scenario, const Violation& violation) {
  const CheckKind& check = CheckOf(violation.kind);
  return !check.needs_model &&
         (check.when != CheckKind::When::kPromised ||
          scenario.checks.enabled.contains(check.name) ||
          HasModel(scenario.candidates[violation.candidate]));
}

void JudgeEvents(const Scenario& scenario, const EventLog& log,
                 Outcome& outcome) {
  EventStream stream;
  Judge judge(scenario, stream);
  for (const Event& event : log.events) stream.Emit(event);
  std::tie(outcome.history, outcome.verdict) =
      std::move(judge).Finish(outcome.history.end);
  std::erase_if(outcome.verdict.violations, [&](const Violation& violation) {
    return !CanBeJudged(scenario, violation);
  });
}

std::string StepText(const Scenario& scenario, const Step& step) {
  return absl::StrFormat("%s in thread %d of %s at %.6fs",
                         sim::supervisor::CallName(step.call), step.thread + 1,
                         scenario.candidates[step.machine].name,
                         sim::Seconds(step.at));
}

// This program itself is started, and killed before its first instruction.
absl::Status StartSomething() {
  TENURE_ASSIGN_OR_RETURN(const auto supervisor, Supervisor::Create({}));
  return supervisor->Start(supervisor->AddMachine(""), {{"/proc/self/exe"}})
      .status();
}

}  // namespace

absl::Status CheckTracing() {
  // Each worker would otherwise set OpenSSL up for itself.
  TENURE_RETURN_IF_ERROR(NewTlsIdentity().status());
  TENURE_ASSIGN_OR_RETURN(const std::string error,
                          sim::RunInWorker([](const std::string& /*folder*/) {
                            return std::string(StartSomething().message());
                          }));
  if (error.empty()) return absl::OkStatus();
  return absl::FailedPreconditionError(
      error + ". `tenure live` runs programs in real time without any of this");
}

Outcome ProgramRunner::DoRun(const Scenario& scenario, uint64_t seed,
                             EventLog* log) const {
  const absl::StatusOr<std::string> bytes =
      sim::RunInWorker([&](const std::string& folder) {
        return PlayInWorker(path_, scenario, seed, folder, echo_);
      });
  if (!bytes.ok()) return {bytes.status()};
  EventLog events;
  Outcome outcome = DecodeRun(*bytes, events);
  JudgeEvents(scenario, events, outcome);
  if (log != nullptr) *log = std::move(events);
  return outcome;
}

std::string ProgramRunner::WhereTheyPart(const Scenario& scenario,
                                         const Outcome& first,
                                         const Outcome& second) const {
  if (!first.trace || !second.trace) return "";
  const std::vector<Step>& ones = first.trace->steps;
  const std::vector<Step>& others = second.trace->steps;
  const auto [one, other] = std::ranges::mismatch(ones, others);
  if (one == ones.end() && other == others.end()) {
    return first.trace->digest == second.trace->digest
               ? "The programs made the same calls, but sent or printed "
                 "something else."
               : absl::StrCat("They agree for the first ", ones.size(),
                              " calls, which is all that is kept.");
  }
  return absl::StrCat(
      "They agree for ", one - ones.begin(), " calls. Then one has ",
      one == ones.end() ? "no more" : StepText(scenario, *one),
      ", and the other ",
      other == others.end() ? "no more" : StepText(scenario, *other), ".");
}

}  // namespace tenure::model
