// One life of a real program, which the world takes for an elector.

#ifndef TENURE_TOOLS_LIVE_PROGRAM_H_
#define TENURE_TOOLS_LIVE_PROGRAM_H_

#include <poll.h>

#include <deque>
#include <memory>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "lib/protocol.h"
#include "tools/live/child.h"
#include "tools/live/plan.h"
#include "tools/live/server.h"

namespace tenure::live {

class Program;

// What outlasts a candidate's restarts.
struct Seat {
  int index = 0;
  // As the file has it.
  const model::Candidate* candidate = nullptr;
  const Launch* launch = nullptr;
  // For its kubeconfig, certificate and token.
  std::string folder;
  // Gets a copy of its output. May be null.
  std::ostream* echo = nullptr;
  int lives = 0;
  // Null while it is down.
  Program* program = nullptr;
  // Why the run cannot go on.
  absl::Status failure;
};

class Program final : public Elector {
 public:
  Program(const ElectorContext& context, Cluster& cluster, Seat& seat);
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  // Kills it.
  ~Program() override { seat_.program = nullptr; }

  void Start(Now now) override;
  void OnTimer(Now /*now*/) override {}
  void OnReply(Now now, const Reply& reply) override;
  void OnWatchEvent(Now now, const WatchEvent& event) override;
  void Shutdown(Now now) override;

  // Tells the world what the process has sent and printed.
  void Read(sim::Time now);
  // Does to the process what the world has decided.
  void Write(sim::Time now, bool frozen);
  // Returns when it next needs Write, if no descriptor is ready before.
  sim::Time AddToPoll(std::vector<pollfd>& fds) const;

 private:
  absl::Status Spawn();
  absl::Status IssueToken();
  void OnLine(const std::string& line, sim::Time now);
  void OnExit(int status);
  void StopActing();

  Sink& sink_;
  const Identity identity_;
  Cluster& cluster_;
  Seat& seat_;
  const model::Candidate& candidate_;
  std::optional<Server> server_;
  // Dies before its connections close, and so cannot react to that.
  std::unique_ptr<Child> child_;
  std::deque<std::string> last_lines_;
  std::string token_;
  int tokens_issued_ = 0;
  bool token_expired_ = false;
  bool acting_ = false;
  bool asked_to_stop_ = false;
  bool frozen_ = false;
};

}  // namespace tenure::live

#endif  // TENURE_TOOLS_LIVE_PROGRAM_H_
