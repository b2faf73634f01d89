#include "tools/report/policy.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "model/electors/version.h"
#include "tools/report/words.h"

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
  return Secs(*settings.request_timeout);
}

}  // namespace

Policy PolicyOf(const model::Scenario& scenario) {
  Policy policy;
  for (const model::Candidate& candidate : scenario.candidates) {
    const model::ElectorSettings settings =
        ResolveSettings(candidate.elector, candidate.settings);
    Merge(ReleaseText(settings), policy.release);
    Merge(Name(*settings.on_loss), policy.on_loss);
    Merge(TimeoutText(settings), policy.request_timeout);
    Merge(TimingsText(settings), policy.timings);
  }
  return policy;
}

std::string PolicyText(const model::Scenario& scenario) {
  const Policy policy = PolicyOf(scenario);
  return absl::StrCat("release ", policy.release, ", on loss ", policy.on_loss,
                      ", request timeout ", policy.request_timeout,
                      ", timings ", policy.timings);
}

std::string ChangedText(const model::Play& play) {
  if (play.changed.empty()) return "";
  return absl::StrCat("Replacing the elector with ", FleetName(play.scenario),
                      " changed ", absl::StrJoin(play.changed, "; "),
                      " (--keep_settings prevents this).");
}

void AddPolicy(const model::Play& play, Json& json) {
  Json changed = Json::Array();
  for (const std::string& change : play.changed) changed.Add(change);
  const Policy policy = PolicyOf(play.scenario);
  json.Set("changed", changed)
      .Set("policy", Json()
                         .Set("release", policy.release)
                         .Set("on_loss", policy.on_loss)
                         .Set("request_timeout", policy.request_timeout)
                         .Set("timings", policy.timings));
}

}  // namespace tenure::report
