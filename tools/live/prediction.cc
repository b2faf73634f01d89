#include "tools/live/prediction.h"

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "sim/status_macros.h"
#include "tools/report/figures.h"
#include "tools/report/words.h"
#include "tools/run/replay.h"

namespace tenure::live {
namespace {

using report::Json;
using report::RangeText;
using report::Secs;

std::string Spread(const sim::Distribution& sample) {
  if (Secs(sample.min()) == Secs(sample.max())) return Secs(sample.min());
  return absl::StrCat(Secs(sample.min()), " to ", Secs(sample.max()),
                      ", median ", Secs(sample.Percentile(50)));
}

Json SpreadJson(const sim::Distribution& sample) {
  return Json()
      .Set("min", sample.min())
      .Set("p50", sample.Percentile(50))
      .Set("max", sample.max());
}

template <typename T>
Json SpreadJson(const model::MinMax<T>& range) {
  return Json().Set("min", range.min()).Set("max", range.max());
}

}  // namespace

absl::StatusOr<Prediction> Predict(const Plan& plan, uint64_t first_seed,
                                   uint64_t runs) {
  Prediction prediction{.elector = FleetName(plan.play.scenario)};
  std::vector<Duration> overlaps;
  std::vector<Duration> gaps;
  std::vector<Duration> unserved;
  for (uint64_t run = 0; run < runs; ++run) {
    const report::Played played =
        report::PlayOnce(plan.play, first_seed + run, false);
    TENURE_RETURN_IF_ERROR(cli::CheckSize(plan.path, played.outcome));
    prediction.ranges.Add(played.outcome, played.ok());
    overlaps.push_back(played.outcome.verdict.max_overlap);
    gaps.push_back(played.outcome.verdict.max_leaderless);
    unserved.push_back(played.outcome.verdict.max_unserved);
  }
  prediction.max_overlap = sim::Distribution(std::move(overlaps));
  prediction.max_leaderless = sim::Distribution(std::move(gaps));
  prediction.max_unserved = sim::Distribution(std::move(unserved));
  return prediction;
}

std::string SideBySide(const report::Played& live, const Prediction& model) {
  const model::Verdict& verdict = live.outcome.verdict;
  const model::History& history = live.outcome.history;
  const model::SeedRanges& ranges = model.ranges;
  std::vector<std::vector<std::string>> rows = {
      {"", "REAL PROGRAMS",
       absl::StrCat("MODEL (", model.elector, ", ", ranges.runs, " seeds)")}};
  const auto add_share = [&](const char* name, bool real, uint64_t runs) {
    rows.push_back({name, real ? "yes" : "no",
                    absl::StrCat("in ", runs, " of ", ranges.runs)});
  };
  for (size_t kind = 0; kind < ranges.kinds.size(); ++kind) {
    const bool real = verdict.Has(static_cast<model::ViolationKind>(kind));
    if (real || ranges.kinds[kind].runs > 0) {
      add_share(model::kViolationNames[kind], real, ranges.kinds[kind].runs);
    }
  }
  rows.insert(
      rows.end(),
      {{"longest overlap", Secs(verdict.max_overlap),
        Spread(model.max_overlap)},
       {"longest without a leader", Secs(verdict.max_leaderless),
        Spread(model.max_leaderless)},
       {"longest unserved", Secs(verdict.max_unserved),
        Spread(model.max_unserved)},
       {"availability", report::Percent(verdict.availability),
        RangeText(ranges.availability)},
       {"losses", absl::StrCat(history.losses.size()),
        RangeText(ranges.losses)},
       {"restarts", absl::StrCat(history.restarts), RangeText(ranges.restarts)},
       {"holder changes", absl::StrCat(history.holder_changes),
        RangeText(ranges.holder_changes)}});
  add_share("as expected", live.ok(), ranges.runs_as_expected);
  return report::Table(rows);
}

Json PredictionJson(const Prediction& prediction) {
  const model::SeedRanges& ranges = prediction.ranges;
  Json runs_with = Json::Object();
  for (size_t kind = 0; kind < ranges.kinds.size(); ++kind) {
    if (ranges.kinds[kind].runs > 0) {
      runs_with.Set(model::kViolationNames[kind], ranges.kinds[kind].runs);
    }
  }
  return Json()
      .Set("elector", prediction.elector)
      .Set("runs", ranges.runs)
      .Set("runs_ok", ranges.runs_as_expected)
      .Set("runs_with", runs_with)
      .Set("max_overlap_s", SpreadJson(prediction.max_overlap))
      .Set("max_leaderless_s", SpreadJson(prediction.max_leaderless))
      .Set("max_unserved_s", SpreadJson(prediction.max_unserved))
      .Set("availability", SpreadJson(ranges.availability))
      .Set("losses", SpreadJson(ranges.losses))
      .Set("restarts", SpreadJson(ranges.restarts))
      .Set("holder_changes", SpreadJson(ranges.holder_changes));
}

}  // namespace tenure::live
