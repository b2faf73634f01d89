#include "tests/real/work_log.h"

#include <algorithm>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"

namespace tenure::testing {

void WorkLog::CatchUp() {
  file_.clear();
  for (std::string piece; std::getline(file_, piece);) {
    partial_line_ += piece;
    if (file_.eof()) return;
    std::istringstream fields(std::exchange(partial_line_, {}));
    int worker = 0;
    uint64_t token = 0;
    int64_t nanoseconds = 0;
    fields >> worker >> token >> nanoseconds;
    const MonoTime time{Duration(nanoseconds)};
    Stint& stint =
        stints_.try_emplace({token, worker}, Stint{worker, token, time})
            .first->second;
    stint.last = time;
    if (token < highest_token_) {
      ++refused_;
      continue;
    }
    highest_token_ = token;
    if (stint.first < newest_accepted_stint_) ++stale_accepted_;
    newest_accepted_stint_ = std::max(newest_accepted_stint_, stint.first);
  }
}

std::vector<Stint> WorkLog::Stints() {
  CatchUp();
  std::vector<Stint> stints;
  stints.reserve(stints_.size());
  for (const auto& [key, stint] : stints_) stints.push_back(stint);
  std::ranges::sort(stints, {}, &Stint::first);
  return stints;
}

std::vector<std::string> WorkLog::Violations(
    const std::vector<uint64_t>& excused) {
  const std::vector<Stint> stints = Stints();
  std::vector<std::string> violations;
  for (size_t i = 1; i < stints.size(); ++i) {
    const Stint& before = stints[i - 1];
    const Stint& after = stints[i];
    if (after.token <= before.token) {
      violations.push_back(
          absl::StrCat("token ", after.token, " came after ", before.token));
    }
    if (before.last >= after.first &&
        std::ranges::count(excused, before.token) == 0) {
      violations.push_back(
          absl::StrCat("token ", before.token, " overlaps ", after.token));
    }
  }
  return violations;
}

int WorkLog::RefusedWrites() {
  CatchUp();
  return refused_;
}

int WorkLog::StaleWritesAccepted() {
  CatchUp();
  return stale_accepted_;
}

}  // namespace tenure::testing
