#include "tools/cli/sweep.h"

#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "lib/os/status_macros.h"
#include "model/format/settings.h"
#include "tools/cli/flags.h"
#include "tools/cli/test_cases.h"

namespace tenure::cli {
namespace {

using Combination = std::vector<model::Setting>;

constexpr size_t kMaxCombinations = 256;

absl::StatusOr<std::vector<Combination>> Combinations() {
  std::vector<Combination> all = {{}};
  std::set<std::string> fields;
  for (const absl::string_view flag : absl::StrSplit(FLAGS_set, '\n')) {
    const auto [field, list] = std::pair<std::string, std::string>(
        absl::StrSplit(flag, absl::MaxSplits('=', 1)));
    const std::vector<std::string> values =
        absl::StrSplit(list, ',', absl::SkipWhitespace());
    if (values.empty()) {
      return absl::InvalidArgumentError(
          "--set takes a field and its values, as in --set=release=true,false");
    }
    if (!fields.insert(field).second) {
      return absl::InvalidArgumentError(absl::StrCat(
          "--set names ", field, " twice; give its values with commas"));
    }
    if (all.size() * values.size() > kMaxCombinations) {
      return absl::InvalidArgumentError(
          absl::StrCat("--set makes more than the limit of ", kMaxCombinations,
                       " combinations"));
    }
    for (const Combination& earlier : std::exchange(all, {})) {
      for (const std::string& value : values) {
        all.emplace_back(earlier).push_back(
            {field, std::string(absl::StripAsciiWhitespace(value))});
      }
    }
  }
  return all;
}

}  // namespace

absl::StatusOr<std::vector<model::TestCase>> Sweep(
    const std::string& path, std::vector<model::TestCase> test_cases) {
  if (!WasGiven("set")) return test_cases;
  TENURE_ASSIGN_OR_RETURN(const std::vector<Combination> all, Combinations());
  std::vector<model::TestCase> swept;
  std::vector<std::string> refusals;
  for (const model::TestCase& original : test_cases) {
    for (const Combination& combination : all) {
      model::TestCase test_case = original;
      absl::Status status = ApplySettings(combination, test_case);
      if (absl::IsInvalidArgument(status)) return status;
      if (status.ok()) {
        swept.push_back(std::move(test_case));
      } else {
        refusals.emplace_back(status.message());
      }
    }
  }
  if (swept.empty()) {
    return absl::InvalidArgumentError(
        absl::StrCat(path, ": ", refusals.front()));
  }
  for (const std::string& refusal : refusals) {
    Warn(absl::StrCat(path, ": NOT played ", refusal));
  }
  return swept;
}

}  // namespace tenure::cli
