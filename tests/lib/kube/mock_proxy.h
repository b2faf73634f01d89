// A proxy on loopback. Whatever it is asked for, it connects to one port on
// loopback, and it serves one connection at a time.

#ifndef TENURE_TESTS_LIB_KUBE_MOCK_PROXY_H_
#define TENURE_TESTS_LIB_KUBE_MOCK_PROXY_H_

#include <atomic>
#include <mutex>
#include <string>
#include <thread>

#include "tests/lib/kube/sandbox.h"

namespace tenure::testing {

class MockProxy {
 public:
  // `scheme` is http, https or socks5. An https proxy shows `certificate`, and
  // asks the client for one if `wants_certificate`.
  MockProxy(std::string scheme, int upstream_port,
            const Certificate& certificate, bool wants_certificate = false);
  ~MockProxy();

  // `credentials` are `USER:PASSWORD@`.
  std::string Url(const std::string& credentials = "") const;
  // The head of the last CONNECT, or the name that SOCKS was asked for.
  std::string asked() const;

 private:
  void Serve(int client);

  const std::string scheme_;
  const int upstream_port_;
  const Listener listener_ = ListenOnLoopback();
  ssl_ctx_st* const context_;
  mutable std::mutex mutex_;
  std::string asked_;
  std::atomic<bool> stopping_ = false;
  std::thread thread_;
};

}  // namespace tenure::testing

#endif  // TENURE_TESTS_LIB_KUBE_MOCK_PROXY_H_
