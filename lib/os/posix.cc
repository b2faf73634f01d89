#include "lib/os/posix.h"

#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <limits>
#include <system_error>

#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace tenure::os {
namespace {

bool IsProgram(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored) &&
         access(path.c_str(), X_OK) == 0;
}

}  // namespace

MonoTime MonoNow() {
  timespec now{};
  clock_gettime(CLOCK_BOOTTIME, &now);
  return MonoTime(std::chrono::seconds(now.tv_sec) + Duration(now.tv_nsec));
}

Now ReadClocks() {
  return {MonoNow(), std::chrono::floor<std::chrono::microseconds>(
                         std::chrono::system_clock::now())};
}

int PollTimeout(MonoTime time) {
  if (time == kNever) return -1;
  const auto left =
      std::chrono::ceil<std::chrono::milliseconds>(time - MonoNow());
  return static_cast<int>(
      std::clamp<int64_t>(left.count(), 0, std::numeric_limits<int>::max()));
}

int PollNow(std::vector<pollfd>& fds) {
  int ready = 0;
  do {
    ready = poll(fds.data(), fds.size(), 0);
  } while (ready < 0 && errno == EINTR);
  return ready;
}

void Fd::Close() {
  if (valid()) close(std::exchange(fd_, -1));
}

bool Pipe::Open(int flags) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC | flags) != 0) return false;
  read_end = Fd(ends[0]);
  write_end = Fd(ends[1]);
  return true;
}

Notifier::Notifier() : fd_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {}

void Notifier::Notify() const { eventfd_write(fd(), 1); }

void Notifier::Clear() const {
  eventfd_t count = 0;
  eventfd_read(fd(), &count);
}

Alarm::Alarm() : fd_(timerfd_create(CLOCK_BOOTTIME, TFD_CLOEXEC)) {}

void Alarm::Set(MonoTime time) const {
  itimerspec setting{};
  if (time != kNever) {
    // Zero would disarm it.
    const Duration since_boot = std::max(time.time_since_epoch(), Duration(1));
    setting.it_value = {since_boot / std::chrono::seconds(1),
                        (since_boot % std::chrono::seconds(1)).count()};
  }
  timerfd_settime(fd(), TFD_TIMER_ABSTIME, &setting, nullptr);
}

void BlockAllSignals() {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
}

std::string ErrnoText(int error) {
  return std::generic_category().message(error);
}

std::vector<char*> CStrings(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::string Environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

absl::StatusOr<std::string> FindProgram(const std::string& name) {
  if (absl::StrContains(name, '/')) {
    if (IsProgram(name)) return name;
    return absl::NotFoundError(name + " is not an executable file");
  }
  const std::string path = Environment("PATH");
  for (const absl::string_view directory :
       absl::StrSplit(path.empty() ? "/bin:/usr/bin" : path.c_str(), ':')) {
    std::string file =
        absl::StrCat(directory.empty() ? "." : directory, "/", name);
    if (IsProgram(file)) return file;
  }
  return absl::NotFoundError(absl::StrCat("\"", name, "\" is not on PATH"));
}

absl::StatusOr<std::string> ReadFile(const std::string& path) {
  constexpr size_t kMaxBytes = size_t{16} << 20;
  const auto failure = [&path](int error) {
    return absl::Status(error == ENOENT ? absl::StatusCode::kNotFound
                                        : absl::StatusCode::kInvalidArgument,
                        absl::StrCat(path, ": ", ErrnoText(error)));
  };
  const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.valid()) return failure(errno);
  std::string text;
  std::array<char, 4096> buffer;
  while (text.size() <= kMaxBytes) {
    const ssize_t count = read(file.get(), buffer.data(), buffer.size());
    if (count == 0) return text;
    if (count > 0) {
      text.append(buffer.data(), count);
    } else if (errno != EINTR) {
      return failure(errno);
    }
  }
  return failure(EFBIG);
}

std::string TemporaryDirectory() {
  const std::string chosen = Environment("TMPDIR");
  std::error_code ignored;
  return std::filesystem::absolute(chosen.empty() ? "/tmp" : chosen, ignored);
}

void RemoveTree(const std::string& path) {
  namespace fs = std::filesystem;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(path, error), end;
       !error && entry != end; entry.increment(error)) {
    if (entry->symlink_status(error).type() == fs::file_type::directory) {
      chmod(entry->path().c_str(), S_IRWXU);
    }
  }
  fs::remove_all(path, error);
}

bool WriteAll(int fd, const std::string& bytes) {
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t count = write(fd, bytes.data() + done, bytes.size() - done);
    if (count < 0 && errno != EINTR) return false;
    done += std::max<ssize_t>(count, 0);
  }
  return true;
}

bool ReplaceFile(const std::string& path, const std::string& bytes,
                 bool durable) {
  const std::string draft = absl::StrCat(path, ".", getpid(), ".part");
  const Fd file(
      open(draft.c_str(), O_WRONLY | O_CLOEXEC | O_CREAT | O_EXCL, 0666));
  if (!file.valid()) return false;
  if (struct stat old{}; stat(path.c_str(), &old) == 0) {
    fchmod(file.get(), old.st_mode & 0777);
  }
  if (WriteAll(file.get(), bytes) && (!durable || fsync(file.get()) == 0) &&
      std::rename(draft.c_str(), path.c_str()) == 0) {
    return true;
  }
  const int cause = errno;
  unlink(draft.c_str());
  errno = cause;
  return false;
}

}  // namespace tenure::os
