#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "model/format/readers.h"

namespace tenure::model {
namespace {

constexpr int kMostCount = 1'000'000;

std::optional<Trigger> ReadTrigger(const Node& fault, const char* field,
                                   const Scenario& scenario) {
  const std::optional<Node> node = fault.Child(field);
  if (!node) return std::nullopt;
  Trigger trigger;
  if (!node->Has("event")) fault.Fail(field, "needs an event, such as RENEWED");
  node->ReadEnum("event", trigger.event);
  node->Read("nth", trigger.nth, 1, kMostCount);
  node->Read("plus", trigger.plus);
  for (const std::string& name : node->Strings("by")) {
    const std::vector<int> found = FindCandidates(scenario, name, *node, "by");
    if (found.size() > 1) {
      node->Fail("by", absl::StrCat("takes one candidate, such as \"",
                                    scenario.candidates[found[0]].name, "\""));
    }
    if (!found.empty()) trigger.by = found[0];
  }
  return trigger;
}

void ReadTargets(const Node& node, const Scenario& scenario, Fault& fault) {
  int index = 0;
  std::set<std::string> names;
  for (const std::string& name : node.Strings("on")) {
    if (name == "leader") {
      fault.on_leader = true;
    } else if (name == "followers") {
      fault.on_followers = true;
    } else if (names.insert(name).second) {
      const std::vector<int> found =
          FindCandidates(scenario, name, node, "on", index);
      fault.on.insert(fault.on.end(), found.begin(), found.end());
    }
    ++index;
  }
  std::sort(fault.on.begin(), fault.on.end());
  fault.on.erase(std::unique(fault.on.begin(), fault.on.end()), fault.on.end());
}

// A kind's message has only its own fields, so they can all be asked for.
void ReadParameters(const Node& node, Scenario& scenario, Fault& fault) {
  node.Read("request", fault.request_delay);
  node.Read("reply", fault.reply_delay);
  node.Read("lag", fault.lag);
  node.Read("by", fault.lag);
  node.Read("status", fault.status, 400, 599);
  node.Read("retry_after", fault.retry_after);
  node.Read("after_commit", fault.after_commit);
  node.ReadSigned("step", fault.step);
  node.ReadSigned("renew_time_offset", fault.step);
  double rate = 1;
  node.Read("rate", rate, 0.01, 100);
  fault.rate_ppm = std::llround(rate * kTrueRatePpm);
  node.Read("silent", fault.silent);
  node.Read("requests", fault.requests, 1, kMostCount);
  for (const std::string& holder : node.Strings("holder")) {
    fault.holder = InternIdentity(scenario, holder);
  }
  if (node.Has("duration")) {
    ReadLeaseSeconds(node, fault.duration_seconds.emplace());
  }
}

void CheckShape(const Node& node, const Fault& fault) {
  const FaultKindInfo& kind = Info(fault.kind);
  if (!node.Has("at") && !fault.after) {
    node.Fail("a fault needs `at` or `after`");
  }
  if (fault.length && fault.until) {
    node.Fail("until", "a fault ends by `for` or by `until`, not both");
  }
  for (const char* field : {"only", "count"}) {
    if (node.Has(field) && kind.extent != Extent::kRequests) {
      node.Fail(field, absl::StrCat("picks requests, and ", kind.name,
                                    " does not act on single requests"));
    }
  }
  for (const char* field : {"for", "until"}) {
    if (node.Has(field) && kind.extent == Extent::kInstant) {
      node.Fail(field, absl::StrCat(kind.name, " is over at once"));
    }
  }
  if (!node.Has("every")) return;
  if (fault.every < std::chrono::milliseconds(1)) {
    node.Fail("every", "must be at least 1ms");
  }
  if (fault.length && fault.length->high > fault.every) {
    node.Fail("every", "is shorter than `for`");
  }
}

// Empty if it can.
std::string WhyItCannotStrike(const Fault& fault, const Scenario& scenario) {
  const Duration earliest =
      fault.at.low + (fault.after ? fault.after->plus.low : Duration(0));
  if (earliest >= scenario.duration) {
    return absl::StrCat("it starts at ", sim::FormatDuration(earliest),
                        ", and the run ends at ",
                        sim::FormatDuration(scenario.duration));
  }
  if (scenario.heal && earliest >= *scenario.heal) {
    return "it starts after `heal`";
  }
  const bool ends_process =
      fault.kind == FaultKind::kCrash || fault.kind == FaultKind::kStop;
  if (fault.length && fault.length->high == Duration(0) && !ends_process) {
    return "it lasts no time";
  }
  switch (fault.kind) {
    case FaultKind::kConflict:
      if (fault.only == Only::kRead) return "conflicts hit only writes";
      break;
    case FaultKind::kStaleReads:
      if (fault.only == Only::kWrite) return "stale_reads hits only reads";
      if (fault.lag == Duration(0)) return "it has no lag";
      break;
    case FaultKind::kRollBack:
      if (fault.lag == Duration(0)) return "it has no `by`";
      break;
    case FaultKind::kDelay:
      if (fault.request_delay.high + fault.reply_delay.high == Duration(0)) {
        return "it delays neither request nor reply";
      }
      break;
    case FaultKind::kClock:
      return fault.step == Duration(0) && fault.rate_ppm == kTrueRatePpm
                 ? "it has no step and no rate"
                 : "";
    case FaultKind::kTraffic:
      if (fault.requests == 0) return "it has no requests";
      break;
    default:
      break;
  }
  if (fault.on_followers && fault.on.empty() && !fault.on_leader &&
      scenario.candidates.size() == 1) {
    return "a lone candidate has no followers";
  }
  const bool lasts = Info(fault.kind).extent == Extent::kRequests;
  if (fault.after || fault.every > Duration(0) || (lasts && !fault.length) ||
      fault.kind >= FaultKind::kDeleteLease) {
    return "";
  }
  const Duration latest =
      fault.at.high + (lasts ? fault.length->high : Duration(0));
  const auto starts_later = [&](int index) {
    return scenario.candidates[index].start.low > latest;
  };
  if (fault.on.empty() || fault.on_leader || fault.on_followers ||
      !std::all_of(fault.on.begin(), fault.on.end(), starts_later)) {
    return "";
  }
  const Candidate& target = scenario.candidates[fault.on.front()];
  return absl::StrCat("\"", target.name, "\" does not start until ",
                      sim::FormatDuration(target.start.low));
}

}  // namespace

void ReadLeaseSeconds(const Node& node, int32_t& seconds) {
  for (const std::string& text : node.Strings("duration")) {
    absl::Duration duration;
    // The usual reader explains a mistake, but stops at one year.
    if (Duration ignored; !absl::ParseDuration(text, &duration)) {
      return node.Read("duration", ignored);
    }
    if (duration < absl::Seconds(1) ||
        duration > absl::Seconds(std::numeric_limits<int32_t>::max()) ||
        duration != absl::Trunc(duration, absl::Seconds(1))) {
      return node.Fail(
          "duration",
          "a Lease holds a whole number of seconds, from 1 to 2147483647");
    }
    seconds = static_cast<int32_t>(absl::ToInt64Seconds(duration));
  }
}

void ReadFaults(const Node& root, Scenario& scenario) {
  std::map<std::string, int> copies;
  for (const Node& node : root.Children("fault")) {
    if (!root.ok()) return;
    if (scenario.faults.size() == kMostFaults) {
      return node.Fail(
          absl::StrCat("a scenario has at most ", kMostFaults, " faults"));
    }
    const auto* kind = std::find_if(
        kFaultKinds.begin(), kFaultKinds.end(),
        [&](const FaultKindInfo& info) { return node.Has(info.name); });
    if (kind == kFaultKinds.end()) {
      return node.Fail(
          "this fault has no kind, such as crash {}; `tenure list faults` "
          "shows them");
    }

    Fault fault{.kind = static_cast<FaultKind>(kind - kFaultKinds.begin()),
                .line = node.line()};
    const std::string fingerprint = node.Fingerprint();
    fault.stream = absl::StrCat(fingerprint, copies[fingerprint]++);
    node.Read("at", fault.at);
    fault.after = ReadTrigger(node, "after", scenario);
    node.Read("for", fault.length);
    fault.until = ReadTrigger(node, "until", scenario);
    node.Read("every", fault.every);
    ReadTargets(node, scenario, fault);
    node.ReadEnum("only", fault.only);
    node.Read("count", fault.count, 1, kMostCount);
    node.Read("optional", fault.optional);
    ReadParameters(*node.Child(kind->name), scenario, fault);
    CheckShape(node, fault);
    if (const std::string why = WhyItCannotStrike(fault, scenario);
        !why.empty() && !fault.optional) {
      node.Fail(
          absl::StrCat("this ", kind->name, " fault can never strike: ", why));
    }
    scenario.faults.push_back(fault);
  }
}

}  // namespace tenure::model
