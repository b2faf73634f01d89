#include "model/checks/check.h"

namespace tenure::model {
namespace {

class EarlyTakeover final : public Check {
 public:
  using Check::Check;

  void Finish() override {
    for (const HolderWrite& write : history.holder_writes) {
      if (!write.deleted && !write.after.empty() &&
          history.ReplacedLiveRecord(write)) {
        Report(write.candidate, write.at);
      }
    }
  }
};

std::string Sentence(const Wording& words) {
  return words.candidate +
         " takes over a Lease that is neither released nor expired";
}

}  // namespace

CheckKind EarlyTakeoverCheck() {
  return {.name = "EARLY_TAKEOVER",
          .when = CheckKind::When::kPromised,
          .create = Create<EarlyTakeover>,
          .describe = Sentence};
}

}  // namespace tenure::model
