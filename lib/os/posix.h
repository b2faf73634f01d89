// The clocks, descriptors and files that Tenure takes from Linux.

#ifndef TENURE_LIB_OS_POSIX_H_
#define TENURE_LIB_OS_POSIX_H_

#include <poll.h>

#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/protocol.h"

namespace tenure::os {

// CLOCK_BOOTTIME. CLOCK_MONOTONIC stands still during suspend, so a leader that
// used it would wake up believing in a term that its rivals saw expire.
MonoTime MonoNow();
Now ReadClocks();

// A timeout for poll(): milliseconds until `time`, rounded up; -1 for kNever.
int PollTimeout(MonoTime time);
// A poll that does not wait. Returns how many are ready, or -1 with errno.
int PollNow(std::vector<pollfd>& fds);

// Owns a file descriptor.
class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd() { Close(); }

  int get() const { return fd_; }
  bool valid() const { return fd_ >= 0; }
  void Close();

 private:
  int fd_ = -1;
};

struct Pipe {
  // Both ends close on exec. `flags` are pipe2's. False, with errno, on
  // failure.
  bool Open(int flags = 0);

  Fd read_end;
  Fd write_end;
};

// Lets any thread wake one that polls `fd()`.
class Notifier {
 public:
  Notifier();

  int fd() const { return fd_.get(); }
  void Notify() const;
  void Clear() const;

 private:
  Fd fd_;
};

// Makes `fd()` readable at a time on MonoNow's clock, even across a suspend.
class Alarm {
 public:
  Alarm();

  int fd() const { return fd_.get(); }
  // Replaces the earlier setting, and forgets that it went off.
  void Set(MonoTime time) const;

 private:
  Fd fd_;
};

// Keeps the program's signal handlers, and SIGPIPE, off the calling thread.
void BlockAllSignals();

// What errno says, as text.
std::string ErrnoText(int error);

// The null-terminated array that exec takes. It points into `words`.
std::vector<char*> CStrings(std::vector<std::string>& words);

// Empty when unset.
std::string Environment(const char* name);

// The executable file that `name` means to a shell.
absl::StatusOr<std::string> FindProgram(const std::string& name);

// Reads a configuration file. Errors name it; NotFound means it is absent.
absl::StatusOr<std::string> ReadFile(const std::string& path);

// $TMPDIR or /tmp, as an absolute path.
std::string TemporaryDirectory();
// Removes a folder and all that is in it, read-only folders too.
void RemoveTree(const std::string& path);

// These two return false, with errno, on failure.
bool WriteAll(int fd, const std::string& bytes);
// A reader sees the old file or all of the new one, which keeps the old one's
// permissions. `durable` also waits for the disk.
bool ReplaceFile(const std::string& path, const std::string& bytes,
                 bool durable);

}  // namespace tenure::os

#endif  // TENURE_LIB_OS_POSIX_H_
