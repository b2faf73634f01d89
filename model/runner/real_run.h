#ifndef TENURE_MODEL_RUNNER_REAL_RUN_H_
#define TENURE_MODEL_RUNNER_REAL_RUN_H_

#include <poll.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "model/hosts/program_host.h"
#include "model/hosts/relay.h"
#include "model/runner/service_gate.h"
#include "model/runner/simulation.h"

namespace tenure::model {

// One run of real programs, but for its clock. Its owner waits until one of its
// files is ready or the next event is due, and then lets it catch up.
class RealRun final : private Listener {
 public:
  // Makes the launcher of a candidate, which has this empty folder.
  using LauncherFactory = std::function<std::unique_ptr<Launcher>(
      const Candidate&, const std::string& folder)>;

  // `path` is the scenario's file. `log` may be null.
  RealRun(const std::string& path, const Scenario& scenario, uint64_t seed,
          EventLog* log)
      : path_(path),
        scenario_(scenario),
        log_(log),
        simulation_(scenario, seed, log) {}

  // Call it first. `echo`, if not null, gets the programs' output.
  absl::Status AddHosts(const std::vector<Launch>& launches,
                        const std::string& folder,
                        const LauncherFactory& make_launcher,
                        std::ostream* echo);

  // For a scenario with peers, whose hosts run under this supervisor.
  void AddRelay(sim::supervisor::Supervisor& supervisor);

  // Moves the world on to `now`, and passes bytes both ways.
  absl::Status CatchUp(sim::Time now);
  // The world's next event, or the end.
  sim::Time NextTime();
  bool IsOver();
  void AddToPoll(std::vector<pollfd>& fds) const;

  // Puts a line in the story.
  void Note(int candidate, const std::string& text);

  Outcome Finish() &&;

 private:
  void On(const Event& /*fault_started*/) override { gateway_.faulted = true; }
  void RunWorld(sim::Time now);
  bool AnyoneAskedForLock() const;
  std::string LastLinesIfNobodyAsked() const;
  std::string UnreadyService() const;
  absl::Status CheckDescriptions(const History& history) const;
  absl::Status CheckShortfalls(const History& history) const;

  const std::string& path_;
  const Scenario& scenario_;
  EventLog* const log_;
  TlsIdentity tls_;
  Simulation simulation_;
  Gateway gateway_{simulation_.server(), tls_, scenario_.date};
  std::vector<ProgramHost*> hosts_;
  std::optional<ServiceGate> gate_;
  std::optional<Relay> relay_;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_RUNNER_REAL_RUN_H_
