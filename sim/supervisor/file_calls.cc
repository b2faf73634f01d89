// Reads, writes and locks, which are held until they cannot block.

#include "sim/supervisor/file_calls.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <climits>
#include <utility>
#include <vector>

#include "sim/supervisor/pending_signals.h"
#include "sim/supervisor/random_bytes.h"

namespace tenure::sim::supervisor {
namespace {

// Nothing tells the supervisor that a lock is free, so it tries this often.
constexpr Duration kLockRetryPeriod = std::chrono::milliseconds(1);

bool IsRandomDevice(const struct stat& file) {
  return S_ISCHR(file.st_mode) &&
         (file.st_rdev == makedev(1, 8) || file.st_rdev == makedev(1, 9));
}

// Only one thread runs, so no other sees the flag change.
long RunWithoutBlocking(Call& call, const Syscall& syscall) {
  const int fd = call.wait.files.front().fd.get();
  const int flags = fcntl(fd, F_GETFL);
  call.Check(fcntl(fd, F_SETFL, flags | O_NONBLOCK) == 0, "set O_NONBLOCK");
  const long result = call.RunInstead(syscall);
  call.Check(fcntl(fd, F_SETFL, flags) == 0, "clear O_NONBLOCK");
  return result;
}

Action AwaitWatchedInput(Call& call) {
  if (call.wait.files.empty() || call.FilesAreReady() || IsInterrupted(call)) {
    return kPass;
  }
  return call.TimedOut() ? Answer(-EAGAIN) : kHold;
}

std::vector<iovec> ReadVectors(Call& call, Address address, uint64_t count) {
  std::vector<iovec> vectors(std::min<uint64_t>(count, IOV_MAX));
  call.ReadBytes(address, vectors.data(), vectors.size() * sizeof(iovec));
  return vectors;
}

Action Read(Call& call) {
  if (call.first && IsRandomDevice(WatchIfBlocking(call, POLLIN))) {
    if (call.syscall.number == SYS_read) {
      return AnswerWithRandomBytes(call, call.Argument(1), call.Argument(2));
    }
    return call.Unsupported("readv of /dev/urandom");
  }
  const Action action = AwaitWatchedInput(call);
  if (action.kind != Action::Kind::kHold ||
      ReadPendingSignals(call.thread).all == 0) {
    return action;
  }
  // It may be a signalfd, which only its own process can poll.
  const long result = RunWithoutBlocking(call, call.syscall);
  return result == -EAGAIN ? kHold : Answer(result);
}

template <size_t kFlagsAt>
Action Receive(Call& call) {
  return (call.Int(kFlagsAt) & MSG_DONTWAIT) != 0 ? kPass : AwaitInput(call);
}

struct Piece {
  Address address = 0;
  size_t size = 0;
};

// What the call has yet to write.
std::vector<Piece> PiecesLeft(Call& call) {
  std::vector<iovec> vectors;
  if (call.syscall.number == SYS_writev) {
    vectors = ReadVectors(call, call.Argument(1), call.Argument(2));
  } else if (call.syscall.number == SYS_sendmsg) {
    const auto message = call.Read<msghdr>(call.Argument(1));
    vectors = ReadVectors(call, reinterpret_cast<Address>(message.msg_iov),
                          message.msg_iovlen);
  }
  std::vector<Piece> pieces;
  size_t to_skip = call.wait.bytes_written;
  const auto add = [&](Address address, size_t size) {
    const size_t skipped = std::min(to_skip, size);
    to_skip -= skipped;
    if (skipped < size) pieces.push_back({address + skipped, size - skipped});
  };
  if (call.syscall.number == SYS_write || call.syscall.number == SYS_sendto) {
    add(call.Argument(1), call.Argument(2));
  }
  for (const iovec& vector : vectors) {
    add(reinterpret_cast<Address>(vector.iov_base), vector.iov_len);
  }
  return pieces;
}

// A blocking write returns only when all of it is written, so it is made in as
// many parts as that takes. `flags` are those of a send.
Action WriteAll(Call& call, std::optional<uint64_t> flags) {
  if (call.first) WatchIfBlocking(call, POLLOUT);
  if (call.wait.files.empty()) return kPass;
  size_t& written = call.wait.bytes_written;
  std::vector<Piece> left = PiecesLeft(call);
  // POLLOUT promises this much room.
  if (written == 0 && left.size() == 1 && left[0].size <= PIPE_BUF &&
      call.FilesAreReady()) {
    return kPass;
  }
  long result = 0;
  do {
    result = RunWithoutBlocking(
        call, written == 0 ? call.syscall
                           : Syscall{flags ? SYS_sendto : SYS_write,
                                     {call.Argument(0), left[0].address,
                                      left[0].size, flags.value_or(0)}});
    written += std::max(result, 0L);
    left = PiecesLeft(call);
  } while (result > 0 && !left.empty());
  const bool interrupted = result == -EAGAIN && IsInterrupted(call);
  if (result == -EAGAIN && !interrupted && !call.TimedOut()) return kHold;
  if (written > 0) return Answer(static_cast<long>(written));
  return interrupted ? kPass : Answer(result);
}

Action Write(Call& call) { return WriteAll(call, std::nullopt); }

Action Send(Call& call) {
  const bool is_sendto = call.syscall.number == SYS_sendto;
  // With an address, one of a pair of datagram sockets could leave the run.
  const bool has_address =
      is_sendto ? call.Argument(4) != 0 && call.Int(5) != 0
                : call.Read<msghdr>(call.Argument(1)).msg_namelen != 0;
  if (has_address) {
    return call.Unsupported("a datagram with an address", ENETUNREACH);
  }
  const uint64_t flags = call.Argument(is_sendto ? 3 : 2);
  return (flags & MSG_DONTWAIT) != 0 ? kPass : WriteAll(call, flags);
}

Action RetryLock(Call& call, const Syscall& without_waiting) {
  const long result = call.RunInstead(without_waiting);
  if (result != -EAGAIN) return Answer(result);
  call.WaitAtMost(kLockRetryPeriod);
  return IsInterrupted(call) ? kPass : kHold;
}

Action Flock(Call& call) {
  if ((call.Int(1) & LOCK_NB) != 0) return kPass;
  return RetryLock(call, call.syscall.With(1, call.Int(1) | LOCK_NB));
}

Action LockRange(Call& call) {
  return RetryLock(
      call,
      call.syscall.With(1, call.Int(1) == F_SETLKW ? F_SETLK : F_OFD_SETLK));
}

// No fault loses what the kernel has been given, so waiting for the real disk
// would only slow the run.
Action Sync(Call& call) {
  const struct stat file = WatchIfBlocking(call, POLLOUT);
  // For anything else the call fails at once.
  call.on_plain_file = true;
  return S_ISREG(file.st_mode) || S_ISDIR(file.st_mode) ? Answer(0) : kPass;
}

}  // namespace

struct stat WatchIfBlocking(Call& call, short event) {
  struct stat file{};
  os::Fd fd = call.Duplicate(call.Int(0));
  if (!fd.valid()) return file;
  call.Check(fstat(fd.get(), &file) == 0, "look at a program's file");
  // So that the size of /proc, or a warm cache, cannot move the schedule.
  call.on_plain_file = S_ISREG(file.st_mode);
  if (call.on_plain_file || (fcntl(fd.get(), F_GETFL) & O_NONBLOCK) != 0) {
    return file;
  }
  if (S_ISSOCK(file.st_mode)) {
    timeval limit{};
    socklen_t size = sizeof limit;
    call.Check(getsockopt(fd.get(), SOL_SOCKET,
                          event == POLLIN ? SO_RCVTIMEO : SO_SNDTIMEO, &limit,
                          &size) == 0,
               "read a socket's timeout");
    if (ToDuration(limit) > Duration(0)) call.WaitAtMost(ToDuration(limit));
  }
  call.wait.files.push_back({std::move(fd), event});
  return file;
}

Action AwaitInput(Call& call) {
  if (call.first) WatchIfBlocking(call, POLLIN);
  return AwaitWatchedInput(call);
}

std::vector<Trap> FileCalls() {
  return {{SYS_read, Read},
          {SYS_write, Write},
          {SYS_readv, Read},
          {SYS_writev, Write},
          {SYS_recvfrom, Receive<3>},
          {SYS_recvmsg, Receive<2>},
          {SYS_sendto, Send},
          {SYS_sendmsg, Send},
          {SYS_fsync, Sync},
          {SYS_fdatasync, Sync},
          {SYS_flock, Flock},
          {SYS_fcntl, LockRange, {{1, F_SETLKW}}},
          {SYS_fcntl, LockRange, {{1, F_OFD_SETLKW}}}};
}

}  // namespace tenure::sim::supervisor
