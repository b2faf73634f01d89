#include "model/faults/fault_kind.h"
#include "model/scenario/field.h"

namespace tenure::model {
namespace {

struct Traffic {
  int requests = 0;
};

// Ten times the usual burst, and at the usual rate longer than a lease.
constexpr int kHeavy = 100;

bool IsLimited(const Candidate& candidate) {
  return candidate.rate_limit.has_value();
}

void ReadFields(const Field<schema::Fault>& message, Scenario& /*scenario*/,
                Fault& fault) {
  Read(TENURE_FIELD(TENURE_FIELD(message, traffic), requests),
       fault.Get<Traffic>().requests, 1, kMaxCount);
}

void WriteFields(const Fault& fault, const Scenario& /*scenario*/,
                 schema::Fault& message) {
  const int requests = fault.Get<Traffic>().requests;
  if (requests > 0) message.mutable_traffic()->set_requests(requests);
}

const char* WhyNoEffect(const Fault& fault) {
  return fault.Get<Traffic>().requests == 0
             ? "it needs `requests`, as in traffic { requests: 100 }"
             : nullptr;
}

const char* WhyIgnored(const Fault& fault, const Scenario& scenario) {
  const auto is_limited = [&](int index) {
    return IsLimited(scenario.candidates[index]);
  };
  const bool limited = fault.on.empty() || fault.by_role()
                           ? std::ranges::any_of(scenario.candidates, IsLimited)
                           : std::ranges::any_of(fault.on, is_limited);
  return limited ? nullptr
                 : "has no effect, because its target has no rate_limit";
}

bool Inject(const Injection& on) {
  on.world.network.TakeTokens(on.target(), on.fault.Get<Traffic>().requests);
  return on.world.network.HasConnection(on.target());
}

bool Searched(const Scenario& fleet, bool /*vary_timings*/) {
  return std::ranges::any_of(fleet.candidates, IsLimited);
}

void Draw(const Drawing& drawing, Fault& fault) {
  fault.Get<Traffic>().requests =
      1 + static_cast<int>(drawing.draws.Below(uint64_t{2} * kHeavy));
}

std::vector<Fault> MenuOf(const Menu& /*menu*/) {
  return {{.parameters = Traffic{kHeavy}}};
}

}  // namespace

FaultKind TrafficFault() {
  return {.name = "traffic",
          .summary = "queues other requests in the client's rate limiter",
          .extent = Extent::kInstant,
          .needs_model = "its rate limiter is inside it",
          .defaults = Traffic{},
          .read = ReadFields,
          .write = WriteFields,
          .why_no_effect = WhyNoEffect,
          .why_ignored = WhyIgnored,
          .inject = Inject,
          .searched = Searched,
          .draw = Draw,
          .menu = MenuOf,
          .once_for_each_process = true};
}

}  // namespace tenure::model
