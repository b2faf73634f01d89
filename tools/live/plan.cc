#include "tools/live/plan.h"

#include <unistd.h>

#include <chrono>
#include <filesystem>
#include <memory>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "lib/kube/posix.h"
#include "model/format/text_cleanup.h"
#include "re2/re2.h"
#include "sim/status_macros.h"
#include "tools/cli/plays.h"

namespace tenure::live {
namespace {

namespace fs = std::filesystem;

constexpr char kOwnElector[] = "tenure";

// The guarded work under `tenure exec`. It speaks for itself, so that the
// checks do not take the elector's word for when it ran.
constexpr char kWorker[] = R"(
trap 'sleep "$WORK_STOP_TIME"; echo work stopped; exit' TERM
sleep "$WORK_START_TIME" & wait
echo work started
while :; do sleep 3600 & wait; done)";

absl::StatusOr<model::Program> TenureExec(const model::Candidate& candidate) {
  const model::ElectorSettings& settings = candidate.settings;
  for (const auto& [field, given] :
       {std::pair("request_timeout", settings.request_timeout.has_value()),
        {"progress_timeout", settings.progress_timeout.has_value()},
        {"max_clock_drift", settings.max_clock_drift.has_value()},
        {"step_time", candidate.work.step_time > Duration(0)},
        {"rate_limit", candidate.rate_limit.has_value()}}) {
    if (given) {
      return absl::InvalidArgumentError(absl::StrCat(
          "`tenure exec` has no flag for ", field, "; give it a program"));
    }
  }
  std::vector<std::string> command = {"$(TENURE)",
                                      "exec",
                                      "--lease=default/election",
                                      "--identity=$(IDENTITY)",
                                      "--lease_duration=$(LEASE_DURATION)",
                                      "--renew_deadline=$(RENEW_DEADLINE)",
                                      "--retry_period=$(RETRY_PERIOD)"};
  const auto add = [&](const char* flag, Duration value) {
    command.push_back(flag + sim::FormatDuration(value));
  };
  if (settings.missing_lease_wait) {
    add("--missing_lease_wait=", *settings.missing_lease_wait);
  }
  const Duration stop_time =
      settings.stop_allowance.value_or(settings.unchecked_stop_time);
  if (stop_time > Duration(0)) add("--stop_time=", stop_time);
  add("--drain_time=", candidate.work.stop_time.high + std::chrono::seconds(1));
  if (!settings.release.value_or(true)) command.emplace_back("--release=false");
  if (candidate.on_loss == model::OnLoss::kExit) {
    command.emplace_back("--exit_on_loss");
  }
  command.insert(command.end(), {"--", "sh", "-c", kWorker});
  // Work that was killed cannot say so itself.
  return model::Program{command, "^work started$",
                        "^work stopped$|^tenure: .* killed$"};
}

// The file's program stands for the file's elector, and not for one that an
// expectation or --elector put in its place.
bool HasOwnProgram(const model::Candidate& played,
                   const model::Candidate& written) {
  return !played.program.command.empty() &&
         (played.elector == written.elector ||
          played.program.command != written.program.command);
}

bool IsProgram(const std::string& path) {
  std::error_code error;
  return fs::is_regular_file(path, error) && access(path.c_str(), X_OK) == 0;
}

absl::StatusOr<std::string> FindProgram(const std::string& name) {
  if (absl::StrContains(name, '/')) {
    if (IsProgram(name)) return name;
    return absl::NotFoundError(name + " is not an executable file");
  }
  const std::string folders =
      absl::StrCat(kube::Environment("TENURE_KUBERNETES_BIN"), ":",
                   kube::Environment("PATH"));
  for (const absl::string_view folder :
       absl::StrSplit(folders, ':', absl::SkipEmpty())) {
    std::string path = absl::StrCat(folder, "/", name);
    if (IsProgram(path)) return path;
  }
  return absl::NotFoundError(
      absl::StrCat("\"", name, "\" is not on PATH",
                   absl::StartsWith(name, "kube-")
                       ? "; conda-forge's kubernetes-server package has it"
                       : ""));
}

absl::StatusOr<Pattern> CompileField(const char* field,
                                     const std::string& text) {
  absl::StatusOr<Pattern> pattern = Pattern::Compile(text);
  if (pattern.ok()) return pattern;
  return absl::InvalidArgumentError(
      absl::StrCat(field, ": ", pattern.status().message()));
}

absl::StatusOr<Launch> MakeLaunch(const std::string& path,
                                  const model::Candidate& candidate,
                                  bool has_own_program) {
  if (candidate.work.write_every > Duration(0)) {
    return absl::InvalidArgumentError(
        "write_every needs the simulated resource, which no real process has");
  }
  TENURE_ASSIGN_OR_RETURN(
      const model::Program program,
      has_own_program ? candidate.program : TenureExec(candidate));
  if (program.acts_from.empty()) {
    return absl::InvalidArgumentError(
        "its program needs acts_from: a pattern for the line that it prints "
        "when it starts to lead");
  }
  const model::ElectorSettings& settings = candidate.settings;
  std::error_code error;
  Launch launch{
      .command = program.command,
      .variables = {
          {"TENURE", fs::read_symlink("/proc/self/exe", error)},
          {"SCENARIO_DIR", fs::absolute(path, error).parent_path()},
          {"CANDIDATE", candidate.name},
          {"LEASE_DURATION", sim::FormatDuration(settings.lease_duration)},
          {"RENEW_DEADLINE", sim::FormatDuration(settings.renew_deadline)},
          {"RETRY_PERIOD", sim::FormatDuration(settings.retry_period)}}};
  for (const std::string& word : launch.command) {
    if (absl::StrContains(word, '\0')) {
      return absl::InvalidArgumentError("its command has a zero byte");
    }
  }
  TENURE_ASSIGN_OR_RETURN(
      launch.command[0],
      FindProgram(Expand(launch.command[0], launch.variables)));
  TENURE_ASSIGN_OR_RETURN(launch.acts_from,
                          CompileField("acts_from", program.acts_from));
  TENURE_ASSIGN_OR_RETURN(launch.acts_until,
                          CompileField("acts_until", program.acts_until));
  return launch;
}

// Null if it can be applied.
const char* WhyNotLive(model::FaultKind kind) {
  switch (kind) {
    case model::FaultKind::kClock:
      return "it reads this machine's clocks";
    case model::FaultKind::kKillWork:
      return "its work cannot be told apart from the rest of it";
    case model::FaultKind::kResign:
      return "there is no common way to ask it to";
    case model::FaultKind::kTraffic:
      return "its rate limiter is inside it";
    default:
      return nullptr;
  }
}

absl::Status CheckScenario(const std::string& path,
                           const model::Scenario& scenario) {
  for (const model::Fault& fault : scenario.faults) {
    if (const char* why = WhyNotLive(fault.kind)) {
      return model::ErrorAt(
          path, fault.line,
          absl::StrCat("the ", Info(fault.kind).name,
                       " fault cannot be applied to a real process: ", why));
    }
  }
  if (scenario.checks.promises) {
    return model::ErrorAt(path, 1,
                          "checks { promises } needs tokens and stop notices, "
                          "which cannot be seen from outside a real process");
  }
  if (scenario.candidates.size() <= kMostPrograms) return absl::OkStatus();
  return model::ErrorAt(
      path, scenario.candidates[kMostPrograms].line,
      absl::StrCat("a live run has at most ", kMostPrograms, " candidates"));
}

// Null if there is none.
const model::Candidate* FirstWithNoProgram(const model::ScenarioFile& file,
                                           const model::Scenario& scenario) {
  for (size_t i = 0; i < scenario.candidates.size(); ++i) {
    const model::Candidate& candidate = scenario.candidates[i];
    if (candidate.elector != kOwnElector &&
        !HasOwnProgram(candidate, file.written.candidates[i])) {
      return &candidate;
    }
  }
  return nullptr;
}

absl::Status AboutCandidate(const std::string& path,
                            const model::Candidate& candidate,
                            absl::string_view cause) {
  return model::ErrorAt(
      path, candidate.line,
      absl::StrCat("candidate \"", candidate.name, "\": ", cause));
}

}  // namespace

absl::StatusOr<Pattern> Pattern::Compile(const std::string& text) {
  Pattern pattern;
  if (text.empty()) return pattern;
  pattern.expression_ = std::make_shared<const RE2>(text, RE2::Quiet);
  if (pattern.expression_->ok()) return pattern;
  return absl::InvalidArgumentError(pattern.expression_->error());
}

bool Pattern::Matches(const std::string& line) const {
  return expression_ && RE2::PartialMatch(line, *expression_);
}

absl::StatusOr<std::vector<Plan>> MakePlans(
    const model::ScenarioFile& file, const std::vector<model::Play>& plays) {
  TENURE_RETURN_IF_ERROR(CheckScenario(file.path, file.written));
  std::vector<Plan> plans;
  std::vector<std::string> skipped;
  for (const model::Play& play : plays) {
    if (const auto* idle = FirstWithNoProgram(file, play.scenario)) {
      skipped.push_back(absl::StrCat(
          file.path, ": ", cli::ExpectationName(play),
          " is skipped: there is no program to run for ", idle->elector));
      continue;
    }
    Plan& plan = plans.emplace_back(Plan{file.path, play});
    for (size_t i = 0; i < play.scenario.candidates.size(); ++i) {
      const model::Candidate& candidate = play.scenario.candidates[i];
      const model::Candidate& written = file.written.candidates[i];
      const bool own = HasOwnProgram(candidate, written);
      absl::StatusOr<Launch> launch = MakeLaunch(file.path, candidate, own);
      if (!launch.ok()) {
        return AboutCandidate(file.path, candidate, launch.status().message());
      }
      plan.launches.push_back(*std::move(launch));
      plan.has_model &= !own || candidate.elector_written ||
                        candidate.elector != written.elector;
    }
  }
  if (!plans.empty()) {
    for (const std::string& line : skipped) cli::Warn(line);
    return plans;
  }
  const model::Candidate& idle =
      *FirstWithNoProgram(file, plays.front().scenario);
  return AboutCandidate(
      file.path, idle,
      absl::StrCat("there is no program to run for ", idle.elector,
                   "; add program { command: [...] acts_from: \"...\" }, or "
                   "try --elector=tenure"));
}

std::string Expand(const std::string& word, const Variables& variables) {
  std::vector<std::pair<std::string, std::string>> replacements;
  for (const auto& [name, value] : variables) {
    replacements.emplace_back("$(" + name + ")", value);
  }
  return absl::StrReplaceAll(word, replacements);
}

}  // namespace tenure::live
