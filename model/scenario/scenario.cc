#include "model/scenario/scenario.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "lib/timings.h"
#include "sim/status_macros.h"

namespace tenure::model {
namespace {

constexpr uint32_t kFresh = uint32_t{1} << 31;
constexpr int kCandidateBits = 14;
static_assert(kMostCandidates <= 1 << kCandidateBits);

}  // namespace

absl::Status Prepare(Candidate& candidate) {
  TENURE_ASSIGN_OR_RETURN(const ElectorKind* kind,
                          FindElector(candidate.elector));
  candidate.settings.work_start_time = candidate.work.start_time.high;
  candidate.settings.unchecked_stop_time =
      candidate.work.step_time + (candidate.work.checks_term
                                      ? Duration(0)
                                      : candidate.work.stop_time.high);
  TENURE_ASSIGN_OR_RETURN(
      candidate.factory, PrepareElector(candidate.elector, candidate.settings));
  candidate.on_loss = candidate.settings.on_loss.value_or(kind->on_loss);
  candidate.makes_promises = kind->makes_promises;
  return absl::OkStatus();
}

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

Duration LongestLease(const Scenario& scenario) {
  Duration longest{0};
  for (const Candidate& candidate : scenario.candidates) {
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

std::string FleetName(const Scenario& scenario) {
  std::vector<std::string> electors;
  for (const Candidate& candidate : scenario.candidates) {
    if (std::find(electors.begin(), electors.end(), candidate.elector) ==
        electors.end()) {
      electors.push_back(candidate.elector);
    }
  }
  return absl::StrJoin(electors, "+");
}

}  // namespace tenure::model
