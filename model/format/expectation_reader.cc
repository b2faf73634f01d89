#include <algorithm>
#include <cmath>
#include <tuple>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "lib/os/check.h"
#include "model/format/readers.h"

namespace tenure::model {
namespace {

constexpr int kUsualSeeds = 1000;
constexpr int kMaxSeeds = 10'000'000;

void ReadCount(const Field<std::string>& field,
               std::optional<CountRange>& range) {
  if (!field) return;
  const std::vector<std::string> ends =
      absl::StrSplit(*field, absl::MaxSplits("..", 1));
  CountRange& count = range.emplace();
  if (!absl::SimpleAtoi(ends.front(), &count.low) ||
      !absl::SimpleAtoi(ends.back(), &count.high) || count.low < 0 ||
      count.high < count.low) {
    field.Fail("must be a count or a range of counts, as in \"0..2\"");
  }
}

void ReadPercent(const Field<std::string>& field,
                 std::optional<double>& share) {
  if (!field) return;
  absl::string_view text = *field;
  double percent = 0;
  if (!absl::ConsumeSuffix(&text, "%") || !absl::SimpleAtod(text, &percent) ||
      !(percent >= 0 && percent <= 100)) {
    return field.Fail("must be a percentage, as in \"1%\"");
  }
  share = percent / 100;
}

// With too few seeds, a bound would hold for want of a chance to fail.
void RequireSeeds(const Location& field, double share, uint64_t seeds) {
  const double needed = std::round(1 / share);
  if (static_cast<double>(seeds) >= needed) return;
  field.Fail(absl::StrCat("cannot be checked with only ", seeds,
                          " seeds; give the expectation `seeds: ",
                          static_cast<int64_t>(std::min(needed, 1e18)),
                          "` or more"));
}

void ReadShare(const Field<schema::Share>& message, Expectation& expectation) {
  ShareBound bound{ViolationOf(message->violation())};
  ReadPercent(TENURE_FIELD(message, over), bound.over);
  ReadPercent(TENURE_FIELD(message, under), bound.under);
  if (!message->has_violation() || (!bound.over && !bound.under)) {
    message.Fail("needs a violation, and `under` or `over`");
  } else if (bound.over.value_or(0) >= bound.under.value_or(1)) {
    message.Fail(
        "`over` must be less than `under` (they default to 0% and 100%)");
  } else if (bound.under) {
    RequireSeeds(TENURE_FIELD(message, under), *bound.under, expectation.seeds);
  }
  expectation.shares.push_back(bound);
}

void ReadPercentile(const Field<schema::Percentile>& message,
                    Expectation& expectation) {
  double percent = 0;
  Read(TENURE_FIELD(message, p), percent, 0.0, 100.0);
  const size_t before = expectation.percentiles.size();
  for (const auto& [field, name, figure] :
       {std::tuple(TENURE_FIELD(message, max_overlap), "max_overlap",
                   &Verdict::max_overlap),
        {TENURE_FIELD(message, max_leaderless), "max_leaderless",
         &Verdict::max_leaderless},
        {TENURE_FIELD(message, max_unserved), "max_unserved",
         &Verdict::max_unserved}}) {
    if (!field) continue;
    expectation.percentiles.push_back({percent, name, figure});
    Read(field, expectation.percentiles.back().allowed);
  }
  if (!message->has_p() || expectation.percentiles.size() == before) {
    message.Fail(
        "needs `p` and a figure, as in p: 99 max_leaderless: \"0s..20s\"");
  } else if (percent > 0 && percent < 1) {
    TENURE_FIELD(message, p).Fail("is a percentage: write 99, not 0.99");
  } else if (percent < 100) {
    RequireSeeds(TENURE_FIELD(message, p), 1 - percent / 100,
                 expectation.seeds);
  }
}

void ReadManySeeds(const Field<schema::Expect>& message,
                   Expectation& expectation) {
  const bool has_bounds = message->on_some_seed_size() + message->share_size() +
                              message->percentile_size() >
                          0;
  int seeds = has_bounds ? kUsualSeeds : 1;
  Read(TENURE_FIELD(message, seeds), seeds, 1, kMaxSeeds);
  expectation.seeds = seeds;
  for (const int number : message->on_some_seed()) {
    expectation.shares.push_back({.violation = ViolationOf(number), .over = 0});
  }
  for (const auto& share : TENURE_FIELD(message, share)) {
    ReadShare(share, expectation);
  }
  for (const auto& percentile : TENURE_FIELD(message, percentile)) {
    ReadPercentile(percentile, expectation);
  }
  for (const ShareBound& share : expectation.shares) {
    if (std::ranges::count(expectation.violations, share.violation) > 0) {
      message.Refuse(
          absl::StrCat(Name(share.violation),
                       " is expected on every seed by `violation`, so it "
                       "cannot also be in `share` or `on_some_seed`"));
    }
  }
}

}  // namespace

ViolationKind ViolationOf(int number) {
  const std::optional<ViolationKind> kind =
      FindViolationKind(schema::Violation_Name(number));
  TENURE_CHECK(kind.has_value());
  return *kind;
}

Expectation ReadExpectation(const Field<schema::Expect>& message) {
  Expectation expectation;
  for (const int number : message->violation()) {
    expectation.violations.push_back(ViolationOf(number));
  }
  Read(TENURE_FIELD(message, ongoing), expectation.ongoing);
  Read(TENURE_FIELD(message, max_overlap), expectation.max_overlap);
  Read(TENURE_FIELD(message, max_leaderless), expectation.max_leaderless);
  Read(TENURE_FIELD(message, max_unserved), expectation.max_unserved);
  ReadCount(TENURE_FIELD(message, losses), expectation.losses);
  ReadCount(TENURE_FIELD(message, restarts), expectation.restarts);
  ReadCount(TENURE_FIELD(message, holder_changes), expectation.holder_changes);
  ReadManySeeds(message, expectation);
  return expectation;
}

}  // namespace tenure::model
