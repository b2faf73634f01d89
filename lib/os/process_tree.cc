#include "lib/os/process_tree.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <sstream>
#include <utility>

#include "absl/strings/numbers.h"

namespace tenure::os {
namespace {

// As in a shell.
constexpr int kCannotRun = 126;
constexpr int kNotFound = 127;
constexpr int kSignalBase = 128;

// Parents come before their children.
std::vector<pid_t> Descendants() {
  std::multimap<pid_t, pid_t> by_parent;
  std::error_code error;
  for (std::filesystem::directory_iterator entry("/proc", error), end;
       !error && entry != end; entry.increment(error)) {
    pid_t pid = 0;
    if (!absl::SimpleAtoi(entry->path().filename().string(), &pid)) continue;
    // "PID (NAME) STATE PARENT ...", where NAME may hold anything.
    const std::string stat = ReadFile(entry->path() / "stat").value_or("");
    std::istringstream fields(stat.substr(stat.rfind(')') + 1));
    char state = 0;
    pid_t parent = 0;
    if (fields >> state >> parent) by_parent.emplace(parent, pid);
  }
  std::vector<pid_t> found = {getpid()};
  for (size_t next = 0; next < found.size(); ++next) {
    while (const auto child = by_parent.extract(found[next])) {
      found.push_back(child.mapped());
    }
  }
  found.erase(found.begin());
  return found;
}

// If this process and its own parent are killed together, nobody is left to
// act, so the kernel is asked to: it kills this process when its parent dies,
// and the whole group when the parent's end of the lifeline closes.
void DieWithParent(pid_t parent, int lifeline) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // Above the numbers that shell scripts redirect, and kept across exec.
  constexpr int kLowestFd = 100;
  const int kept = fcntl(lifeline, F_DUPFD, kLowestFd);
  fcntl(kept, F_SETOWN, -getpid());
  fcntl(kept, F_SETSIG, SIGKILL);
  fcntl(kept, F_SETFL, O_ASYNC);
  if (getppid() != parent) _exit(kCannotRun);
}

[[noreturn]] void Become(const std::string& path,
                         std::vector<std::string> words,
                         std::vector<std::string> variables, int report) {
  for (std::string& variable : variables) putenv(variable.data());
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  execvp(path.c_str(), CStrings(words).data());
  const int error = errno;
  [[maybe_unused]] const ssize_t sent = write(report, &error, sizeof error);
  _exit(error == ENOENT ? kNotFound : kCannotRun);
}

}  // namespace

int ShellStatus(int wait_status) {
  return WIFEXITED(wait_status) ? WEXITSTATUS(wait_status)
                                : kSignalBase + WTERMSIG(wait_status);
}

Fd ChildDeaths() {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGCHLD);
  return Fd(signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK));
}

void BecomeSubreaper(const char* name) {
  BlockAllSignals();
  setsid();
  prctl(PR_SET_NAME, name);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
}

ProcessTree::ProcessTree(const std::string& path,
                         std::vector<std::string> words,
                         const std::vector<std::string>& variables) {
  const pid_t parent = getpid();
  Pipe lifeline;
  Pipe report;
  const pid_t pid = lifeline.Open() && report.Open(O_NONBLOCK) ? fork() : -1;
  if (pid == 0) {
    setpgid(0, 0);
    DieWithParent(parent, lifeline.read_end.get());
    Become(path, std::move(words), variables, report.write_end.get());
  }
  if (pid < 0) {
    start_error_ = errno;
    status_ = kCannotRun;
    return;
  }
  lifeline_ = std::move(lifeline.write_end);
  report_ = std::move(report.read_end);
  // Both sides do this, so that it holds whichever runs first.
  setpgid(pid, pid);
  first_ = group_ = pid;
}

void ProcessTree::SignalFirst(int signal) const {
  if (!status_) kill(first_, signal);
}

void ProcessTree::SignalAll(int signal) const {
  if (group_ != 0) kill(-group_, signal);
  // A stop goes round again for any that were born meanwhile, which cannot go
  // on once their parents are stopped.
  std::vector<pid_t> signalled;
  for (auto all = Descendants(); all != signalled; all = Descendants()) {
    for (const pid_t child : all) {
      if (getpgid(child) != group_) kill(child, signal);
    }
    if (signal != SIGSTOP) return;
    signalled = std::move(all);
  }
}

bool ProcessTree::Reap() {
  int status = 0;
  pid_t pid = 0;
  while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
    if (pid != first_ || status_) continue;
    status_ = ShellStatus(status);
    int error = 0;
    if (read(report_.get(), &error, sizeof error) > 0) start_error_ = error;
  }
  if (group_ != 0 && kill(-group_, 0) != 0 && errno == ESRCH) group_ = 0;
  return pid == 0;
}

void KillAllChildren() {
  do {
    for (const pid_t child : Descendants()) kill(child, SIGKILL);
  } while (waitpid(-1, nullptr, 0) > 0 || errno == EINTR);
}

void ReapOrphans() {
  while (waitpid(-1, nullptr, WNOHANG | __WNOTHREAD) > 0) {
  }
}

}  // namespace tenure::os
