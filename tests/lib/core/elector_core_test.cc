// The core's promises, by number, against a scripted server.

#include "lib/core/elector_core.h"

#include <algorithm>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/lib/core/scripted_core.h"

namespace tenure::core {
namespace {

using std::chrono::hours;
using std::chrono::milliseconds;
using std::chrono::seconds;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

TEST_F(Core, P1TermCountsFromTheSendNotTheReply) {
  Start();
  Answer(Verb::kGet, http::kOk, Record({}));
  const MonoTime sent_at = now.mono;
  Pass(milliseconds(1500));
  Accept();
  EXPECT_EQ(limits.valid_until, sent_at + seconds(10));
}

TEST_F(Core, P1MarginsComeOutOfTheLeadersTime) {
  const MonoTime sent_at = now.mono;
  const Lease lease = Lead({.stop_time = seconds(4), .max_clock_drift = 0.25});
  EXPECT_EQ(limits.stop_by, sent_at + seconds(12));
  EXPECT_EQ(limits.valid_until, sent_at + seconds(8));
  EXPECT_EQ(lease.spec.duration_seconds, 15);
}

TEST_F(Core, P1AReplyThatComesAfterAThawRevivesNothing) {
  Lead();
  Pass(seconds(2));
  Jump(seconds(9));
  Accept();
  EXPECT_THAT(stops, ElementsAre(StopReason::kDeadline));
  EXPECT_EQ(tokens.size(), 1);
}

TEST_F(Core, P7AConnectionThatOnlyGetsErrorsIsReplacedButNotAtOnce) {
  Start();
  const MonoTime began = now.mono;
  while (closed.empty() && now.mono < began + seconds(10)) {
    Answer(Verb::kGet, http::kUnavailable);
    if (closed.empty()) Pass(wake - now.mono);
  }
  EXPECT_THAT(closed, ElementsAre(sent.front().connection));
  EXPECT_GE(now.mono - began, seconds(2));
}

TEST_F(Core, P7ALongRetryAfterIsWaitedOutOnANewConnection) {
  Start();
  core->OnReply(now, {.id = Last(Verb::kGet).id,
                      .status = http::kTooManyRequests,
                      .retry_after = seconds(8)});
  EXPECT_THAT(closed, ElementsAre(sent.front().connection));
  const size_t before = sent.size();
  Pass(seconds(8) - Duration(1));
  EXPECT_EQ(sent.size(), before);
}

TEST_F(Core, P7RacesThatAreLostOnNewVersionsCostNoConnection) {
  Start();
  for (int race = 0; race < 8; ++race) {
    const int writes = Count(Verb::kUpdate);
    const Lease released = Record({});
    for (Answer(Verb::kGet, http::kOk, released);
         Count(Verb::kUpdate) == writes;
         Answer(Verb::kGet, http::kOk, released)) {
      Pass(wake - now.mono);
    }
    Pass(seconds(1));
    Answer(Verb::kUpdate, http::kConflict);
  }
  EXPECT_THAT(closed, IsEmpty());
}

TEST_F(Core, P1WallClocksDecideNothing) {
  Start();
  const Lease lease = Record(kRival);
  now.wall += hours(5);
  EXPECT_EQ(TimeToTake(lease), seconds(15));
}

TEST_F(Core, P2OneStopNoticeComesAtTheDeadlineWithNoReply) {
  Lead();
  Pass(seconds(10) - Duration(1));
  EXPECT_THAT(stops, IsEmpty());
  Pass(Duration(1));
  EXPECT_THAT(stops, ElementsAre(StopReason::kDeadline));
  core->Shutdown(now);
  core->OnWorkStopped(now);
  Pass(seconds(60));
  EXPECT_EQ(stops.size(), 1);
  EXPECT_TRUE(finished);
}

TEST_F(Core, P3ItRenewsWhileTheWorkDrainsAndReleasesAfterwards) {
  Lead();
  core->Shutdown(now);
  for (int i = 0; i < 10; ++i) {
    Pass(seconds(2));
    ASSERT_EQ(Accept().spec.holder, kMe);
  }
  core->OnWorkStopped(now);
  EXPECT_FALSE(finished);
  EXPECT_TRUE(Accept().spec.holder.empty());
  EXPECT_TRUE(finished);
  EXPECT_THAT(stops, ElementsAre(StopReason::kShutdown));
}

TEST_F(Core, P3DrainingWorkOwesNoProgressReports) {
  Lead({.progress_timeout = seconds(3)});
  core->Shutdown(now);
  for (int i = 0; i < 10; ++i) {
    Pass(seconds(2));
    Accept();
  }
  EXPECT_GT(limits.valid_until, now.mono);
}

TEST_F(Core, P7AConnectionThatWasOnlySlowToOpenIsKept) {
  Start();
  const Request first = Last(Verb::kGet);
  Pass(seconds(3));
  core->OnReply(now,
                {.id = first.id, .status = http::kOk, .lease = Record({})});
  EXPECT_EQ(Last(Verb::kUpdate).connection, first.connection);
}

TEST_F(Core, P3ItNeverReleasesAnothersRecord) {
  Lead();
  core->Shutdown(now);
  core->OnWorkStopped(now);
  Answer(Verb::kUpdate, http::kConflict);
  const int writes = Count(Verb::kUpdate);
  Answer(Verb::kGet, http::kOk, Record(kTwin));
  EXPECT_TRUE(finished);
  EXPECT_EQ(Count(Verb::kUpdate), writes);
}

TEST_F(Core, P4ItCompetesAgainAfterALoss) {
  Lead();
  Pass(seconds(11));
  core->OnWorkStopped(now);
  Answer(Verb::kGet, http::kOk, Record({}));
  Accept();
  EXPECT_EQ(tokens.size(), 2);
}

TEST_F(Core, P4OrElseItFinishes) {
  Lead({}, {.rejoin = false});
  Pass(seconds(11));
  core->OnWorkStopped(now);
  Pass(seconds(5));
  EXPECT_TRUE(finished);
}

TEST_F(Core, P5ItRecognisesAWriteWhoseReplyWasLost) {
  Lead();
  Pass(wake - now.mono);
  const MonoTime sent_at = now.mono;
  const Lease applied = Committed(Last(Verb::kUpdate).lease);
  Pass(seconds(2));
  Answer(Verb::kGet, http::kOk, applied);
  EXPECT_EQ(limits.valid_until, sent_at + seconds(10));
}

TEST_F(Core, P5ABystandersTouchExtendsNothing) {
  Lease lease = Lead();
  const MonoTime deadline = limits.valid_until;
  Pass(seconds(2));
  Answer(Verb::kUpdate, http::kConflict);
  lease.foreign = ForeignFields{8};
  Answer(Verb::kGet, http::kOk, Committed(lease));
  EXPECT_EQ(limits.valid_until, deadline);
  EXPECT_EQ(Accept().foreign, ForeignFields{8});
  EXPECT_GT(limits.valid_until, deadline);
}

TEST_F(Core, P5AnotherHolderEndsTheTermAtOnce) {
  Lead();
  Pass(seconds(2));
  Answer(Verb::kUpdate, http::kConflict);
  Answer(Verb::kGet, http::kOk, Record(kRival));
  EXPECT_THAT(stops, ElementsAre(StopReason::kDeposed));
}

TEST_F(Core, P6ATwinIsAnotherCandidate) {
  Start();
  EXPECT_EQ(TimeToTake(Record(kTwin)), seconds(15));
}

TEST_F(Core, P6CreatingTheLeaseStartsNoTerm) {
  Start({.missing_lease_wait = seconds(20)});
  Answer(Verb::kGet, http::kNotFound);
  Pass(seconds(1));
  const Lease claim = Accept(Verb::kCreate);
  EXPECT_EQ(claim.spec.duration_seconds, 20);
  EXPECT_EQ(TimeToTake(claim), seconds(20));
  EXPECT_THAT(tokens, IsEmpty());
  EXPECT_EQ(Last(Verb::kUpdate).lease.version, claim.version);
  Accept();
  EXPECT_EQ(tokens.size(), 1);
}

TEST_F(Core, P6AnEmptyLeaseWithANewUidIsClaimedAndWaitedOut) {
  Start({.missing_lease_wait = seconds(0)});
  Answer(Verb::kGet, http::kOk, Record(kRival, 40));
  Pass(seconds(4));
  Lease lease = Committed({.foreign = ForeignFields{9}});
  lease.uid = Uid{2};
  Answer(Verb::kGet, http::kOk, lease);
  Lease claim = Last(Verb::kUpdate).lease;
  EXPECT_EQ(claim.version, lease.version);
  EXPECT_EQ(claim.foreign, lease.foreign);
  claim.version = Successor(claim.version);
  Answer(Verb::kUpdate, http::kOk, claim);
  EXPECT_THAT(tokens, IsEmpty());
  sent.clear();
  EXPECT_EQ(TimeToTake(claim), seconds(40));
}

TEST_F(Core, P6AReleasedLeaseWithANewUidIsWaitedOutWithNoClaim) {
  Start({.missing_lease_wait = seconds(20)});
  Answer(Verb::kGet, http::kOk, Record(kRival));
  Pass(seconds(4));
  Lease released = Record({});
  released.uid = Uid{2};
  EXPECT_EQ(TimeToTake(released), seconds(20));
  EXPECT_EQ(Last(Verb::kUpdate).lease.spec.transitions, 4);
}

TEST_F(Core, P8ALaggingWatchDoesNotUndoA404) {
  Start();
  Answer(Verb::kGet, http::kOk, Record(kRival));
  const RequestId watch = Last(Verb::kWatch).id;
  Pass(milliseconds(4100));
  core->OnWatchEvent(now, {.id = watch, .lease = Record(kRival)});
  Answer(Verb::kGet, http::kNotFound);
  EXPECT_EQ(Count(Verb::kCreate), 1);
  core->OnWatchEvent(now, {.id = watch, .lease = Record(kRival)});
  EXPECT_TRUE(core->holder().empty());
}

TEST_F(Core, P6AClaimIsNotReleased) {
  Start();
  Answer(Verb::kGet, http::kNotFound);
  Accept(Verb::kCreate);
  core->Shutdown(now);
  EXPECT_TRUE(finished);
  EXPECT_EQ(Count(Verb::kUpdate), 0);
}

TEST_F(Core, P7ASilentConnectionIsReplacedAndDropped) {
  Lead();
  const ConnectionId first = Last(Verb::kUpdate).connection;
  Pass(seconds(4));
  EXPECT_NE(Last(Verb::kUpdate).connection, first);
  Accept();
  Pass(seconds(3));
  EXPECT_THAT(closed, ::testing::Contains(first));
  EXPECT_THAT(stops, IsEmpty());
}

TEST_F(Core, P7ASlowAnswerStillCounts) {
  Lead();
  Pass(wake - now.mono);
  const MonoTime sent_at = now.mono;
  const Request slow = Last(Verb::kUpdate);
  Pass(seconds(4));
  core->OnReply(
      now,
      {.id = slow.id, .status = http::kOk, .lease = Committed(slow.lease)});
  EXPECT_EQ(limits.valid_until, sent_at + seconds(10));
}

TEST_F(Core, P8ATalkingWatchNeedsNoReadsAndASilentOneIsReplaced) {
  Start();
  Answer(Verb::kGet, http::kOk, Record(kRival));
  for (int i = 0; i < 20; ++i) {
    Pass(seconds(2));
    core->OnWatchEvent(now,
                       {.id = Last(Verb::kWatch).id, .lease = Record(kRival)});
  }
  EXPECT_EQ(Count(Verb::kGet), 1);
  Pass(seconds(4));
  ASSERT_EQ(Count(Verb::kGet), 2);
  Answer(Verb::kGet, http::kOk, Record(kRival));
  EXPECT_EQ(Count(Verb::kWatch), 2);
}

TEST_F(Core, P8WithoutPermissionItPolls) {
  Start();
  Answer(Verb::kGet, http::kOk, Record(kRival));
  Answer(Verb::kWatch, http::kForbidden);
  for (int i = 0; i < 10; ++i) {
    Pass(seconds(2));
    Answer(Verb::kGet, http::kOk, Record(kRival));
  }
  EXPECT_EQ(Count(Verb::kGet), 11);
  EXPECT_EQ(Count(Verb::kWatch), 1);
}

TEST_F(Core, P9TheTokenIsTheAcquiringWritesVersion) {
  const Lease lease = Lead();
  EXPECT_THAT(tokens, ElementsAre(lease.version));
}

TEST_F(Core, P10DeadWorkGivesUpTheLeaseAndLetsOthersGoFirst) {
  Lead();
  core->OnWorkStopped(now);
  EXPECT_THAT(stops, ElementsAre(StopReason::kWorkEnded));
  const Lease released = Accept();
  EXPECT_TRUE(released.spec.holder.empty());
  sent.clear();
  EXPECT_EQ(TimeToTake(released), seconds(6));
}

TEST_F(Core, P10WorkThatReportsNoProgressEndsTheTerm) {
  Lead({.progress_timeout = seconds(1)});
  Pass(milliseconds(900));
  core->OnWorkProgress(now);
  Pass(milliseconds(900));
  EXPECT_THAT(stops, IsEmpty());
  Pass(milliseconds(100));
  EXPECT_THAT(stops, ElementsAre(StopReason::kNoProgress));
}

TEST(Timings, TightOnesDoNotMakeEveryRequestOverdue) {
  EXPECT_GE(CheckTimings({.retry_period = milliseconds(9990)})->patience,
            milliseconds(250));
}

TEST(Timings, TheRoundTripLimitIsTheLeastOfThree) {
  const auto limit = [](const Timings& timings) {
    return RoundTripLimit(*CheckTimings(timings));
  };
  EXPECT_EQ(limit({}), seconds(5));
  EXPECT_EQ(limit({.request_timeout = seconds(3)}), seconds(3));
  EXPECT_EQ(limit({.stop_time = seconds(5), .max_clock_drift = 0}),
            milliseconds(4500));
}

TEST(Timings, P10UnsafeOnesAreRefusedWithTheArithmetic) {
  const auto refusal = [](const Timings& timings) {
    return std::string(CheckTimings(timings).status().message());
  };
  EXPECT_THAT(refusal({.renew_deadline = seconds(15)}),
              HasSubstr("renew_deadline 15s >= lease_duration 15s"));
  EXPECT_THAT(refusal({.retry_period = seconds(10)}),
              HasSubstr("retry_period 10s >= renew_deadline 10s"));
  EXPECT_THAT(refusal({.stop_time = seconds(13), .max_clock_drift = 0}),
              HasSubstr("- stop_time 13s = 2s <= retry_period 2s"));
  EXPECT_THAT(refusal({.request_timeout = seconds(10)}),
              HasSubstr("use up the deadline"));
  EXPECT_EQ(refusal({.stop_time = seconds(12)}), "");
}

TEST_F(Core, P11ItWaitsForTheRecordsDurationAndKeepsForeignFields) {
  Start();
  EXPECT_EQ(TimeToTake(Record(kRival, 137)), seconds(137));
  const Lease taken = Last(Verb::kUpdate).lease;
  EXPECT_EQ(taken.foreign, ForeignFields{7});
  EXPECT_EQ(taken.spec.transitions, 4);
}

TEST_F(Core, P11AFractionalLeaseIsWrittenRoundedUp) {
  EXPECT_EQ(
      Lead({.lease_duration = milliseconds(12'100)}).spec.duration_seconds, 13);
}

TEST_F(Core, ItHonoursRetryAfterAndReloadsCredentialsAfterA401) {
  Start();
  core->OnReply(now, {.id = Last(Verb::kGet).id,
                      .status = http::kTooManyRequests,
                      .retry_after = seconds(7)});
  Pass(milliseconds(6999));
  EXPECT_EQ(Count(Verb::kGet), 1);
  Pass(milliseconds(1));
  Answer(Verb::kGet, http::kUnauthorized);
  Pass(seconds(1));
  EXPECT_TRUE(Last(Verb::kGet).reload_credentials);
}

}  // namespace
}  // namespace tenure::core
