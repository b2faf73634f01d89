#include "model/checks/check.h"

namespace tenure::model {
namespace {

class ForeignRelease final : public Check {
 public:
  using Check::Check;

  void Finish() override {
    for (const HolderWrite& write : history.holder_writes) {
      const bool emptied = write.before_named_another && write.after.empty();
      if (emptied || (write.deleted && history.ReplacedLiveRecord(write))) {
        Report(write.candidate, write.at);
      }
    }
  }
};

std::string Sentence(const Wording& words) {
  const bool deleted = std::ranges::any_of(
      words.history.holder_writes, [&](const HolderWrite& write) {
        return write.deleted && write.at == words.violation.from;
      });
  return absl::StrCat(words.candidate, deleted ? " deletes" : " empties",
                      " a Lease that names another holder");
}

const char* WhyImpossible(const Scenario& fleet) {
  return std::ranges::any_of(fleet.candidates, &Candidate::may_release)
             ? nullptr
             : "release is off";
}

}  // namespace

CheckKind ForeignReleaseCheck() {
  return {.name = "FOREIGN_RELEASE",
          .when = CheckKind::When::kAlways,
          .create = Create<ForeignRelease>,
          .describe = Sentence,
          .why_impossible = WhyImpossible};
}

}  // namespace tenure::model
