// What a program can learn of its machine, which is the same everywhere, and
// what that machine lacks.

#include <sys/syscall.h>
#include <sys/sysinfo.h>

#include <cerrno>
#include <chrono>

#include "sim/supervisor/call.h"
#include "sim/supervisor/random_bytes.h"
#include "sim/supervisor/supervisor.h"

namespace tenure::sim::supervisor {
namespace {

// Newer than Debian 12's headers.
constexpr int kFutexWake = 454;
constexpr int kFutexWait = 455;
constexpr int kFutexRequeue = 456;

Action Getrandom(Call& call) {
  return AnswerWithRandomBytes(call, call.Argument(0), call.Argument(1));
}

// With more than one, runtimes spin while they wait for each other's threads.
Action GetAffinity(Call& call) {
  constexpr uint64_t kFirstCpuOnly = 1;
  call.Write(call.Argument(2), kFirstCpuOnly);
  return Answer(sizeof kFirstCpuOnly);
}

Action SetAffinity(Call& /*call*/) { return Answer(0); }

Action Getcpu(Call& call) {
  call.Write(call.Argument(0), uint32_t{0});
  call.Write(call.Argument(1), uint32_t{0});
  return Answer(0);
}

Action Sysinfo(Call& call) {
  constexpr uint64_t kGibibyte = uint64_t{1} << 30;
  struct sysinfo info{};
  info.uptime = call.machine.clock.Read(call.now, /*wall=*/false) /
                std::chrono::seconds(1);
  info.totalram = 4 * kGibibyte;
  info.freeram = 3 * kGibibyte;
  info.procs = 1;
  info.mem_unit = 1;
  call.Write(call.Argument(0), info);
  return Answer(0);
}

// The C library tries it in every thread, and does without.
Action RefuseQuietly(Call& /*call*/) { return Answer(-ENOSYS); }

// Each would wake a thread, or reach a socket, behind the supervisor's back.
Action Refuse(Call& call) {
  return call.Unsupported(CallName(static_cast<int>(call.syscall.number)));
}

}  // namespace

std::vector<Trap> MachineCalls() {
  return {{SYS_getrandom, Getrandom},
          {SYS_sched_getaffinity, GetAffinity},
          {SYS_sched_setaffinity, SetAffinity},
          {SYS_getcpu, Getcpu},
          {SYS_sysinfo, Sysinfo},
          {SYS_rseq, RefuseQuietly},
          {SYS_io_uring_setup, Refuse},
          {SYS_io_setup, Refuse},
          {SYS_timer_create, Refuse},
          {SYS_sendmmsg, Refuse},
          {SYS_futex_waitv, Refuse},
          {kFutexWake, Refuse},
          {kFutexWait, Refuse},
          {kFutexRequeue, Refuse}};
}

}  // namespace tenure::sim::supervisor
