#include "model/faults/fault_kind.h"
#include "model/scenario/field.h"

namespace tenure::model {
namespace {

struct EditLease {
  std::optional<Identity> holder;
  std::optional<int32_t> duration_seconds;
  Duration renew_time_offset{0};
};

void ReadFields(const Field<schema::Fault>& message, Scenario& scenario,
                Fault& fault) {
  const auto edit = TENURE_FIELD(message, edit_lease);
  auto& [holder, duration_seconds, offset] = fault.Get<EditLease>();
  std::optional<std::string> name;
  Read(TENURE_FIELD(edit, holder), name);
  if (name) holder = InternIdentity(scenario, *name);
  if (const auto duration = TENURE_FIELD(edit, duration)) {
    ReadLeaseSeconds(duration, duration_seconds.emplace());
  }
  ReadSigned(TENURE_FIELD(edit, renew_time_offset), offset);
}

void WriteFields(const Fault& fault, const Scenario& scenario,
                 schema::Fault& message) {
  const auto& [holder, duration_seconds, offset] = fault.Get<EditLease>();
  schema::EditLease& edit = *message.mutable_edit_lease();
  if (holder) edit.set_holder(IdentityText(scenario, *holder));
  if (duration_seconds) edit.set_duration(absl::StrCat(*duration_seconds, "s"));
  if (offset != Duration(0)) {
    edit.set_renew_time_offset(sim::FormatDuration(offset));
  }
}

bool Inject(const Injection& on) {
  const auto& [holder, duration_seconds, offset] = on.fault.Get<EditLease>();
  Request patch{.verb = Verb::kPatch};
  patch.lease.spec = {
      .renew_time = on.world.context.scenario.WallAt(on.now() + offset),
      .holder = {holder.value_or(Identity::kNone)},
      .duration_seconds = duration_seconds.value_or(0)};
  if (holder) patch.patched |= kPatchHolder;
  if (duration_seconds) patch.patched |= kPatchDuration;
  if (offset != Duration(0)) patch.patched |= kPatchRenewTime;
  if (patch.patched == 0) return on.server.ChangeLabel(on.lease());
  return on.server.WriteAsOutsider(on.lease(), patch);
}

std::vector<FaultTime> Times(Fault& fault) {
  Duration* offset = &fault.Get<EditLease>().renew_time_offset;
  return {{.low = offset, .high = offset, .scales = false}};
}

}  // namespace

FaultKind EditLeaseFault() {
  return {.name = "edit_lease",
          .summary = "edits the Lease; with no fields, changes a label",
          .extent = Extent::kInstant,
          .scope = Scope::kLease,
          .defaults = EditLease{},
          .read = ReadFields,
          .write = WriteFields,
          .inject = Inject,
          .searched = Always,
          .times = Times,
          .rarity = Rarity::kRare};
}

}  // namespace tenure::model
