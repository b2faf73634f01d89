// Leader election on a Kubernetes Lease. docs/library.md is the manual.
//
//   auto elector = tenure::LeaderElector::Start({
//       .lease = "shop/billing",
//       .on_start = [](const tenure::Term& term) {
//         while (term.valid()) BillOneCustomer(term.fencing_token());
//       },
//   });
//   if (!elector.ok()) return Fail(elector.status());
//   (*elector)->Wait();
//
// This header, and those that it includes, name each other by relative paths,
// so that a user's own lib/ cannot take their place.

#ifndef TENURE_LIB_ELECTOR_LEADER_ELECTOR_H_
#define TENURE_LIB_ELECTOR_LEADER_ELECTOR_H_

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "../kube/config_source.h"
#include "../probe.h"
#include "../protocol.h"
#include "../timings.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "gate.h"
#include "term.h"

namespace tenure {

// No callback runs on the thread that renews the Lease, so however slow it is,
// it delays neither a renewal nor the end of a term. None may throw.
struct ElectorOptions {
  // `NAMESPACE/NAME`, or `NAME` in the namespace of the pod or the context.
  std::string lease;
  // Default: the host name. It need not be unique: a random suffix is added.
  std::string identity;
  // Default: $KUBECONFIG, or the pod's service account, or ~/.kube/config.
  kube::ConfigSource cluster;
  Timings timings;

  // Give the Lease back at shutdown, so that a rival need not wait it out.
  bool release_on_shutdown = true;
  // After a term is lost: compete again, or else finish.
  bool rejoin = true;

  // The work, on a thread of its own. It should return soon after the term
  // stops being valid. To return sooner is to give up the Lease, so work that
  // runs on other threads ends this with `term.Wait()`.
  std::function<void(const Term&)> on_start;

  // Optional. Called exactly once for each on_start, when that must end, on
  // another thread: the place to interrupt on_start. The Lease is released, and
  // the next term sought, only when both have returned.
  std::function<void(StopReason)> on_stop;

  // Optional. Told each new holderIdentity, or "" when there is none.
  std::function<void(const std::string&)> on_new_leader;

  // Takes one line, which never holds a token or a control character. Default:
  // standard error, whose reader is never waited for.
  std::function<void(const std::string&)> log;

  // At the deadline, pause the work in place of ending it, and resume it if
  // nobody else has held the Lease meanwhile. The work must wait at a Gate.
  // on_stop is then called only when the work must end for good.
  bool pause = false;
  // Optional. Called in turn, on the thread that calls on_stop.
  std::function<void()> on_pause;
  std::function<void()> on_resume;

  // Optional. `KEY=VALUE`: a label to keep on the leader's pod, and off every
  // other pod of its namespace.
  std::string leader_label;
  // This process's pod, as `NAMESPACE/NAME`, or `NAME` in the Lease's
  // namespace. Default: $POD_NAME, or the host name.
  std::string pod;
  // Record an Event on the Lease whenever this process becomes the leader.
  bool events = false;
};

// Since the elector started.
struct ElectorCounters {
  uint64_t terms = 0;
  // Terms that ended against its will: see IsLoss.
  uint64_t losses = 0;
  uint64_t renewals = 0;
  uint64_t requests = 0;
  uint64_t failed_requests = 0;
  uint64_t watch_events = 0;
  uint64_t leader_changes = 0;
  // How often the core took each of the rare paths in kProbeNames.
  std::array<uint64_t, kProbeNames.size()> rare_paths{};
  uint64_t pauses = 0;
  uint64_t resumes = 0;
};

// Every method is safe from any thread. Callbacks may call all but Wait and the
// destructor.
class LeaderElector {
 public:
  // Checks the options, reads the credential files and starts competing in the
  // background. Trouble with the server or with a credential plugin is not an
  // error here: it is retried for ever, logged, and shown by health().
  static absl::StatusOr<std::unique_ptr<LeaderElector>> Start(
      ElectorOptions options);

  // Shuts down and waits.
  virtual ~LeaderElector() = default;

  // Ends the current term, if any, and lets the others go first.
  virtual void Resign() = 0;
  // Ends the current term, if any, and stops competing. Does not block.
  virtual void Shutdown() = 0;
  // Blocks until the elector has finished: after Shutdown, or after a loss if
  // `rejoin` is off. The work is gone by then.
  virtual void Wait() = 0;

  // `NAMESPACE/NAME`.
  virtual std::string lease() const = 0;
  // This candidate's holderIdentity.
  virtual std::string identity() const = 0;
  // The holderIdentity last seen, or "". It may be out of date: only a Term
  // says whether this process may act.
  virtual std::string leader() const = 0;
  virtual bool leading() const = 0;

  // Not OK, with what to fix, while this candidate could not lead, or while its
  // work has outlived Term::stop_by. That is not reported during a pause.
  virtual absl::Status health() const = 0;
  virtual ElectorCounters counters() const = 0;
};

}  // namespace tenure

#endif  // TENURE_LIB_ELECTOR_LEADER_ELECTOR_H_
