// Runs the elector core against a real clock and a real API server.

#ifndef TENURE_LIB_KUBE_DRIVER_H_
#define TENURE_LIB_KUBE_DRIVER_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "lib/core/elector_core.h"
#include "lib/kube/dry_run.h"
#include "lib/kube/lease_client.h"
#include "lib/os/posix.h"
#include "lib/protocol.h"
#include "lib/timings.h"

namespace tenure::kube {

// Takes inputs for the core from any thread. Posting never blocks.
class Mailbox {
 public:
  enum Input : uint8_t {
    kShutdown = 1,
    kResign = 2,
    kWorkProgress = 4,
    kWorkStopped = 8,
  };

  void Post(Input input) {
    if ((pending_.fetch_or(input) & input) == 0) bell_.Notify();
  }
  unsigned Take() {
    bell_.Clear();
    return pending_.exchange(0);
  }
  int fd() const { return bell_.fd(); }

 private:
  std::atomic<unsigned> pending_ = 0;
  os::Notifier bell_;
};

// Called on the driver's thread, so no method may block.
class DriverListener {
 public:
  virtual ~DriverListener() = default;

  // As in Sink. `uid` is the Lease's.
  virtual void StartWork(Version token, TermLimits limits,
                         const std::string& uid) = 0;
  virtual void ExtendTerm(TermLimits limits) = 0;
  virtual void StopWork(StopReason reason) = 0;
  virtual void PauseWork() = 0;
  virtual void ResumeWork(TermLimits limits) = 0;
  virtual void Reach(Probe probe) = 0;

  virtual void OnSent() = 0;
  virtual void OnArrival(const Arrival& arrival) = 0;
  virtual void OnDryRunSent() = 0;
  // `problem` says what to fix if the permission was refused.
  virtual void OnDryRunEnded(Permission permission,
                             const absl::Status& problem) = 0;
  // `holder` is the holderIdentity, or empty.
  virtual void OnHolderChanged(const std::string& holder) = 0;
  // This candidate has claimed a new Lease, and must now wait before it leads.
  virtual void OnLeaseCreated() = 0;
};

// Does what the core asks, and decides nothing about the election itself.
class Driver final : private Sink {
 public:
  // `mailbox` and `listener` must outlive it.
  Driver(std::unique_ptr<LeaseClient> client, const SafeTimings& timings,
         core::Policy policy, Mailbox& mailbox, DriverListener& listener);

  // Not OK if the process had no descriptors to spare.
  absl::Status status() const;
  // This candidate's holderIdentity.
  const std::string& holder_identity() const { return holder_identity_; }

  // Returns when the core has finished, or at a shutdown before it has started.
  void Run();

 private:
  void Send(const Request& request) override;
  void Cancel(RequestId id) override { client_->Cancel(id); }
  void Close(ConnectionId connection) override { client_->Close(connection); }
  void WakeAt(MonoTime time) override { wake_at_ = time; }
  void StartWork(Version token, TermLimits limits) override;
  void ExtendTerm(TermLimits limits) override { listener_.ExtendTerm(limits); }
  void StopWork(StopReason reason) override { listener_.StopWork(reason); }
  void PauseWork() override { listener_.PauseWork(); }
  void ResumeWork(TermLimits limits) override { listener_.ResumeWork(limits); }
  void Finish() override { finished_ = true; }
  void Reach(Probe probe) override { listener_.Reach(probe); }

  // False if told to shut down first.
  bool AwaitCredentials();
  void DeliverMail();
  void DeliverArrivals();
  void ReportHolder();
  void NoteLease(const Arrival& arrival);
  void AdvanceDryRun();
  void EndDryRun(const Outcome& outcome);

  const std::unique_ptr<LeaseClient> client_;
  Mailbox& mailbox_;
  DriverListener& listener_;
  const Holder me_;
  const std::string holder_identity_;
  core::ElectorCore core_;
  DryRunSchedule dry_run_;
  os::Alarm alarm_;
  MonoTime wake_at_ = kNever;
  // As last seen. Nothing if it is missing.
  std::optional<Lease> lease_;
  Holder reported_holder_;
  bool finished_ = false;
};

}  // namespace tenure::kube

#endif  // TENURE_LIB_KUBE_DRIVER_H_
