// A fleet that pauses, labels its leader's pod and records Events, on the real
// server. TENURE_OUTAGE sets for how many seconds the server is dead.

#include <chrono>
#include <csignal>
#include <iostream>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "lib/kube/json.h"
#include "tests/real/cluster.h"
#include "tests/real/fleet.h"

namespace tenure::testing {
namespace {

using ::testing::IsEmpty;

constexpr char kCore[] = "/api/v1/namespaces/default";

kube::Json Get(const std::string& path) {
  return kube::Json::parse(Cluster::Shared().Call("GET", path).body);
}

void Create(const std::string& path, const std::string& body) {
  const Answer answer = Cluster::Shared().Call("POST", path, body);
  ASSERT_EQ(answer.status, http::kCreated) << answer.body;
}

// With a free Lease, a pod for each process, and a Service for the leader.
FleetOptions Deploy(FleetOptions options) {
  const std::string& name = options.lease;
  Create(kLeases, absl::Substitute(R"({"metadata": {"name": "$0"}})", name));
  Create(absl::StrCat(kCore, "/serviceaccounts"),
         absl::Substitute(R"({"metadata": {"name": "$0"}})", name));
  for (int worker = 0; worker < options.size; ++worker) {
    Create(absl::StrCat(kCore, "/pods"),
           absl::Substitute(
               R"({"metadata": {"name": "$0-$1", "labels": {"app": "$0"}},
                   "spec": {"serviceAccountName": "$0",
                            "containers": [{"name": "c", "image": "none"}]}})",
               name, worker));
  }
  Create(absl::StrCat(kCore, "/services"),
         absl::Substitute(
             R"({"metadata": {"name": "$0"}, "spec": {"ports": [{"port": 80}],
                 "selector": {"app": "$0", "example.com/leader": "$0"}}})",
             name));
  options.exec = options.small_program = true;
  options.flags = {"--on_loss=pause",
                   "--leader_label=example.com/leader=" + name};
  return options;
}

bool ServiceSelectsOnly(const Fleet& fleet, int worker) {
  const std::string& name = fleet.options().lease;
  const kube::Json service = Get(absl::StrCat(kCore, "/services/", name));
  std::string path = absl::StrCat(kCore, "/pods?labelSelector=app");
  for (const auto& [key, value] : service.at("spec").at("selector").items()) {
    absl::StrAppend(&path, ",", key, "%3D", value.get<std::string>());
  }
  return Eventually(
      [&] {
        const kube::Json pods = Get(path).at("items");
        return pods.size() == 1 && pods[0].at("metadata").at("name") ==
                                       absl::StrCat(name, "-", worker);
      },
      // Less than it takes the leader to check the label again.
      std::chrono::seconds(4));
}

pid_t CommandOf(Fleet& fleet, int worker) {
  return ChildrenOf(ChildrenOf(fleet.process(worker).pid()).at(0)).at(0);
}

TEST(OutageTest, TheCommandOutlivesTheApiServer) {
  Fleet fleet(Deploy({.lease = "outage",
                      .lease_duration = std::chrono::seconds(15),
                      .renew_deadline = std::chrono::seconds(10),
                      .retry_period = std::chrono::seconds(2)}));
  const std::optional<Stint> before = fleet.AwaitWork();
  ASSERT_TRUE(before);
  const pid_t command = CommandOf(fleet, before->worker);

  Cluster::Shared().KillApiServer();
  const MonoTime killed_at = os::MonoNow();
  std::this_thread::sleep_for(
      std::chrono::seconds(Setting("TENURE_OUTAGE", 45)));
  EXPECT_EQ(ProcessStat(command).at(0), "T");
  // Its record was good for a lease from some time before the kill.
  const Duration worked_on = fleet.log().Stints().back().last - killed_at;
  EXPECT_LT(worked_on, std::chrono::seconds(13));
  const MonoTime restarted_at = os::MonoNow();
  Cluster::Shared().RestartApiServer();
  const MonoTime ready_at = os::MonoNow();

  const std::optional<Stint> after = fleet.AwaitWork();
  ASSERT_TRUE(after);
  std::cout << "worked for " << Seconds(worked_on)
            << " s after the kill; the server took "
            << Seconds(ready_at - restarted_at)
            << " s to be ready, and work ran "
            << Seconds(after->last - ready_at)
            << " s after that at the latest\n";
  // Until the followers' head start is over.
  std::this_thread::sleep_for(3 * fleet.options().retry_period);
  EXPECT_EQ(fleet.log().Stints().size(), 1);
  EXPECT_EQ(after->token, before->token);
  EXPECT_EQ(CommandOf(fleet, before->worker), command);
  EXPECT_TRUE(ServiceSelectsOnly(fleet, before->worker));
}

TEST(OutageTest, TheServiceAndTheEventsFollowEachHandover) {
  Fleet fleet(Deploy({.lease = "handover"}));
  std::optional<Stint> leader = fleet.AwaitWork();
  // Zero cuts it off, so that it is paused while another takes over.
  for (const int signal : {SIGKILL, SIGTERM, 0, SIGKILL, 0, SIGTERM}) {
    ASSERT_TRUE(leader);
    const int old = leader->worker;
    EXPECT_TRUE(ServiceSelectsOnly(fleet, old));
    fleet.proxy(old).SetBlackhole(signal == 0);
    fleet.process(old).Signal(signal);
    leader = fleet.AwaitSuccessor(*leader);
    ASSERT_TRUE(leader);
    EXPECT_TRUE(ServiceSelectsOnly(fleet, leader->worker)) << signal;
    fleet.proxy(old).SetBlackhole(false);
    if (signal != 0) {
      fleet.Start(old);
      continue;
    }
    const pid_t guard = ChildrenOf(fleet.process(old).pid()).at(0);
    EXPECT_TRUE(Eventually([&] { return ChildrenOf(guard).empty(); }));
  }
  EXPECT_THAT(fleet.log().Violations(), IsEmpty());

  // As `kubectl describe lease` asks.
  const std::string events =
      absl::StrCat(kCore, "/events?fieldSelector=involvedObject.uid%3D",
                   Get(absl::StrCat(kLeases, "/handover"))
                       .at("metadata")
                       .at("uid")
                       .get<std::string>());
  for (const Stint& stint : fleet.log().Stints()) {
    EXPECT_TRUE(Eventually([&] {
      return absl::StrContains(
          Get(events).dump(), absl::StrCat("became leader, with fencing token ",
                                           stint.token, "\""));
    }));
  }
  EXPECT_EQ(Get(events).at("items").size(), fleet.log().Stints().size());
}

}  // namespace
}  // namespace tenure::testing
