#include "model/faults/fault_kind.h"
#include "model/scenario/field.h"

namespace tenure::model {
namespace {

struct RollBack {
  Duration by{0};
};

void ReadFields(const Field<schema::Fault>& message, Scenario& /*scenario*/,
                Fault& fault) {
  Read(TENURE_FIELD(TENURE_FIELD(message, roll_back), by),
       fault.Get<RollBack>().by);
}

void WriteFields(const Fault& fault, const Scenario& /*scenario*/,
                 schema::Fault& message) {
  message.mutable_roll_back()->set_by(
      sim::FormatDuration(fault.Get<RollBack>().by));
}

const char* WhyNoEffect(const Fault& fault) {
  return fault.Get<RollBack>().by == Duration(0)
             ? "it needs `by`, as in roll_back { by: \"30s\" }"
             : nullptr;
}

bool Inject(const Injection& on) {
  on.server.RollBack(on.now() - on.fault.Get<RollBack>().by);
  return true;
}

void Draw(const Drawing& drawing, Fault& fault) {
  fault.Get<RollBack>().by = drawing.duration();
}

std::vector<Fault> MenuOf(const Menu& menu) {
  return {{.parameters = RollBack{menu.past_deadline.low}}};
}

std::vector<FaultTime> Times(Fault& fault) {
  Duration* by = &fault.Get<RollBack>().by;
  return {{by, by}};
}

}  // namespace

FaultKind RollBackFault() {
  return {.name = "roll_back",
          .summary = "restores the store to an earlier state",
          .extent = Extent::kInstant,
          .scope = Scope::kStore,
          .looks_back = true,
          .defaults = RollBack{},
          .read = ReadFields,
          .write = WriteFields,
          .why_no_effect = WhyNoEffect,
          .inject = Inject,
          .draw = Draw,
          .menu = MenuOf,
          .times = Times,
          .rarity = Rarity::kRare};
}

}  // namespace tenure::model
