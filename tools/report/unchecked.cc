#include "tools/report/unchecked.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "model/electors/registry.h"
#include "tools/report/words.h"

namespace tenure::report {

std::vector<std::string> UncheckedModels(
    const std::vector<model::Candidate>& candidates, bool programs) {
  std::vector<std::string> models;
  if (programs) return models;
  for (const model::Candidate& candidate : candidates) {
    const std::string name = absl::StrCat(
        candidate.elector, candidate.second_lease ? " with two locks" : "",
        candidate.settings.coordinated ? " under coordinated election" : "");
    if ((name != candidate.elector || model::IsUncheckedModel(name)) &&
        std::ranges::count(models, name) == 0) {
      models.push_back(name);
    }
  }
  return models;
}

std::string UncheckedText(const std::vector<model::Candidate>& candidates,
                          bool programs) {
  const std::vector<std::string> models = UncheckedModels(candidates, programs);
  if (models.empty()) return "";
  return absl::StrCat("Unchecked model: no test compares ",
                      absl::StrJoin(models, " or "), " with the real library.");
}

std::string UncheckedComment(const std::vector<model::Candidate>& candidates,
                             bool programs) {
  return Wrap(UncheckedText(candidates, programs), "# ");
}

}  // namespace tenure::report
