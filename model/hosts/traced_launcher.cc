#include "model/hosts/traced_launcher.h"

#include <utility>
#include <vector>

#include "lib/os/status_macros.h"

namespace tenure::model {
namespace {

using sim::supervisor::Supervisor;

// Each machine has ports of its own, so this need only differ from those that
// a program is likely to listen on.
constexpr int kServerPort = 26443;

class TracedChild final : public Child {
 public:
  TracedChild(Supervisor& supervisor, int machine, os::Fd output)
      : Child(std::move(output)), supervisor_(supervisor), machine_(machine) {}
  ~TracedChild() override { supervisor_.Kill(machine_); }

  void Terminate() override { supervisor_.Terminate(machine_); }
  void SetFrozen(bool frozen) override {
    supervisor_.SetFrozen(machine_, frozen);
  }

 private:
  int Collect() override { return supervisor_.ExitStatus(machine_).value(); }

  Supervisor& supervisor_;
  const int machine_;
};

class TracedLauncher final : public Launcher {
 public:
  TracedLauncher(Supervisor& supervisor, const std::string& name,
                 std::string home)
      : supervisor_(supervisor),
        machine_(supervisor.AddMachine(name)),
        home_(std::move(home)) {}

  absl::StatusOr<Listener> Listen() override {
    TENURE_ASSIGN_OR_RETURN(os::Fd fd,
                            supervisor_.Listen(machine_, kServerPort));
    return Listener{std::move(fd), kServerPort};
  }

  absl::StatusOr<std::unique_ptr<Child>> Start(
      const std::vector<std::string>& command, const Variables& variables,
      const std::optional<Pod>& pod) override {
    // Of the user's own variables it gets only PATH, so that a seed gives the
    // same run in a shell and in CI.
    Variables environment = {
        {"PATH", os::Environment("PATH")},
        {"HOME", home_},
        {"TMPDIR", home_},
        {"LANG", "C.UTF-8"},
        {"TZ", "UTC"},
        // A JVM would otherwise look through the files of every other.
        {"JAVA_TOOL_OPTIONS",
         "-XX:-UsePerfData -Djava.io.tmpdir='" + home_ + "'"}};
    for (const auto& [name, value] : variables) environment[name] = value;
    const auto prepare = [pod] { return pod ? EnterPod(*pod) : nullptr; };
    TENURE_ASSIGN_OR_RETURN(
        os::Fd output,
        supervisor_.Start(machine_, {command, environment, prepare}));
    return std::make_unique<TracedChild>(supervisor_, machine_,
                                         std::move(output));
  }

  void SetClock(int64_t rate_ppm, std::chrono::microseconds step) override {
    supervisor_.SetClock(machine_, rate_ppm, step);
  }

  uint64_t max_output_bytes() const override { return uint64_t{64} << 20; }

 private:
  Supervisor& supervisor_;
  const int machine_;
  const std::string home_;
};

}  // namespace

std::unique_ptr<Launcher> NewTracedLauncher(Supervisor& supervisor,
                                            const std::string& name,
                                            std::string home) {
  return std::make_unique<TracedLauncher>(supervisor, name, std::move(home));
}

}  // namespace tenure::model
