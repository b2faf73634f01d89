#include "model/electors/version.h"

#include <algorithm>
#include <chrono>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "sim/time.h"

namespace tenure::model {

std::optional<LibraryVersion> ParseLibraryVersion(const std::string& text) {
  std::vector<int> numbers;
  for (const absl::string_view part :
       absl::StrSplit(absl::StripPrefix(text, "v"), '.')) {
    if (!std::all_of(part.begin(), part.end(), absl::ascii_isdigit) ||
        !absl::SimpleAtoi(part, &numbers.emplace_back())) {
      return std::nullopt;
    }
  }
  if (numbers.size() == 2) numbers.push_back(0);
  if (numbers.size() != 3) return std::nullopt;
  return LibraryVersion{numbers[0], numbers[1], numbers[2]};
}

std::string NoModelOf(const std::string& library, const std::string& version) {
  return version.empty() ? library + " needs a version"
                         : absl::StrCat("there is no model of ", library, " \"",
                                        version, "\"");
}

Duration HalfTheDeadline(const ElectorSettings& settings) {
  return std::max<Duration>(std::chrono::seconds(1),
                            settings.renew_deadline / 2);
}

std::vector<std::string> TenuresFieldsAnd(std::vector<std::string> more) {
  more.insert(more.end(), {"stop_allowance", "missing_lease_wait",
                           "progress_timeout", "max_pause", "max_clock_drift"});
  return more;
}

std::string TimingsText(const ElectorSettings& settings) {
  return absl::StrCat(sim::FormatDuration(settings.lease_duration), "/",
                      sim::FormatDuration(settings.renew_deadline), "/",
                      sim::FormatDuration(settings.retry_period));
}

}  // namespace tenure::model
