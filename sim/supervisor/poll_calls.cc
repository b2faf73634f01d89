// poll, select and epoll. The supervisor polls duplicates of the files, and
// lets the call run once it cannot block.

#include <poll.h>
#include <sys/select.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <optional>
#include <utility>
#include <vector>

#include "sim/supervisor/call.h"
#include "sim/supervisor/clock_page.h"
#include "sim/supervisor/pending_signals.h"

namespace tenure::sim::supervisor {
namespace {

// How one member of the family takes its arguments.
struct Form {
  enum class Files : uint8_t { kEpoll, kArray, kSets };
  enum class Timeout : uint8_t { kMilliseconds, kTimespec, kTimeval };

  Files files;
  size_t timeout_at;
  Timeout timeout;
  // Zero: it takes no signal mask.
  size_t mask_at = 0;
};
using enum Form::Files;
using enum Form::Timeout;

constexpr std::array<short, 3> kEventsOfSets = {POLLIN, POLLOUT, POLLPRI};
using Sets = std::array<fd_set, kEventsOfSets.size()>;

size_t BytesInSet(const Call& call) {
  const int count = std::clamp(call.Int(0), 0, FD_SETSIZE);
  return static_cast<size_t>(count + NFDBITS - 1) / NFDBITS * sizeof(fd_mask);
}

Sets ReadSets(Call& call) {
  Sets sets{};
  for (size_t i = 0; i < sets.size(); ++i) {
    if (const Address address = call.Argument(i + 1)) {
      call.ReadBytes(address, &sets[i], BytesInSet(call));
    }
  }
  return sets;
}

void WriteSets(Call& call, const Sets& sets) {
  for (size_t i = 0; i < sets.size(); ++i) {
    if (const Address address = call.Argument(i + 1)) {
      call.WriteBytes(address, &sets[i], BytesInSet(call));
    }
  }
}

std::vector<pollfd> FilesOf(Call& call, const Form& form) {
  constexpr uint64_t kMaxFiles = 65536;
  if (form.files == kEpoll) return {{call.Int(0), POLLIN}};
  std::vector<pollfd> fds;
  if (form.files == kArray) {
    fds.resize(std::min(call.Argument(1), kMaxFiles));
    call.ReadBytes(call.Argument(0), fds.data(), fds.size() * sizeof(pollfd));
    return fds;
  }
  const Sets sets = ReadSets(call);
  for (size_t i = 0; i < sets.size(); ++i) {
    for (int fd = 0; fd < std::min(call.Int(0), FD_SETSIZE); ++fd) {
      if (FD_ISSET(fd, &sets[i])) fds.push_back({fd, kEventsOfSets[i]});
    }
  }
  return fds;
}

Duration TimeoutOf(Call& call, const Form& form) {
  if (form.timeout == kMilliseconds) {
    const int count = call.Int(form.timeout_at);
    return count < 0 ? Duration::max() : std::chrono::milliseconds(count);
  }
  const Address address = call.Argument(form.timeout_at);
  if (address == 0) return Duration::max();
  return form.timeout == kTimespec ? ToDuration(call.Read<timespec>(address))
                                   : ToDuration(call.Read<timeval>(address));
}

std::optional<uint64_t> MaskOf(Call& call, const Form& form) {
  Address address = form.mask_at == 0 ? 0 : call.Argument(form.mask_at);
  // pselect6 had no argument left for the size, so it takes a pair.
  if (address != 0 && form.files == kSets) {
    address = call.Read<Address>(address);
  }
  if (address == 0) return std::nullopt;
  return call.Read<uint64_t>(address);
}

// Returns false if one is not open, for which the call fails at once.
bool WatchFiles(Call& call, const Form& form) {
  for (const pollfd& theirs : FilesOf(call, form)) {
    if (theirs.fd < 0 && form.files == kArray) continue;
    call.wait.files.push_back({call.Duplicate(theirs.fd), theirs.events});
    if (!call.wait.files.back().fd.valid()) return false;
  }
  return true;
}

// The kernel would write back what is left by the real clock.
Action AnswerWithTimeLeft(Call& call, const Form& form, long result) {
  const Address address = call.Argument(form.timeout_at);
  if (form.files != kEpoll && form.timeout == kTimespec) {
    call.Write(address, ToTimespec(call.TimeLeft()));
  } else if (form.timeout == kTimeval) {
    call.Write(address, ToTimeval(call.TimeLeft()));
  }
  return Answer(result);
}

// Lets the kernel look, with a timeout of zero. A signal that is ignored would
// still end that, so all are blocked.
Action PollOnce(Call& call, const Form& form) {
  const Sets sets = form.files == kSets ? ReadSets(call) : Sets{};
  Syscall once = call.syscall.With(
      form.timeout_at,
      form.timeout == kMilliseconds ? 0 : ClockPage::kZeroTimeout);
  if (form.mask_at != 0) once = once.With(form.mask_at, 0);
  const long result = call.thread.tracee.RunInsteadUninterrupted(once);
  if (result != 0 || call.TimedOut()) {
    return AnswerWithTimeLeft(call, form, result);
  }
  if (form.files != kSets) return kHold;
  WriteSets(call, sets);
  // poll reports a hang-up that select does not count, and would for ever.
  std::erase_if(call.wait.files, [](const WatchedFile& file) {
    std::vector<pollfd> one = {{file.fd.get(), file.events}};
    return os::PollNow(one) > 0;
  });
  return kHold;
}

Action Poll(Call& call, const Form& form) {
  if (call.first) {
    const Duration timeout = TimeoutOf(call, form);
    if (timeout == Duration(0) || !WatchFiles(call, form)) return kPass;
    call.WaitAtMost(timeout);
  }
  const PendingSignals signals =
      ReadPendingSignals(call.thread, MaskOf(call, form));
  if (signals.interrupts) {
    if (form.timeout == kMilliseconds) return kPass;
    return AnswerWithTimeLeft(
        call, form, call.RunInstead(call.syscall.With(form.timeout_at, 0)));
  }
  // A signalfd answers for whoever polls it, so our duplicate shows nothing.
  if (signals.all != 0) return PollOnce(call, form);
  if (call.FilesAreReady()) {
    return form.timeout == kMilliseconds ? kPass : PollOnce(call, form);
  }
  if (!call.TimedOut()) return kHold;
  return form.files == kEpoll ? Answer(0) : PollOnce(call, form);
}

template <Form kForm>
Action PollAs(Call& call) {
  return Poll(call, kForm);
}

}  // namespace

std::vector<Trap> PollCalls() {
  return {{SYS_epoll_pwait, PollAs<Form{kEpoll, 3, kMilliseconds, 4}>},
          {SYS_epoll_wait, PollAs<Form{kEpoll, 3, kMilliseconds}>},
          {SYS_epoll_pwait2, PollAs<Form{kEpoll, 3, kTimespec, 4}>},
          {SYS_poll, PollAs<Form{kArray, 2, kMilliseconds}>},
          {SYS_ppoll, PollAs<Form{kArray, 2, kTimespec, 3}>},
          {SYS_select, PollAs<Form{kSets, 4, kTimeval}>},
          {SYS_pselect6, PollAs<Form{kSets, 4, kTimespec, 5}>}};
}

}  // namespace tenure::sim::supervisor
