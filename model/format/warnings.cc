#include "model/format/warnings.h"

#include <algorithm>
#include <cstddef>
#include <span>

#include "absl/strings/str_cat.h"
#include "model/electors/registry.h"
#include "model/faults/fault_kind.h"
#include "model/format/readers.h"

namespace tenure::model {
namespace {

using Lines = std::vector<std::string>;

bool Ignores(const Candidate& candidate, const std::string& field) {
  const ElectorKind& kind = **FindElector(candidate.elector);
  return std::ranges::count(kind.ignored_fields, field) > 0;
}

// A field that some of the candidates use is not lost.
void CheckCandidates(const Field<schema::Candidate>& message,
                     std::span<const Candidate> candidates, Lines& lines) {
  const Candidate& first = candidates.front();
  for (const std::string& field :
       (*FindElector(first.elector))->ignored_fields) {
    if (message.Locate(field) &&
        std::ranges::all_of(candidates, [&](const Candidate& candidate) {
          return Ignores(candidate, field);
        })) {
      lines.push_back(message.Locate(field).Warning(
          first.elector + " has no such setting, and ignores it"));
    }
  }
  const auto work = TENURE_FIELD(message, work);
  if (work->has_checks_term() && first.work.checks_term &&
      std::ranges::all_of(candidates, [](const Candidate& candidate) {
        return Ignores(candidate, "stop_allowance");
      })) {
    lines.push_back(
        TENURE_FIELD(work, checks_term)
            .Warning(first.elector +
                     " gives its work no way to check that it still leads"));
  }
  if (work->has_write_latency() &&
      std::ranges::all_of(candidates, [](const Candidate& candidate) {
        return candidate.work.write_every == Duration(0);
      })) {
    lines.push_back(TENURE_FIELD(work, write_latency)
                        .Warning("has no effect without write_every"));
  }
}

void CheckFault(const Field<schema::Fault>& message, const Fault& fault,
                const Scenario& written, const Scenario& used, bool one_lease,
                Lines& lines) {
  const Location on = message.Locate("on");
  if (on.is_empty_list()) {
    lines.push_back(
        on.Warning("the list is empty, so the fault hits everyone"));
  }
  // With several Leases, `on` says which.
  if (on && fault.kind->IsOnStore() &&
      (one_lease || fault.kind->scope == Scope::kStore)) {
    lines.push_back(on.Warning(absl::StrCat(
        fault.kind->name, " hits every candidate, whoever is named here",
        fault.by_role() ? "; this only makes it wait for a leader" : "")));
  }
  // What replacing the elector took away is named among the changes instead.
  const auto why_ignored = fault.kind->why_ignored;
  if (why_ignored && why_ignored(fault, written) && why_ignored(fault, used)) {
    lines.push_back(
        message.Locate(fault.kind->name).Warning(why_ignored(fault, used)));
  }
}

}  // namespace

std::vector<std::string> Warnings(const Field<schema::Scenario>& root,
                                  const Overrides& overrides,
                                  const Scenario& written,
                                  const Scenario& used) {
  Lines lines;
  const std::span<const Candidate> fleet = Contenders(used);
  if (const auto defaults = TENURE_FIELD(root, defaults)) {
    CheckCandidates(defaults, fleet, lines);
  }
  int entry = 0;
  for (const auto& message : TENURE_FIELD(root, candidate)) {
    CheckCandidates(
        message,
        std::ranges::equal_range(fleet, entry++, {}, &Candidate::entry), lines);
  }
  for (const auto& with : overrides) {
    std::vector<Candidate> named;
    if (const auto name = TENURE_FIELD(with, name)) {
      for (const int index : FindCandidates(written, name)) {
        named.push_back(used.candidates[index]);
      }
    }
    CheckCandidates(with, named.empty() ? fleet : named, lines);
  }
  const bool one_lease = std::ranges::all_of(
      fleet, [&](const Candidate& c) { return c.lease == fleet[0].lease; });
  size_t index = 0;
  for (const auto& message : TENURE_FIELD(root, fault)) {
    CheckFault(message, used.faults[index++], written, used, one_lease, lines);
  }
  const Location health_check =
      TENURE_FIELD(root, cluster).Locate("health_check");
  if (health_check && used.control_plane.api_servers == 1) {
    lines.push_back(health_check.Warning("has no effect with one API server"));
  }
  if (const Location lease = root.Locate("lease"); lease && used.able_to_lead) {
    lines.push_back(lease.Warning("has no effect with able_to_lead"));
  }
  if (used.able_to_lead && used.checks.stuck_after >= used.duration) {
    lines.push_back(TENURE_FIELD(root, checks)
                        .Locate("stuck_after")
                        .Warning("is not shorter than `duration`, so nobody "
                                 "can be found stuck"));
  }
  if (used.heal > used.duration) {
    lines.push_back(
        TENURE_FIELD(root, heal).Warning("the run is over by then"));
  }
  if (used.checks.promises &&
      std::ranges::none_of(fleet, &Candidate::makes_promises)) {
    lines.push_back(TENURE_FIELD(TENURE_FIELD(root, checks), promises)
                        .Warning("these checks apply only to the tenure "
                                 "elector, and the candidates use " +
                                 FleetName(used)));
  }
  return lines;
}

}  // namespace tenure::model
