#include "lib/kube/log.h"

#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "absl/strings/str_cat.h"
#include "lib/os/posix.h"
#include "lib/os/printable.h"

namespace tenure::kube {
namespace {

constexpr size_t kMaxQueuedBytes = size_t{256} << 10;
// A reader that is merely busy makes room in this time.
constexpr Duration kStallTime = std::chrono::milliseconds(100);
// Covers a write that hangs although poll() says there is room, as on a disk.
constexpr Duration kMaxFlushTime = std::chrono::seconds(1);

bool AwaitRoom(int timeout_ms) {
  pollfd output{STDERR_FILENO, POLLOUT};
  return poll(&output, 1, timeout_ms) == 1;
}

// Not through stdio, whose lock a blocked write would keep from exit().
void WriteAll(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(STDERR_FILENO, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(count);
    } else if (errno == EAGAIN) {
      // A process that shares the descriptor has made it non-blocking.
      AwaitRoom(-1);
    } else if (errno != EINTR) {
      return;
    }
  }
}

// Its thread exists only while there is something to write, and is never
// joined, since it may be blocked for good.
class OutputQueue {
 public:
  static OutputQueue& Get() {
    static auto* const queue = new OutputQueue();
    return *queue;
  }

  void Push(std::string bytes) {
    const std::lock_guard lock(mutex_);
    while (!queue_.empty() && size_ + bytes.size() > kMaxQueuedBytes) Pop();
    size_ += bytes.size();
    queue_.push_back(std::move(bytes));
    if (writing_) return;
    try {
      std::thread([this] { Drain(); }).detach();
      writing_ = true;
    } catch (const std::system_error&) {
      // The pod is at its limit of processes. The next line tries again.
      return;
    }
  }

  // Returns whether everything has been written.
  bool AwaitEmpty(Duration limit) {
    std::unique_lock lock(mutex_);
    return emptied_.wait_for(lock, limit, [this] { return !writing_; });
  }

 private:
  std::string Pop() {
    std::string bytes = std::move(queue_.front());
    queue_.pop_front();
    size_ -= bytes.size();
    return bytes;
  }

  void Drain() {
    os::BlockAllSignals();
    std::unique_lock lock(mutex_);
    while (!queue_.empty()) {
      const std::string bytes = Pop();
      lock.unlock();
      WriteAll(bytes);
      lock.lock();
    }
    writing_ = false;
    emptied_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable emptied_;
  std::deque<std::string> queue_;
  size_t size_ = 0;
  bool writing_ = false;
};

}  // namespace

std::string EscapeControls(std::string_view text) {
  return os::ReplaceControls(std::string(text), [](const std::string& bytes) {
    std::string escaped;
    for (const unsigned char byte : bytes) {
      absl::StrAppend(&escaped, "\\x", absl::Hex(byte, absl::kZeroPad2));
    }
    return escaped;
  });
}

void WriteToStandardError(std::string bytes) {
  OutputQueue::Get().Push(std::move(bytes));
}

void LogToStandardError(const std::string& line) {
  WriteToStandardError(absl::StrCat("tenure: ", EscapeControls(line), "\n"));
}

void FlushStandardError() {
  const MonoTime deadline = os::MonoNow() + kMaxFlushTime;
  while (!OutputQueue::Get().AwaitEmpty(kStallTime)) {
    if (!AwaitRoom(0) || os::MonoNow() >= deadline) return;
  }
}

}  // namespace tenure::kube
