// A candidate's command and everything it starts, treated as a container is.

#ifndef TENURE_MODEL_HOSTS_CHILD_H_
#define TENURE_MODEL_HOSTS_CHILD_H_

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/os/posix.h"
#include "model/hosts/pod.h"

namespace tenure::model {

// The rest of a longer line is dropped.
inline constexpr size_t kMaxLineBytes = 16384;

using Variables = std::map<std::string, std::string>;

class Child {
 public:
  // `output` does not block, and ends when every process has.
  explicit Child(os::Fd output) : output_(std::move(output)) {}
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  // Returns once every process is dead.
  virtual ~Child() = default;

  // Sends TERM to the command alone, as the kubelet does.
  virtual void Terminate() = 0;
  // Stops or continues every process.
  virtual void SetFrozen(bool frozen) = 0;

  // Readable when there is output, or the command has ended.
  int fd() const { return output_.get(); }
  // The new lines of both its outputs. Does not block.
  std::vector<std::string> ReadLines();
  uint64_t bytes_read() const { return bytes_read_; }
  // Set once ReadLines has returned the last line: 128 + N for signal N.
  std::optional<int> status() const { return status_; }

 private:
  // Called once, when the output has ended. Returns the status.
  virtual int Collect() = 0;

  const os::Fd output_;
  std::string line_;
  uint64_t bytes_read_ = 0;
  std::optional<int> status_;
};

// Where one candidate's program runs: in real time, or in virtual time.
class Launcher {
 public:
  struct Listener {
    // It does not block.
    os::Fd fd;
    // At which the program reaches it, on 127.0.0.1.
    int port = 0;
  };

  virtual ~Launcher() = default;

  virtual absl::StatusOr<Listener> Listen() = 0;
  // `command[0]` is a path. Call it only while the process has one thread.
  virtual absl::StatusOr<std::unique_ptr<Child>> Start(
      const std::vector<std::string>& command, const Variables& variables,
      const std::optional<Pod>& pod) = 0;
  virtual void SetClock(int64_t rate_ppm, std::chrono::microseconds step) = 0;
  // How much one start of the program may print.
  virtual uint64_t max_output_bytes() const = 0;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_HOSTS_CHILD_H_
