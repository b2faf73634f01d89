// Tells the cluster who leads: by the pod's label, and by Events.

#ifndef TENURE_LIB_ELECTOR_ANNOUNCER_H_
#define TENURE_LIB_ELECTOR_ANNOUNCER_H_

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <thread>

#include "absl/status/status.h"
#include "lib/elector/gate.h"
#include "lib/kube/api_client.h"
#include "lib/kube/leader_event.h"
#include "lib/kube/leader_label.h"
#include "lib/protocol.h"

namespace tenure::internal {

// It works on a thread of its own, and nothing in the election waits for it.
class Announcer {
 public:
  Announcer(std::unique_ptr<kube::ApiClient> client,
            std::optional<kube::LeaderLabel> label, Duration retry_period,
            std::function<void(const std::string&)> log);
  ~Announcer() { Finish(); }

  // These never block. The label follows the gate: it goes on while that is
  // open, comes off once the work has ended, and is left alone during a pause.
  void Follow(Gate gate);
  void OnGateChanged();
  void Record(kube::LeaderEvent event);

  // Gives what is still to be done one retry period, and ends the thread.
  void Finish();

  // Not OK while the server refuses what the label needs.
  absl::Status label_health() const;

 private:
  void Run();
  // These return when to call them again.
  MonoTime UpdateLabel(const std::optional<Gate>& gate);
  MonoTime SendEvent(const kube::LeaderEvent& event);
  void LogOnce(const absl::Status& problem, std::set<absl::StatusCode>& logged);

  const std::unique_ptr<kube::ApiClient> client_;
  const std::optional<kube::LeaderLabel> label_;
  const Duration retry_period_;
  const std::function<void(const std::string&)> log_;
  // The kinds of failure that were logged since the last success.
  std::set<absl::StatusCode> label_problems_;
  std::set<absl::StatusCode> event_problems_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<Gate> gate_;
  std::optional<kube::LeaderEvent> new_event_;
  absl::Status label_health_;
  // At first too: a pod keeps its labels when its container restarts.
  bool has_news_ = true;
  bool finishing_ = false;
  bool finished_ = false;
  std::thread thread_;
};

}  // namespace tenure::internal

#endif  // TENURE_LIB_ELECTOR_ANNOUNCER_H_
