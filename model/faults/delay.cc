#include "model/faults/delay.h"

#include "model/faults/fault_kind.h"
#include "model/scenario/field.h"

namespace tenure::model {
namespace {

using sim::CappedSum;

void ReadFields(const Field<schema::Fault>& message, Scenario& /*scenario*/,
                Fault& fault) {
  const auto delay = TENURE_FIELD(message, delay);
  Read(TENURE_FIELD(delay, request), fault.Get<Delay>().request);
  Read(TENURE_FIELD(delay, reply), fault.Get<Delay>().reply);
}

void WriteFields(const Fault& fault, const Scenario& /*scenario*/,
                 schema::Fault& message) {
  const auto& [request, reply] = fault.Get<Delay>();
  schema::Delay& delay = *message.mutable_delay();
  if (request != sim::Range{}) delay.set_request(sim::FormatRange(request));
  if (reply != sim::Range{}) delay.set_reply(sim::FormatRange(reply));
}

const char* WhyNoEffect(const Fault& fault) {
  const auto& [request, reply] = fault.Get<Delay>();
  return request.high + reply.high == Duration(0)
             ? "it needs a `request` or `reply` delay, as in delay { reply: "
               "\"3s\" }"
             : nullptr;
}

void Impose(const ActiveFault& active, Conditions& conditions) {
  const auto& [request, reply] = active.fault->Get<Delay>();
  sim::Range& total = conditions.link.delay;
  total.high = CappedSum(total.high, request.high + reply.high);
  // One with a count does nothing until it meets its first request.
  if (active.fault->count > 0 && active.requests == 0) return;
  total.low = CappedSum(total.low, request.low + reply.low);
}

void ImposeOnPath(const ActiveFault& active, Direction direction,
                  PathConditions& path) {
  const auto& [request, reply] = active.fault->Get<Delay>();
  path.delay = direction == Direction::kOut ? request : reply;
}

Effect Intercept(const Interception& request) {
  const auto& delay = request.active.fault->Get<Delay>();
  Treatment& treatment = request.treatment;
  treatment.request_delay =
      CappedSum(treatment.request_delay, request.draws.Within(delay.request));
  treatment.reply_delay =
      CappedSum(treatment.reply_delay, request.draws.Within(delay.reply));
  return Effect::kAffected;
}

void Draw(const Drawing& drawing, Fault& fault) {
  enum Legs : uint8_t { kRequestOnly, kReplyOnly, kBoth };
  auto& [request, reply] = fault.Get<Delay>();
  const uint64_t legs = drawing.draws.Below(kBoth + 1);
  if (legs != kReplyOnly) request = sim::Range::Exactly(drawing.duration());
  if (legs != kRequestOnly) reply = sim::Range::Exactly(drawing.duration());
}

std::vector<Fault> MenuOf(const Menu& menu) {
  return {{.parameters = Delay{.request = menu.brief}, .count = 1},
          {.parameters = Delay{.reply = menu.brief}, .count = 1}};
}

std::vector<FaultTime> Times(Fault& fault) {
  auto& [request, reply] = fault.Get<Delay>();
  return {{&request.low, &request.high, reply.high > Duration(0)},
          {&reply.low, &reply.high, request.high > Duration(0)}};
}

}  // namespace

FaultKind DelayFault() {
  return {.name = "delay",
          .summary = "slows requests, replies or both",
          .extent = Extent::kRequests,
          .defaults = Delay{},
          .read = ReadFields,
          .write = WriteFields,
          .why_no_effect = WhyNoEffect,
          .impose = Impose,
          .intercept = Intercept,
          .searched = Always,
          .group = "network",
          .draw = Draw,
          .menu = MenuOf,
          .times = Times,
          .impose_on_path = ImposeOnPath};
}

}  // namespace tenure::model
