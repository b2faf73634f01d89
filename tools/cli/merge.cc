#include "tools/cli/merge.h"

#include <algorithm>
#include <sstream>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "lib/os/posix.h"
#include "model/scenario/scenario.h"
#include "nlohmann/json.hpp"
#include "tools/report/survey.h"

namespace tenure::cli {
namespace {

using report::Json;

void AddShard(const Json& shard, Json& sum) {
  const auto add = [](const Json& count, Json& total) {
    total =
        (total.is_null() ? 0 : total.get<uint64_t>()) + count.get<uint64_t>();
  };
  for (const char* key : {"runs", "runs_failing", "runs_with_loss",
                          "runs_cut_short", "runs_passed_over"}) {
    add(shard.at(key), sum[key]);
  }
  for (const auto& [kind, seeds] : shard.at("runs_with").items()) {
    add(seeds, sum["runs_with"][kind]);
  }
  sum["max_overlap_s"] = std::max(sum.at("max_overlap_s").get<double>(),
                                  shard.at("max_overlap_s").get<double>());
  sum["stopped_early"] = sum.at("stopped_early").get<bool>() ||
                         shard.at("stopped_early").get<bool>();
  for (const char* key : {"shards", "notes", "findings"}) {
    for (const Json& item : shard.value(key, Json::array())) {
      if (key != std::string_view("notes") ||
          std::ranges::count(sum[key], item) == 0) {
        sum[key].push_back(item);
      }
    }
  }
}

// Returns why not, or "".
std::string MergeNext(std::istream& in, std::vector<Json>& merged) try {
  Json shard;
  in >> shard;
  // Whatever the reports will read is then known to be there.
  report::CompleteSurvey(shard);
  report::SurveySvg({shard});
  report::SurveyTable({shard});
  if (shard.contains("findings")) report::FindingsText(shard, /*verbose=*/true);
  const auto indices = shard.at("shards").get<std::vector<uint64_t>>();
  if (indices.empty() ||
      std::ranges::max(indices) >= shard.at("shard_count").get<uint64_t>()) {
    return "its shard number is missing, or is not below its shard_count";
  }
  const auto same = std::ranges::find(
      merged, shard.at("search").get<std::string>(),
      [](const Json& each) { return each.at("search").get<std::string>(); });
  if (same == merged.end()) {
    if (std::ranges::any_of(merged, [&](const Json& each) {
          return each.at("fleet") == shard.at("fleet");
        })) {
      return "it is from another search: its file, its flags or Tenure's "
             "version differ";
    }
    merged.push_back(shard);
    return "";
  }
  for (const uint64_t index : indices) {
    if (std::ranges::count(same->at("shards"), Json(index)) > 0) {
      return absl::StrCat("shard ", index, " is there twice");
    }
  }
  AddShard(shard, *same);
  return "";
} catch (const Json::exception&) {
  return "this is not what `tenure search --all --json` prints";
}

}  // namespace

absl::StatusOr<std::vector<Json>> MergeSurveys(
    const std::vector<std::string>& paths) {
  std::vector<Json> merged;
  for (const std::string& path : paths) {
    const absl::StatusOr<std::string> text =
        os::ReadFile(path == "-" ? "/dev/stdin" : path);
    if (!text.ok()) return text.status();
    std::istringstream results(*text);
    bool has_any = false;
    while (results >> std::ws && !results.eof()) {
      has_any = true;
      const std::string_view before = results.view().substr(0, results.tellg());
      const int line = 1 + std::ranges::count(before, '\n');
      if (const std::string why = MergeNext(results, merged); !why.empty()) {
        return model::ErrorAt(path, line, why);
      }
    }
    if (!has_any) return model::ErrorAt(path, 1, "there is no result in it");
  }
  for (Json& survey : merged) {
    const auto count = survey.at("shard_count").get<uint64_t>();
    if (const size_t have = survey.at("shards").size(); have < count) {
      survey["notes"].push_back(
          absl::StrCat(survey.at("fleet").get<std::string>(), " has only ",
                       have, " of its ", count, " shards."));
    }
    report::CompleteSurvey(survey);
    if (survey.at("shards").size() < count && !survey.at("found").get<bool>()) {
      return absl::FailedPreconditionError(
          "nothing was found, but the search is incomplete: " +
          survey.at("notes").back().get<std::string>());
    }
  }
  return merged;
}

}  // namespace tenure::cli
