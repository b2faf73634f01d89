// Births, deaths and signals.

#include <fcntl.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <thread>

#include "tests/programs/hazards.h"

namespace tenure::hazards {
namespace {

using std::to_string;

// Returns a pipe that ends when the child does.
template <typename Body>
int Fork(pid_t& pid, Body body) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_NONBLOCK) != 0) return -1;
  pid = fork();
  if (pid == 0) {
    body();
    _exit(0);
  }
  close(ends[1]);
  return ends[0];
}

bool HasEnded(int pipe) {
  char byte = 0;
  return read(pipe, &byte, 1) == 0;
}

// The kernel reports each birth twice, in either order.
void Births(const std::string& /*unused*/) {
  int born = 0;
  for (int i = 0; i < 300; ++i) {
    std::thread([&] { ++born; }).join();
    if (fork() == 0) _exit(0);
    born += wait(nullptr) > 0 ? 1 : 0;
  }
  Say(to_string(born) + " born");
}

void Vfork(const std::string& then) {
  static const bool kExecs = then == "exec";
  // NOLINTBEGIN(bugprone-unsafe-functions,clang-analyzer-*)
  if (vfork() == 0) {
    sleep(7);
    if (kExecs) execlp("sleep", "sleep", "100", nullptr);
    _exit(0);
  }
  // NOLINTEND(bugprone-unsafe-functions,clang-analyzer-*)
  Say("released");
}

void KillChild(const std::string& /*unused*/) {
  pid_t pid = 0;
  const int pipe = Fork(pid, [] {
    for (int i = 0; i < 20; ++i) std::thread(pause).detach();
    pause();
  });
  sleep(1);
  kill(pid, SIGKILL);
  Say(HasEnded(pipe) && waitpid(pid, nullptr, WNOHANG) == pid ? "dead at once"
                                                              : "still dying");
}

// The kernel kills the grandchild.
void ChainOfDeaths(const std::string& /*unused*/) {
  pid_t pid = 0;
  const int pipe = Fork(pid, [] {
    if (fork() == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      pause();
    }
    sleep(1);
  });
  wait(nullptr);
  Say(HasEnded(pipe) ? "dead at once" : "still dying");
}

void StopChild(const std::string& /*unused*/) {
  pid_t pid = 0;
  Fork(pid, [] {
    static volatile std::sig_atomic_t continued = 0;
    signal(SIGCONT, [](int /*signal*/) { continued = 1; });
    sleep(2);
    Say(continued != 0 ? "continued" : "not told");
  });
  sleep(1);
  kill(pid, SIGSTOP);
  sleep(6);
  kill(pid, SIGCONT);
  wait(nullptr);
}

// The signal comes from its timer, or from one of the other threads.
void WhoTakesASignal(const std::string& sender) {
  static std::atomic<pid_t> taker = 0;
  signal(SIGALRM, [](int /*signal*/) { taker = gettid(); });
  for (int i = 0; i < 10; ++i) std::thread(pause).detach();
  if (sender == "timer") alarm(1);
  std::thread([&] {
    sleep(1);
    if (sender == "thread") kill(getpid(), SIGALRM);
    sleep(1);
  }).join();
  Say(taker == getpid() ? "the leader" : "another");
}

void WaitWithNoSiginfo(const std::string& /*unused*/) {
  if (fork() == 0) _exit(static_cast<int>(sleep(7)));
  Say("waitid gave " + to_string(waitid(P_ALL, 0, nullptr, WEXITED)));
}

void Undumpable(const std::string& /*unused*/) {
  const int result = prctl(PR_SET_DUMPABLE, 0);
  sleep(7);
  Say("prctl gave " + to_string(result));
}

void ExecFromThread(const std::string& /*unused*/) {
  std::thread(pause).detach();
  std::thread([] {
    execlp("sh", "sh", "-c", "sleep 7; echo replaced; exit 3", nullptr);
  }).join();
}

void MainLeavesFirst(const std::string& /*unused*/) {
  std::thread([] {
    sleep(7);
    Say("last");
  }).detach();
  pthread_exit(nullptr);
}

void SignalOutsider(const std::string& pid) {
  Say(kill(std::stoi(pid), SIGUSR1) == 0 ? "sent" : strerrorname_np(errno));
}

// It would stop by itself well past the limit, should the supervisor not.
void ForkWithoutEnd(const std::string& /*unused*/) {
  for (int i = 0; i < 3000; ++i) {
    if (fork() == 0) _exit(pause());
  }
}

void Crash(const std::string& /*unused*/) {
  std::thread([] { raise(SIGSEGV); }).join();
}

}  // namespace

Hazards ProcessHazards() {
  return {{"births", Births},
          {"vfork", Vfork},
          {"kill-child", KillChild},
          {"chain-of-deaths", ChainOfDeaths},
          {"stop-child", StopChild},
          {"who-takes", WhoTakesASignal},
          {"waitid", WaitWithNoSiginfo},
          {"undumpable", Undumpable},
          {"exec-from-thread", ExecFromThread},
          {"main-leaves-first", MainLeavesFirst},
          {"signal-outsider", SignalOutsider},
          {"fork-without-end", ForkWithoutEnd},
          {"crash", Crash}};
}

}  // namespace tenure::hazards
