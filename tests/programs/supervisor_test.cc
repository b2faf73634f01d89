// Runs the hazards under the supervisor, with no capabilities.

#include "sim/supervisor/supervisor.h"

#include <arpa/inet.h>
#include <linux/capability.h>
#include <linux/securebits.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "lib/os/check.h"
#include "lib/os/status_macros.h"
#include "model/runner/program_runner.h"
#include "sim/worker.h"

namespace tenure::sim::supervisor {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;
using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

constexpr Time kEnd(seconds(1000));

struct Plan {
  uint64_t seed = 1;
  Limits limits;
  int machines = 1;
  // Done to the first machine after 10 s, and after 30 s.
  std::function<void(Supervisor&)> at_10s;
  std::function<void(Supervisor&)> at_30s;
};

// Returns early if the last machine's command ends.
absl::Status RunUntil(Supervisor& supervisor, Time limit,
                      std::vector<pollfd>& outputs, std::string& text) {
  while (supervisor.now() < limit && outputs.back().fd >= 0) {
    TENURE_RETURN_IF_ERROR(supervisor.RunUntil(limit, outputs));
    for (pollfd& output : outputs) {
      std::array<char, 4096> buffer;
      const ssize_t size = read(output.fd, buffer.data(), buffer.size());
      if (size > 0) text.append(buffer.data(), size);
      if (size == 0) output.fd = -1;
    }
  }
  return absl::OkStatus();
}

absl::Status Attempt(Supervisor& supervisor, const Command& command,
                     const Plan& plan, std::string& text) {
  std::vector<os::Fd> files;
  std::vector<pollfd> outputs;
  for (int i = 0; i < plan.machines; ++i) {
    TENURE_ASSIGN_OR_RETURN(
        files.emplace_back(),
        supervisor.Start(supervisor.AddMachine(absl::StrCat(i)), command));
    outputs.push_back({files.back().get(), POLLIN});
  }
  TENURE_RETURN_IF_ERROR(
      RunUntil(supervisor, Time(seconds(10)), outputs, text));
  if (plan.at_10s) plan.at_10s(supervisor);
  TENURE_RETURN_IF_ERROR(
      RunUntil(supervisor, Time(seconds(30)), outputs, text));
  if (plan.at_30s) plan.at_30s(supervisor);
  return RunUntil(supervisor, kEnd, outputs, text);
}

void DropCapabilities() {
  // Or root would be owed them again at each exec. Others have none to drop.
  prctl(PR_SET_SECUREBITS, SECBIT_NOROOT);
  __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3};
  std::array<__user_cap_data_struct, 2> none{};
  TENURE_CHECK(syscall(SYS_capset, &header, none.data()) == 0);
}

// The output, and then a line for each thing that the supervisor has to say.
std::string Play(std::vector<std::string> words, const Plan& plan = {}) {
  words.insert(words.begin(),
               std::filesystem::absolute("tests/programs/hazard"));
  const auto job = [&](const std::string& folder) {
    std::filesystem::current_path(folder);
    DropCapabilities();
    Options options{plan.seed, seconds(1'000'000'000), plan.limits};
    while (true) {
      const std::unique_ptr<Supervisor> supervisor =
          *Supervisor::Create(options);
      std::string text;
      const absl::Status status = Attempt(
          *supervisor, {words, {{"PATH", "/usr/bin:/bin"}}}, plan, text);
      if (const std::optional<Spin> spin = supervisor->new_spin()) {
        options.spins.push_back(*spin);
        continue;
      }
      for (const Remark& remark : supervisor->TakeRemarks()) {
        absl::StrAppend(&text, "remark: ", remark.text, "\n");
      }
      if (!status.ok()) {
        absl::StrAppend(&text, "error: ", status.message(), "\n");
      }
      return absl::StrCat(text, "status ",
                          supervisor->ExitStatus(0).value_or(-1), " after ",
                          supervisor->now().time_since_epoch() / seconds(1),
                          "s\n", supervisor->preempted() ? "preempted\n" : "",
                          "digest ", supervisor->trace().digest);
    }
  };
  const absl::StatusOr<std::string> text = RunInWorker(job);
  return text.ok() ? *text : text.status().ToString();
}

// Plays it twice, and demands the same of both.
std::string Repeat(const std::vector<std::string>& words,
                   const Plan& plan = {}) {
  const std::string text = Play(words, plan);
  EXPECT_EQ(Play(words, plan), text);
  return text;
}

std::string FirstLine(const std::string& text) {
  return text.substr(0, text.find('\n'));
}

std::string Digest(const std::string& text) {
  return text.substr(text.rfind("digest "));
}

class SupervisorTest : public ::testing::Test {
 protected:
  void SetUp() override {
    static const auto* const kStatus = new absl::Status(model::CheckTracing());
    if (kStatus->ok()) return;
    ASSERT_EQ(os::Environment("TENURE_REQUIRE_TRACING"), "") << *kStatus;
    GTEST_SKIP() << *kStatus;
  }
};

using Chance = SupervisorTest;

TEST_F(Chance, AddressesAreNotRandomised) {
  EXPECT_THAT(Repeat({"addresses"}), ContainsRegex("^[0-9]+ [0-9]+ [0-9]+ at"));
}

TEST_F(Chance, RandomBytesFollowTheSeed) {
  for (const char* source :
       {"getrandom", "/dev/urandom", "/dev/random", "AT_RANDOM"}) {
    const std::string text = Repeat({"random", source});
    EXPECT_THAT(text, StartsWith("8 bytes: ")) << source;
    EXPECT_NE(FirstLine(Play({"random", source}, {.seed = 2})), FirstLine(text))
        << source;
  }
}

TEST_F(Chance, EachMachineHasItsOwnRandomBytes) {
  const std::string text = Play({"random", "getrandom"}, {.machines = 2});
  const std::string second = FirstLine(text.substr(text.find('\n') + 1));
  EXPECT_THAT(second, StartsWith("8 bytes: "));
  EXPECT_NE(FirstLine(text), second);
}

TEST_F(Chance, TheOrderOfThreadsFollowsTheSeed) {
  std::set<std::string> orders;
  for (uint64_t seed = 1; seed <= 5; ++seed) {
    orders.insert(FirstLine(Repeat({"race"}, {.seed = seed})));
  }
  EXPECT_EQ(orders.size(), 5);
}

TEST_F(Chance, TcpHoldsNothingBackAndEachMachineHasItsOwnPorts) {
  EXPECT_THAT(Repeat({"tcp-burst"}, {.machines = 2}),
              StartsWith("1000 bytes from 127.0.0.1:32768 at 0s\n"
                         "1000 bytes from 127.0.0.1:32768 at 0s\n"));
}

TEST_F(Chance, TheSizeOfAFileDoesNotMoveTheSchedule) {
  const std::string path = ::testing::TempDir() + "/file";
  std::ofstream(path) << std::string(100, 'x');
  const std::string small = Play({"read-file", path});
  std::ofstream(path) << std::string(200'000, 'x');
  const std::string large = Play({"read-file", path});
  EXPECT_THAT(small, StartsWith("1 reads"));
  EXPECT_THAT(large, StartsWith("2000 reads"));
  EXPECT_EQ(Digest(small), Digest(large));
}

TEST_F(Chance, RdtscAndSysinfoArePinned) {
  EXPECT_THAT(
      Repeat({"machine"}),
      StartsWith("2000 million cycles, 1 CPU, up 1000, free 3072 at 2s"));
}

TEST_F(Chance, PidsAreRealButChangeOnlyText) {
  const std::string first = Play({"pid"});
  const std::string second = Play({"pid"});
  EXPECT_NE(FirstLine(first), FirstLine(second));
  EXPECT_EQ(Digest(first), Digest(second));
}

using Hangs = SupervisorTest;

TEST_F(Hangs, ALoopThatPollsGivesWay) {
  for (const char* how : {"clock", "time", "yield", "poll"}) {
    EXPECT_THAT(Repeat({"spin", how}), StartsWith("leading at 20s\nstatus 0"))
        << how;
  }
}

constexpr Limits kImpatient = {.cpu_in_idle_loop = milliseconds(100)};

TEST_F(Hangs, ALoopWithNoCallIsFoundAndThenRepeats) {
  EXPECT_THAT(
      Repeat({"spin", "memory"}, {.limits = kImpatient}),
      AllOf(StartsWith("leading at 20s\n"),
            HasSubstr("remark: has a loop with no system call in hazard"),
            Not(HasSubstr("preempted"))));
}

TEST_F(Hangs, ALoopThatCannotBeWatchedIsPreemptedAndSaysSo) {
  EXPECT_THAT(Play({"spin-often", "5"}, {.limits = kImpatient}),
              AllOf(StartsWith("done"), HasSubstr("remark: is preempted"),
                    HasSubstr("\npreempted\n")));
  EXPECT_THAT(Play({"spin-often", "9"}, {.limits = kImpatient}),
              HasSubstr("error: its program never rests: it passed the limit "
                        "of 3 preemptions"));
}

TEST_F(Hangs, ALoopThatGetsSomewhereHasLongerToFinish) {
  EXPECT_THAT(Play({"long-sum"}, {.limits = kImpatient}),
              StartsWith("summed at 0s\nstatus 0"));
  Limits limits = kImpatient;
  limits.cpu_between_calls = milliseconds(400);
  EXPECT_THAT(Repeat({"count"}, {.limits = limits}),
              StartsWith("done at 1s\nremark: has a loop with no system call"));
}

TEST_F(Hangs, SelectSleepsThroughAHangUpThatItDoesNotCount) {
  EXPECT_THAT(Repeat({"select-hang-up"}), StartsWith("0 at 7s"));
}

TEST_F(Hangs, BirthsAreReportedInEitherOrder) {
  EXPECT_THAT(Repeat({"births"}), StartsWith("600 born"));
}

TEST_F(Hangs, VforkHoldsTheParentUntilTheChildExecsOrDies) {
  EXPECT_THAT(Repeat({"vfork", "exec"}), StartsWith("released at 7s"));
  EXPECT_THAT(Repeat({"vfork", "exit"}), StartsWith("released at 7s"));
}

TEST_F(Hangs, AThreadsExitWakesItsJoiner) {
  EXPECT_THAT(Repeat({"join"}), StartsWith("joined at 7s"));
}

TEST_F(Hangs, AFutexInSharedMemoryWakesAnotherProcess) {
  EXPECT_THAT(Repeat({"shared-semaphore"}), StartsWith("woken with 0 at 7s"));
}

TEST_F(Hangs, ASignalfdWakesItsOwner) {
  for (const char* how : {"read", "poll", "epoll"}) {
    EXPECT_THAT(Repeat({"signalfd", how}), StartsWith("signal 14 at 7s"))
        << how;
  }
}

TEST_F(Hangs, DeathIsCompleteBeforeAnythingElseRuns) {
  EXPECT_THAT(Repeat({"kill-child"}), StartsWith("dead at once"));
  EXPECT_THAT(Repeat({"chain-of-deaths"}), StartsWith("dead at once"));
  EXPECT_THAT(Repeat({"crash"}), StartsWith("status 139"));
}

TEST_F(Hangs, AProgramCannotLockTheSupervisorOut) {
  EXPECT_THAT(Repeat({"undumpable"}), StartsWith("prctl gave 0 at 7s"));
}

TEST_F(Hangs, CallsThatWouldWorkUnseenAreRefusedAndNamed) {
  EXPECT_THAT(
      Repeat({"refused"}),
      AllOf(StartsWith("io_uring ENOSYS at 0s\nrseq ENOSYS at 0s\ntimer ENOSYS "
                       "at 0s\nwaitv ENOSYS at 0s\nPI ENOSYS at 0s\n"),
            HasSubstr("is refused io_uring_setup"),
            HasSubstr("is refused timer_create"),
            HasSubstr("is refused futex_waitv"),
            HasSubstr("priority inheritance"), HasSubstr("`tenure live`")));
}

TEST_F(Hangs, ALockIsWaitedFor) {
  EXPECT_THAT(Repeat({"lock", "flock"}), StartsWith("locked with 0 at 7s"));
  EXPECT_THAT(Repeat({"lock", "fcntl"}), StartsWith("locked with 0 at 7s"));
}

TEST_F(Hangs, AWriteLargerThanTheBufferIsMadeWhole) {
  for (const char* how : {"socket", "pipe", "writev"}) {
    EXPECT_THAT(Repeat({"big-write", how}), StartsWith("8388608 intact"))
        << how;
  }
}

TEST_F(Hangs, ACallThatBlocksUnseenIsNamed) {
  EXPECT_THAT(
      Play({"open-fifo", "fifo"}, {.limits = {.blocked = milliseconds(200)}}),
      StartsWith("error: its program blocks in openat, which virtual "
                 "time does not support; use `tenure live`"));
}

TEST_F(Hangs, AThreadOtherThanTheFirstCanExecOrOutliveIt) {
  EXPECT_THAT(Repeat({"exec-from-thread"}),
              StartsWith("replaced\nstatus 3 after 7s"));
  EXPECT_THAT(Repeat({"main-leaves-first"}),
              StartsWith("last at 7s\nstatus 0"));
}

using AsLinux = SupervisorTest;

TEST_F(AsLinux, ASignalEndsOrRestartsAHeldCall) {
  EXPECT_THAT(Repeat({"interrupt", "read"}), StartsWith("EINTR at 3s"));
  EXPECT_THAT(Repeat({"interrupt", "restart"}), StartsWith("1 at 10s"));
  EXPECT_THAT(Repeat({"interrupt", "ignored"}), StartsWith("1 at 10s"));
  EXPECT_THAT(Repeat({"interrupt", "sleep"}),
              StartsWith("EINTR, 7 left at 3s"));
  EXPECT_THAT(Repeat({"interrupt", "ppoll"}), StartsWith("EINTR at 3s"));
  EXPECT_THAT(Repeat({"interrupt", "select"}), StartsWith("1, 20 left at 10s"));
}

TEST_F(AsLinux, AnIgnoredSignalDoesNotEndAPoll) {
  EXPECT_THAT(Repeat({"interrupt", "ignored-poll"}), StartsWith("1 at 10s"));
}

TEST_F(AsLinux, TheLeaderIsOfferedASignalFirst) {
  for (uint64_t seed = 1; seed <= 5; ++seed) {
    for (const char* sender : {"timer", "thread"}) {
      EXPECT_THAT(Play({"who-takes", sender}, {.seed = seed}),
                  StartsWith("the leader"))
          << sender;
    }
  }
}

TEST_F(AsLinux, WaitidNeedsNoSiginfo) {
  EXPECT_THAT(Repeat({"waitid"}), StartsWith("waitid gave 0 at 7s"));
}

TEST_F(AsLinux, ATimerfdCountsItsTicks) {
  EXPECT_THAT(Repeat({"timerfd"}),
              StartsWith("1 tick at 5s\n3 ticks, next in 1 at 12s"));
}

TEST_F(AsLinux, ABadAddressIsTheProgramsError) {
  EXPECT_THAT(Repeat({"bad-address"}), StartsWith("EFAULT"));
}

TEST_F(AsLinux, AStoppedChildWaitsToBeContinued) {
  EXPECT_THAT(Repeat({"stop-child"}), StartsWith("continued at 7s"));
}

TEST_F(AsLinux, AStepMovesOnlyDeadlinesOnTheWallClock) {
  const Plan step = {
      .at_10s = [](Supervisor& s) { s.SetClock(0, 1'000'000, seconds(60)); }};
  EXPECT_THAT(Repeat({"sleep-until", "wall"}, step),
              StartsWith("date 1000000100 at 40s\nstatus 0 after 40s"));
  EXPECT_THAT(Repeat({"sleep-until", "monotonic"}, step),
              StartsWith("date 1000000160 at 100s\nstatus 0 after 100s"));
}

TEST_F(AsLinux, AFastClockEndsASleepSooner) {
  const auto fast = [](Supervisor& s) { s.SetClock(0, 2'000'000, seconds(0)); };
  EXPECT_THAT(Repeat({"sleep-until", "monotonic"}, {.at_10s = fast}),
              StartsWith("date 1000000100 at 100s\nstatus 0 after 55s"));
}

TEST_F(AsLinux, AFrozenMachineTakesTermOnlyWhenItThaws) {
  const auto freeze = [](Supervisor& s) {
    s.SetFrozen(0, true);
    s.Terminate(0);
  };
  const auto thaw = [](Supervisor& s) { s.SetFrozen(0, false); };
  EXPECT_THAT(
      Repeat({"sleep-until", "wall"}, {.at_10s = freeze, .at_30s = thaw}),
      StartsWith("status 143 after 30s"));
}

using Confinement = SupervisorTest;

TEST_F(Confinement, ForkingWithoutEndIsStopped) {
  EXPECT_THAT(
      Play({"fork-without-end"}),
      StartsWith("error: its program passed the limit of 1000 threads"));
}

TEST_F(Confinement, NeverRestingIsStopped) {
  EXPECT_THAT(
      Play({"never-rest"}, {.limits = {.calls = 5000}}),
      HasSubstr("never rests: it passed the limit of 5000 system calls"));
  EXPECT_THAT(Play({"fast-timer"}, {.limits = {.calls = 5000}}),
              HasSubstr("never rests"));
  EXPECT_THAT(Play({"compute"}, {.limits = {.cpu = milliseconds(200)}}),
              HasSubstr("never rests: it passed the limit of 200ms of CPU"));
}

template <typename Address>
os::Fd Bound(int family, int type, Address& address) {
  os::Fd fd(socket(family, type | SOCK_NONBLOCK, 0));
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  EXPECT_EQ(bind(fd.get(), generic, size), 0);
  EXPECT_EQ(getsockname(fd.get(), generic, &size), 0);
  if (type == SOCK_STREAM) {
    EXPECT_EQ(listen(fd.get(), 1), 0);
  }
  return fd;
}

bool WasReached(const os::Fd& fd) {
  pollfd polled = {fd.get(), POLLIN};
  return poll(&polled, 1, 0) != 0;
}

TEST_F(Confinement, TcpDoesNotLeaveTheRun) {
  sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
  const os::Fd ours = Bound(AF_INET, SOCK_STREAM, address);
  EXPECT_THAT(Play({"connect-tcp",
                    absl::StrCat("127.0.0.1:", ntohs(address.sin_port))}),
              StartsWith("ECONNREFUSED"));
  EXPECT_FALSE(WasReached(ours));
  // An address that is reserved for documentation.
  EXPECT_THAT(
      Play({"connect-tcp", "192.0.2.1:443"}),
      StartsWith("ENETUNREACH at 0s\nremark: is refused a connection to "
                 "192.0.2.1 port 443"));
}

TEST_F(Confinement, UnixSocketsDoNotLeaveTheRun) {
  const std::string path = absl::StrCat("/tmp/tenure-test-", getpid());
  for (const std::string& name : {path, "@" + path}) {
    for (const int type : {SOCK_STREAM, SOCK_DGRAM}) {
      sockaddr_un address{AF_UNIX};
      name.copy(address.sun_path, name.size());
      if (name != path) address.sun_path[0] = '\0';
      const os::Fd ours = Bound(AF_UNIX, type, address);
      EXPECT_THAT(
          Play({type == SOCK_STREAM ? "connect-unix" : "datagrams", name}),
          ContainsRegex("^(ENOENT|ECONNREFUSED|UDP EAFNOSUPPORT at 0s\nUnix "
                        "ENETUNREACH)"));
      EXPECT_FALSE(WasReached(ours));
      unlink(path.c_str());
    }
  }
  EXPECT_THAT(Repeat({"own-unix", "socket"}), StartsWith("OK"));
  EXPECT_THAT(Repeat({"own-unix", "@socket"}), StartsWith("OK"));
}

TEST_F(Confinement, SignalsDoNotLeaveTheMachine) {
  EXPECT_THAT(Play({"signal-outsider", absl::StrCat(getpid())}),
              StartsWith("ESRCH"));
}

}  // namespace
}  // namespace tenure::sim::supervisor
