// A candidate's command and everything it starts, treated as a container is.
//
// A keeper process stands between `tenure` and the command. It adopts the
// command's orphans, and kills them all when the command ends or when `tenure`
// does, even by KILL.

#ifndef TENURE_MODEL_HOSTS_CHILD_H_
#define TENURE_MODEL_HOSTS_CHILD_H_

#include <sys/types.h>

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/os/posix.h"

namespace tenure::model {

// The rest of a longer line is dropped.
inline constexpr size_t kMaxLineBytes = 16384;

using Variables = std::map<std::string, std::string>;

class Child {
 public:
  // `command[0]` is a path. Call it only while the process has one thread.
  static absl::StatusOr<std::unique_ptr<Child>> Start(
      const std::vector<std::string>& command, const Variables& variables);

  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  // Returns once every process is dead.
  ~Child();

  // Sends TERM to the command alone, as the kubelet does.
  void Terminate() const;
  // Stops or continues every process.
  void SetFrozen(bool frozen) const;

  // Readable when there is output, or the command has ended.
  int fd() const { return output_.get(); }
  // The new lines of both its outputs. Does not block.
  std::vector<std::string> ReadLines();
  // Set once ReadLines has returned the last line: 128 + N for signal N.
  std::optional<int> status() const { return status_; }

 private:
  Child(pid_t keeper, os::Fd orders, os::Fd output)
      : keeper_(keeper),
        orders_(std::move(orders)),
        output_(std::move(output)) {}

  void Order(int signal) const;
  void Collect();

  const pid_t keeper_;
  os::Fd orders_;
  const os::Fd output_;
  std::string line_;
  std::optional<int> status_;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_HOSTS_CHILD_H_
