#include "model/format/warnings.h"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "model/format/readers.h"

namespace tenure::model {
namespace {

using Lines = std::vector<std::string>;

bool Ignores(const Candidate& candidate, const std::string& field) {
  const ElectorKind& kind = **FindElector(candidate.elector);
  return std::ranges::count(kind.ignored_fields, field) > 0;
}

// A field that some of the candidates use is not lost.
void CheckCandidates(const Node& node, std::span<const Candidate> candidates,
                     Lines& lines) {
  const Candidate& first = candidates.front();
  for (const std::string& field :
       (*FindElector(first.elector))->ignored_fields) {
    if (node.Has(field.c_str()) &&
        std::ranges::all_of(candidates, [&](const Candidate& candidate) {
          return Ignores(candidate, field);
        })) {
      lines.push_back(
          node.Warning(field.c_str(),
                       first.elector + " has no such setting, and ignores it"));
    }
  }
  const std::optional<Node> work = node.Child("work");
  if (work && work->Has("checks_term") && first.work.checks_term &&
      std::ranges::all_of(candidates, [](const Candidate& candidate) {
        return Ignores(candidate, "stop_allowance");
      })) {
    lines.push_back(work->Warning(
        "checks_term", first.elector + " gives its work no Term to ask"));
  }
  if (work && work->Has("write_latency") &&
      std::ranges::all_of(candidates, [](const Candidate& candidate) {
        return candidate.work.write_every == Duration(0);
      })) {
    lines.push_back(
        work->Warning("write_latency", "has no effect without write_every"));
  }
}

bool AnyTargetIsLimited(const Fault& fault, const Scenario& scenario) {
  const auto limited = [](const Candidate& candidate) {
    return candidate.rate_limit.has_value();
  };
  if (fault.on.empty() || fault.on_leader || fault.on_followers) {
    return std::ranges::any_of(scenario.candidates, limited);
  }
  return std::ranges::any_of(
      fault.on, [&](int index) { return limited(scenario.candidates[index]); });
}

void CheckFault(const Node& node, const Fault& fault, const Scenario& written,
                const Scenario& played, bool one_lease, Lines& lines) {
  if (node.HasEmptyList("on")) {
    lines.push_back(
        node.Warning("on", "the list is empty, so the fault hits everyone"));
  }
  // With several Leases, `on` says which.
  if (node.Has("on") && IsOnStore(fault.kind) &&
      (one_lease || fault.kind == FaultKind::kRollBack)) {
    lines.push_back(node.Warning(
        "on", absl::StrCat(Info(fault.kind).name,
                           " hits every candidate, whoever is named here",
                           fault.on_leader || fault.on_followers
                               ? "; this only makes it wait for a leader"
                               : "")));
  }
  // A limiter that replacing the elector removed is named among the changes.
  if (fault.kind == FaultKind::kTraffic &&
      !AnyTargetIsLimited(fault, written) &&
      !AnyTargetIsLimited(fault, played)) {
    lines.push_back(node.Warning(
        "traffic", "has no effect, because its target has no rate_limit"));
  }
  if (fault.after_commit && fault.only == Only::kRead) {
    lines.push_back(node.Child("reject")->Warning(
        "after_commit", "has no effect on a fault that hits only reads"));
  }
}

}  // namespace

std::vector<std::string> Warnings(const Node& root,
                                  const std::vector<Node>& overrides,
                                  const Scenario& written,
                                  const Scenario& played) {
  Lines lines;
  const std::span<const Candidate> fleet = played.candidates;
  if (const auto defaults = root.Child("defaults")) {
    CheckCandidates(*defaults, fleet, lines);
  }
  int entry = 0;
  for (const Node& node : root.Children("candidate")) {
    CheckCandidates(
        node, std::ranges::equal_range(fleet, entry++, {}, &Candidate::entry),
        lines);
  }
  for (const Node& with : overrides) {
    std::span<const Candidate> targets = fleet;
    for (const std::string& name : with.Strings("name")) {
      const std::vector<int> found =
          FindCandidates(written, name, with, "name");
      targets = fleet.subspan(found.front(), found.size());
    }
    CheckCandidates(with, targets, lines);
  }
  const bool one_lease = std::ranges::all_of(
      fleet, [&](const Candidate& c) { return c.lease == fleet[0].lease; });
  size_t index = 0;
  for (const Node& node : root.Children("fault")) {
    CheckFault(node, played.faults[index++], written, played, one_lease, lines);
  }
  if (played.heal > played.duration) {
    lines.push_back(root.Warning("heal", "the run is over by then"));
  }
  if (played.checks.promises &&
      std::ranges::none_of(fleet, &Candidate::makes_promises)) {
    lines.push_back(root.Child("checks")->Warning(
        "promises",
        "only tenure is held to them, and this fleet is " + FleetName(played)));
  }
  return lines;
}

}  // namespace tenure::model
