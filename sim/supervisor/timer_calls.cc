#include "sim/supervisor/timer_calls.h"

#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "sim/supervisor/call.h"

namespace tenure::sim::supervisor {
namespace {

// Unique among the eventfds that are open, and we keep each timer's open.
std::optional<uint64_t> EventfdId(const Process& process, int fd) {
  return ProcField(
      process.threads.front().tracee.ProcFile(absl::StrCat("fdinfo/", fd)),
      "eventfd-id", 10);
}

// close is not trapped, so this is how the supervisor learns of it.
bool WasClosed(const std::pair<const uint64_t, TimerFile>& entry) {
  return EventfdId(*entry.second.owner, entry.second.theirs) != entry.first;
}

// How often it has gone off since the last call.
uint64_t TakeExpirations(Timer& timer, const Clock& clock, Time now) {
  if (clock.When(timer.deadline) > now) return 0;
  if (timer.interval == Duration(0) || timer.interval == Duration::max()) {
    timer.deadline = {};
    return 1;
  }
  const Duration late =
      clock.Read(now, timer.deadline.wall) - timer.deadline.reading;
  const int64_t count = 1 + late / timer.interval;
  timer.deadline.reading += count * timer.interval;
  return count;
}

Timer After(const Call& call, Duration value, Duration interval) {
  if (value == Duration(0)) return {};
  return {call.machine.clock.After(call.now, value), interval};
}

Duration Left(const Call& call, const Timer& timer) {
  return call.machine.clock.Left(call.now, timer.deadline);
}

itimerspec Setting(const Call& call, const Timer& timer) {
  return {ToTimespec(timer.interval), ToTimespec(Left(call, timer))};
}

// Null if the call's file is no timer.
TimerFile* FindTimerFile(Call& call) {
  const std::optional<uint64_t> id = EventfdId(call.process, call.Int(0));
  if (!id || !call.machine.timer_files.contains(*id)) return nullptr;
  TimerFile& file = call.machine.timer_files.at(*id);
  file.owner = &call.process;
  file.theirs = call.Int(0);
  return &file;
}

Action TimerfdCreate(Call& call) {
  static_assert(int{TFD_CLOEXEC} == int{EFD_CLOEXEC} &&
                int{TFD_NONBLOCK} == int{EFD_NONBLOCK});
  std::erase_if(call.machine.timer_files, WasClosed);
  const auto fd =
      static_cast<int>(call.RunInstead({SYS_eventfd2, {0, call.Argument(1)}}));
  if (fd < 0) return Answer(fd);
  const std::optional<uint64_t> id = EventfdId(call.process, fd);
  call.Check(id.has_value(), "identify an eventfd");
  call.machine.timer_files[id.value_or(0)] = {.wall = IsWallClock(call.Int(0)),
                                              .ours = call.Duplicate(fd),
                                              .owner = &call.process,
                                              .theirs = fd};
  return Answer(fd);
}

Action TimerfdSettime(Call& call) {
  TimerFile* file = FindTimerFile(call);
  if (file == nullptr) return Answer(-EINVAL);
  std::vector<pollfd> fired = {{file->ours.get(), POLLIN}};
  if (eventfd_t count = 0; os::PollNow(fired) > 0) {
    call.Check(eventfd_read(file->ours.get(), &count) == 0, "reset a timer");
  }
  const auto setting = call.Read<itimerspec>(call.Argument(2));
  call.Write(call.Argument(3), Setting(call, file->timer));
  const Duration value = ToDuration(setting.it_value);
  file->timer = After(call, value, ToDuration(setting.it_interval));
  if (value != Duration(0) && (call.Int(1) & TFD_TIMER_ABSTIME) != 0) {
    file->timer.deadline = {value, file->wall};
  }
  return Answer(0);
}

Action TimerfdGettime(Call& call) {
  const TimerFile* file = FindTimerFile(call);
  if (file == nullptr) return Answer(-EINVAL);
  call.Write(call.Argument(1), Setting(call, file->timer));
  return Answer(0);
}

Action Alarm(Call& call) {
  Timer& alarm = call.process.alarm;
  const auto left = std::chrono::ceil<std::chrono::seconds>(Left(call, alarm));
  alarm = After(call, std::chrono::seconds(static_cast<uint32_t>(call.Int(0))),
                Duration(0));
  return Answer(left.count());
}

// Computing takes no time, so the timers that count CPU time never go off.
void WriteItimer(Call& call, Address address) {
  const Timer timer = call.Int(0) == ITIMER_REAL ? call.process.alarm : Timer{};
  call.Write(address, itimerval{ToTimeval(timer.interval),
                                ToTimeval(Left(call, timer))});
}

Action Getitimer(Call& call) {
  WriteItimer(call, call.Argument(1));
  return Answer(0);
}

Action Setitimer(Call& call) {
  const itimerval setting = call.Argument(1) == 0
                                ? itimerval{}
                                : call.Read<itimerval>(call.Argument(1));
  WriteItimer(call, call.Argument(2));
  if (call.Int(0) == ITIMER_REAL) {
    call.process.alarm = After(call, ToDuration(setting.it_value),
                               ToDuration(setting.it_interval));
  }
  return Answer(0);
}

}  // namespace

Time FireTimers(Waiter& waiter, Watchdog& watchdog, Machine& machine,
                Time now) {
  const Clock& clock = machine.clock;
  Time next = kEndOfTime;
  for (Process& process : machine.processes) {
    if (TakeExpirations(process.alarm, clock, now) > 0) {
      if (kill(process.pid, SIGALRM) != 0) waiter.FailedTo("send SIGALRM");
      process.NoteSignal();
      watchdog.CountCall(machine, now);
    }
    next = std::min(next, clock.When(process.alarm.deadline));
  }
  std::erase_if(machine.timer_files, [&](const auto& entry) {
    return clock.When(entry.second.timer.deadline) <= now && WasClosed(entry);
  });
  for (auto& [id, file] : machine.timer_files) {
    const uint64_t count = TakeExpirations(file.timer, clock, now);
    if (count > 0) {
      if (eventfd_write(file.ours.get(), count) != 0) {
        waiter.FailedTo("fire a timer");
      }
      watchdog.CountCall(machine, now);
    }
    next = std::min(next, clock.When(file.timer.deadline));
  }
  return next;
}

std::vector<Trap> TimerCalls() {
  return {{SYS_timerfd_create, TimerfdCreate},
          {SYS_timerfd_settime, TimerfdSettime},
          {SYS_timerfd_gettime, TimerfdGettime},
          {SYS_alarm, Alarm},
          {SYS_getitimer, Getitimer},
          {SYS_setitimer, Setitimer}};
}

}  // namespace tenure::sim::supervisor
