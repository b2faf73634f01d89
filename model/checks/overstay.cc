#include "model/checks/check.h"

namespace tenure::model {
namespace {

using enum EventKind;

class Overstay final : public Check {
 public:
  using Check::Check;

  void On(const Event& event) override {
    if (event.kind == kLeaseChanged) {
      if (!event.IsOwnRecord() || event.write().author_gone) return;
      NoteOverstay(event.candidate, event.at);
      leaders_[event.candidate].record_ends =
          event.at + std::chrono::seconds(event.lease.spec.duration_seconds);
      return;
    }
    std::optional<sim::Time>& since = leaders_[event.candidate].acting_since;
    if (history.candidates[event.candidate].acts()) {
      since = since.value_or(event.at);
      return;
    }
    if (since != event.at) NoteOverstay(event.candidate, event.at);
    since.reset();
  }

  void Finish() override {
    for (size_t candidate = 0; candidate < leaders_.size(); ++candidate) {
      if (leaders_[candidate].acting_since != history.end) {
        NoteOverstay(candidate, history.end);
      }
    }
  }

 private:
  struct Leader {
    std::optional<sim::Time> acting_since;
    sim::Time record_ends;
  };

  void NoteOverstay(int candidate, sim::Time now) {
    const auto& [acting_since, record_ends] = leaders_[candidate];
    if (acting_since && now > record_ends) {
      Report(candidate, std::max(record_ends, *acting_since));
    }
  }

  std::vector<Leader> leaders_ =
      std::vector<Leader>(scenario.candidates.size());
};

std::string Sentence(const Wording& words) {
  return words.candidate +
         " still acts as leader after the lease that it last wrote has expired";
}

}  // namespace

CheckKind OverstayCheck() {
  return {.name = "OVERSTAY",
          .when = CheckKind::When::kPromised,
          .events = {kWorkStarted, kWorkPaused, kWorkResumed, kWorkEnded,
                     kLeaseChanged},
          .create = Create<Overstay>,
          .describe = Sentence};
}

}  // namespace tenure::model
