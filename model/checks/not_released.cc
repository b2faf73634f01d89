#include <map>
#include <set>

#include "model/checks/check.h"

namespace tenure::model {
namespace {

using enum EventKind;

class NotReleased final : public Check {
 public:
  using Check::Check;

  void On(const Event& event) override {
    if (event.kind == kAskedToStop) {
      stopping_.insert(event.candidate);
    } else if (event.kind == kExited) {
      const bool was_asked = stopping_.erase(event.candidate) > 0;
      const bool holds = std::erase_if(holders_, [&](const auto& lease) {
                           return lease.second == event.candidate;
                         }) > 0;
      const bool crashed = event.value != 0;
      if (was_asked && holds && !crashed) Report(event.candidate, event.at);
    } else if (event.IsOwnRecord() && !event.write().author_gone) {
      holders_[event.value] = event.candidate;
    } else if (event.new_holder() != event.old_holder()) {
      holders_.erase(event.value);
    }
  }

 private:
  std::set<int> stopping_;
  // By Lease: the running process that it names.
  std::map<int, int> holders_;
};

std::string Sentence(const Wording& words) {
  return words.candidate +
         " stops on request, but leaves its name in the Lease for the others "
         "to wait out";
}

}  // namespace

CheckKind NotReleasedCheck() {
  return {.name = "NOT_RELEASED",
          .when = CheckKind::When::kEnabled,
          .events = {kAskedToStop, kExited, kLeaseChanged, kLeaseDeleted},
          .create = Create<NotReleased>,
          .describe = Sentence};
}

}  // namespace tenure::model
