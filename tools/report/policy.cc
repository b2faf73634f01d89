#include "tools/report/policy.h"

#include <algorithm>
#include <span>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "model/electors/version.h"
#include "nlohmann/json.hpp"
#include "tools/report/unchecked.h"

namespace tenure::report {
namespace {

constexpr char kUnknown[] = "its own";

void Merge(const std::string& value, std::string& common) {
  common = common.empty() || common == value ? value : "mixed";
}

std::string ReleaseText(const model::ElectorSettings& settings) {
  if (!settings.release) return kUnknown;
  return *settings.release ? "on" : "off";
}

std::string TimeoutText(const model::ElectorSettings& settings) {
  if (!settings.request_timeout) return kUnknown;
  if (*settings.request_timeout == Duration(0)) return "none";
  return sim::FormatSeconds(*settings.request_timeout);
}

}  // namespace

Policy PolicyOf(const model::Scenario& scenario, bool programs) {
  const std::span<const model::Candidate> fleet = Contenders(scenario);
  if (programs && !std::ranges::all_of(fleet, [](const model::Candidate& c) {
        return HasModel(c);
      })) {
    return {kUnknown, kUnknown, kUnknown, kUnknown};
  }
  Policy policy;
  for (const model::Candidate& candidate : fleet) {
    const model::ElectorSettings settings =
        ResolveSettings(candidate.elector, candidate.settings);
    Merge(ReleaseText(settings), policy.release);
    Merge(Name(*settings.on_loss), policy.on_loss);
    Merge(TimeoutText(settings), policy.request_timeout);
    Merge((*model::FindElector(candidate.elector))->judges_by_pod
              ? "none"
              : TimingsText(settings),
          policy.timings);
  }
  return policy;
}

std::string PolicyText(const model::Scenario& scenario) {
  const Policy policy = PolicyOf(scenario);
  const std::vector<std::string> timings = absl::StrSplit(policy.timings, '/');
  return absl::StrCat(
      timings.size() == 3
          ? absl::StrCat("lease ", timings[0], ", renew deadline ", timings[1],
                         ", retry period ", timings[2])
          : "timings " + policy.timings,
      ", request timeout ", policy.request_timeout, ", release ",
      policy.release, ", on loss ", policy.on_loss);
}

std::string ChangedText(const model::TestCase& test_case) {
  if (test_case.changed.empty()) return "";
  return absl::StrCat("Replacing the elector with ",
                      FleetName(test_case.scenario), " changed ",
                      absl::StrJoin(test_case.changed, "; "),
                      " (--keep_settings prevents this).");
}

void AddPolicy(const model::TestCase& test_case, Json& json, bool programs) {
  Json changed = Json::array();
  for (const std::string& change : test_case.changed) changed.push_back(change);
  Json set = Json::object();
  for (const auto& [field, value] : test_case.set) set[field] = value;
  const Policy policy = PolicyOf(test_case.scenario, programs);
  json.update({{"changed", changed},
               {"set", set},
               {"policy", Json{{"release", policy.release},
                               {"on_loss", policy.on_loss},
                               {"request_timeout", policy.request_timeout},
                               {"timings", policy.timings}}},
               {"unchecked_models",
                UncheckedModels(test_case.scenario.candidates, programs)}});
}

}  // namespace tenure::report
