#include <algorithm>
#include <chrono>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "gflags/gflags.h"
#include "lib/exec/supervisor.h"
#include "lib/kube/log.h"
#include "lib/os/status_macros.h"
#include "lib/timings.h"
#include "tools/cli/flags.h"
#include "tools/commands/commands.h"

DEFINE_string(lease, "", "the Lease, as NAMESPACE/NAME or NAME");
DEFINE_string(identity, "", "this candidate's name (default: the host name)");
DEFINE_string(kubeconfig, "",
              "the kubeconfig (default: $KUBECONFIG, the pod's service "
              "account, or ~/.kube/config)");
DEFINE_string(context, "", "the kubeconfig context (default: the current one)");
DEFINE_string(drain_time, "",
              "how long the command has to stop when tenure is told to "
              "(default: --stop_time)");
DEFINE_string(missing_lease_wait, "",
              "the wait after creating the Lease (default: --lease_duration)");
DEFINE_string(request_timeout, "",
              "when a request is abandoned (default: half the term)");
DEFINE_bool(exit_on_loss, false,
            "exit with status 75 after a lost term, and do not compete again");
DEFINE_string(http, "", "serve /healthz and /metrics on IP:PORT or :PORT");

namespace tenure::cli {
namespace {

constexpr char kDetails[] = R"(
The command starts when this process becomes the leader, with
TENURE_FENCING_TOKEN, TENURE_IDENTITY and TENURE_LEASE in its environment. When
the term ends, its process group gets TERM, and KILL after --stop_time, which by
default is all the time that the lease leaves. It starts again with the next
term. The Lease is released only once every process of the command is gone.

Signals are forwarded. The exit status is the command's.

Example: tenure exec --lease=shop/billing -- ./bill --forever
)";

constexpr Duration kMaxDuration = std::chrono::hours(24);

absl::Status ReadTimings(exec::Job& job) {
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
  TENURE_ASSIGN_OR_RETURN(const auto stop_time,
                          OptionalDuration("stop_time", kMaxDuration));
  TENURE_ASSIGN_OR_RETURN(const auto drain_time,
                          OptionalDuration("drain_time", kMaxDuration));

  TENURE_ASSIGN_OR_RETURN(const SafeTimings safe, CheckTimings(timings));
  job.stop_time = stop_time.value_or(
      std::max(safe.stop_limit - safe.term - exec::kKillMargin, Duration(0)));
  job.drain_time = drain_time.value_or(job.stop_time);
  timings.stop_time = job.stop_time + exec::kKillMargin;
  if (const auto checked = CheckTimings(timings); !checked.ok()) {
    return absl::InvalidArgumentError(
        absl::StrCat(checked.status().message(),
                     " (stop_time includes 0.1s for KILL to take effect)"));
  }
  return absl::OkStatus();
}

absl::StatusOr<int> RunJob(const std::vector<std::string>& arguments) {
  if (FLAGS_lease.empty() || arguments.empty()) {
    return absl::InvalidArgumentError(absl::StrCat(
        "`exec` needs ", FLAGS_lease.empty() ? "a Lease" : "a command",
        ": tenure exec --lease=NAMESPACE/NAME -- COMMAND..."));
  }
  exec::Job job{
      .elector = {.lease = FLAGS_lease,
                  .identity = FLAGS_identity,
                  .cluster = {.kubeconfig = FLAGS_kubeconfig,
                              .context = FLAGS_context},
                  .release_on_shutdown = !WasGiven("release") || FLAGS_release,
                  .rejoin = !FLAGS_exit_on_loss},
      .command = arguments,
      .http_address = FLAGS_http};
  if (absl::Status status = ReadTimings(job); !status.ok()) return status;
  return exec::Supervise(std::move(job));
}

// Errors go through the log too, which escapes them and cannot block.
absl::StatusOr<int> Exec(const std::vector<std::string>& arguments) {
  const absl::StatusOr<int> result = RunJob(arguments);
  if (!result.ok()) {
    kube::LogToStandardError(std::string(result.status().message()));
  }
  kube::FlushStandardError();
  return result.value_or(kExitBadInput);
}

}  // namespace

Command ExecCommand() {
  return {.name = "exec",
          .arguments = "--lease=NAMESPACE/NAME [FLAG...] -- COMMAND...",
          .summary = "Run a command only while leading, on a real cluster.",
          .details = kDetails,
          .flags = {"lease", "identity", "kubeconfig", "context",
                    "lease_duration", "renew_deadline", "retry_period",
                    "stop_time", "drain_time", "missing_lease_wait",
                    "request_timeout", "release", "exit_on_loss", "http"},
          .run = Exec,
          .runs_program = true};
}

}  // namespace tenure::cli
