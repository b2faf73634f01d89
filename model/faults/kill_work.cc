#include "model/faults/fault_kind.h"
#include "model/scenario/field.h"

namespace tenure::model {
namespace {

struct KillWork {
  bool silent = false;
};

// No elector can notice a hang in work that reports no progress.
bool ReportsProgress(const Candidate& candidate) {
  return candidate.settings.progress_timeout.has_value();
}

void ReadFields(const Field<schema::Fault>& message, Scenario& /*scenario*/,
                Fault& fault) {
  Read(TENURE_FIELD(TENURE_FIELD(message, kill_work), silent),
       fault.Get<KillWork>().silent);
}

void WriteFields(const Fault& fault, const Scenario& /*scenario*/,
                 schema::Fault& message) {
  if (fault.Get<KillWork>().silent) {
    message.mutable_kill_work()->set_silent(true);
  }
}

bool Inject(const Injection& on) {
  Host& host = on.process.host();
  return on.fault.Get<KillWork>().silent ? host.HangWork() : host.KillWork();
}

void Draw(const Drawing& drawing, Fault& fault) {
  fault.Get<KillWork>().silent =
      drawing.draws.OneIn(2) && fault.on.size() == 1 &&
      ReportsProgress(drawing.fleet.candidates[fault.on.front()]);
}

std::vector<Fault> MenuOf(const Menu& menu) {
  if (!std::ranges::all_of(menu.fleet.candidates, ReportsProgress)) {
    return {Fault{}};
  }
  return {Fault{}, {.parameters = KillWork{.silent = true}}};
}

}  // namespace

FaultKind KillWorkFault() {
  return {.name = "kill_work",
          .summary = "kills the guarded work, or with `silent` hangs it",
          .extent = Extent::kInstant,
          .needs_model = "its work cannot be told apart from the rest of it",
          .defaults = KillWork{},
          .read = ReadFields,
          .write = WriteFields,
          .inject = Inject,
          .searched = Always,
          .group = "process",
          .draw = Draw,
          .menu = MenuOf,
          .rarity = Rarity::kOccasional};
}

}  // namespace tenure::model
