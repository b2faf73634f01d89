#include "lib/exec/command_line.h"

#include <algorithm>
#include <chrono>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "gflags/gflags.h"
#include "lib/cli/timing_flags.h"
#include "lib/exec/supervisor.h"
#include "lib/kube/log.h"
#include "lib/os/status_macros.h"
#include "lib/timings.h"

DEFINE_string(lease, "", "the Lease, as NAMESPACE/NAME or NAME");
DEFINE_string(
    identity, "",
    "this candidate's name, which need not be unique (default: the host name)");
DEFINE_string(kubeconfig, "",
              "the kubeconfig (default: $KUBECONFIG, the pod's service "
              "account, or ~/.kube/config)");
DEFINE_string(context, "", "the kubeconfig context (default: the current one)");
DEFINE_string(drain_time, "",
              "from a stop signal to KILL; it may exceed the lease (default: "
              "--stop_time)");
DEFINE_string(missing_lease_wait, "",
              "the wait after creating the Lease; 0s is safe only if nobody "
              "deletes it (default: --lease_duration)");
DEFINE_string(request_timeout, "",
              "when a request is abandoned (default: half the term)");
DEFINE_string(on_loss, "rejoin",
              "at the renew deadline: `rejoin` (end the command, and compete "
              "again), `exit` or `pause`");
DEFINE_string(max_pause, "",
              "end a paused command after this long (default: no limit)");
DEFINE_bool(exit_on_loss, false,
            "exit with status 75 after a lost term, and do not compete again");
DEFINE_string(progress_timeout, "",
              "end the term if the command reports no progress for this long");
DEFINE_string(http, "",
              "serve /healthz, /metrics, /leader and /leading on IP:PORT or "
              ":PORT, with no TLS or authentication");
DEFINE_bool(sidecar, false,
            "run no command, and only answer on --http who leads");
DEFINE_string(leader_label, "",
              "keep this KEY=VALUE on the leader's pod, and off all others");
DEFINE_string(pod, "",
              "this pod, as NAMESPACE/NAME or NAME (default: $POD_NAME, or the "
              "host name)");
DEFINE_bool(events, true, "record an Event on becoming the leader");

namespace tenure::exec {
namespace {

using cli::DurationFlag;
using cli::OptionalDuration;
using cli::WasGiven;

constexpr char kDetails[] = R"(
The command starts when this process becomes the leader, with
TENURE_FENCING_TOKEN, TENURE_IDENTITY and TENURE_LEASE in its environment. When
the term ends, its process group gets TERM, and KILL after --stop_time, which by
default is all the time that the lease leaves. It starts again with the next
term. The Lease is released only once every process of the command is gone.

With --on_loss=pause the command gets STOP at the deadline, and CONT if nobody
else has held the Lease when the API server answers again. Otherwise it is
killed. Do not pause a command that holds locks which a successor needs.

With --progress_timeout the command must keep writing to the file that
TENURE_PROGRESS_FILE names, or POST to /progress.

Signals are forwarded, and the Lease is released on exit unless --release=false.
The exit status is the command's, or 2 for bad flags, or 75 for an exit on loss.

Example: tenure exec --lease=shop/billing -- ./bill --forever
)";

constexpr char kUsage[] = "tenure exec --lease=NAMESPACE/NAME -- COMMAND...";
constexpr Duration kMaxDuration = std::chrono::hours(24);

absl::Status ReadTimings(Job& job) {
  Timings& timings = job.elector.timings;
  TENURE_ASSIGN_OR_RETURN(timings.lease_duration,
                          DurationFlag("lease_duration"));
  TENURE_ASSIGN_OR_RETURN(timings.renew_deadline,
                          DurationFlag("renew_deadline"));
  TENURE_ASSIGN_OR_RETURN(timings.retry_period, DurationFlag("retry_period"));
  TENURE_ASSIGN_OR_RETURN(timings.missing_lease_wait,
                          OptionalDuration("missing_lease_wait", kMaxDuration));
  TENURE_ASSIGN_OR_RETURN(timings.request_timeout,
                          OptionalDuration("request_timeout", kMaxDuration));
  TENURE_ASSIGN_OR_RETURN(timings.progress_timeout,
                          OptionalDuration("progress_timeout", kMaxDuration));
  TENURE_ASSIGN_OR_RETURN(timings.max_pause,
                          OptionalDuration("max_pause", kMaxDuration));
  TENURE_ASSIGN_OR_RETURN(const auto stop_time,
                          OptionalDuration("stop_time", kMaxDuration));
  TENURE_ASSIGN_OR_RETURN(const auto drain_time,
                          OptionalDuration("drain_time", kMaxDuration));

  TENURE_ASSIGN_OR_RETURN(const SafeTimings safe, CheckTimings(timings));
  job.stop_time = stop_time.value_or(
      std::max(safe.stop_limit - safe.term - kKillMargin, Duration(0)));
  job.drain_time = drain_time.value_or(job.stop_time);
  timings.stop_time = job.stop_time + kKillMargin;
  if (const auto checked = CheckTimings(timings); !checked.ok()) {
    return absl::InvalidArgumentError(
        absl::StrCat(checked.status().message(),
                     " (stop_time includes 0.1s for KILL to take effect)"));
  }
  return absl::OkStatus();
}

absl::Status CheckFlags(const std::vector<std::string>& command) {
  const bool pauses = FLAGS_on_loss == "pause";
  const struct {
    bool wrong;
    std::string message;
  } rules[] = {
      {FLAGS_lease.empty(), absl::StrCat("`exec` needs a Lease: ", kUsage)},
      {command.empty() && !FLAGS_sidecar,
       absl::StrCat("`exec` needs a command, or --sidecar: ", kUsage)},
      {FLAGS_sidecar && !command.empty(), "--sidecar runs no command"},
      {FLAGS_sidecar && FLAGS_http.empty() && FLAGS_leader_label.empty(),
       "--sidecar needs --http or --leader_label, or nobody learns who leads"},
      {FLAGS_sidecar && FLAGS_http.empty() && WasGiven("progress_timeout"),
       "a sidecar hears of progress through --http"},
      {!pauses && FLAGS_on_loss != "rejoin" && FLAGS_on_loss != "exit",
       absl::StrCat("--on_loss takes rejoin, exit or pause, not \"",
                    FLAGS_on_loss, "\"")},
      {FLAGS_exit_on_loss && WasGiven("on_loss") && FLAGS_on_loss == "rejoin",
       "choose --on_loss=rejoin or --exit_on_loss, not both"},
      {WasGiven("max_pause") && !pauses, "--max_pause needs --on_loss=pause"},
      {WasGiven("pod") && FLAGS_leader_label.empty(),
       "--pod needs --leader_label"},
  };
  for (const auto& [wrong, message] : rules) {
    if (wrong) return absl::InvalidArgumentError(message);
  }
  return absl::OkStatus();
}

absl::StatusOr<int> RunJob(const std::vector<std::string>& arguments) {
  absl::AsciiStrToLower(&FLAGS_on_loss);
  TENURE_RETURN_IF_ERROR(CheckFlags(arguments));
  Job job{
      .elector = {.lease = FLAGS_lease,
                  .identity = FLAGS_identity,
                  .cluster = {.kubeconfig = FLAGS_kubeconfig,
                              .context = FLAGS_context},
                  .release_on_shutdown = !WasGiven("release") || FLAGS_release,
                  .rejoin = !FLAGS_exit_on_loss && FLAGS_on_loss != "exit",
                  .pause = FLAGS_on_loss == "pause",
                  .leader_label = FLAGS_leader_label,
                  .pod = FLAGS_pod,
                  .events = FLAGS_events},
      .command = arguments,
      .http_address = FLAGS_http};
  if (absl::Status status = ReadTimings(job); !status.ok()) return status;
  return Supervise(std::move(job));
}

// Errors go through the log too, which escapes them and cannot block.
absl::StatusOr<int> Exec(const std::vector<std::string>& arguments) {
  const absl::StatusOr<int> result = RunJob(arguments);
  if (!result.ok()) {
    kube::LogToStandardError(std::string(result.status().message()));
  }
  kube::FlushStandardError();
  return result.value_or(cli::kExitBadInput);
}

}  // namespace

cli::Command ExecCommand() {
  return {
      .name = "exec",
      .arguments = "--lease=NAMESPACE/NAME [FLAG...] -- COMMAND...",
      .summary = "Run a command only while leading, on a real cluster.",
      .details = kDetails,
      .flags = {"lease",
                "identity",
                "kubeconfig",
                "context",
                "lease_duration",
                "renew_deadline",
                "retry_period",
                "stop_time",
                "drain_time",
                "missing_lease_wait",
                "request_timeout",
                "release",
                "on_loss",
                "max_pause",
                "exit_on_loss",
                "progress_timeout",
                "http",
                "sidecar",
                "leader_label",
                "pod",
                "events"},
      .run = Exec,
      .runs_program = true,
      .flag_help = {{"stop_time",
                     "from TERM to KILL after a lost term (default: all that "
                     "the lease leaves, 4.19s on the default timings)"},
                    {"release", "give the Lease back on exit (default true)"}}};
}

}  // namespace tenure::exec
