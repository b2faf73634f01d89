#ifndef TENURE_MODEL_SCENARIO_ELECTOR_SETTINGS_H_
#define TENURE_MODEL_SCENARIO_ELECTOR_SETTINGS_H_

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "lib/protocol.h"

namespace tenure::model {

enum class OnLoss : uint8_t { kExit, kRejoin, kIdle, kPause };

// As a scenario writes it.
constexpr const char* Name(OnLoss on_loss) {
  constexpr const char* kNames[] = {"EXIT", "REJOIN", "IDLE", "PAUSE"};
  return kNames[static_cast<int>(on_loss)];
}

// What a scenario says about one candidate's elector. Absent: its own default.
struct ElectorSettings {
  Duration lease_duration = std::chrono::seconds(15);
  Duration renew_deadline = std::chrono::seconds(10);
  Duration retry_period = std::chrono::seconds(2);
  std::optional<Duration> request_timeout;
  std::optional<bool> release;
  std::optional<OnLoss> on_loss;
  std::optional<Duration> shutdown_grace;
  // See tenure::Timings.
  std::optional<Duration> stop_allowance;
  std::optional<Duration> missing_lease_wait;
  std::optional<Duration> progress_timeout;
  std::optional<Duration> max_pause;
  std::optional<double> max_clock_drift;
  // The longest start-up of the work, for electors whose callback blocks on it.
  Duration work_start_time{0};
  // The longest part of the work's stop that its Term cannot cut short.
  Duration unchecked_stop_time{0};
  // It only renews a Lease that the coordinator has given it.
  bool coordinated = false;
};

using ElectorFactory =
    std::function<std::unique_ptr<Elector>(const ElectorContext&)>;

}  // namespace tenure::model

#endif  // TENURE_MODEL_SCENARIO_ELECTOR_SETTINGS_H_
