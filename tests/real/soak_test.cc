// Three processes on the library and three under `tenure exec` go through every
// fault. TENURE_ROUNDS sets how often.

#include <algorithm>
#include <csignal>
#include <iostream>
#include <map>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "lib/elector/leader_elector.h"
#include "lib/jitter.h"
#include "tests/real/cluster.h"
#include "tests/real/fleet.h"

namespace tenure::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::IsEmpty;

// Parents before their children.
std::vector<pid_t> Tree(pid_t root) {
  std::vector<pid_t> tree = {root};
  for (size_t i = 0; i < tree.size(); ++i) {
    for (const pid_t child : ChildrenOf(tree[i])) tree.push_back(child);
  }
  return tree;
}

// Each fault strikes the leader, and is over when a leader works again.
class Soak {
 public:
  explicit Soak(const FleetOptions& options) : fleet_(options) {}

  void Round() {
    for (const auto fault : {&Soak::Kill, &Soak::Stop, &Soak::Freeze,
                             &Soak::Blackhole, &Soak::KillConnections}) {
      if (!::testing::Test::HasFatalFailure()) Strike(fault);
    }
  }

  void Strike(void (Soak::*fault)()) {
    ExpectWork();
    // Or else every fault would come just after the write that began a term.
    const Duration period = fleet_.options().retry_period;
    std::this_thread::sleep_for(jitter_.Below(2 * period));
    ExpectWork();
    if (::testing::Test::HasFatalFailure()) return;
    struck_at_ = os::MonoNow();
    (this->*fault)();
  }

  void ExpectWork() {
    const std::optional<Stint> stint = fleet_.AwaitWork();
    ASSERT_TRUE(stint) << "no leader returned for " << lease();
    leader_ = *stint;
  }

  void Stop() {
    leader_process().Signal(SIGTERM);
    ExpectSuccessor("graceful stop");
    EXPECT_EQ(leader_process().Wait(),
              fleet_.options().exec ? 128 + SIGTERM : 0);
    fleet_.Start(leader_.worker);
  }

  void DeleteLease() {
    ASSERT_EQ(Cluster::Shared()
                  .Call("DELETE", absl::StrCat(kLeases, "/", lease()))
                  .status,
              http::kOk);
    ExpectSuccessor("deletion");
  }

  void RotateToken() {
    const std::string old_token = fleet_.RotateToken();
    // The server remembers a good token for ten seconds.
    ASSERT_TRUE(
        Eventually([&] { return !Cluster::Shared().Accepts(old_token); }));
    CountIfTermSurvives("token rotation");
    // The followers must be able to lead too.
    Strike(&Soak::Stop);
  }

  void CheckAndReport() {
    ExpectWork();
    WorkLog& log = fleet_.log();
    EXPECT_THAT(log.Violations(frozen_blind_), IsEmpty());
    EXPECT_EQ(log.StaleWritesAccepted(), 0);
    std::cout << absl::StrFormat(
        "%s: %d terms, %d violations, %d stale writes refused, %d accepted\n",
        lease(), log.Stints().size(), log.Violations(frozen_blind_).size(),
        log.RefusedWrites(), log.StaleWritesAccepted());
    for (const auto& [fault, times] : failovers_) {
      std::cout << absl::StrFormat(
          "  %-16s %3d times: next leader after %.3f s (median), %.3f s "
          "(most)\n",
          fault, times.size(), Median(times), std::ranges::max(times));
    }
    for (const auto& [fault, kept] : survivals_) {
      std::cout << absl::StrFormat(
          "  %-16s %3d times: the term went on in %d\n", fault, kept.size(),
          std::ranges::count(kept, true));
    }
  }

 private:
  const std::string& lease() const { return fleet_.options().lease; }
  Child& leader_process() { return fleet_.process(leader_.worker); }

  void ExpectSuccessor(const std::string& fault) {
    const std::optional<Stint> next = fleet_.AwaitSuccessor(leader_);
    ASSERT_TRUE(next) << "no leader returned after " << fault;
    failovers_[fault].push_back(Seconds(next->first - struck_at_));
  }

  void CountIfTermSurvives(const std::string& fault) {
    std::this_thread::sleep_for(fleet_.options().lease_duration);
    const uint64_t token = leader_.token;
    ExpectWork();
    survivals_[fault].push_back(leader_.token == token);
  }

  void Kill() {
    leader_process().Signal(SIGKILL);
    ExpectSuccessor("kill");
    fleet_.Start(leader_.worker);
  }

  void Freeze() {
    const std::vector<pid_t> tree = Tree(leader_process().pid());
    for (const pid_t pid : tree) kill(pid, SIGSTOP);
    ExpectSuccessor("freeze");
    if (fleet_.options().exec) {
      // The worst order: the command wakes before its guard, and does write.
      frozen_blind_.push_back(leader_.token);
      const int refused = fleet_.log().RefusedWrites();
      kill(tree.back(), SIGCONT);
      EXPECT_TRUE(
          Eventually([&] { return fleet_.log().RefusedWrites() > refused; }));
    }
    for (const pid_t pid : tree) kill(pid, SIGCONT);
    if (fleet_.options().exec) {
      EXPECT_TRUE(Eventually([&] { return ProcessStat(tree.back()).empty(); }));
    }
  }

  void Blackhole() {
    fleet_.proxy(leader_.worker).SetBlackhole(true);
    ExpectSuccessor("blackhole");
    fleet_.proxy(leader_.worker).SetBlackhole(false);
  }

  // Strikes the followers too, whose watches fall silent.
  void KillConnections() {
    std::vector<int> accepted;
    for (int worker = 0; worker < fleet_.options().size; ++worker) {
      accepted.push_back(fleet_.proxy(worker).accepted());
      fleet_.proxy(worker).KillConnections();
    }
    CountIfTermSurvives("dead connection");
    for (int worker = 0; worker < fleet_.options().size; ++worker) {
      const Proxy& proxy = fleet_.proxy(worker);
      EXPECT_TRUE(Eventually([&] {
        return proxy.accepted() > accepted[worker] && proxy.open() == 1;
      })) << "worker "
          << worker << " did not replace its connection";
    }
  }

  Fleet fleet_;
  Jitter jitter_{1};
  Stint leader_;
  MonoTime struck_at_;
  // The tokens of work that was frozen and cannot ask its Term.
  std::vector<uint64_t> frozen_blind_;
  std::map<std::string, std::vector<double>> failovers_;
  std::map<std::string, std::vector<bool>> survivals_;
};

TEST(SoakTest, WorkNeverOverlapsAndALeaderAlwaysReturns) {
  Soak library({.lease = "soak-library"});
  Soak exec({.lease = "soak-exec", .exec = true});
  const auto run = [](Soak* soak) {
    for (int round = Setting("TENURE_ROUNDS", 2); round > 0; --round) {
      soak->Round();
      soak->Strike(&Soak::DeleteLease);
    }
    soak->Strike(&Soak::RotateToken);
  };
  std::thread other(run, &exec);
  run(&library);
  other.join();
  Cluster::Shared().RestartApiServer();
  // The term may outlast a quick restart, so see that the others can take over.
  for (Soak* soak : {&library, &exec}) soak->Strike(&Soak::Stop);
  for (Soak* soak : {&library, &exec}) soak->CheckAndReport();
}

TEST(WorkLogTest, CatchesAnOverlapAndATokenThatFalls) {
  const TempDir dir;
  WorkLog log(dir.Write("log", "0 5 10\n1 7 20\n0 5 30\n2 6 40\n2 6"));
  EXPECT_THAT(log.Violations(), ::testing::ElementsAre("token 5 overlaps 7",
                                                       "token 6 came after 7"));
  EXPECT_EQ(log.RefusedWrites(), 2);
  EXPECT_EQ(WorkLog(dir.Write("log", "0 7 10\n1 7 20\n0 7 30\n"))
                .StaleWritesAccepted(),
            1);
}

TEST(ConnectionTest, AWatchAndOtherRequestsShareOneConnection) {
  const TempDir dir;
  Proxy proxy(Cluster::Shared().port());
  // So patient that no request is ever repeated on a second connection.
  const auto elector = LeaderElector::Start(
      {.lease = "shared-connection",
       .cluster = {.kubeconfig = dir.Write(
                       "config", Cluster::Shared().Kubeconfig(proxy.port()))},
       .timings = {.lease_duration = std::chrono::minutes(2),
                   .renew_deadline = std::chrono::minutes(1),
                   .retry_period = std::chrono::seconds(10),
                   .missing_lease_wait = std::chrono::seconds(1)},
       .on_start = [](const Term& term) { term.Wait(); }});
  ASSERT_TRUE(elector.ok()) << elector.status();
  ASSERT_TRUE(Eventually([&] { return (*elector)->leading(); }));
  EXPECT_GT((*elector)->counters().watch_events, 0);
  EXPECT_EQ(proxy.accepted(), 1);
}

TEST(RefusalTest, TheRealServersRefusalsSayWhatToFix) {
  Cluster& cluster = Cluster::Shared();
  const struct {
    std::string user, lease, fix;
  } cases[] = {
      {"token: wrong", "lock", "Renew the token"},
      {"token: " + cluster.NewToken("allowed", "allowed"), "lock",
       "Bind a Role"},
      {"", "absent/lock", "kubectl create namespace absent"},
  };
  for (const auto& [user, lease, fix] : cases) {
    const TempDir dir;
    const auto elector = LeaderElector::Start(
        {.lease = lease,
         .cluster = {.kubeconfig = dir.Write(
                         "config", cluster.Kubeconfig(cluster.port(), user))},
         .on_start = [](const Term&) { ADD_FAILURE() << "it led"; }});
    ASSERT_TRUE(elector.ok()) << elector.status();
    Eventually([&] { return (*elector)->counters().failed_requests > 0; });
    EXPECT_THAT((*elector)->health().ToString(), HasSubstr(fix));
  }
}

}  // namespace
}  // namespace tenure::testing
