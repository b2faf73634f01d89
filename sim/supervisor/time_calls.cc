// Reading the clock, and sleeping.

#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/times.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <ctime>

#include "sim/supervisor/call.h"
#include "sim/supervisor/pending_signals.h"

namespace tenure::sim::supervisor {
namespace {

// Go's monitor thread polls with sleeps of 20 us, and would make a third of all
// traps. The C library's sleeps use clock_nanosleep, and are exact.
constexpr Duration kShortestNanosleep = std::chrono::milliseconds(1);
// What sysconf(_SC_CLK_TCK) says.
constexpr Duration kClockTick = std::chrono::milliseconds(10);

Duration Wall(const Call& call) {
  return call.machine.clock.Read(call.now, /*wall=*/true);
}

Action ClockGettime(Call& call) {
  call.Write(call.Argument(1), ToTimespec(call.machine.clock.Read(
                                   call.now, IsWallClock(call.Int(0)))));
  return Answer(0);
}

Action Gettimeofday(Call& call) {
  call.Write(call.Argument(0), ToTimeval(Wall(call)));
  call.Write(call.Argument(1), (struct timezone){});
  return Answer(0);
}

Action TimeInSeconds(Call& call) {
  const time_t seconds = ToTimespec(Wall(call)).tv_sec;
  call.Write(call.Argument(0), seconds);
  return Answer(seconds);
}

// Computing takes no time.
Action Times(Call& call) {
  call.Write(call.Argument(0), tms{});
  return Answer(call.machine.clock.Read(call.now, /*wall=*/false) / kClockTick);
}

Action Getrusage(Call& call) {
  call.Write(call.Argument(1), rusage{});
  return Answer(0);
}

Action Sleep(Call& call, Address time_left) {
  if (call.TimedOut()) return Answer(0);
  if (!IsInterrupted(call)) return kHold;
  call.Write(time_left, ToTimespec(call.TimeLeft()));
  return Answer(-EINTR);
}

Action Nanosleep(Call& call) {
  if (call.first) {
    call.WaitAtMost(std::max(ToDuration(call.Read<timespec>(call.Argument(0))),
                             kShortestNanosleep));
  }
  return Sleep(call, call.Argument(1));
}

Action ClockNanosleep(Call& call) {
  const bool absolute = (call.Int(1) & TIMER_ABSTIME) != 0;
  if (call.first) {
    const Duration time = ToDuration(call.Read<timespec>(call.Argument(2)));
    if (absolute) {
      call.wait.deadline = {time, IsWallClock(call.Int(0))};
    } else {
      call.WaitAtMost(time);
    }
  }
  return Sleep(call, absolute ? 0 : call.Argument(3));
}

Action Yield(Call& call) {
  call.gives_way = true;
  return Answer(0);
}

// As root, it would set the real machine's.
Action SetClock(Call& /*call*/) { return Answer(-EPERM); }

}  // namespace

std::vector<Trap> TimeCalls() {
  return {{SYS_nanosleep, Nanosleep},
          {SYS_clock_nanosleep, ClockNanosleep},
          {SYS_sched_yield, Yield},
          {SYS_clock_gettime, ClockGettime},
          {SYS_gettimeofday, Gettimeofday},
          {SYS_time, TimeInSeconds},
          {SYS_times, Times},
          {SYS_getrusage, Getrusage},
          {SYS_settimeofday, SetClock},
          {SYS_clock_settime, SetClock},
          {SYS_adjtimex, SetClock},
          {SYS_clock_adjtime, SetClock}};
}

}  // namespace tenure::sim::supervisor
