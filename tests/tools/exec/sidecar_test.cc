#include <algorithm>
#include <chrono>
#include <csignal>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "lib/kube/json.h"
#include "tests/tools/exec/exec_fixture.h"

namespace tenure::exec {
namespace {

using testing::Eventually;
using ::testing::HasSubstr;

class SidecarTest : public ExecTest {
 protected:
  void Lead(std::vector<std::string> flags = {}) {
    flags.insert(flags.end(), {"--sidecar", "--identity=me",
                               absl::StrCat("--http=127.0.0.1:", port_)});
    Launch(flags);
    ASSERT_TRUE(Prints("leading, with"));
    ASSERT_TRUE(Shows("leading", true));
  }

  kube::Json Leader() const {
    const std::string response = Fetch(port_, "GET /leader");
    return kube::ParseObject(
               response.substr(std::min(response.find('{'), response.size())))
        .value_or(kube::Json::object());
  }

  bool Shows(const char* key, const kube::Json& value) const {
    return Eventually([&] { return Leader()[key] == value; });
  }

  const int port_ = testing::ListenOnLoopback().port;
};

TEST_F(SidecarTest, SaysWhoLeadsWithTheTokenAndTheTimeLeft) {
  Lead();
  kube::Json page = Leader();
  EXPECT_EQ(page["leader"], server_.holder());
  EXPECT_EQ(page["leader_name"], "me");
  EXPECT_EQ(page["fencing_token"], "2");
  EXPECT_GT(page["valid_for_s"], 0);
  EXPECT_LE(page["valid_for_s"], 1.5);
  EXPECT_THAT(Fetch(port_, "GET /leader"), HasSubstr("no-store"));
  EXPECT_THAT(Fetch(port_, "GET /leading"), HasSubstr(" 200 "));

  server_.SetHolder("<rival>_1");
  ASSERT_TRUE(Shows("leader_name", "<rival>"));
  page = Leader();
  EXPECT_EQ(page["leading"], false);
  EXPECT_EQ(page["fencing_token"], nullptr);
  EXPECT_EQ(page["valid_for_s"], 0);
  EXPECT_THAT(Fetch(port_, "GET /leading"), HasSubstr(" 503 "));
}

TEST_F(SidecarTest, KeepsItsTokenThroughAPause) {
  Lead({"--on_loss=pause"});
  server_.SetScript([](const testing::MockRequest&) { return ""; });
  ASSERT_TRUE(Shows("paused", true));
  EXPECT_EQ(Leader()["leading"], false);
  server_.SetScript(nullptr);
  EXPECT_TRUE(Shows("fencing_token", "2"));
}

TEST_F(SidecarTest, ReleasesOnlyWhenTheTimeThatItPromisedIsOver) {
  Lead();
  const MonoTime asked_at = os::MonoNow();
  const std::chrono::duration<double> promised(
      Leader()["valid_for_s"].get<double>());
  tenure_->Signal(SIGTERM);
  ASSERT_TRUE(Eventually([&] { return server_.holder().empty(); }));
  EXPECT_GE(os::MonoNow(), asked_at + promised);
  EXPECT_EQ(tenure_->Wait(), 0);
}

TEST_F(SidecarTest, KeepsItsTermForAsLongAsItHearsOfProgress) {
  Lead({"--progress_timeout=1500ms"});
  const MonoTime until = os::MonoNow() + std::chrono::seconds(2);
  Eventually([&] {
    EXPECT_THAT(Fetch(port_, "POST /progress"), HasSubstr(" 200 "));
    return os::MonoNow() > until;
  });
  EXPECT_EQ(Leader()["fencing_token"], "2");
  EXPECT_TRUE(Prints("stopped reporting progress"));
}

}  // namespace
}  // namespace tenure::exec
