#include "model/hosts/launch.h"

#include <filesystem>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "lib/os/posix.h"
#include "lib/os/status_macros.h"
#include "re2/re2.h"

namespace tenure::model {
namespace {

namespace fs = std::filesystem;

// The guarded work under `tenure exec`. It speaks for itself, so that the
// checks do not take the elector's word for when it ran.
constexpr char kWorker[] = R"(
trap 'sleep "$WORK_STOP_TIME"; echo work stopped; exit' TERM
sleep "$WORK_START_TIME" & wait
echo work started
while :; do sleep 3600 & wait; done)";

absl::StatusOr<Program> TenureExec(const Candidate& candidate) {
  const ElectorSettings& settings = candidate.settings;
  for (const auto& [field, given] :
       {std::pair("progress_timeout", settings.progress_timeout.has_value()),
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
  if (settings.request_timeout) {
    add("--request_timeout=", *settings.request_timeout);
  }
  const Duration stop_time =
      settings.stop_allowance.value_or(settings.unchecked_stop_time);
  if (stop_time > Duration(0)) add("--stop_time=", stop_time);
  add("--drain_time=", candidate.work.stop_time.high + std::chrono::seconds(1));
  if (!settings.release.value_or(true)) command.emplace_back("--release=false");
  if (candidate.on_loss == OnLoss::kExit) {
    command.emplace_back("--exit_on_loss");
  }
  command.insert(command.end(), {"--", "sh", "-c", kWorker});
  // Work that was killed cannot say so itself.
  return Program{command, "^work started$",
                 "^work stopped$|^tenure: .* killed$"};
}

// The tests' copy of Kubernetes comes before PATH.
absl::StatusOr<std::string> FindProgram(const std::string& name) {
  const std::string folder = os::Environment("TENURE_KUBERNETES_BIN");
  if (!folder.empty() && !absl::StrContains(name, '/')) {
    if (auto path = os::FindProgram(folder + "/" + name); path.ok()) {
      return path;
    }
  }
  absl::StatusOr<std::string> path = os::FindProgram(name);
  if (!path.ok() && absl::StrContains(name, '/') && !name.starts_with('/')) {
    return absl::NotFoundError(absl::StrCat(
        path.status().message(),
        " under the current folder; $(SCENARIO_DIR) names the scenario's"));
  }
  if (path.ok() || !name.starts_with("kube-")) return path;
  return absl::NotFoundError(
      absl::StrCat(path.status().message(),
                   "; conda-forge's kubernetes-server package has it"));
}

absl::StatusOr<Pattern> CompileField(const char* field,
                                     const std::string& text) {
  absl::StatusOr<Pattern> pattern = Pattern::Compile(text);
  if (pattern.ok()) return pattern;
  return absl::InvalidArgumentError(
      absl::StrCat(field, ": ", pattern.status().message()));
}

absl::StatusOr<Launch> MakeLaunch(const std::string& path,
                                  const Candidate& candidate) {
  if (candidate.work.write_every > Duration(0)) {
    return absl::InvalidArgumentError(
        "write_every needs the simulated resource, which no real process has");
  }
  TENURE_ASSIGN_OR_RETURN(const Program program,
                          candidate.program.command.empty()
                              ? TenureExec(candidate)
                              : candidate.program);
  if (program.acts_from.empty()) {
    return absl::InvalidArgumentError(
        "its program needs acts_from: a pattern for the line that it prints "
        "when it starts to lead");
  }
  const ElectorSettings& settings = candidate.settings;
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
  TENURE_ASSIGN_OR_RETURN(
      launch.acts_again_from,
      CompileField("acts_again_from", program.acts_again_from));
  return launch;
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

absl::StatusOr<std::vector<Launch>> MakeLaunches(const std::string& path,
                                                 const Scenario& scenario) {
  std::vector<Launch> launches;
  for (const Candidate& candidate : scenario.candidates) {
    absl::StatusOr<Launch> launch = MakeLaunch(path, candidate);
    if (!launch.ok()) {
      return AboutCandidate(path, candidate, launch.status().message());
    }
    launches.push_back(*std::move(launch));
  }
  return launches;
}

absl::Status AboutCandidate(const std::string& path, const Candidate& candidate,
                            absl::string_view cause) {
  return ErrorAt(path, candidate.line,
                 absl::StrCat("candidate \"", candidate.name, "\": ", cause));
}

std::string Expand(const std::string& word, const Variables& variables) {
  std::vector<std::pair<std::string, std::string>> replacements;
  for (const auto& [name, value] : variables) {
    replacements.emplace_back("$(" + name + ")", value);
  }
  return absl::StrReplaceAll(word, replacements);
}

}  // namespace tenure::model
