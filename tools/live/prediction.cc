#include "tools/live/prediction.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "sim/status_macros.h"
#include "tools/report/words.h"
#include "tools/run/replay.h"

namespace tenure::live {
namespace {

using report::Json;
using report::Secs;

std::string Spread(const sim::Distribution& sample) {
  if (Secs(sample.min()) == Secs(sample.max())) return Secs(sample.min());
  return absl::StrCat(Secs(sample.min()), " to ", Secs(sample.max()),
                      ", median ", Secs(sample.Percentile(50)));
}

std::string Spread(model::CountRange count) {
  return count.low == count.high ? absl::StrCat(count.low)
                                 : absl::StrCat(count.low, " to ", count.high);
}

Json SpreadJson(const sim::Distribution& sample) {
  return Json()
      .Set("min", sample.min())
      .Set("p50", sample.Percentile(50))
      .Set("max", sample.max());
}

Json SpreadJson(model::CountRange count) {
  return Json().Set("min", count.low).Set("max", count.high);
}

}  // namespace

absl::StatusOr<Prediction> Predict(const Plan& plan, uint64_t first_seed,
                                   uint64_t runs) {
  Prediction prediction{.elector = FleetName(plan.play.scenario), .runs = runs};
  std::vector<Duration> overlaps;
  std::vector<Duration> gaps;
  for (uint64_t run = 0; run < runs; ++run) {
    const report::Played played =
        report::PlayOnce(plan.play, first_seed + run, false);
    TENURE_RETURN_IF_ERROR(cli::CheckSize(plan.path, played.outcome));
    const model::Verdict& verdict = played.outcome.verdict;
    const model::History& history = played.outcome.history;
    prediction.runs_as_expected += played.ok() ? 1 : 0;
    for (size_t kind = 0; kind < prediction.runs_with.size(); ++kind) {
      if (verdict.Has(static_cast<model::ViolationKind>(kind))) {
        ++prediction.runs_with[kind];
      }
    }
    overlaps.push_back(verdict.max_overlap);
    gaps.push_back(verdict.max_leaderless);
    const auto widen = [run](model::CountRange& range, int value) {
      range.low = run == 0 ? value : std::min(range.low, value);
      range.high = std::max(range.high, value);
    };
    widen(prediction.losses, static_cast<int>(history.losses.size()));
    widen(prediction.restarts, history.restarts);
    widen(prediction.holder_changes, history.holder_changes);
  }
  prediction.max_overlap = sim::Distribution(std::move(overlaps));
  prediction.max_leaderless = sim::Distribution(std::move(gaps));
  return prediction;
}

std::string SideBySide(const report::Played& live, const Prediction& model) {
  const model::Verdict& verdict = live.outcome.verdict;
  const model::History& history = live.outcome.history;
  std::vector<std::vector<std::string>> rows = {
      {"", "REAL PROGRAMS",
       absl::StrCat("MODEL (", model.elector, ", ", model.runs, " seeds)")}};
  const auto add_share = [&](const char* name, bool real, uint64_t runs) {
    rows.push_back({name, real ? "yes" : "no",
                    absl::StrCat("in ", runs, " of ", model.runs)});
  };
  for (size_t kind = 0; kind < model.runs_with.size(); ++kind) {
    const bool real = verdict.Has(static_cast<model::ViolationKind>(kind));
    if (real || model.runs_with[kind] > 0) {
      add_share(model::kViolationNames[kind], real, model.runs_with[kind]);
    }
  }
  rows.insert(
      rows.end(),
      {{"longest overlap", Secs(verdict.max_overlap),
        Spread(model.max_overlap)},
       {"longest without a leader", Secs(verdict.max_leaderless),
        Spread(model.max_leaderless)},
       {"losses", absl::StrCat(history.losses.size()), Spread(model.losses)},
       {"restarts", absl::StrCat(history.restarts), Spread(model.restarts)},
       {"holder changes", absl::StrCat(history.holder_changes),
        Spread(model.holder_changes)}});
  add_share("as expected", live.ok(), model.runs_as_expected);
  return report::Table(rows);
}

Json PredictionJson(const Prediction& prediction) {
  Json runs_with = Json::Object();
  for (size_t kind = 0; kind < prediction.runs_with.size(); ++kind) {
    if (prediction.runs_with[kind] > 0) {
      runs_with.Set(model::kViolationNames[kind], prediction.runs_with[kind]);
    }
  }
  return Json()
      .Set("elector", prediction.elector)
      .Set("runs", prediction.runs)
      .Set("runs_ok", prediction.runs_as_expected)
      .Set("runs_with", runs_with)
      .Set("max_overlap_s", SpreadJson(prediction.max_overlap))
      .Set("max_leaderless_s", SpreadJson(prediction.max_leaderless))
      .Set("losses", SpreadJson(prediction.losses))
      .Set("restarts", SpreadJson(prediction.restarts))
      .Set("holder_changes", SpreadJson(prediction.holder_changes));
}

}  // namespace tenure::live
