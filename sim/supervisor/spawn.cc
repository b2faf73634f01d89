#include "sim/supervisor/spawn.h"

#include <fcntl.h>
#include <seccomp.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "lib/os/posix.h"
#include "sim/supervisor/call.h"
#include "sim/supervisor/tracee.h"

namespace tenure::sim::supervisor {
namespace {

constexpr uint64_t kPtraceOptions = PTRACE_O_EXITKILL | PTRACE_O_TRACESECCOMP |
                                    PTRACE_O_TRACESYSGOOD |
                                    PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK |
                                    PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC;

// Linux's usual soft limit. The supervisor has raised its own.
constexpr rlim_t kOpenFiles = 1024;

// What the child tells its parent if it cannot go on. The text is static, so
// the pointer is good in both.
struct Failure {
  const char* what = nullptr;
  int error = 0;
  // It is from Command::prepare.
  bool callers = false;
};
constexpr char kExec[] = "exec";

absl::Status NotAllowed(const std::string& what, int error) {
  return absl::PermissionDeniedError(absl::StrCat(
      "this machine does not allow ", what, " (", os::ErrnoText(error),
      "), which virtual time needs. Run a Docker container with --cap-add=SYS_"
      "PTRACE --security-opt seccomp=unconfined, and a pod with seccompProfile "
      "Unconfined. Elsewhere it needs Linux 5.6, kernel.yama.ptrace_scope of 0 "
      "or 1, and no debugger or `strace -f` attached"));
}

bool LoadFilter() {
  scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
  int error = filter == nullptr ? -ENOMEM : 0;
  // Some kernels would otherwise turn off speculation, and slow the program.
  if (error == 0) error = seccomp_attr_set(filter, SCMP_FLTATR_CTL_SSB, 1);
  if (error == 0) error = seccomp_attr_set(filter, SCMP_FLTATR_API_SYSRAWRC, 1);
  for (const Trap& trap : Traps()) {
    const auto [argument, value] = trap.only_if.value_or(Trap::Condition{});
    const scmp_arg_cmp low_half = {argument, SCMP_CMP_MASKED_EQ, UINT32_MAX,
                                   value};
    if (error != 0) break;
    error = seccomp_rule_add_array(filter, SCMP_ACT_TRACE(0), trap.number,
                                   trap.only_if ? 1 : 0, &low_half);
  }
  if (error == 0) error = seccomp_load(filter);
  seccomp_release(filter);
  errno = -error;
  return error == 0;
}

// The same whatever started the supervisor.
bool ResetInheritance(int output) {
  for (int signal = 1; signal < NSIG; ++signal) std::signal(signal, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  const rlimit no_core = {0, 0};
  rlimit files{};
  if (getrlimit(RLIMIT_NOFILE, &files) != 0) return false;
  files.rlim_cur = std::min(kOpenFiles, files.rlim_max);
  // Every other descriptor of the supervisor closes on exec.
  return sigprocmask(SIG_SETMASK, &none, nullptr) == 0 && setsid() > 0 &&
         dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO) >= 0 &&
         dup2(output, STDOUT_FILENO) >= 0 && dup2(output, STDERR_FILENO) >= 0 &&
         setrlimit(RLIMIT_CORE, &no_core) == 0 &&
         setrlimit(RLIMIT_NOFILE, &files) == 0;
}

// Returns what failed, with errno.
const char* Become(Command command, int output) {
  std::vector<std::string> variables;
  variables.reserve(command.environment.size());
  for (const auto& [name, value] : command.environment) {
    variables.push_back(absl::StrCat(name, "=", value));
  }
  const std::vector<char*> argv = os::CStrings(command.words);
  const std::vector<char*> envp = os::CStrings(variables);
  if (!ResetInheritance(output)) return "setting up a process";
  if (personality(ADDR_NO_RANDOMIZE) < 0) {
    return "turning off address randomisation";
  }
  if (!LoadFilter()) return "a seccomp filter";
  if (prctl(PR_SET_TSC, PR_TSC_SIGSEGV) != 0) return "trapping rdtsc";
  execvpe(argv[0], argv.data(), envp.data());
  return kExec;
}

// Lets every call pass until the exec. Returns false if it dies first.
bool RunToExec(Tracee& child) {
  for (std::optional<int> status = child.AwaitThroughTicks();
       status && !child.killed(); status = child.AwaitThroughTicks()) {
    if (*status >> 16 == PTRACE_EVENT_EXEC) return true;
    child.Resume(0);
  }
  return false;
}

// What a container's profile can forbid although it allows ptrace.
absl::Status CheckAccess(Tracee& child) {
  const os::Fd pidfd(static_cast<int>(syscall(SYS_pidfd_open, child.tid(), 0)));
  if (!pidfd.valid()) return NotAllowed("pidfd_open", errno);
  const os::Fd copy(
      static_cast<int>(syscall(SYS_pidfd_getfd, pidfd.get(), STDIN_FILENO, 0)));
  if (!copy.valid()) return NotAllowed("pidfd_getfd", errno);
  if (char byte = 0; !child.Read(child.Registers().rsp, &byte, 1)) {
    return NotAllowed("process_vm_readv", errno);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<pid_t> Spawn(Waiter& waiter, const Command& command,
                            int output) {
  os::Pipe traced;
  os::Pipe failure;
  const pid_t pid = traced.Open() && failure.Open(O_NONBLOCK) ? fork() : -1;
  if (pid < 0) {
    return absl::UnavailableError("cannot start a process: " +
                                  os::ErrnoText(errno));
  }
  if (pid == 0) {
    traced.write_end.Close();
    if (char byte = 0; read(traced.read_end.get(), &byte, 1) == 1) {
      Failure report = {command.prepare ? command.prepare() : nullptr, errno,
                        true};
      if (report.what == nullptr) report = {Become(command, output), errno};
      [[maybe_unused]] const ssize_t sent =
          write(failure.write_end.get(), &report, sizeof report);
    }
    _exit(EXIT_FAILURE);
  }

  Tracee child(waiter, pid);
  absl::Status status;
  if (ptrace(PTRACE_SEIZE, pid, nullptr, kPtraceOptions) != 0) {
    status = NotAllowed("ptrace", errno);
  } else if (os::WriteAll(traced.write_end.get(), "!") && RunToExec(child)) {
    status = CheckAccess(child);
    if (status.ok()) return pid;
  } else if (Failure report;
             read(failure.read_end.get(), &report, sizeof report) <= 0) {
    status = absl::UnavailableError("the program died as it started");
  } else if (report.callers) {
    status = absl::FailedPreconditionError(
        absl::StrCat(report.what, ": ", os::ErrnoText(report.error)));
  } else if (report.what == kExec) {
    status = absl::InvalidArgumentError(absl::StrCat(
        "cannot run ", command.words[0], ": ", os::ErrnoText(report.error)));
  } else {
    status = NotAllowed(report.what, report.error);
  }
  if (!child.killed()) kill(pid, SIGKILL);
  child.AwaitDeath();
  return status;
}

}  // namespace tenure::sim::supervisor
