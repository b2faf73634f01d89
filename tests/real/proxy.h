// A TCP proxy on loopback that can go silent, as a network does.

#ifndef TENURE_TESTS_REAL_PROXY_H_
#define TENURE_TESTS_REAL_PROXY_H_

#include <atomic>
#include <thread>

#include "tests/lib/kube/sandbox.h"

namespace tenure::testing {

class Proxy {
 public:
  explicit Proxy(int upstream_port);
  ~Proxy();

  int port() const { return listener_.port; }

  // Holds every byte, on old connections and new, and delivers it on healing.
  void SetBlackhole(bool on);
  // The connections that exist swallow everything from now on. New ones work.
  void KillConnections() { dead_below_ = accepted_.load(); }

  int accepted() const { return accepted_; }
  int open() const { return open_; }

 private:
  void Run();

  const int upstream_port_;
  const Listener listener_ = ListenOnLoopback();
  os::Notifier changed_;
  std::atomic<bool> stopping_ = false;
  std::atomic<bool> blackhole_ = false;
  std::atomic<int> accepted_ = 0;
  std::atomic<int> open_ = 0;
  std::atomic<int> dead_below_ = 0;
  std::thread thread_;
};

}  // namespace tenure::testing

#endif  // TENURE_TESTS_REAL_PROXY_H_
