// Tenure shares a Lease with kube-scheduler, a real client-go elector.

#include <chrono>
#include <csignal>
#include <iostream>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/real/cluster.h"
#include "tests/real/fleet.h"

namespace tenure::testing {
namespace {

using ::testing::HasSubstr;

constexpr std::chrono::seconds kLeaseDuration(3);

class Scheduler {
 public:
  Scheduler()
      : process_({KubernetesProgram("kube-scheduler"), "--secure-port=0",
                  "--kubeconfig=" +
                      dir_.Write("config", Cluster::Shared().Kubeconfig(
                                               Cluster::Shared().port())),
                  "--leader-elect-resource-namespace=default",
                  "--leader-elect-resource-name=shared",
                  "--leader-elect-lease-duration=3s",
                  "--leader-elect-renew-deadline=2500ms",
                  "--leader-elect-retry-period=250ms"},
                 dir_.Path("log"), {"TZ=UTC"}) {}

  Child& process() { return process_; }

  // When, by its own log, it said `words`.
  std::optional<MonoTime> Said(const char* words) const {
    for (const absl::string_view line :
         absl::StrSplit(dir_.Read("log"), '\n')) {
      if (!absl::StrContains(absl::AsciiStrToLower(line), words)) continue;
      // "I1225 08:30:00.123456 ...". The date is left out, so times are modulo
      // a day.
      absl::Time time_of_day;
      if (!absl::ParseTime("%H:%M:%E*S", line.substr(6, 15), &time_of_day,
                           nullptr)) {
        continue;
      }
      const absl::Duration age = (absl::Now() - time_of_day) % absl::Hours(24);
      return os::MonoNow() - absl::ToChronoNanoseconds(age);
    }
    return std::nullopt;
  }

  std::optional<MonoTime> Await(const char* words) const {
    Eventually([&] { return Said(words).has_value(); },
               std::chrono::minutes(1));
    return Said(words);
  }

 private:
  TempDir dir_;
  Child process_;
};

// Tenure hands over to the scheduler, and then the scheduler to Tenure, each on
// getting `signal`. Each waits out more than a lease before it may.
void HandOverAndBack(Fleet& fleet, int signal) {
  constexpr char kAcquired[] = "successfully acquired lease";
  const auto longer_than_a_lease = kLeaseDuration * 5 / 4.0;
  ASSERT_TRUE(fleet.AwaitWork());
  Scheduler scheduler;
  ASSERT_TRUE(scheduler.Await("attempting to acquire leader lease"));
  std::this_thread::sleep_for(longer_than_a_lease);
  ASSERT_FALSE(scheduler.Said(kAcquired));

  fleet.process(0).Signal(signal);
  const std::optional<MonoTime> acquired = scheduler.Await(kAcquired);
  ASSERT_TRUE(acquired);
  fleet.Start(0);
  std::this_thread::sleep_for(longer_than_a_lease);
  const Stint before = fleet.log().Stints().back();
  EXPECT_LT(before.last, *acquired);

  ASSERT_TRUE(scheduler.process().Running());
  const MonoTime signalled = os::MonoNow();
  scheduler.process().Signal(signal);
  const std::optional<Stint> after = fleet.AwaitSuccessor(before);
  ASSERT_TRUE(after);
  EXPECT_GT(after->first, signalled);

  // A release spares the wait for expiry, and a crash does not.
  const Duration there = *acquired - before.last;
  const Duration back = after->first - signalled;
  for (const Duration gap : {there, back}) {
    EXPECT_EQ(gap < kLeaseDuration / 2.0, signal == SIGTERM) << Seconds(gap);
  }
  std::cout << (signal == SIGTERM ? "release" : "crash")
            << ": to the scheduler in " << Seconds(there) << " s, back in "
            << Seconds(back) << " s\n";
}

TEST(SchedulerTest, HandsOverBothWaysAndKeepsWhatOthersWrote) {
  const std::vector<std::string> foreign = {
      R"("labels":{"team":"a"})", R"("annotations":{"note":"é \"x\""})",
      R"("finalizers":["example.com/keep"])",
      R"("ownerReferences":[{"apiVersion":"v1","kind":"Pod","name":"p","uid":"1"}])"};
  std::string lease = R"({"metadata":{"name":"shared")";
  for (const std::string& field : foreign) absl::StrAppend(&lease, ",", field);
  ASSERT_EQ(Cluster::Shared().Call("POST", kLeases, lease + "}}").status,
            http::kCreated);

  Fleet fleet({.lease = "shared",
               .size = 1,
               .lease_duration = kLeaseDuration,
               .renew_deadline = std::chrono::milliseconds(2500),
               .retry_period = std::chrono::milliseconds(250)});
  ASSERT_NO_FATAL_FAILURE(HandOverAndBack(fleet, SIGTERM));
  ASSERT_NO_FATAL_FAILURE(HandOverAndBack(fleet, SIGKILL));
  EXPECT_THAT(fleet.log().Violations(), ::testing::IsEmpty());
  const Answer stored =
      Cluster::Shared().Call("GET", absl::StrCat(kLeases, "/shared"));
  for (const std::string& field : foreign) {
    EXPECT_THAT(stored.body, HasSubstr(field));
  }
}

}  // namespace
}  // namespace tenure::testing
