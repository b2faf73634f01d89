// The label and the Event. tests/real has the true server's answers to them.

#include <optional>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/lib/elector/elector_fixture.h"

namespace tenure {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::HasSubstr;
using testing::MockRequest;

class AnnouncerTest : public LeaderElectorTest {
 protected:
  AnnouncerTest() {
    options_.leader_label = "example.com/leader=yes";
    options_.pod = "shop/mine";
  }

  void RefuseAllOf(const std::string& resource) {
    server_.SetScript([resource](const MockRequest& request) {
      return absl::StrContains(request.path, resource)
                 ? std::optional(testing::Refusal(http::kForbidden, "no"))
                 : std::nullopt;
    });
  }

  // Serves pods, of which `bearer` has the label.
  void ServePods(std::string bearer) {
    server_.SetScript([this, bearer](const MockRequest& request) mutable
                          -> std::optional<std::string> {
      if (!absl::StrContains(request.path, "/pods")) return std::nullopt;
      if (request.method == "PATCH" && !request.is_dry_run()) {
        patches_.Add(absl::StrCat(request.path, " ", request.body));
        bearer = absl::StrContains(request.body, "null") ? "" : "mine";
      }
      return testing::Response(
          http::kOk,
          absl::StrCat(R"({"kind":"PodList","items":[{"metadata":{"name":")",
                       bearer, R"(","resourceVersion":"7"}}]})"));
    });
  }

  Record<std::string> patches_;
};

TEST_F(AnnouncerTest, TheLabelLeavesTheDeadLeaderFirstAndThisPodAfterItsTerm) {
  ServePods("dead");
  LeaderElector& elector = Start();
  EXPECT_THAT(patches_.at(0), AllOf(HasSubstr("/namespaces/shop/pods/dead "),
                                    HasSubstr(R"("example.com/leader":null)"),
                                    HasSubstr(R"("resourceVersion":"7")")));
  EXPECT_THAT(patches_.at(1),
              AllOf(HasSubstr("/pods/mine "), HasSubstr(R"(/leader":"yes")")));
  elector.Resign();
  EXPECT_THAT(patches_.at(2),
              AllOf(HasSubstr("/pods/mine "), HasSubstr("null")));
}

TEST_F(AnnouncerTest, ARefusedLabelShowsInTheHealthButCostsNoTerm) {
  RefuseAllOf("/pods");
  const LeaderElector& elector = Start();
  EXPECT_TRUE(Reports(elector, "allows list and patch on pods"));
  EXPECT_TRUE(Renews(elector, 3));
  ServePods("");
  EXPECT_TRUE(Healthy(elector));
}

TEST_F(AnnouncerTest, AFollowerFindsOutThatItsPodCouldNotBeLabelled) {
  ServePods("");
  Start();
  terms_.at(0);
  server_.SetScript(
      [](const MockRequest& request) -> std::optional<std::string> {
        if (!absl::StrContains(request.path, "/pods")) return std::nullopt;
        if (request.method == "PATCH")
          return testing::Refusal(http::kNotFound, "no", "pods");
        return testing::Response(http::kOk, R"({"kind":"PodList"})");
      });
  const LeaderElector& follower = Start();
  EXPECT_TRUE(Reports(follower, "POD_NAME"));
  EXPECT_FALSE(follower.leading());
}

TEST_F(AnnouncerTest, ARefusedEventIsOnlyLogged) {
  options_.leader_label = "";
  options_.events = true;
  RefuseAllOf("/events");
  const LeaderElector& elector = Start();
  EXPECT_TRUE(testing::Eventually([&] {
    return ::testing::Value(log_.all(),
                            Contains(HasSubstr("allows create on events")));
  }));
  EXPECT_TRUE(Healthy(elector));
}

TEST_F(AnnouncerTest, BadNamesAreRefused) {
  for (const char* label :
       {"leader", "=x", "a=", "a=b=c", "a b=c", "a/b/c=d", "A/b=c", "a=b&c"}) {
    options_.leader_label = label;
    EXPECT_THAT(std::string(LeaderElector::Start(options_).status().message()),
                HasSubstr("KEY=VALUE"))
        << label;
  }
  options_.leader_label = "a=b";
  options_.pod = "shop/../x";
  EXPECT_THAT(std::string(LeaderElector::Start(options_).status().message()),
              HasSubstr("cannot name a pod"));
}

}  // namespace
}  // namespace tenure
