// Files, sockets, certificates and processes for tests. All on this machine.

#ifndef TENURE_TESTS_LIB_KUBE_SANDBOX_H_
#define TENURE_TESTS_LIB_KUBE_SANDBOX_H_

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "lib/os/posix.h"
#include "lib/protocol.h"

struct ssl_ctx_st;

namespace tenure::testing {

// Whether `condition` comes true. The limit is generous: it is not a measure.
bool Eventually(const std::function<bool()>& condition,
                Duration limit = std::chrono::seconds(20));

class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  std::string Path(const std::string& name) const { return root_ + "/" + name; }
  // Replaces the file at once, as the kubelet does. It is executable. Returns
  // its path.
  std::string Write(const std::string& name, const std::string& text) const;
  // Empty if there is no such file.
  std::string Read(const std::string& name) const;

 private:
  std::string root_;
};

// Makes a FIFO at `path` that is full, and stays so while the result is kept.
os::Fd FullPipe(const std::string& path);

struct Listener {
  os::Fd socket;
  int port = 0;
};

Listener ListenOnLoopback();
os::Fd ConnectToLoopback(int port);
bool SendAll(int socket, const std::string& bytes);

// Self-signed, for 127.0.0.1 and api.test, and in the group system:masters.
struct Certificate {
  std::string pem;
  std::string key;
};

Certificate NewCertificate();
// The caller frees it.
ssl_ctx_st* NewServerContext(const Certificate& identity);

// A process, which is killed when this is destroyed.
class Child {
 public:
  // Both of its outputs are appended to `log`. `variables` are NAME=value.
  Child(std::vector<std::string> words, const std::string& log,
        std::vector<std::string> variables = {});
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  pid_t pid() const { return pid_; }
  void Signal(int signal) const;
  bool Running();
  // The status as a shell reports it, or -1 if it does not end.
  int Wait();

 private:
  pid_t pid_;
  std::optional<int> status_;
};

// The fields of /proc/PID/stat after the name: state, parent, and so on. Empty
// if there is no such process.
std::vector<std::string> ProcessStat(pid_t pid);
std::vector<pid_t> ChildrenOf(pid_t pid);

}  // namespace tenure::testing

#endif  // TENURE_TESTS_LIB_KUBE_SANDBOX_H_
