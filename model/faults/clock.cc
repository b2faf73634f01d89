#include <cmath>

#include "model/faults/fault_kind.h"
#include "model/scenario/field.h"

namespace tenure::model {
namespace {

struct Clock {
  Duration step{0};
  int64_t rate_ppm = kTrueRatePpm;
};

// Keeps steps that add up within the years that a Lease can show.
int64_t Clamped(int64_t microseconds) {
  constexpr int64_t kFurthest =
      std::chrono::microseconds(std::chrono::years(8000)).count();
  return std::clamp(microseconds, -kFurthest, kFurthest);
}

void ReadFields(const Field<schema::Fault>& message, Scenario& /*scenario*/,
                Fault& fault) {
  const auto clock = TENURE_FIELD(message, clock);
  auto& [step, rate_ppm] = fault.Get<Clock>();
  double rate = 1;
  ReadSigned(TENURE_FIELD(clock, step), step);
  Read(TENURE_FIELD(clock, rate), rate, 0.01, 100.0);
  rate_ppm = std::llround(rate * kTrueRatePpm);
}

void WriteFields(const Fault& fault, const Scenario& /*scenario*/,
                 schema::Fault& message) {
  const auto& [step, rate_ppm] = fault.Get<Clock>();
  schema::Clock& clock = *message.mutable_clock();
  if (step != Duration(0)) clock.set_step(sim::FormatDuration(step));
  if (rate_ppm != kTrueRatePpm) {
    clock.set_rate(static_cast<double>(rate_ppm) / kTrueRatePpm);
  }
}

const char* WhyNoEffect(const Fault& fault) {
  const auto& [step, rate_ppm] = fault.Get<Clock>();
  return step == Duration(0) && rate_ppm == kTrueRatePpm
             ? "it needs a `step` or a `rate`, as in clock { step: \"5s\" }"
             : nullptr;
}

// The memo is the sum of its steps so far, in microseconds.
bool Inject(const Injection& on) {
  on.memo = Clamped(on.memo +
                    on.fault.Get<Clock>().step / std::chrono::microseconds(1));
  return on.process.WillRun();
}

// Steps add up. Of several rates, the latest to start holds.
void Impose(const ActiveFault& active, Conditions& conditions) {
  conditions.clock_offset = std::chrono::microseconds(
      Clamped(conditions.clock_offset.count() + active.memo));
  const int64_t rate_ppm = active.fault->Get<Clock>().rate_ppm;
  if (rate_ppm != kTrueRatePpm) conditions.clock_rate_ppm = rate_ppm;
}

void Draw(const Drawing& drawing, Fault& fault) {
  auto& [step, rate_ppm] = fault.Get<Clock>();
  sim::Stream& draws = drawing.draws;
  const int64_t leeway = ClockLeewayPpm(drawing.fleet);
  if (leeway > 0 && draws.OneIn(2)) {
    rate_ppm += draws.OneIn(2) ? leeway : -leeway;
    return;
  }
  step = draws.OneIn(3) ? std::chrono::hours(1) : drawing.duration();
  if (draws.OneIn(2)) step = -step;
}

std::vector<Fault> MenuOf(const Menu& menu) {
  const int64_t leeway = ClockLeewayPpm(menu.fleet);
  return {{.parameters = Clock{std::chrono::hours(1), kTrueRatePpm + leeway}},
          {.parameters = Clock{-std::chrono::hours(1), kTrueRatePpm - leeway}}};
}

std::vector<FaultTime> Times(Fault& fault) {
  Duration* step = &fault.Get<Clock>().step;
  return {{.low = step, .high = step, .scales = false}};
}

}  // namespace

FaultKind ClockFault() {
  return {.name = "clock",
          .summary = "steps the wall clock, or changes the rate of both clocks",
          .extent = Extent::kWindow,
          .scope = Scope::kNode,
          .adds_up = true,
          .needs_virtual_time =
              "it reads this machine's clocks; `tenure run --programs` gives "
              "it others",
          .defaults = Clock{},
          .read = ReadFields,
          .write = WriteFields,
          .why_no_effect = WhyNoEffect,
          .inject = Inject,
          .impose = Impose,
          .searched = Always,
          .may_be_endless = true,
          .draw = Draw,
          .menu = MenuOf,
          .times = Times,
          .rarity = Rarity::kOccasional,
          .on_process_alone = true};
}

}  // namespace tenure::model
