#include "lib/kube/log.h"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <mutex>
#include <string>
#include <string_view>
#include <system_error>
#include <thread>
#include <utility>

#include "absl/strings/str_cat.h"
#include "lib/kube/posix.h"

namespace tenure::kube {
namespace {

constexpr size_t kMaxQueuedBytes = size_t{256} << 10;
// A reader that is merely busy makes room in this time.
constexpr Duration kStallTime = std::chrono::milliseconds(100);
// Covers a write that hangs although poll() says there is room, as on a disk.
constexpr Duration kMaxFlushTime = std::chrono::seconds(1);

// The UTF-8 sequences of one length, by their first byte.
struct Encoding {
  unsigned char first_min;
  unsigned char first_max;
  size_t length;
  // Below it lie the controls, or what a shorter sequence could have said.
  char32_t min_printable;
};
constexpr std::array<Encoding, 3> kMultiByteEncodings = {
    {{0xc0, 0xdf, 2, 0xa0}, {0xe0, 0xef, 3, 0x800}, {0xf0, 0xf4, 4, 0x10000}}};

// The length of the printable character that starts `text`, or zero.
size_t PrintableLength(std::string_view text) {
  const auto first = static_cast<unsigned char>(text.front());
  if (first >= ' ' && first <= '~') return 1;
  for (const Encoding& encoding : kMultiByteEncodings) {
    if (first < encoding.first_min || first > encoding.first_max) continue;
    if (text.size() < encoding.length) return 0;
    char32_t code = first - encoding.first_min;
    for (const unsigned char next : text.substr(1, encoding.length - 1)) {
      if ((next & 0xc0) != 0x80) return 0;
      code = code << 6 | (next & 0x3f);
    }
    const bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
    if (is_surrogate || code > 0x10ffff) return 0;
    return code >= encoding.min_printable ? encoding.length : 0;
  }
  return 0;
}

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
    BlockAllSignals();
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
  std::string escaped;
  while (!text.empty()) {
    if (const size_t length = PrintableLength(text); length > 0) {
      escaped.append(text.substr(0, length));
      text.remove_prefix(length);
    } else {
      const auto byte = static_cast<unsigned char>(text.front());
      absl::StrAppend(&escaped, "\\x", absl::Hex(byte, absl::kZeroPad2));
      text.remove_prefix(1);
    }
  }
  return escaped;
}

void WriteToStandardError(std::string bytes) {
  OutputQueue::Get().Push(std::move(bytes));
}

void LogToStandardError(const std::string& line) {
  WriteToStandardError(absl::StrCat("tenure: ", EscapeControls(line), "\n"));
}

void FlushStandardError() {
  const MonoTime deadline = MonoNow() + kMaxFlushTime;
  while (!OutputQueue::Get().AwaitEmpty(kStallTime)) {
    if (!AwaitRoom(0) || MonoNow() >= deadline) return;
  }
}

}  // namespace tenure::kube
