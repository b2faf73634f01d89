#include "sim/supervisor/call.h"

#include <seccomp.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <iterator>
#include <memory>

#include "absl/strings/str_cat.h"
#include "sim/supervisor/supervisor.h"

namespace tenure::sim::supervisor {

void Call::ReadBytes(Address address, void* bytes, size_t size) {
  if (!thread.tracee.Read(address, bytes, size)) bad_address_ = true;
}

void Call::WriteBytes(Address address, const void* bytes, size_t size) {
  if (!thread.tracee.Write(address, bytes, size)) bad_address_ = true;
}

os::Fd Call::Duplicate(int fd) {
  os::Fd ours(
      static_cast<int>(::syscall(SYS_pidfd_getfd, process.pidfd.get(), fd, 0)));
  Check(ours.valid() || errno == EBADF || errno == ESRCH,
        "copy a program's descriptor");
  return ours;
}

bool Call::FilesAreReady() {
  std::vector<pollfd> fds;
  fds.reserve(wait.files.size());
  for (const WatchedFile& file : wait.files) {
    fds.push_back({file.fd.get(), file.events});
  }
  const int ready = os::PollNow(fds);
  Check(ready >= 0, "poll a program's files");
  return ready > 0;
}

Action Call::Unsupported(const std::string& what, int error) {
  machine.Remark(absl::StrCat(
      "is refused ", what, ", which virtual time does not support",
      machine.networked ? "" : "; if it cannot do without, use `tenure live`"));
  return Answer(-error);
}

const std::vector<Trap>& Traps() {
  static const auto* const kTraps = [] {
    auto* traps = new std::vector<Trap>();
    for (const auto group :
         {FutexCalls, PollCalls, FileCalls, TimeCalls, TimerCalls, SocketCalls,
          SignalCalls, ProcessCalls, MachineCalls}) {
      std::ranges::copy(group(), std::back_inserter(*traps));
    }
    return traps;
  }();
  return *kTraps;
}

Action Handle(Call& call) {
  const auto trap =
      std::ranges::find(Traps(), call.syscall.number, &Trap::number);
  // The program's own seccomp filter can ask for a stop too.
  if (trap == Traps().end()) return Answer(-ENOSYS);
  const Action action = trap->handle(call);
  return call.bad_address() ? Answer(-EFAULT) : action;
}

std::string CallName(int number) {
  if (number == Step::kSignal) return "a signal";
  if (number == Step::kRdtsc) return "rdtsc";
  if (number == Step::kLap) return "a lap of its loop";
  const std::unique_ptr<char, void (*)(void*)> name(
      seccomp_syscall_resolve_num_arch(SCMP_ARCH_NATIVE, number), std::free);
  return name ? name.get() : absl::StrCat("call ", number);
}

Duration ToDuration(timespec time) {
  // Later than any clock here reads, and still far from overflow.
  constexpr std::chrono::seconds kForever = std::chrono::years(250);
  if (time.tv_sec > kForever.count()) return Duration::max();
  if (time.tv_sec < 0) return Duration(0);
  return std::chrono::seconds(time.tv_sec) +
         std::clamp<Duration>(Duration(time.tv_nsec), Duration(0),
                              std::chrono::seconds(1));
}

Duration ToDuration(timeval time) {
  constexpr int64_t kMicrosecondsPerSecond = 1'000'000;
  return ToDuration(
      timespec{time.tv_sec + time.tv_usec / kMicrosecondsPerSecond,
               time.tv_usec % kMicrosecondsPerSecond * 1000});
}

timespec ToTimespec(Duration duration) {
  return {duration / std::chrono::seconds(1),
          (duration % std::chrono::seconds(1)).count()};
}

timeval ToTimeval(Duration duration) {
  const timespec time = ToTimespec(duration);
  return {time.tv_sec, time.tv_nsec / 1000};
}

}  // namespace tenure::sim::supervisor
