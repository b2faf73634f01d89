// What is stated from which lines, and what is not.

#include <chrono>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "lib/os/posix.h"
#include "model/evidence/fit.h"
#include "tests/evidence/logs.h"

namespace tenure::evidence {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

// At `at` seconds after 10:00.
std::string Line(double at, int caller, const std::string& message) {
  const int minutes = static_cast<int>(at) / 60;
  return absl::StrFormat(
      "I0602 10:%02d:%09.6f       1 %s.go:%d] %s\n", minutes, at - 60 * minutes,
      caller == 0 ? "main" : "leaderelection", caller, message);
}

constexpr char kUrl[] =
    "\"https://h/apis/coordination.k8s.io/v1/namespaces/shop/leases/till";
constexpr char kAttempting[] =
    "attempting to acquire leader lease shop/till...";
constexpr char kWon[] = "successfully acquired lease shop/till";
constexpr char kGaveUp[] =
    "failed to renew lease shop/till: context deadline exceeded";
constexpr char kGaveUpOfOld[] =
    "failed to renew lease shop/till: timed out waiting for the condition";
constexpr char kRead[] = "error retrieving resource lock shop/till: ";
constexpr char kLimiter[] = "client rate limiter Wait returned an error: ";

std::string Versions(const Logs& logs) {
  return logs.only().library.lowest + " " + logs.only().library.highest;
}

TEST(Diagnosis, ClientGo1155) {
  const Logs logs = Logs::Of(
      Line(0, 248, kAttempting) + Line(12.6, 258, kWon) +
      Line(107, 367,
           absl::StrCat("Failed to update lock: Put ", kUrl,
                        "\": context deadline exceeded")) +
      Line(107.0001, 283, kGaveUpOfOld) +
      Line(113.6, 306, "Failed to release lock: the object has been modified") +
      Line(113.6001, 0, "no longer the leader, staying inactive"));
  EXPECT_EQ(Versions(logs), "0.22 0.26");
  EXPECT_THAT(logs.causes(),
              ::testing::IsSupersetOf({"no_answer", "slow_release",
                                       "stale_release", "one_shot_elector"}));
  EXPECT_EQ(logs.only().settings.request_timeout.value, Duration(0));
  EXPECT_FALSE(logs.only().settings.renew_deadline.value);
  const std::optional<Fit> fit = FitScenario(logs.evidence, logs.only(), 20);
  ASSERT_TRUE(fit && fit->agrees());
  EXPECT_EQ(fit->odds.value().stuck_follower, 20);
}

TEST(Diagnosis, OvnKubernetes3070) {
  const std::string leader =
      Line(20.4, 325,
           absl::StrCat(
               kRead,
               "Get \"https://h/api/v1/namespaces/shop/configmaps/till\": "
               "context deadline exceeded")) +
      Line(20.4001, 278, kGaveUpOfOld) +
      Line(20.4002, 301,
           "Failed to release lock: resource name may not be empty") +
      Line(20.4003, 0, "No longer leader; exiting");
  const std::string standby =
      Line(93.7, 346, "lock is held by node-1 and has not yet expired") +
      Line(114.2, 346, "lock is held by node-1 and has not yet expired");
  for (const Logs& logs :
       {Logs({{"a", leader}, {"b", standby}}), Logs::Of(leader + standby)}) {
    EXPECT_EQ(Versions(logs), "0.19.4 0.21");
    EXPECT_THAT(logs.causes(),
                ElementsAre("no_answer", "blank_cache", "exit_on_loss",
                            "same_identity_restart"));
    EXPECT_THAT(logs.only().causes[1].known->doubt,
                HasSubstr("cannot be the sole cause"));
    EXPECT_THAT(logs.only().causes[3].known->doubt,
                HasSubstr("do not confirm"));
    const std::optional<Fit> fit = FitScenario(logs.evidence, logs.only(), 20);
    ASSERT_TRUE(fit && fit->agrees());
    EXPECT_GT(fit->odds.value().stuck_follower, 0);
  }
}

TEST(Diagnosis, AnAdaptersLineNumbersAreIgnored) {
  const Logs logs = Logs::Of(
      Line(1, 285, "Failed to update lock optimistically: EOF") +
      Line(9, 285, "failed to renew lease shop/till: context canceled"));
  EXPECT_EQ(Versions(logs), "0.32 0.34");
  EXPECT_EQ(logs.only().election.terms.at(0).lost, false);
}

TEST(Diagnosis, TwoVersionsAreBothCovered) {
  const Logs logs({{"a", Line(1, 255, kWon)}, {"b", Line(50, 268, kWon)}});
  EXPECT_EQ(Versions(logs), "0.27 0.31");
  EXPECT_THAT(logs.causes(), ElementsAre("leader_vanished"));
  EXPECT_FALSE(logs.only().election.max_overlap);
}

TEST(Diagnosis, TheLimiterIsBlamedOnlyBeforeTheDeadline) {
  const std::string waits = absl::StrCat(
      kRead, kLimiter, "rate: Wait(n=1) would exceed context deadline");
  EXPECT_THAT(Logs::Of(Line(1, 448, waits) + Line(9, 297, kGaveUp)).causes(),
              ElementsAre("client_throttling"));
  for (const std::string& decoy :
       {waits, absl::StrCat(kRead, kLimiter, "context deadline exceeded")}) {
    const Logs logs =
        Logs::Of(Line(9, 448, decoy) + Line(9.0001, 297, kGaveUp));
    EXPECT_THAT(logs.causes(), IsEmpty());
    EXPECT_THAT(logs.only().notes, Contains(HasSubstr("rate limiter")));
  }
}

TEST(Diagnosis, AStandbysHungReadsBoundItsPeriod) {
  const std::string hung = absl::StrCat(
      kRead, "the server was unable to return a response in the time allotted");
  const Logs logs = Logs::Of(Line(0, 243, kAttempting) +
                             Line(60.02, 325, hung) + Line(122.22, 325, hung));
  const Reading<Duration>& period = logs.only().settings.retry_period;
  EXPECT_FALSE(period.value);
  EXPECT_EQ(period.at_least, seconds(1));
  EXPECT_EQ(period.at_most, milliseconds(2200));
  EXPECT_THAT(logs.only().election.terms, IsEmpty());
}

std::string Refusals(int from, int to) {
  std::string text;
  for (int at = from; at < to; at += 3) {
    text += Line(at, 332, absl::StrCat(kRead, "dial tcp: connection refused"));
  }
  return text + Line(to, 285, kGaveUpOfOld);
}

TEST(Diagnosis, TheDeadlineIsStatedOnlyFromAWholeRound) {
  const Logs whole = Logs::Of(Line(1, 260, kWon) + Refusals(20, 34));
  EXPECT_EQ(whole.only().settings.renew_deadline.value, seconds(14));
  EXPECT_EQ(whole.only().settings.retry_period.value, seconds(3));
  const Logs excerpt = Logs::Of(Refusals(23, 34));
  EXPECT_FALSE(excerpt.only().settings.renew_deadline.value);
  EXPECT_EQ(excerpt.only().settings.retry_period.value, seconds(3));
}

TEST(Diagnosis, FlagsCountUnlessThereIsAConfigurationFile) {
  const std::string flags =
      Line(0, 0, R"(FLAG: --leader-elect-lease-duration="1m0s")") +
      Line(1, 271, kWon);
  EXPECT_EQ(Logs::Of(flags + Line(0, 0, R"(FLAG: --config="")"))
                .only()
                .settings.lease_duration.value,
            seconds(60));
  EXPECT_FALSE(Logs::Of(flags + Line(0, 0, R"(FLAG: --config="/c")"))
                   .only()
                   .settings.lease_duration.value);
}

TEST(Diagnosis, AGapIsStatedOnlyIfTheWorkIsSeenToStop) {
  const std::string leader = Line(1, 260, kWon) + Refusals(20, 30);
  const std::string rival = Line(34, 260, kWon);
  EXPECT_FALSE(Logs({{"a", leader}, {"b", rival}}).only().election.max_overlap);
  const Logs missed(
      {{"a", leader + Line(31, 0, "leaderelection lost")}, {"b", rival}});
  EXPECT_EQ(missed.only().election.max_overlap, Duration(0));
  EXPECT_EQ(missed.only().election.closest->overlap, seconds(-3));
  const Logs both({{"a", leader + Line(36, 308, "Failed to release lock: EOF")},
                   {"b", rival}});
  EXPECT_EQ(both.only().election.max_overlap, seconds(2));
}

TEST(Diagnosis, AFrozenLeadersOverlapIsOnlyBounded) {
  const Logs logs({{"a", Line(1, 271, kWon) + Line(60, 297, kGaveUp)},
                   {"b", Line(38, 271, kWon)}});
  EXPECT_THAT(logs.causes(), ElementsAre("frozen_leader", "two_leaders"));
  EXPECT_FALSE(logs.only().election.max_overlap);
  EXPECT_EQ(logs.only().election.closest->overlap, seconds(22));

  // Frozen before it read a renewal's reply, it thaws with a record that seems
  // fresh.
  const auto meets_conflict_at = [](double at) {
    return Logs({{"a", Line(1, 271, kWon) +
                           Line(at, 441,
                                "Failed to update lock optimistically: the "
                                "object has been modified") +
                           Line(at + 10, 297, kGaveUp)},
                 {"b", Line(38, 271, kWon)}})
        .only()
        .election.max_overlap;
  };
  EXPECT_EQ(meets_conflict_at(39), seconds(11));
  EXPECT_FALSE(meets_conflict_at(44));
}

TEST(Diagnosis, AnOldTermIsNoRivalOfAnExcerpt) {
  const Logs logs({{"a", Line(3000, 297, kGaveUp)}, {"b", Line(5, 271, kWon)}});
  EXPECT_FALSE(logs.only().election.closest);
}

TEST(Diagnosis, TwoProcessesInOneLogAreNoticed) {
  const Logs logs = Logs::Of(Line(0, 257, kAttempting) + Line(1, 271, kWon) +
                             Line(2, 257, kAttempting) +
                             Line(30, 297, kGaveUp) + Line(34, 271, kWon));
  EXPECT_THAT(logs.only().notes, Contains(HasSubstr("a:4 cannot follow")));
  EXPECT_FALSE(logs.only().election.max_overlap);
}

TEST(Diagnosis, LocksAreKeptApart) {
  const Logs logs =
      Logs::Of(Line(1, 258, kWon) +
               Line(2, 258, "successfully acquired lease shop/door") +
               Line(30, 283, kGaveUpOfOld) +
               Line(31, 306, "Failed to release lock: EOF"));
  ASSERT_EQ(logs.locks.size(), 2);
  EXPECT_EQ(TimeOf(logs.locks[0].election.terms.at(0).end), "none");
  EXPECT_EQ(TimeOf(logs.locks[1].election.terms.at(0).end),
            "2026-06-02 10:00:31.000");
}

TEST(Diagnosis, OtherLibraries) {
  const Logs fabric8 = Logs::Of(
      "2026-06-02 10:00:41 ERROR LeaderElector:142 - Exception occurred while "
      "releasing lock 'LeaseLock: shop - till (till-1)'\n"
      "\tat a.b.C.d(C.java:1) "
      "~[io.fabric8.kubernetes-client-api-6.8.1.jar:?]\n");
  EXPECT_EQ(Versions(fabric8), "6.8.1 6.8.1");
  EXPECT_EQ(fabric8.only().settings.release.value, true);
  EXPECT_FALSE(fabric8.only().election.terms.at(0).lost);

  const Logs for_life = Logs::Of(
      "2026-06-02T10:00:07.358Z\tINFO\tleader\tNot the leader. Waiting.");
  EXPECT_THAT(for_life.causes(), ElementsAre("leader_for_life"));
  EXPECT_FALSE(FitScenario(for_life.evidence, for_life.only(), 1));
}

std::string Audit(int at, const std::string& client,
                  const std::string& holder) {
  return absl::StrFormat(
      R"({"auditID":"1","verb":"update","requestURI":"/leases/till","user":{"username":"u"},"sourceIPs":["%s"],)"
      R"("objectRef":{"resource":"leases","namespace":"shop","name":"till"},"responseStatus":{"code":200},)"
      R"("responseObject":{"spec":{"holderIdentity":"%s"}},)"
      R"("requestReceivedTimestamp":"2026-06-02T10:00:%02dZ","stageTimestamp":"2026-06-02T10:00:%02dZ"})"
      "\n",
      client, holder, at, at);
}

TEST(Diagnosis, AnAuditLogShowsWhoseWriteItWas) {
  EXPECT_THAT(
      Logs::Of(Audit(1, "1", "a") + Audit(17, "2", "b") + Audit(18, "1", ""))
          .causes(),
      ElementsAre("erased_lease"));
  std::string turns;
  for (int at = 1; at < 9; ++at)
    turns += Audit(at, at % 2 == 0 ? "1" : "2", "a");
  EXPECT_THAT(Logs::Of(turns).causes(), ElementsAre("shared_identity"));
}

TEST(Diagnosis, ARecordedAuditLog) {
  const Logs logs =
      Logs::Of(os::ReadFile("tests/evidence/logs/audit.log").value());
  ASSERT_EQ(logs.locks.size(), 2);
  for (const Diagnosis& each : logs.locks) {
    EXPECT_EQ(each.election.terms.size(), 2);
    EXPECT_EQ(each.settings.retry_period.value, milliseconds(500));
  }
  EXPECT_FALSE(logs.locks[0].settings.lease_duration.value);
  EXPECT_EQ(logs.locks[1].settings.lease_duration.value, seconds(5));
}

TEST(Diagnosis, AReplayThatCannotAgreeSaysSo) {
  // No lease lets a rival start this long before a leader with such failures.
  const Logs logs({{"a", Line(1, 260, kWon) + Refusals(120, 134) +
                             Line(134.01, 0, "leaderelection lost")},
                   {"b", Line(60, 260, kWon)}});
  const std::optional<Fit> fit = FitScenario(logs.evidence, logs.only(), 1);
  ASSERT_TRUE(fit);
  EXPECT_FALSE(fit->agrees());
  EXPECT_FALSE(fit->odds);
}

std::string Zap(int second, const std::string& message) {
  return absl::StrFormat("2026-06-02T10:00:%02dZ\tINFO\t%s\n", second, message);
}

TEST(Diagnosis, WholeSecondsDoNotReorderAStop) {
  const std::string lost = Line(1, 271, kWon) + Line(40.5, 297, kGaveUp);
  EXPECT_EQ(
      Logs::Of(lost +
               Zap(40, "Stopping and waiting for leader election runnables"))
          .only()
          .election.terms.at(0)
          .lost,
      true);
  const Logs again =
      Logs::Of(lost + Zap(40, "Stopped being a leader") +
               Line(40.6, 257, kAttempting) + Line(40.7, 271, kWon));
  EXPECT_EQ(again.only().election.terms.at(1).end, nullptr);
}

TEST(Diagnosis, OtherLeadersAndContainersEndNoTerm) {
  const std::string kafka = Line(9, 0, "broker 3 is no longer the leader");
  EXPECT_THAT(Logs::Of(kafka).locks, IsEmpty());
  for (const std::string& text :
       {Line(1, 271, kWon) + kafka, "[pod/p/one] " + Line(1, 271, kWon) +
                                        "[pod/p/two] " +
                                        Line(9, 0, "leaderelection lost")}) {
    EXPECT_EQ(Logs::Of(text).locks.back().election.terms.at(0).end, nullptr);
  }
}

TEST(Diagnosis, ARenewalAfterTheRivalsStartIsAnOverlap) {
  const Logs logs(
      {{"a", Line(1, 271, kWon) +
                 Line(50, 293, "successfully renewed lease shop/till")},
       {"b", Line(30, 271, kWon)}});
  EXPECT_THAT(logs.causes(), ElementsAre("two_leaders"));
}

TEST(Diagnosis, CopiesAndZonesMakeNoVerdict) {
  const std::string leader = Line(1, 271, kWon) + Line(30, 297, kGaveUp) +
                             Line(31, 0, "leaderelection lost");
  EXPECT_EQ(
      Logs({{"a", leader}, {"copy", leader}}).only().election.terms.size(), 1);
  const Logs zones({{"a", leader}, {"b", Line(1829, 271, kWon)}});
  EXPECT_FALSE(zones.only().election.max_overlap);
  EXPECT_THAT(zones.only().notes, Contains(HasSubstr("different zones")));
}

std::string TermLines(double from, double to) {
  return Line(from, 271, kWon) + Line(to, 297, kGaveUp) +
         Line(to, 0, "leaderelection lost");
}

TEST(Diagnosis, AHalfHourTermHidesNoOverlap) {
  const Logs in_turn({{"a", TermLines(1, 60)},
                      {"b", TermLines(58, 1855)},
                      {"c", Line(1860, 271, kWon)}});
  EXPECT_FALSE(in_turn.only().election.zones_differ);
  EXPECT_EQ(in_turn.only().election.max_overlap, seconds(2));
  const Logs apart({{"a", TermLines(1, 60)},
                    {"b", TermLines(58, 100)},
                    {"c", Line(1905, 271, kWon)}});
  EXPECT_TRUE(apart.only().election.zones_differ);
  EXPECT_EQ(apart.only().election.max_overlap, seconds(2));
}

TEST(Diagnosis, ALongGapMayBeAShiftOfZone) {
  const std::map<std::string, std::string> files = {
      {"a", TermLines(1, 600)}, {"b", TermLines(3000, 3300)}};
  EXPECT_FALSE(Logs(files).only().election.max_overlap);
  EXPECT_EQ(
      Logs(files, {.zone = absl::UTCTimeZone()}).only().election.max_overlap,
      Duration(0));
}

TEST(Diagnosis, AnOverlapOutranksALaterLossAndADoubtAboutZones) {
  const Logs logs(
      {{"a", Line(1, 271, kWon) +
                 Line(190, 293, "successfully renewed lease shop/till")},
       {"b", TermLines(100, 400)},
       {"c", TermLines(2201, 2500)},
       {"d", Line(2505, 271, kWon)}});
  EXPECT_TRUE(logs.only().election.zones_differ);
  EXPECT_THAT(logs.causes(), Contains("two_leaders"));
  EXPECT_EQ(ChooseIncident(logs.evidence, logs.only()).value().process, "a");
}

TEST(Diagnosis, WorkThatIsNotSeenToStopMayOverlap) {
  const Logs client_go({{"a", Line(1, 271, kWon) + Line(60, 297, kGaveUp) +
                                  Line(300, 0, "reconciled")},
                        {"b", Line(66, 271, kWon)}});
  EXPECT_FALSE(client_go.only().election.max_overlap);

  // The shape of java-operator-sdk#2056.
  const Logs fabric8(
      {{"a",
        "2026-06-02 10:00:41 ERROR LeaderElector:132 - Exception occurred "
        "while releasing lock 'LeaseLock: shop - till (a)'\n"
        "2026-06-02 10:08:30 INFO Operator:510 - reconciled\n"
        "2026-06-02 10:09:00 DEBUG LeaderElector:132 - Attempting to acquire "
        "leader lease 'LeaseLock: shop - till (a)'...\n"},
       {"b",
        "2026-06-02 10:00:49 DEBUG LeaderElector:132 - Attempting to acquire "
        "leader lease 'LeaseLock: shop - till (b)'...\n"
        "2026-06-02 10:00:50 DEBUG LeaderElector:132 - Successfully Acquired "
        "leader lease 'LeaseLock: shop - till (b)'\n"}});
  EXPECT_TRUE(fabric8.only().election.closest);
  EXPECT_FALSE(fabric8.only().election.max_overlap);
  EXPECT_THAT(fabric8.only().causes.at(0).seen,
              HasSubstr("No line shows a stopping"));
  const std::optional<Fit> fit =
      FitScenario(fabric8.evidence, fabric8.only(), 1);
  EXPECT_FALSE(fit && fit->odds);
}

TEST(Diagnosis, AShortWaitIsNotForALease) {
  EXPECT_THAT(Logs::Of(Line(0, 257, kAttempting) + Line(2, 271, kWon)).causes(),
              IsEmpty());
  EXPECT_THAT(
      Logs::Of(Line(0, 257, kAttempting) + Line(16, 271, kWon)).causes(),
      ElementsAre("slow_start"));
}

TEST(Diagnosis, AnotherHolderIsASuccessor) {
  const Logs logs(
      {{"a", Line(30, 278, kGaveUpOfOld)},
       {"c", Line(20, 346, "lock is held by a and has not yet expired") +
                 Line(200, 346, "lock is held by b and has not yet expired")}});
  EXPECT_THAT(logs.causes(), IsEmpty());
}

}  // namespace
}  // namespace tenure::evidence
