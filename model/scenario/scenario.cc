#include "model/scenario/scenario.h"

#include <algorithm>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "lib/timings.h"

namespace tenure::model {
namespace {

constexpr uint32_t kFresh = uint32_t{1} << 31;
constexpr int kCandidateBits = 14;
static_assert(kMaxCandidates <= 1 << kCandidateBits);

}  // namespace

Identity InternIdentity(Scenario& scenario, const std::string& text) {
  if (text.empty()) return Identity::kNone;
  std::vector<std::string>& known = scenario.identities;
  auto found = std::find(known.begin(), known.end(), text);
  if (found == known.end()) found = known.insert(found, text);
  return static_cast<Identity>(found - known.begin() + 1);
}

Identity FreshIdentity(int candidate, uint32_t life) {
  return static_cast<Identity>(kFresh | life << kCandidateBits | candidate);
}

std::string IdentityText(const Scenario& scenario, Identity identity) {
  if (identity == Identity::kNone) return "";
  const auto bits = static_cast<uint32_t>(identity);
  if (bits < kFresh) return scenario.identities[bits - 1];
  const std::string& name =
      scenario.candidates[bits & ((1 << kCandidateBits) - 1)].name;
  const uint32_t life = (bits - kFresh) >> kCandidateBits;
  return life == 1 ? name : absl::StrCat(name, "#", life);
}

std::span<const Candidate> Contenders(const Scenario& scenario) {
  return {scenario.candidates.begin(),
          std::ranges::find_if(scenario.candidates, &Candidate::is_service)};
}

const char* RoleName(const Candidate& candidate) {
  return candidate.is_service ? "service" : "candidate";
}

std::string AddressVariable(const Candidate& candidate) {
  std::string name = absl::AsciiStrToUpper(candidate.name);
  std::ranges::replace_if(
      name, [](char c) { return !absl::ascii_isalnum(c); }, '_');
  return "ADDRESS_" + name;
}

bool CapturesTerm(const Candidate& candidate) {
  return absl::StrContains(candidate.program.acts_from, "(?P<term>");
}

bool HasPods(const Scenario& scenario) {
  return std::ranges::any_of(scenario.candidates, [](const Candidate& c) {
    return c.pod.has_value();
  });
}

bool HasSharedProcesses(const Scenario& scenario) {
  return std::ranges::any_of(scenario.candidates, [](const Candidate& c) {
    return !c.process.empty();
  });
}

std::vector<int> FirstOfEachProcess(const Scenario& scenario) {
  std::map<std::string, int> known;
  std::vector<int> firsts;
  firsts.reserve(scenario.candidates.size());
  for (const Candidate& candidate : scenario.candidates) {
    const int index = static_cast<int>(firsts.size());
    firsts.push_back(
        candidate.process.empty()
            ? index
            : known.try_emplace(candidate.process, index).first->second);
  }
  return firsts;
}

Duration LongestLease(const Scenario& scenario) {
  Duration longest{0};
  for (const Candidate& candidate : Contenders(scenario)) {
    longest = std::max(longest, candidate.settings.lease_duration);
  }
  return longest;
}

int64_t AllowedDriftPpm(const Scenario& scenario) {
  double drift = 1;
  for (const Candidate& candidate : scenario.candidates) {
    drift = std::min(drift, candidate.settings.max_clock_drift.value_or(
                                Timings().max_clock_drift));
  }
  return static_cast<int64_t>(drift * kTrueRatePpm);
}

int64_t ClockLeewayPpm(const Scenario& scenario) {
  const int64_t ppm = AllowedDriftPpm(scenario);
  return ppm * kTrueRatePpm / (2 * kTrueRatePpm + ppm);
}

absl::Status ErrorAt(const std::string& path, int line,
                     const std::string& cause) {
  return absl::InvalidArgumentError(absl::StrCat(path, ":", line, ": ", cause));
}

bool HasModel(const Scenario& scenario) {
  return !scenario.has_peers &&
         std::ranges::all_of(scenario.candidates,
                             [](const Candidate& c) { return HasModel(c); });
}

std::string FleetName(const Scenario& scenario) {
  if (scenario.able_to_lead) return "its own";
  std::vector<std::string> electors;
  for (const Candidate& candidate : Contenders(scenario)) {
    if (std::find(electors.begin(), electors.end(), candidate.elector) ==
        electors.end()) {
      electors.push_back(candidate.elector);
    }
  }
  return absl::StrJoin(electors, "+");
}

}  // namespace tenure::model
