// Measures failover on the real server, and holds the simulator to it.
// TENURE_TRIALS sets how many fleets each fault strikes.

#include <algorithm>
#include <chrono>
#include <csignal>
#include <iostream>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "lib/kube/json.h"
#include "tests/real/cluster.h"
#include "tests/real/fleet.h"

namespace tenure::testing {
namespace {

constexpr std::chrono::seconds kRetryPeriod(2);
constexpr double kToleranceSeconds = 0.25;

struct Fault {
  // Its file in scenarios/benchmarks, whose timings the fleets copy.
  const char* scenario;
  void (*strike)(Fleet& fleet, int leader);
};

constexpr Fault kFaults[] = {
    {"crash",
     [](Fleet& fleet, int leader) { fleet.process(leader).Signal(SIGKILL); }},
    {"partition",
     [](Fleet& fleet, int leader) { fleet.proxy(leader).SetBlackhole(true); }},
    {"graceful-stop",
     [](Fleet& fleet, int leader) { fleet.process(leader).Signal(SIGTERM); }},
};

double PredictedMedian(const std::string& scenario) {
  const TempDir dir;
  Child bench(
      {"tools/tenure", "bench", "scenarios/benchmarks/" + scenario + ".txtpb",
       "--expect=3", "--runs=1000", "--json"},
      dir.Path("out"));
  EXPECT_EQ(bench.Wait(), 0) << dir.Read("out");
  const kube::Json column = kube::Json::parse(dir.Read("out"));
  EXPECT_EQ(column.at("elector"), "tenure");
  return column.at("failover_s").at("p50");
}

std::unique_ptr<Fleet> NewFleet(const std::string& lease) {
  // A Lease that exists and is free spares the first wait.
  Cluster::Shared().Call(
      "POST", kLeases, absl::StrCat(R"({"metadata":{"name":")", lease, "\"}}"));
  return std::make_unique<Fleet>(
      FleetOptions{.lease = lease,
                   .lease_duration = std::chrono::seconds(15),
                   .renew_deadline = std::chrono::seconds(10),
                   .retry_period = kRetryPeriod});
}

// Strikes `phase` after one of the leader's renewals.
void Measure(Fleet& fleet, const Fault& fault, Duration phase,
             double& seconds) {
  const std::optional<Stint> leader = fleet.AwaitWork();
  ASSERT_TRUE(leader);
  const Duration since_renewal = (os::MonoNow() - leader->first) % kRetryPeriod;
  std::this_thread::sleep_for(kRetryPeriod - since_renewal + phase);
  const MonoTime struck_at = os::MonoNow();
  fault.strike(fleet, leader->worker);
  const std::optional<Stint> next = fleet.AwaitSuccessor(*leader);
  ASSERT_TRUE(next);
  seconds = Seconds(next->first - struck_at);
  EXPECT_THAT(fleet.log().Violations(), ::testing::IsEmpty());
}

TEST(FailoverTest, TheSimulatorPredictsTheMedian) {
  struct Trial {
    const Fault* fault;
    Duration phase;
    std::unique_ptr<Fleet> fleet;
    double seconds = 0;
  };
  const int count = Setting("TENURE_TRIALS", 7);
  std::vector<Trial> trials;
  for (const Fault& fault : kFaults) {
    // The simulator draws the moment uniformly from a retry period. Spacing the
    // trials evenly over one finds the same median with few of them.
    for (int i = 0; i < count; ++i) {
      trials.push_back(
          {&fault, Duration(kRetryPeriod) * (2 * i + 1) / count / 2,
           NewFleet(absl::StrCat("failover-", fault.scenario, "-", i))});
    }
  }
  std::vector<std::thread> threads;
  threads.reserve(trials.size());
  for (Trial& trial : trials) {
    threads.emplace_back([&trial] {
      Measure(*trial.fleet, *trial.fault, trial.phase, trial.seconds);
    });
  }
  for (std::thread& thread : threads) thread.join();

  for (const Fault& fault : kFaults) {
    std::vector<double> seconds;
    for (const Trial& trial : trials) {
      if (trial.fault == &fault) seconds.push_back(trial.seconds);
    }
    const double predicted = PredictedMedian(fault.scenario);
    std::cout << absl::StrFormat(
        "%-14s %d trials: median %.3f s (%.3f to %.3f), predicted %.3f s\n",
        fault.scenario, count, Median(seconds), std::ranges::min(seconds),
        std::ranges::max(seconds), predicted);
    EXPECT_NEAR(Median(seconds), predicted, kToleranceSeconds)
        << fault.scenario;
  }
}

}  // namespace
}  // namespace tenure::testing
