#include "sim/worker.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <map>
#include <mutex>
#include <random>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "lib/os/posix.h"

namespace tenure::sim {
namespace {

// Where the worker writes its result.
constexpr int kResult = 3;

volatile std::sig_atomic_t cancelled = 0;

// A switch between a supervisor and its program costs far less within one core
// than across two.
class CoreClaim {
 public:
  CoreClaim() {
    cpu_set_t allowed;
    CPU_ZERO(&allowed);
    sched_getaffinity(0, sizeof allowed, &allowed);
    const std::lock_guard lock(Claims().mutex);
    std::map<int, int>& workers = Claims().workers;
    // Among equals, the one that the kernel chose for this thread, so that
    // separate commands do not all take the first.
    core_ = std::max(sched_getcpu(), 0);
    for (int core = 0; core < CPU_SETSIZE; ++core) {
      if (CPU_ISSET(core, &allowed) && workers[core] < workers[core_]) {
        core_ = core;
      }
    }
    ++workers[core_];
  }
  CoreClaim(const CoreClaim&) = delete;
  CoreClaim& operator=(const CoreClaim&) = delete;
  ~CoreClaim() {
    const std::lock_guard lock(Claims().mutex);
    --Claims().workers[core_];
  }

  // If it fails, the run is only slower.
  void PinCallingProcess() const {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(core_, &one);
    sched_setaffinity(0, sizeof one, &one);
  }

 private:
  struct Table {
    std::mutex mutex;
    std::map<int, int> workers;
  };
  static Table& Claims() {
    static auto* const kTable = new Table();
    return *kTable;
  }

  int core_ = 0;
};

// Chosen before the fork, so that both sides know it before it exists.
std::string NewFolderName() {
  std::random_device chance;
  return absl::StrFormat("%s/tenure-%08x%08x", os::TemporaryDirectory(),
                         chance(), chance());
}

[[noreturn]] void Work(const Job& job, const std::string& folder, pid_t parent,
                       int result) {
  // Out of reach of what is sent to the caller by terminal, group or name.
  setsid();
  prctl(PR_SET_NAME, "run-worker");
  std::signal(SIGTERM, [](int /*signal*/) { cancelled = 1; });
  std::signal(SIGPIPE, SIG_IGN);
  sigset_t none;
  sigemptyset(&none);
  // It must not keep other workers' results from ending.
  if (sigprocmask(SIG_SETMASK, &none, nullptr) != 0 ||
      prctl(PR_SET_PDEATHSIG, SIGTERM) != 0 || getppid() != parent ||
      dup2(result, kResult) < 0 || fcntl(kResult, F_SETFD, FD_CLOEXEC) != 0) {
    _exit(errno);
  }
  closefrom(kResult + 1);
  if (mkdir(folder.c_str(), S_IRWXU) != 0) _exit(errno);
  const std::string bytes = job(folder);
  os::RemoveTree(folder);
  _exit(os::WriteAll(kResult, bytes) ? 0 : errno);
}

std::string ReadToEnd(int fd) {
  std::string bytes;
  std::array<char, 65536> buffer;
  ssize_t size = 0;
  do {
    size = read(fd, buffer.data(), buffer.size());
    if (size > 0) bytes.append(buffer.data(), size);
  } while (size > 0 || (size < 0 && errno == EINTR));
  return bytes;
}

}  // namespace

absl::StatusOr<std::string> RunInWorker(const Job& job) {
  const std::string folder = NewFolderName();
  const CoreClaim core;
  const pid_t parent = getpid();
  // An inherited SIG_IGN would discard exit statuses.
  std::signal(SIGCHLD, SIG_DFL);
  os::Pipe result;
  const pid_t worker = result.Open() ? fork() : -1;
  if (worker < 0) {
    return absl::UnavailableError("cannot start a worker process: " +
                                  os::ErrnoText(errno));
  }
  if (worker == 0) {
    core.PinCallingProcess();
    Work(job, folder, parent, result.write_end.get());
  }
  result.write_end.Close();
  std::string bytes = ReadToEnd(result.read_end.get());
  int status = 0;
  while (waitpid(worker, &status, 0) < 0 && errno == EINTR) {
  }
  if (status == 0) return bytes;
  if (WIFEXITED(status)) {
    return absl::UnavailableError(
        absl::StrCat("cannot start a run in ", folder, ": ",
                     os::ErrnoText(WEXITSTATUS(status))));
  }
  os::RemoveTree(folder);
  return absl::InternalError(
      absl::StrCat("a worker process was ended by signal ", WTERMSIG(status)));
}

bool WorkerIsCancelled() { return cancelled != 0; }

}  // namespace tenure::sim
