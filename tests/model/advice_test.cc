// Whatever `tune` recommends is replayed under the real settings of the program
// or library that it is for. They are spelled out here, not taken from a
// preset.

#include <algorithm>
#include <cctype>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "gtest/gtest.h"
#include "model/explore/tuning.h"
#include "tests/support/scenarios.h"

namespace tenure::model {
namespace {

using std::chrono::seconds;

struct Target {
  std::string elector;
  // The library that it runs, if it is a preset.
  std::string library;
  bool releases = false;
};

std::string RealFleet(const Target& target, const ElectorSettings& timings) {
  const std::string preset =
      absl::StrFormat(R"(elector: "%s" release: %s request_timeout: "%s")",
                      target.library, target.releases ? "true" : "false",
                      sim::FormatDuration(std::max<Duration>(
                          seconds(1), timings.renew_deadline / 2)));
  return absl::StrFormat(
      R"(duration: "%s" lease {} candidate { replicas: 3 start: "0s..1s" %s
         lease_duration: "%s" renew_deadline: "%s" retry_period: "%s" })",
      sim::FormatDuration(6 * timings.lease_duration + seconds(180)),
      target.library.empty() ? "elector: \"" + target.elector + "\"" : preset,
      sim::FormatDuration(timings.lease_duration),
      sim::FormatDuration(timings.renew_deadline),
      sim::FormatDuration(timings.retry_period));
}

class Advice : public ::testing::TestWithParam<Target> {};

TEST_P(Advice, HasNoOverlapAndRidesOutTheOutage) {
  for (const int outage : {5, 20, 45, 120}) {
    const std::optional<Recommendation> advice =
        OrDie(Recommend({.runner = &ModelRunner(),
                         .candidate = {.elector = GetParam().elector},
                         .runs = 100},
                        {seconds(outage)}));
    ASSERT_TRUE(advice && advice->meets_demands) << outage;
    const auto each_seed = [&](const std::string& fault, const auto& holds) {
      const Scenario scenario =
          Inline(RealFleet(GetParam(), advice->settings) +
                 R"( fault { at: "90s..150s" )" + fault + "}");
      for (uint64_t seed = 1; seed <= 100; ++seed) {
        const Outcome outcome = Simulate(scenario, seed);
        ASSERT_FALSE(outcome.history.terms.empty());
        ASSERT_TRUE(holds(outcome))
            << outage << "s, " << fault << ", seed " << seed;
      }
    };
    const std::string heals = absl::StrFormat(
        R"(for: "1s..%s" )",
        sim::FormatDuration(2 * advice->settings.lease_duration));
    for (const std::string kind :
         {"partition {}", "hold {}", "refuse {}", "reject {}",
          "dead_connection {}", "stop {}", "crash {}"}) {
      for (const std::string& length : {std::string(), heals}) {
        each_seed(absl::StrCat(R"(on: "leader" )", length, kind),
                  [](const Outcome& outcome) {
                    return outcome.verdict.max_overlap == Duration(0);
                  });
      }
    }
    for (const char* kind : {"partition", "refuse"}) {
      each_seed(absl::StrFormat(R"(for: "%ds" %s {})", outage, kind),
                [](const Outcome& outcome) {
                  return outcome.history.losses.empty();
                });
    }
  }
}

// One for each version at which a model's behaviour changes.
INSTANTIATE_TEST_SUITE_P(
    Each, Advice,
    ::testing::ValuesIn(std::vector<Target>{
        {"kube-scheduler@1.21", "client-go@0.21", false},
        {"kube-scheduler@1.22", "client-go@0.22", true},
        {"kube-scheduler@1.26", "client-go@0.26", true},
        {"kube-scheduler@1.30", "client-go@0.30", true},
        {"kube-scheduler@1.31", "client-go@0.31", true},
        {"kube-scheduler@1.33", "client-go@0.33", true},
        {"kube-scheduler@1.34", "client-go@0.34", true},
        {"kube-scheduler@1.37", "client-go@0.37", true},
        {"kube-controller-manager@1.20", "client-go@0.20", false},
        {"kube-controller-manager@1.28", "client-go@0.28", false},
        {"kube-controller-manager@1.30", "client-go@0.30", false},
        {"kube-controller-manager@1.37", "client-go@0.37", false},
        {"client-go@0.22"},
        {"client-go@0.28"},
        {"client-go@0.31"},
        {"client-go@0.34"},
        {"client-go@0.38"},
        {"controller-runtime@0.12"},
        {"controller-runtime@0.18.7"},
        {"controller-runtime@0.19.0"},
        {"controller-runtime@0.25"},
        {"fabric8@6.7.2"},
        {"fabric8@6.14.0"},
        {"fabric8@7.4.1"},
        {"fabric8@8.0.0"},
        {"ray"},
        {"tenure"}}),
    [](const ::testing::TestParamInfo<Target>& info) {
      std::string name = info.param.elector;
      std::ranges::replace_if(
          name, [](char c) { return std::isalnum(c) == 0; }, '_');
      return name;
    });

TEST(NoAdvice, ForAnElectorThatAHungRequestKeepsLeading) {
  EXPECT_FALSE(OrDie(Recommend({.runner = &ModelRunner(),
                                .candidate = {.elector = "python"},
                                .runs = 100},
                               {seconds(20)})));
}

}  // namespace
}  // namespace tenure::model
