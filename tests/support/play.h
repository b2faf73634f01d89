// Runs scenarios that tests write inline.

#ifndef TENURE_TESTS_SUPPORT_PLAY_H_
#define TENURE_TESTS_SUPPORT_PLAY_H_

#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <string>
#include <utility>
#include <vector>

#include "model/format/scenario_file.h"
#include "model/world/world.h"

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

// A traced run, with times in seconds.
class Replay {
 public:
  explicit Replay(const Scenario& scenario, uint64_t seed = 1)
      : outcome(Simulate(scenario, seed, &trace)) {}

  std::vector<TraceEntry> All(TraceKind kind, int candidate,
                              double from = 0) const {
    std::vector<TraceEntry> found;
    for (const TraceEntry& entry : trace.entries) {
      if (entry.kind == kind && entry.candidate == candidate &&
          sim::Seconds(entry.at) >= from) {
        found.push_back(entry);
      }
    }
    return found;
  }

  // -1 if there is none.
  double First(TraceKind kind, int candidate, double from = 0) const {
    const std::vector<TraceEntry> found = All(kind, candidate, from);
    return found.empty() ? -1 : sim::Seconds(found.front().at);
  }

  double Logged(const std::string& text) const {
    for (const TraceEntry& entry : trace.entries) {
      if (entry.text != nullptr && entry.text == text) {
        return sim::Seconds(entry.at);
      }
    }
    return -1;
  }

  // When `candidate` last had a write confirmed, before `time`.
  double LastRenewalBefore(int candidate, double time) const {
    double last = -1;
    for (const TraceEntry& entry : All(TraceKind::kAnswered, candidate)) {
      if (IsWrite(entry.verb) && entry.value == http::kOk &&
          sim::Seconds(entry.at) < time) {
        last = sim::Seconds(entry.at);
      }
    }
    return last;
  }

  double FirstFault() const {
    return sim::Seconds(*outcome.history.first_fault);
  }

  Trace trace;
  Outcome outcome;
};

}  // namespace tenure::model

#endif  // TENURE_TESTS_SUPPORT_PLAY_H_
