// Runs scenarios that tests write inline.

#ifndef TENURE_TESTS_SUPPORT_SCENARIOS_H_
#define TENURE_TESTS_SUPPORT_SCENARIOS_H_

#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <string>
#include <utility>
#include <vector>

#include "model/faults/fault_kind.h"
#include "model/format/scenario_file.h"
#include "model/runner/simulation.h"

namespace tenure::model {

template <typename T>
T OrDie(absl::StatusOr<T> result) {
  if (result.ok()) return *std::move(result);
  std::cerr << result.status().message() << "\n";
  std::abort();
}

inline Scenario Inline(const std::string& text,
                       const std::string& elector = "") {
  return OrDie(OrDie(ParseScenario(text, "test")).With(elector));
}

inline Scenario Bundled(const std::string& name,
                        const std::string& elector = "") {
  return OrDie(
      OrDie(LoadScenario("scenarios/" + name + ".txtpb")).With(elector));
}

// A run with its log, with times in seconds.
class Replay {
 public:
  explicit Replay(const Scenario& scenario, uint64_t seed = 1)
      : outcome(Simulate(scenario, seed, &log)) {}

  std::vector<Event> All(EventKind kind, int candidate, double from = 0) const {
    std::vector<Event> found;
    for (const Event& event : log.events) {
      if (event.kind == kind && event.candidate == candidate &&
          sim::Seconds(event.at) >= from) {
        found.push_back(event);
      }
    }
    return found;
  }

  // -1 if there is none.
  double First(EventKind kind, int candidate, double from = 0) const {
    const std::vector<Event> found = All(kind, candidate, from);
    return found.empty() ? -1 : sim::Seconds(found.front().at);
  }

  double Logged(const std::string& text) const {
    for (const Event& event : log.events) {
      if (event.text != nullptr && event.text == text) {
        return sim::Seconds(event.at);
      }
    }
    return -1;
  }

  // When `candidate` last had a write confirmed, before `time`.
  double LastRenewalBefore(int candidate, double time) const {
    double last = -1;
    for (const Event& event : All(EventKind::kAnswered, candidate)) {
      if (IsWrite(event.verb) && event.value == http::kOk &&
          sim::Seconds(event.at) < time) {
        last = sim::Seconds(event.at);
      }
    }
    return last;
  }

  double FirstFault() const {
    return sim::Seconds(*outcome.history.first_fault);
  }

  EventLog log;
  Outcome outcome;
};

}  // namespace tenure::model

#endif  // TENURE_TESTS_SUPPORT_SCENARIOS_H_
