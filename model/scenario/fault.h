// What can go wrong, when, and to whom.

#ifndef TENURE_MODEL_SCENARIO_FAULT_H_
#define TENURE_MODEL_SCENARIO_FAULT_H_

#include <any>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lib/protocol.h"
#include "sim/drifting_clock.h"
#include "sim/time.h"

namespace tenure::model {

// Defined in model/faults.
struct FaultKind;

// What can start or end a fault. The order is scenario.proto's.
enum class TriggerEvent : uint8_t {
  kAcquired,
  kRenewed,
  kReleased,
  kHolderChanged,
  kWorkStarted,
  kWorkStopped,
  kLost,
  kExited,
  kReadSent,
  kWriteSent,
  kReady,
};

inline constexpr int kAnyone = -1;
inline constexpr int kAnyServer = -1;
// In a Fault: one that is drawn at each start.
inline constexpr int kRandomServer = -2;

inline constexpr int64_t kCertainPpm = 1'000'000;
// The year of a fault's `rate`.
inline constexpr Duration kYear = std::chrono::days(365);

// For `count`, `nth` and the like.
inline constexpr int kMaxCount = 1'000'000;

struct Trigger {
  TriggerEvent event = TriggerEvent::kRenewed;
  int nth = 1;
  sim::Range plus;
  // A candidate's index.
  int by = kAnyone;

  bool operator==(const Trigger&) const = default;
};

enum class Only : uint8_t { kAll, kRead, kWrite };

// As the target of a fault sees its links.
enum class Direction : uint8_t { kBoth, kOut, kIn };

// The far ends of the links that a fault is on.
struct FarEnds {
  // Indices, in order.
  std::vector<int> named;
  bool leader = false;
  bool followers = false;

  bool by_role() const { return leader || followers; }
};

using sim::kTrueRatePpm;

struct Fault {
  const FaultKind* kind = nullptr;
  // A struct that only the file of its kind knows.
  std::any parameters;

  // With `after`, when events begin to count.
  sim::Range at;
  std::optional<Trigger> after;
  std::optional<sim::Range> length;
  std::optional<Trigger> until;
  // Zero: once.
  Duration every{0};

  // Candidates' indices. With no target at all, it hits every candidate.
  std::vector<int> on;
  bool on_leader = false;
  bool on_followers = false;
  Only only = Only::kAll;
  // Zero: no limit.
  int count = 0;
  bool optional = false;

  // Keys its draws, so that they do not depend on its place in the file.
  std::string stream;
  int line = 0;

  bool on_old_leader = false;
  // How many of its targets it hits. Zero: all.
  int pick = 0;
  // The one API server that it is on, from 0. Or the one that this candidate
  // uses, where kAnyone is the leader.
  int server = kAnyServer;
  std::optional<int> server_of;
  // That it hits each request or, if it is not on requests, that it starts.
  int64_t chance_ppm = kCertainPpm;
  // How often it starts, at random times. Zero: it has no rate.
  double per_year = 0;
  // With a rate: its starts, in order, if they have been drawn beforehand.
  std::optional<std::vector<sim::Time>> arrivals;

  // Absent: every other process, and the API server.
  std::optional<FarEnds> to;
  Direction direction = Direction::kBoth;

  bool has_end() const { return length || until; }
  bool by_role() const { return on_leader || on_followers || on_old_leader; }

  bool repeats() const { return every > Duration(0) || per_year > 0; }

  template <typename Parameters>
  const Parameters& Get() const {
    return std::any_cast<const Parameters&>(parameters);
  }
  template <typename Parameters>
  Parameters& Get() {
    return std::any_cast<Parameters&>(parameters);
  }
};

// Between the starts of a fault that has a rate.
inline Duration MeanInterval(const Fault& fault) {
  return Duration(static_cast<int64_t>(static_cast<double>(kYear.count()) /
                                       fault.per_year));
}

}  // namespace tenure::model

#endif  // TENURE_MODEL_SCENARIO_FAULT_H_
