// Electors on a mock server, with a record of their callbacks.

#ifndef TENURE_TESTS_LIB_ELECTOR_ELECTOR_FIXTURE_H_
#define TENURE_TESTS_LIB_ELECTOR_ELECTOR_FIXTURE_H_

#include <algorithm>
#include <atomic>
#include <chrono>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "gtest/gtest.h"
#include "lib/elector/leader_elector.h"
#include "tests/lib/kube/mock_server.h"
#include "tests/lib/kube/sandbox.h"

namespace tenure {

// What callbacks were given, in order.
template <typename T>
class Record {
 public:
  void Add(const T& item) {
    const std::lock_guard lock(mutex_);
    items_.push_back(item);
  }
  std::vector<T> all() const {
    const std::lock_guard lock(mutex_);
    return items_;
  }
  // Waits for it.
  T at(size_t index) const {
    testing::Eventually([&] { return all().size() > index; });
    return all().at(index);
  }

 private:
  mutable std::mutex mutex_;
  std::vector<T> items_;
};

class LeaderElectorTest : public ::testing::Test {
 protected:
  void TearDown() override {
    Unblock();
    electors_.clear();
    // The server outlives what a script refers to, and a request may come late.
    server_.SetScript(nullptr);
  }

  LeaderElector& Start() {
    electors_.push_back(LeaderElector::Start(options_).value());
    return *electors_.back();
  }

  void Unblock() {
    unblocked_ = true;
    unblocked_.notify_all();
  }

  void AnswerAllWith(const std::string& bytes) {
    server_.SetScript([bytes](const testing::MockRequest&) { return bytes; });
  }

  static bool Renews(const LeaderElector& elector, uint64_t times) {
    const uint64_t goal = elector.counters().renewals + times;
    return testing::Eventually(
        [&] { return elector.counters().renewals >= goal; });
  }

  static bool Healthy(const LeaderElector& elector) {
    return testing::Eventually([&] { return elector.health().ok(); });
  }

  void AnswerDryRunsWith(const std::string& bytes) {
    server_.SetScript([bytes](const testing::MockRequest& request) {
      return request.is_dry_run() ? std::optional(bytes) : std::nullopt;
    });
  }

  int DryRuns() const {
    return std::ranges::count_if(server_.requests(),
                                 &testing::MockRequest::is_dry_run);
  }

  static bool Reports(const LeaderElector& elector, const char* text) {
    return testing::Eventually(
        [&] { return absl::StrContains(elector.health().message(), text); });
  }

  testing::TempDir dir_;
  testing::MockServer server_;
  Record<Term> terms_;
  Record<StopReason> stops_;
  Record<std::string> leaders_;
  Record<std::string> log_;
  std::atomic<bool> unblocked_ = false;
  ElectorOptions options_{
      .lease = "lock",
      .identity = "me",
      .cluster = {.kubeconfig = dir_.Write("config", server_.Kubeconfig())},
      .timings = {.lease_duration = std::chrono::seconds(2),
                  .renew_deadline = std::chrono::milliseconds(1500),
                  .retry_period = std::chrono::milliseconds(50),
                  .missing_lease_wait = Duration(0)},
      .on_start =
          [this](const Term& term) {
            terms_.Add(term);
            term.Wait();
          },
      .on_stop = [this](StopReason reason) { stops_.Add(reason); },
      .on_new_leader = [this](const std::string& name) { leaders_.Add(name); },
      .log = [this](const std::string& line) { log_.Add(line); }};
  std::vector<std::unique_ptr<LeaderElector>> electors_;
};

}  // namespace tenure

#endif  // TENURE_TESTS_LIB_ELECTOR_ELECTOR_FIXTURE_H_
