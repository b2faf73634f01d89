#ifndef TENURE_MODEL_HOSTS_PROGRAM_HOST_H_
#define TENURE_MODEL_HOSTS_PROGRAM_HOST_H_

#include <poll.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "model/hosts/api_port.h"
#include "model/hosts/child.h"
#include "model/hosts/credential_files.h"
#include "model/hosts/launch.h"
#include "model/hosts/program_output.h"
#include "model/kubernetes/http_frontend.h"
#include "model/world/host.h"

namespace tenure::model {

// Runs the real program of a candidate or a service. A candidate acts from when
// it says that it does, until it says otherwise or ends.
class ProgramHost final : public Host {
 public:
  // In all of its lives.
  struct Seen {
    bool asked_for_lock = false;
    bool was_ready = false;
    // It thawed as a leader that acts only from a line of acts_again_from.
    bool awaited_step = false;
    bool printed_step = false;
    uint64_t judged_writes = 0;
  };

  // `folder` is for its data, kubeconfig, certificate and token. `echo`, if not
  // null, gets a copy of its output.
  ProgramHost(Process& process, Gateway& gateway, Launch launch,
              std::unique_ptr<Launcher> launcher, std::string folder,
              std::ostream* echo)
      : process_(process),
        gateway_(gateway),
        launch_(std::move(launch)),
        launcher_(std::move(launcher)),
        data_folder_(folder + "/data"),
        credentials_(std::move(folder)),
        echo_(echo) {}

  void Start() override;
  void AskToStop() override;
  void Kill() override;
  void Freeze() override;
  void Thaw() override;
  void OnClockChanged() override;
  void Deliver(const Message& message) override {
    life_->api->frontend().Deliver(message);
  }
  bool acts() const override { return leading_ && !paused_; }

  // Tells the world what the program has printed.
  void ReadOutput();
  // Tells the world what the program has sent, and whether it has ended.
  void ReadRequests();
  // Sends the program what the faults let through.
  void Write();
  void AddToPoll(std::vector<pollfd>& fds) const;
  // When it needs to be read and written, even if nothing else happens.
  sim::Time NextTime() const;
  const Seen& seen() const { return seen_; }
  // Of its latest life, which may be over.
  const LastLines& last_lines() const { return last_lines_; }
  // Why the run cannot go on.
  const absl::Status& failure() const { return failure_; }

 private:
  // From one start to its end.
  struct Life {
    // Absent for a service, and if there is no fake API server.
    std::optional<ApiPort> api;
    bool ready = false;
    // Its latest term, which may be over.
    std::optional<sim::Time> term_began;
    std::optional<uint64_t> term_number;
    // Last, so that it dies before its connections close, and cannot react.
    std::unique_ptr<Child> child;
  };

  absl::Status Spawn();
  // Adds what the program needs to find the port.
  absl::Status OpenApiPort(Variables& variables, std::optional<Pod>& pod);
  void PauseWork();
  void ResumeWork();
  void OnLine(const std::string& line);
  void BecomeReady();
  void FollowTerm(const std::string& line);
  std::optional<uint64_t> TermIn(const std::string& line);
  // Returns whether the line pauses or resumes the work.
  bool FollowPause(const std::string& line);
  void OnExit(int status);
  void CheckFailure(int status);
  // With no lines to go by, it leads while the lock holds its unexpired record.
  void FollowLock();
  void OnWrite(const std::string& write);
  void StartLeading(std::optional<uint64_t> number);
  void StopLeading();

  Process& process_;
  Gateway& gateway_;
  const Launch launch_;
  const std::unique_ptr<Launcher> launcher_;
  const std::string data_folder_;
  CredentialFiles credentials_;
  std::ostream* const echo_;
  std::optional<Life> life_;
  Seen seen_;
  LastLines last_lines_;
  bool leading_ = false;
  // It leads, but has not acted since it was frozen, or paused its work.
  bool paused_ = false;
  // It was the latter, which a thaw does not end.
  bool paused_itself_ = false;
  absl::Status failure_;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_HOSTS_PROGRAM_HOST_H_
