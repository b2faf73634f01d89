#include "tools/report/prediction.h"

#include <cstddef>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "lib/os/status_macros.h"
#include "nlohmann/json.hpp"
#include "tools/report/figures.h"
#include "tools/report/unchecked.h"
#include "tools/report/words.h"

namespace tenure::report {
namespace {

std::string Spread(const sim::Distribution& sample) {
  if (sim::FormatSeconds(sample.min()) == sim::FormatSeconds(sample.max())) {
    return sim::FormatSeconds(sample.min());
  }
  return absl::StrCat(sim::FormatSeconds(sample.min()), " to ",
                      sim::FormatSeconds(sample.max()), ", median ",
                      sim::FormatSeconds(sample.Percentile(50)));
}

Json SpreadJson(const sim::Distribution& sample) {
  return Json{{"min", sample.min()},
              {"p50", sample.Percentile(50)},
              {"max", sample.max()}};
}

template <typename T>
Json SpreadJson(const model::MinMax<T>& range) {
  return Json{{"min", range.min()}, {"max", range.max()}};
}

}  // namespace

absl::StatusOr<Prediction> Predict(const model::TestCase& test_case,
                                   uint64_t first_seed, uint64_t runs) {
  Prediction prediction{.elector = FleetName(test_case.scenario)};
  prediction.unchecked = UncheckedModels(test_case.scenario.candidates);
  std::vector<Duration> overlaps;
  std::vector<Duration> gaps;
  std::vector<Duration> unserved;
  for (uint64_t i = 0; i < runs; ++i) {
    const RunResult run = RunOnce(test_case, first_seed + i, false);
    TENURE_RETURN_IF_ERROR(run.outcome.status);
    prediction.ranges.Add(run.outcome, run.ok());
    overlaps.push_back(run.outcome.verdict.max_overlap);
    gaps.push_back(run.outcome.verdict.max_leaderless);
    unserved.push_back(run.outcome.verdict.max_unserved);
  }
  prediction.max_overlap = sim::Distribution(std::move(overlaps));
  prediction.max_leaderless = sim::Distribution(std::move(gaps));
  prediction.max_unserved = sim::Distribution(std::move(unserved));
  return prediction;
}

std::string SideBySide(const RunResult& live, const Prediction& model) {
  const model::Verdict& verdict = live.outcome.verdict;
  const model::History& history = live.outcome.history;
  const model::SeedRanges& ranges = model.ranges;
  std::vector<std::vector<std::string>> rows = {
      {"", "REAL PROGRAMS",
       absl::StrCat("MODEL (", model.elector, ", ", ranges.runs, " seeds",
                    model.unchecked.empty() ? ")" : ", unchecked)")}};
  const auto add_share = [&](const char* name, bool real, uint64_t runs) {
    rows.push_back({name, real ? "yes" : "no",
                    absl::StrCat("in ", runs, " of ", ranges.runs)});
  };
  for (size_t kind = 0; kind < ranges.kinds.size(); ++kind) {
    const bool real = verdict.Has(static_cast<model::ViolationKind>(kind));
    if (real || ranges.kinds[kind].runs > 0) {
      add_share(Name(model::kViolationKinds[kind]), real,
                ranges.kinds[kind].runs);
    }
  }
  rows.insert(
      rows.end(),
      {{"longest overlap", sim::FormatSeconds(verdict.max_overlap),
        Spread(model.max_overlap)},
       {"longest without a leader", sim::FormatSeconds(verdict.max_leaderless),
        Spread(model.max_leaderless)},
       {"longest unserved", sim::FormatSeconds(verdict.max_unserved),
        Spread(model.max_unserved)},
       {"availability", Percent(verdict.availability),
        RangeText(ranges.availability)},
       {"losses", absl::StrCat(history.losses.size()),
        RangeText(ranges.losses)},
       {"restarts", absl::StrCat(history.restarts), RangeText(ranges.restarts)},
       {"holder changes", absl::StrCat(history.holder_changes),
        RangeText(ranges.holder_changes)}});
  add_share("as expected", live.ok(), ranges.runs_as_expected);
  return Table(rows);
}

Json PredictionJson(const Prediction& prediction) {
  const model::SeedRanges& ranges = prediction.ranges;
  Json runs_with = Json::object();
  for (size_t kind = 0; kind < ranges.kinds.size(); ++kind) {
    if (ranges.kinds[kind].runs > 0) {
      runs_with[Name(model::kViolationKinds[kind])] = ranges.kinds[kind].runs;
    }
  }
  return Json{{"elector", prediction.elector},
              {"unchecked_models", prediction.unchecked},
              {"runs", ranges.runs},
              {"runs_ok", ranges.runs_as_expected},
              {"runs_with", runs_with},
              {"max_overlap_s", SpreadJson(prediction.max_overlap)},
              {"max_leaderless_s", SpreadJson(prediction.max_leaderless)},
              {"max_unserved_s", SpreadJson(prediction.max_unserved)},
              {"availability", SpreadJson(ranges.availability)},
              {"losses", SpreadJson(ranges.losses)},
              {"restarts", SpreadJson(ranges.restarts)},
              {"holder_changes", SpreadJson(ranges.holder_changes)}};
}

}  // namespace tenure::report
