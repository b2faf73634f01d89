// Candidate processes that compete for one Lease on the shared cluster, each
// behind a proxy of its own.

#ifndef TENURE_TESTS_REAL_FLEET_H_
#define TENURE_TESTS_REAL_FLEET_H_

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tests/lib/kube/sandbox.h"
#include "tests/real/proxy.h"
#include "tests/real/work_log.h"

namespace tenure::testing {

struct FleetOptions {
  std::string lease;
  // Run the work under `tenure exec`, and not on the library.
  bool exec = false;
  int size = 3;
  std::chrono::milliseconds lease_duration{2000};
  std::chrono::milliseconds renew_deadline{1500};
  std::chrono::milliseconds retry_period{300};
  // More flags for `tenure exec`. Each process is in the pod LEASE-NUMBER.
  std::vector<std::string> flags;
  // Run `tenure-exec` in its place.
  bool small_program = false;
};

class Fleet {
 public:
  explicit Fleet(FleetOptions options);
  // Prints what the candidates logged, if the test has failed.
  ~Fleet();

  const FleetOptions& options() const { return options_; }
  WorkLog& log() { return log_; }
  Child& process(int worker) { return *processes_[worker]; }
  Proxy& proxy(int worker) { return *proxies_[worker]; }
  std::string Output(int worker) const;

  // Starts it, or starts it again, and waits until it has seen the Lease.
  void Start(int worker);
  // Gives the candidates a new token, revokes the old one and returns it.
  std::string RotateToken();

  // The stint that is taking steps now. Nothing if none does in good time.
  std::optional<Stint> AwaitWork();
  // The stint that follows `stint`.
  std::optional<Stint> AwaitSuccessor(const Stint& stint);

 private:
  Duration Patience() const;

  const FleetOptions options_;
  TempDir dir_;
  WorkLog log_;
  int tokens_issued_ = 0;
  std::vector<std::unique_ptr<Proxy>> proxies_;
  std::vector<std::unique_ptr<Child>> processes_;
};

// A whole number from the environment, which sets how long a test runs.
int Setting(const char* name, int otherwise);

double Seconds(Duration duration);
double Median(std::vector<double> values);

}  // namespace tenure::testing

#endif  // TENURE_TESTS_REAL_FLEET_H_
