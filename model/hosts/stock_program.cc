#include "model/hosts/stock_program.h"

#include <algorithm>
#include <chrono>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "lib/os/posix.h"
#include "model/hosts/stock_name.h"

namespace tenure::model {
namespace {

// The guarded work under `tenure exec`. It speaks for itself, so that the
// checks do not take the elector's word for when it ran.
constexpr char kWorker[] = R"(
trap 'sleep "$WORK_STOP_TIME"; echo work stopped; exit' TERM
sleep "$WORK_START_TIME" & wait
echo work started
while :; do sleep 3600 & wait; done)";

// STOP leaves no time for last words, so this one speaks every second instead.
// If it ran on after a pause was announced, the checks would see it.
constexpr char kPausingWorker[] = R"(
trap 'sleep "$WORK_STOP_TIME"; echo work stopped; exit' TERM
sleep "$WORK_START_TIME" & wait
trap : CONT
while :; do echo work runs; sleep 1 & wait $!; done)";

// Work that was killed cannot say so itself.
constexpr char kWorkEnds[] = "^work stopped$|^tenure: .* killed$";

// The most that `tenure exec` takes.
constexpr Duration kLongestDrain = std::chrono::hours(24);

absl::StatusOr<Program> TenureExec(const Candidate& candidate) {
  const ElectorSettings& settings = candidate.settings;
  for (const auto& [field, given] :
       {std::pair("progress_timeout", settings.progress_timeout.has_value()),
        {"max_clock_drift", settings.max_clock_drift.has_value()},
        {"step_time", candidate.work.step_time > Duration(0)},
        {"rate_limit", candidate.rate_limit.has_value()}}) {
    if (given) {
      return absl::InvalidArgumentError(
          absl::StrCat("the stock `tenure exec` cannot honour ", field,
                       "; remove that setting, or give the candidate its own "
                       "program { command: [...] }"));
    }
  }
  std::vector<std::string> command = {"$(TENURE)",
                                      "exec",
                                      "--lease=default/election",
                                      "--identity=$(IDENTITY)",
                                      "--lease_duration=$(LEASE_DURATION)",
                                      "--renew_deadline=$(RENEW_DEADLINE)",
                                      "--retry_period=$(RETRY_PERIOD)",
                                      "--events=false"};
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
  add("--drain_time=",
      std::min(candidate.work.stop_time.high + std::chrono::seconds(1),
               kLongestDrain));
  if (!settings.release.value_or(true)) command.emplace_back("--release=false");
  if (settings.on_loss == OnLoss::kPause) {
    if (settings.max_pause) add("--max_pause=", *settings.max_pause);
    command.insert(command.end(),
                   {"--on_loss=pause", "--", "sh", "-c", kPausingWorker});
    return Program{.command = command,
                   .acts_from = "^work runs$",
                   .acts_until = kWorkEnds,
                   .pauses_from = "^tenure: paused: "};
  }
  if (candidate.on_loss == OnLoss::kExit) {
    command.emplace_back("--exit_on_loss");
  }
  command.insert(command.end(), {"--", "sh", "-c", kWorker});
  return Program{command, "^work started$", kWorkEnds};
}

std::string SecondsFlag(const char* name, Duration value) {
  return absl::StrFormat("--%s=%.6f", name, sim::Seconds(value));
}

// The programs in tests/libraries all take these flags.
absl::StatusOr<Program> LibraryProgram(const Candidate& candidate,
                                       const std::string& name) {
  const ElectorSettings& settings = candidate.settings;
  const bool is_manager = name.starts_with("controller-runtime-");
  const OnLoss on_loss = settings.on_loss.value_or(candidate.on_loss);
  for (const auto& [setting, given] :
       {std::pair("step_time", candidate.work.step_time > Duration(0)),
        {"rate_limit", candidate.rate_limit.has_value()},
        {"reloads_token: false", !candidate.reloads_token},
        {"any on_loss but EXIT", is_manager && on_loss != OnLoss::kExit}}) {
    if (given) {
      return absl::InvalidArgumentError(
          absl::StrCat(name, " cannot honour ", setting,
                       "; remove that setting, or give the candidate its own "
                       "program { command: [...] }"));
    }
  }
  // Left to itself, a manager makes its own lock, name and timeout.
  const bool own_lock = is_manager && candidate.identity == Identity::kNone &&
                        !settings.request_timeout;
  Duration timeout = settings.request_timeout.value_or(Duration(0));
  if (name.starts_with("fabric8-") && !settings.request_timeout) {
    timeout = std::chrono::seconds(10);  // Its own default.
  }
  if (is_manager && !own_lock && !settings.request_timeout) {
    timeout = std::max<Duration>(std::chrono::seconds(1),
                                 settings.renew_deadline / 2);
  }
  std::vector<std::string> command = {
      name,
      own_lock ? "--identity=" : "--identity=$(IDENTITY)",
      SecondsFlag("lease_duration", settings.lease_duration),
      SecondsFlag("renew_deadline", settings.renew_deadline),
      SecondsFlag("retry_period", settings.retry_period),
      SecondsFlag("request_timeout", timeout),
      candidate.may_release ? "--release=true" : "--release=false",
      absl::StrCat("--on_loss=", Name(on_loss)),
      "--work_start_time=$(WORK_START_TIME)",
      "--work_stop_time=$(WORK_STOP_TIME)"};
  if (is_manager && settings.shutdown_grace) {
    command.push_back(SecondsFlag("shutdown_grace", *settings.shutdown_grace));
  }
  Program program{command, "^work started$", "^work stopped$"};
  // Faults would otherwise miss its reads until it first writes.
  if (name == "python-35") program.lock = "configmaps/default/election";
  return program;
}

}  // namespace

absl::StatusOr<Program> StockProgram(const Candidate& candidate) {
  const std::string name = StockProgramName(candidate);
  return name.empty() ? TenureExec(candidate) : LibraryProgram(candidate, name);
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
    return absl::NotFoundError(
        absl::StrCat(path.status().message(),
                     " under the current folder. For a path from the "
                     "scenario's folder, start it with $(SCENARIO_DIR)/"));
  }
  if (path.ok() || !name.starts_with("kube-")) return path;
  return absl::NotFoundError(
      absl::StrCat(path.status().message(),
                   "; conda-forge's kubernetes-server package has it"));
}

}  // namespace tenure::model
