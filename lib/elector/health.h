// Judges, from how requests end, whether this candidate could lead.

#ifndef TENURE_LIB_ELECTOR_HEALTH_H_
#define TENURE_LIB_ELECTOR_HEALTH_H_

#include <map>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "lib/kube/dry_run.h"
#include "lib/kube/lease_client.h"
#include "lib/protocol.h"

namespace tenure::internal {

class Health {
 public:
  // An outage shorter than `patience` is not ill health.
  explicit Health(Duration patience) : patience_(patience) {}

  // Returns a line to log, if this is news.
  std::optional<std::string> Record(MonoTime now, const kube::Arrival& arrival);
  // A request was overdue, and the core turned to a new connection.
  std::optional<std::string> RecordSilence(MonoTime now);
  // A term began. The reply to its write is not awaited if a watch shows it
  // first.
  void RecordTerm();
  void RecordDryRunSent();
  std::optional<std::string> RecordDryRun(MonoTime now,
                                          kube::Permission permission,
                                          const absl::Status& problem);
  absl::Status Check(MonoTime now) const;

 private:
  struct Refusal {
    absl::Status problem;
    MonoTime at;
  };

  std::optional<std::string> Answered(MonoTime now);
  std::optional<std::string> Outage(MonoTime now, const absl::Status& problem,
                                    const std::string& topic);
  std::optional<std::string> Complain(MonoTime now, const absl::Status& problem,
                                      const std::string& topic);

  const Duration patience_;
  std::optional<MonoTime> answered_at_;
  // The latest failure that may pass by itself.
  absl::Status outage_;
  // Failures that somebody must fix. A read that works says nothing of writes.
  std::map<Verb, Refusal> refusals_;
  // Dry runs are rare, so their refusal stands until it is contradicted.
  absl::Status dry_run_refusal_;
  // One readiness probe that passed too early would let a rollout go on.
  bool awaiting_first_dry_run_ = false;
  std::map<std::string, MonoTime> logged_at_;
  bool logged_outage_ = false;
};

}  // namespace tenure::internal

#endif  // TENURE_LIB_ELECTOR_HEALTH_H_
