#include "model/format/replacement.h"

#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "model/electors/registry.h"
#include "model/electors/version.h"

namespace tenure::model {

bool SameElector(const std::string& a, const std::string& b) {
  using Parts = std::pair<std::string, std::string>;
  const Parts first = absl::StrSplit(a, absl::MaxSplits('@', 1));
  const Parts second = absl::StrSplit(b, absl::MaxSplits('@', 1));
  const std::optional<LibraryVersion> version =
      ParseLibraryVersion(first.second);
  return a == b || (first.first == second.first && version &&
                    version == ParseLibraryVersion(second.second));
}

void TakeOwnSettings(const std::string& elector, Candidate& candidate) {
  const absl::StatusOr<const ElectorKind*> kind = FindElector(elector);
  if (!kind.ok() || !((*kind)->makes_promises || (*kind)->is_preset)) return;
  candidate.settings.request_timeout.reset();
  candidate.settings.on_loss.reset();
  candidate.settings.release.reset();
  candidate.rate_limit.reset();
  candidate.reloads_token = true;
}

std::vector<std::string> ChangedSettings(const Candidate& kept,
                                         const Candidate& used) {
  const ElectorSettings& before = kept.settings;
  const ElectorSettings after = ResolveSettings(used.elector, used.settings);
  std::vector<std::string> changed;
  if (before.request_timeout && !used.settings.request_timeout) {
    changed.push_back(absl::StrCat(
        "request_timeout: ", sim::FormatDuration(*before.request_timeout),
        " -> the elector's own"));
  }
  if (before.release && !used.settings.release &&
      before.release != after.release) {
    changed.emplace_back(*before.release ? "release: true -> false"
                                         : "release: false -> true");
  }
  if (before.on_loss && before.on_loss != after.on_loss) {
    changed.push_back(absl::StrCat("on_loss: ", Name(*before.on_loss), " -> ",
                                   Name(*after.on_loss)));
  }
  if (kept.rate_limit && !used.rate_limit) {
    changed.push_back(absl::StrCat("rate_limit: ", kept.rate_limit->qps,
                                   " a second -> none"));
  }
  if (kept.reloads_token != used.reloads_token) {
    changed.emplace_back("reloads_token: false -> true");
  }
  return changed;
}

}  // namespace tenure::model
