#include "model/evidence/known_causes.h"

#include <algorithm>

#include "lib/os/check.h"

namespace tenure::evidence {
namespace {

constexpr char kRideItOut[] =
    "To ride out such an outage, raise the renew deadline and the lease; "
    "`tenure tune --outage=D` gives timings.";

std::vector<KnownCause> Faults() {
  return {
      {"no_answer",
       "Requests for the lock got no answer before they timed out.",
       std::string("Look at the network and at the API server's latency. A "
                   "request timeout of half the deadline or less leaves time "
                   "for a second try. ") +
           kRideItOut,
       "A partition, a dead connection, a stalled server and a lost reply all "
       "leave these lines, and so can a server that keeps sending Retry-After. "
       "Other clients' logs or the audit log can tell them "
       "apart.",
       {"partition", "hold", "dead_connection", "drop_reply", "delay"}},
      {"dead_connection",
       "The HTTP/2 connection had died, and was used until its health check "
       "noticed, which takes 45s.",
       "Lower HTTP2_READ_IDLE_TIMEOUT_SECONDS and HTTP2_PING_TIMEOUT_SECONDS, "
       "or have the balancer reset the connections of a server that is gone.",
       "A partition of that length looks the same.",
       {"dead_connection", "partition"}},
      {"server_timeout",
       "The API server took the request, but could not finish it in time. "
       "That usually means a slow etcd.",
       std::string(
           "Look at etcd's disk, defragmentation and leader changes. ") +
           kRideItOut,
       "",
       {"hold"}},
      {"connection_refused",
       "The API server, or the way to it, refused or broke the connections.",
       std::string("Look for a restart of the API server or its balancer. ") +
           kRideItOut,
       "",
       {"refuse", "restart_server"}},
      {"server_error",
       "The API server answered with an error of its own (5xx).",
       std::string("Look at the API server's log, and at etcd. ") + kRideItOut,
       "",
       {"reject"}},
      {"webhook",
       "An admission webhook that covers the lock failed, or refused the "
       "write.",
       "Leave Leases out of the webhook's rules.",
       "",
       {"reject"}},
      {"too_many_requests",
       "The API server told the client to wait (429, or a Retry-After).",
       "Give the lock's requests the leader-election priority level, with a "
       "FlowSchema.",
       "",
       {"reject"}},
      {"credentials",
       "A token, a permission or a certificate was refused (401, 403 or x509).",
       "Check that the token is read again when it is rotated, that the role "
       "allows get, create and update on the lock, and that no certificate has "
       "expired.",
       "",
       {"reject", "expire_credentials"}},
      {"client_throttling",
       "The client's own rate limiter held the requests back, so they were "
       "never sent. Other traffic is throttling the election.",
       "Give the election a client of its own, or raise QPS and Burst.",
       "",
       {"traffic"}},
      {"write_conflict",
       "Writes met 409: the lock had been changed since it was read.",
       "Find the other writer in the audit log. One conflict between standbys "
       "is normal.",
       "A stale cache in front of the API server also gives conflicts.",
       {"conflict", "stale_reads"}},
      {"lease_taken",
       "The lock was deleted, blanked or taken while its holder was renewing "
       "it. client-go leads on until its deadline, even after it has read of "
       "another holder.",
       "Find the writer in the audit log. Never delete or edit a Lease that is "
       "in use, and give every replica the same lease duration.",
       "A leader that was frozen in the middle of a renewal leaves the same "
       "lines.",
       {"delete_lease", "edit_lease", "replace_lease"}},
      {"frozen_leader",
       "The leader gave up although its requests were answered, so it had "
       "found the lock taken. It was probably frozen, or starved of CPU, for "
       "longer than its lease.",
       "Look at the pod's CPU limit, and at the node's memory and pauses. No "
       "timing prevents the overlap after a thaw: the work needs fencing.",
       "Except on client-go 0.30 to 0.35, a lock that was deleted or taken "
       "early leaves the same lines.",
       {"pause", "delete_lease", "edit_lease"}},
      {"leader_vanished",
       "The leader's lines stop with no end to its term, and its lease had to "
       "run out. It crashed, was killed, or is frozen and may yet act again.",
       "`kubectl describe pod` gives the reason. A shorter lease makes the "
       "failover faster.",
       "Its log may be cut short, or it may have stopped without a word.",
       {"crash", "pause", "stop"}},
      {"requested_stop",
       "The leader was asked to stop. That is no loss.",
       "The stop itself needs none. After a release that succeeds, a standby "
       "need not wait for the lease to run out.",
       "",
       {"stop"}},
  };
}

std::vector<KnownCause> Flaws() {
  return {
      {"slow_release",
       "client-go releases the lock before it tells the work to stop, so the "
       "work ran on while the release hung. A rival can start meanwhile.",
       "Turn release off (ReleaseOnCancel, or controller-runtime's "
       "LeaderElectionReleaseOnCancel), or lengthen the lease by the time that "
       "a release can take. kube-scheduler has no option to turn it off. "
       "Before client-go 0.31 only a request timeout limits that time."},
      {"stale_release",
       "The release met 409, so the record had changed: the write that timed "
       "out had been committed after all, or a rival had written.",
       "From client-go 0.34 the release reads the lock first.",
       "With one replica there is no rival, so it was its own write."},
      {"blank_cache",
       "The release was never sent: up to client-go 0.25 a failed read blanks "
       "the cached lock. Standbys must then wait for the lease to run out.",
       "Upgrade to client-go 0.26 or later.",
       "This delays a takeover by one lease at most, so it cannot be the sole "
       "cause of a longer wait."},
      {"one_shot_elector",
       "The elector runs once. After a loss it never competes again by "
       "itself, so a process that neither exits nor reruns it never leads "
       "again.",
       "Exit in the stop callback, or run the election in a loop.",
       "The process may have exited in words that Tenure does not know."},
      {"same_identity_restart",
       "Standbys saw a live record long after its holder gave up, so "
       "something was renewing it. Most likely the process restarted under the "
       "same identity and resumed its own record, which needs no waiting, "
       "while its work was still starting.",
       "Add a random suffix to the identity, and join the election only when "
       "ready to work.",
       "The lines do not confirm it. A successor whose log is missing, a crash "
       "loop, a second process of that name or a very long lease would look "
       "the same. The holder's whole log or the audit log would settle it."},
      {"exit_on_loss",
       "The process exits when it loses its term. That is intended: it is the "
       "only fence against work that is left over.",
       "To make it rarer, lengthen the renew deadline and the lease."},
      {"two_leaders", "A rival started before the old leader had stopped.",
       "For a leader that is cut off, the lease must outlast the retry period, "
       "the renew deadline and any release together; `tenure tune` checks "
       "timings. After a freeze, or a lock that was taken early, only fencing "
       "helps.",
       "The two times come from different clocks, unless the processes share a "
       "node."},
      {"erased_lease",
       "A former leader's release blanked its successor's record, so a third "
       "could start at once. client-go 0.34 to 0.37 do not check the holder.",
       "Upgrade to client-go 0.38, or turn release off."},
      {"shared_identity",
       "Two clients renew the lock by turns. They probably have one identity, "
       "and both lead.",
       "Give each process an identity of its own."},
      {"blank_holder",
       "The record was blanked while this process led: by its own release "
       "after a missed deadline or a stop, or by an outsider.",
       "Log fabric8's LeaderElector at DEBUG, where it reports its deadline."},
      {"failed_release",
       "The release failed, so standbys must wait for the lease to run out.",
       "On client-go, use 0.37 or later, which tries a release again after a "
       "409. On fabric8, use 6.9.0 or later: before that, a failed release can "
       "also skip the stop callback."},
      {"slow_start",
       "A new process waits for a whole lease if its predecessor did not "
       "release the lock, however old the record is.",
       "Turn release on, or shorten the lease.",
       "The old holder may have been alive and renewing. The wait shows only "
       "an upper bound on the lease."},
      {"leader_for_life",
       "This is operator-lib's leader-for-life, which has no lease and no "
       "timings. The lock is freed only when its holder's pod is deleted.",
       "Delete the holder's pod if it is evicted or its node is lost, or move "
       "to a Lease.",
       "A standby logs this line beside a healthy leader too."},
  };
}

}  // namespace

const KnownCause* CauseNamed(const std::string& name) {
  static const auto* const causes = [] {
    auto* const all = new std::vector<KnownCause>(Faults());
    std::ranges::move(Flaws(), std::back_inserter(*all));
    return all;
  }();
  const auto found = std::ranges::find(*causes, name, &KnownCause::name);
  TENURE_CHECK(found != causes->end());
  return &*found;
}

}  // namespace tenure::evidence
