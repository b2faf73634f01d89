#include "sim/supervisor/scheduler.h"

#include <algorithm>

#include "sim/supervisor/call.h"
#include "sim/supervisor/timer_calls.h"

namespace tenure::sim::supervisor {
namespace {

// Files are polled whenever no thread can run, and at least this often.
constexpr int kTurnsBetweenPolls = 16;

bool IsSuspended(const Process& process) {
  return process.stopped || process.machine.frozen;
}

Time DueTime(const Thread& thread) {
  const Thread& leader = thread.process.threads.front();
  const bool waits_for_leader = thread.process.leader_goes_first &&
                                &thread != &leader && leader.vfork_child == 0;
  if (thread.vfork_child != 0 || waits_for_leader) return kEndOfTime;
  if (!thread.wait || thread.wait->look_again) return thread.rests_until;
  return thread.process.machine.clock.When(thread.wait->deadline);
}

bool AnyReady(std::span<const pollfd> fds) {
  return std::ranges::any_of(fds, &pollfd::revents);
}

}  // namespace

void Scheduler::RunUntil(Time limit, std::span<pollfd> watched) {
  for (int turns = 0; waiter_.failure().ok();) {
    const Time next = FindReady();
    if (!waiter_.failure().ok()) return;
    bool has_news = false;
    if (!ready_.empty() && now_ < limit && turns < kTurnsBetweenPolls) {
      has_news = RunOne(limit);
      ++turns;
      if (!has_news) continue;
    }
    turns = 0;
    waiter_.FailIfCancelled();
    const bool files_are_ready = PollFiles(watched);
    if (now_ >= limit || has_news || AnyReady(watched)) return;
    if (ready_.empty() && !files_are_ready) now_ = std::min(next, limit);
  }
}

Time Scheduler::FindReady() {
  ready_.clear();
  Time next = kEndOfTime;
  for (Machine& machine : machines_) {
    if (waiter_.failure().ok()) current_ = machine.index;
    next = std::min(next, FireTimers(waiter_, watchdog_, machine, now_));
    for (Process& process : machine.processes) {
      if (IsSuspended(process)) continue;
      for (Thread& thread : process.threads) {
        const Time due = DueTime(thread);
        if (due <= now_) ready_.push_back(&thread);
        next = std::min(next, due);
      }
    }
  }
  return next;
}

bool Scheduler::PollFiles(std::span<pollfd> watched) {
  polled_.assign(watched.begin(), watched.end());
  pollers_.clear();
  for (Machine& machine : machines_) {
    for (Process& process : machine.processes) {
      if (IsSuspended(process)) continue;
      for (Thread& thread : process.threads) {
        if (!thread.wait || thread.wait->look_again) continue;
        for (const WatchedFile& file : thread.wait->files) {
          polled_.push_back({file.fd.get(), file.events});
          pollers_.push_back(&*thread.wait);
        }
      }
    }
  }
  const int ready = os::PollNow(polled_);
  if (ready < 0) waiter_.FailedTo("poll the programs' files");
  std::copy_n(polled_.begin(), watched.size(), watched.begin());
  for (size_t i = 0; i < pollers_.size(); ++i) {
    pollers_[i]->look_again |= polled_[watched.size() + i].revents != 0;
  }
  return ready > 0;
}

bool Scheduler::RunOne(Time limit) {
  Thread& thread = *(ready_.size() == 1 ? ready_[0] : order_.Among(ready_));
  Machine& machine = thread.process.machine;
  current_ = machine.index;
  const size_t remarks = machine.new_remarks.size();
  if (&thread == &thread.process.threads.front()) {
    thread.process.leader_goes_first = false;
  }
  runner_.RunTurn(thread, limit);
  if (machine.deaths_due && waiter_.failure().ok()) {
    lifecycle_.BuryDead(machine);
  }
  return machine.new_remarks.size() > remarks || !machine.new_dials.empty();
}

}  // namespace tenure::sim::supervisor
