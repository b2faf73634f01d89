// Promise 12: paused work resumes only on the record of its term.

#include <chrono>
#include <functional>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/lib/core/scripted_core.h"

namespace tenure::core {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

constexpr Policy kPausing{.pause = true};

class Pausing : public Core {
 public:
  // Returns the record that it last wrote.
  Lease Paused(const Timings& timings = {}) {
    const Lease lease = Lead(timings, kPausing);
    Pass(seconds(10));
    EXPECT_EQ(pauses, 1);
    return lease;
  }
};

TEST_F(Pausing, ResumesOnlyOnceARenewalHasSucceeded) {
  const Lease lease = Paused();
  const int writes = Count(Verb::kUpdate);
  Pass(std::chrono::minutes(10));
  EXPECT_EQ(Count(Verb::kUpdate), writes);
  Answer(Verb::kGet, http::kOk, lease);
  EXPECT_EQ(resumes, 0);
  const MonoTime sent_at = now.mono;
  Pass(milliseconds(300));
  EXPECT_EQ(Accept().spec.transitions, lease.spec.transitions);
  EXPECT_EQ(resumes, 1);
  EXPECT_EQ(limits.valid_until, sent_at + seconds(10));
  EXPECT_THAT(tokens, ElementsAre(lease.version));
  EXPECT_THAT(stops, IsEmpty());
}

TEST_F(Pausing, AnyOtherRecordEndsTheWork) {
  const struct {
    std::function<void(Lease&)> change;
    StopReason reason;
  } cases[] = {
      {[](Lease& l) { l.spec.holder = kRival; }, StopReason::kDeposed},
      {[](Lease& l) { l.spec.holder = kTwin; }, StopReason::kDeposed},
      {[](Lease& l) { l.spec.holder = {}; }, StopReason::kDeposed},
      {[](Lease& l) { ++l.spec.transitions; }, StopReason::kDeposed},
      // Copies from a backup, which still name this process.
      {[](Lease& l) { l.uid = Uid{2}; }, StopReason::kLeaseDeleted},
      {[](Lease& l) { l.version = Version{3}; }, StopReason::kDeposed},
  };
  for (const auto& [change, reason] : cases) {
    pauses = 0;
    stops.clear();
    Lease lease = Committed(Paused());
    change(lease);
    const int writes = Count(Verb::kUpdate);
    Answer(Verb::kGet, http::kOk, lease);
    EXPECT_THAT(stops, ElementsAre(reason));
    EXPECT_EQ(Count(Verb::kUpdate), writes);
  }
}

TEST_F(Pausing, AMissingLeaseEndsTheWork) {
  Paused();
  Answer(Verb::kGet, http::kNotFound);
  EXPECT_THAT(stops, ElementsAre(StopReason::kLeaseDeleted));
}

TEST_F(Pausing, ALabelDoesNot) {
  Lease lease = Committed(Paused());
  lease.foreign = ForeignFields{8};
  Answer(Verb::kGet, http::kOk, lease);
  EXPECT_EQ(Accept().foreign, lease.foreign);
  EXPECT_EQ(resumes, 1);
}

TEST_F(Pausing, TheLimitCountsFromTheDeadline) {
  Paused({.max_pause = seconds(30)});
  Pass(seconds(30) - Duration(1));
  EXPECT_THAT(stops, IsEmpty());
  Pass(Duration(1));
  EXPECT_THAT(stops, ElementsAre(StopReason::kDeadline));
}

TEST_F(Pausing, ShutdownEndsTheWorkAndReleasesAfterIt) {
  Paused();
  core->Shutdown(now);
  EXPECT_THAT(stops, ElementsAre(StopReason::kShutdown));
  Pass(seconds(2));
  EXPECT_EQ(Last(Verb::kUpdate).lease.spec.holder, kMe);
  core->OnWorkStopped(now);
  EXPECT_TRUE(Last(Verb::kUpdate).lease.spec.holder.empty());
}

TEST_F(Pausing, OneRenewalThatAStalledServerAppliedLateIsForgiven) {
  Paused();
  Pass(seconds(60));
  Answer(Verb::kGet, http::kOk, Committed(Last(Verb::kUpdate).lease));
  EXPECT_EQ(resumes, 0);
  EXPECT_THAT(stops, IsEmpty());
  Pass(seconds(10));
  Answer(Verb::kGet, http::kOk, Committed(Last(Verb::kUpdate).lease));
  EXPECT_THAT(stops, ElementsAre(StopReason::kDeadline));
}

TEST_F(Pausing, AfterALateRenewalAShortOneTestsTheWay) {
  Paused();
  Pass(seconds(60));
  Answer(Verb::kGet, http::kOk, Committed(Last(Verb::kUpdate).lease));
  EXPECT_EQ(Accept().spec.duration_seconds, 2);
  EXPECT_EQ(resumes, 0);
  EXPECT_EQ(Accept().spec.duration_seconds, 15);
  EXPECT_EQ(resumes, 1);
}

TEST_F(Pausing, TheProgressTimeoutStandsStill) {
  const Lease lease = Paused({.progress_timeout = seconds(11)});
  Pass(seconds(60));
  Answer(Verb::kGet, http::kOk, lease);
  Accept();
  Pass(milliseconds(999));
  EXPECT_THAT(stops, IsEmpty());
  Pass(milliseconds(1));
  EXPECT_THAT(stops, ElementsAre(StopReason::kNoProgress));
}

TEST_F(Pausing, AFollowerThatWasCutOffGivesOneHeadStart) {
  Start({}, kPausing);
  const Lease lease = Record(kRival);
  Answer(Verb::kGet, http::kOk, lease);
  Pass(seconds(60));
  EXPECT_EQ(Count(Verb::kUpdate), 0);
  Answer(Verb::kGet, http::kOk, lease);
  Pass(seconds(1));
  Answer(Verb::kGet, http::kUnavailable);
  EXPECT_EQ(TimeToTake(lease), seconds(3));
}

TEST_F(Pausing, AFollowerThatWasNotGivesNone) {
  Start({}, kPausing);
  EXPECT_EQ(TimeToTake(Record(kRival)), seconds(15));
}

}  // namespace
}  // namespace tenure::core
