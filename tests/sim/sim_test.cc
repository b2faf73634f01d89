#include <algorithm>
#include <atomic>
#include <filesystem>
#include <fstream>
#include <map>
#include <set>
#include <vector>

#include "gtest/gtest.h"
#include "lib/os/printable.h"
#include "lib/os/spelling.h"
#include "sim/chooser.h"
#include "sim/cores.h"
#include "sim/event_queue.h"
#include "sim/parallel.h"
#include "sim/shrink.h"
#include "sim/statistics.h"
#include "sim/time.h"
#include "tests/support/plain_queue.h"

namespace tenure::sim {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;

TEST(Cores, TheTightestLimitCountsRoundedUp) {
  const std::filesystem::path root = ::testing::TempDir() + "/cgroup";
  std::filesystem::create_directories(root / "pod/container");
  std::ofstream(root / "pod/container/cpu.max") << "max 100000\n";
  EXPECT_EQ(CpuLimit(root, "/pod/container"), std::nullopt);
  std::ofstream(root / "pod/cpu.max") << "250000 100000\n";
  EXPECT_EQ(CpuLimit(root, "/pod/container"), 3);
  std::filesystem::create_directories(root / "cpu");
  std::ofstream(root / "cpu/cpu.cfs_period_us") << "100000\n";
  std::ofstream(root / "cpu/cpu.cfs_quota_us") << "-1\n";
  EXPECT_EQ(CpuLimit(root, "/"), std::nullopt);
  std::ofstream(root / "cpu/cpu.cfs_quota_us") << "50000\n";
  EXPECT_EQ(CpuLimit(root, "/"), 1);
}

TEST(Printable, KeepsTextAndBlanksControlsAndStrayBytes) {
  EXPECT_EQ(os::Printable("Zoë 节点 ě"), "Zoë 节点 ě");
  EXPECT_EQ(os::Printable("a\x1B[2J\xC2\x9B|\x9B|\x7F\n\xE2\x82"),
            "a [2J | |    ");
  EXPECT_EQ(os::PrintableLines("a\r\nb"), "a \nb");
}

// Many tasks share an instant, and some are added for the present one.
template <typename Queue>
std::vector<std::pair<Time, uint32_t>> RandomUse(uint32_t timers) {
  SeededChooser chooser(timers);
  Stream draws(&chooser, "test", "queue");
  Queue queue;
  std::vector<TieBreak> ties = {TieBreak::Fixed(1)};
  for (uint32_t id = 0; id < timers; ++id) {
    queue.AddTimer(ties.emplace_back(TieBreak::Salted(draws.Bits())),
                   Task(0, 0, id));
  }
  std::vector<std::pair<Time, uint32_t>> popped;
  for (uint32_t next_id = timers; popped.size() < 5000;) {
    for (uint64_t n = draws.Below(4); n > 0; --n) {
      const Time when =
          queue.now() +
          milliseconds(draws.OneIn(2) ? 5 : draws.Below(300) / 20 * 20);
      if (draws.OneIn(2)) {
        queue.Push(when, draws.Among(ties), Task(0, 0, next_id++));
      } else {
        queue.SetTimer(draws.Below(timers), draws.OneIn(5) ? kEndOfTime : when);
      }
    }
    Task task(0, 0, UINT32_MAX);
    const bool found = queue.Pop(queue.now() + milliseconds(20), task);
    popped.emplace_back(queue.now(), found ? task.index() : UINT32_MAX);
  }
  return popped;
}

TEST(EventQueue, GivesTheSameOrderAsAPlainHeap) {
  for (const uint32_t timers : {3, 8, 9, 70, 600}) {
    EXPECT_TRUE(RandomUse<EventQueue>(timers) == RandomUse<PlainQueue>(timers))
        << timers;
  }
}

std::vector<uint32_t> OrderOfOneInstant(uint64_t seed, uint32_t actors) {
  EventQueue queue;
  for (uint32_t i = 0; i < 2 * actors; ++i) {
    queue.Push(Time(milliseconds(7)),
               TieBreak::Salted(Mix(seed * 1000 + i % actors)), Task(0, 0, i));
  }
  queue.Push(Time(milliseconds(7)), TieBreak::Fixed(1), Task(0, 0, 9999));
  std::vector<uint32_t> order;
  for (Task task; queue.Pop(Time(seconds(1)), task);) {
    order.push_back(task.index());
  }
  return order;
}

TEST(EventQueue, TiesVaryWithTheSeedButKeepEachActorsOrder) {
  for (const uint32_t actors : {3, 50}) {
    std::set<std::vector<uint32_t>> orders;
    for (uint64_t seed = 1; seed <= 100; ++seed) {
      const std::vector<uint32_t> order = OrderOfOneInstant(seed, actors);
      ASSERT_EQ(order.size(), 2 * actors + 1);
      EXPECT_EQ(order[0], 9999);
      for (size_t i = 1; i < order.size(); i += 2) {
        ASSERT_EQ(order[i] + actors, order[i + 1]);
      }
      orders.insert(order);
    }
    EXPECT_EQ(orders.size(), actors == 3 ? 6 : 100);
  }
}

TEST(Stream, IsKeyedByNameAndNotByWhatOthersDraw) {
  SeededChooser chooser(7);
  Stream a(&chooser, "a", "x");
  Stream b(&chooser, "b", "x");
  const uint64_t first = a.Bits();
  EXPECT_NE(b.Bits(), first);
  EXPECT_EQ(Stream(&chooser, "a", "x").Bits(), first);
  SeededChooser other(8);
  EXPECT_NE(Stream(&other, "a", "x").Bits(), first);
}

TEST(Stream, LongTailHasTheGivenMedianAndP99) {
  SeededChooser chooser(1);
  Stream draws(&chooser, "a", "x");
  std::vector<Duration> sample(100'000);
  for (Duration& value : sample) {
    value = draws.LongTailed(milliseconds(10), milliseconds(500));
  }
  const Distribution distribution(sample);
  EXPECT_NEAR(Seconds(distribution.Percentile(50)), 0.010, 0.0003);
  EXPECT_NEAR(Seconds(distribution.Percentile(99)), 0.500, 0.04);
}

TEST(Durations, ReadAsInGoAndSurviveTheRoundTrip) {
  EXPECT_EQ(*ParseDuration("1m30s"), seconds(90));
  EXPECT_EQ(*ParseDuration("1.5s"), milliseconds(1500));
  EXPECT_EQ(*ParseDuration("500µs"), std::chrono::microseconds(500));
  EXPECT_EQ(*ParseRange("1s .. 2s"), (Range{seconds(1), seconds(2)}));
  for (const char* bad :
       {"15", "15 sec", "", "-1s", "inf", "9999h", "1s..2s"}) {
    EXPECT_FALSE(ParseDuration(bad).ok()) << bad;
  }
  EXPECT_FALSE(ParseRange("2s..1s").ok());
  EXPECT_EQ(FormatDuration(seconds(137)), "137s");
  SeededChooser chooser(1);
  Stream draws(&chooser, "a", "x");
  for (int i = 0; i < 2000; ++i) {
    const Duration duration(draws.Bits() >> (10 + draws.Below(54)));
    ASSERT_EQ(*ParseDuration(FormatDuration(duration)), duration);
  }
}

TEST(Distribution, UsesNearestRanks) {
  const Distribution sample({seconds(4), seconds(1), seconds(3), seconds(2)});
  EXPECT_EQ(sample.Percentile(50), seconds(2));
  EXPECT_EQ(sample.Percentile(51), seconds(3));
  EXPECT_EQ(sample.Mean(), milliseconds(2500));
  EXPECT_EQ(sample.CountIn(seconds(2), seconds(4)), 2);
}

TEST(ParallelFor, FindsTheLowestFailureWithAnyNumberOfJobs) {
  for (const int jobs : {1, 2, 7}) {
    std::atomic<int> below = 0;
    EXPECT_EQ(ParallelFor(10'000, jobs,
                          [&](uint64_t index, int) {
                            below += index < 4321;
                            return index < 4321 || index % 3 == 0;
                          }),
              4321);
    EXPECT_EQ(below, 4321);
  }
}

TEST(Shrink, ReachesTheRoundestShortestValueThatStillFails) {
  const Duration shrunk = Shrink<Duration>(
      milliseconds(47'123),
      [](Duration value, auto offer) {
        std::ranges::any_of(SimplerDurations(value), offer);
      },
      [](Duration value) { return std::pair(Roughness(value), value); },
      [](Duration value) {
        return value > milliseconds(12'400) ? std::optional(value)
                                            : std::nullopt;
      });
  EXPECT_EQ(shrunk, seconds(13));
}

TEST(IsUtf8, TakesOnlyWellFormedText) {
  EXPECT_TRUE(os::IsUtf8("a ë 节 😀"));
  for (const char* bad : {"\xE9", "\x80", "\xC0\xAF", "\xE8\x8A",
                          "\xED\xA0\x80", "\xF4\x90\x80\x80"}) {
    EXPECT_FALSE(os::IsUtf8(bad));
  }
}

TEST(DidYouMean, SuggestsOnlyWhatIsNear) {
  EXPECT_EQ(os::DidYouMean("durration", {"name", "duration"}),
            "; did you mean \"duration\"?");
  EXPECT_EQ(os::DidYouMean("zebra", {"name", "duration"}), "");
}

}  // namespace
}  // namespace tenure::sim
