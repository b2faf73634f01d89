#ifndef TENURE_MODEL_WORLD_WORLD_H_
#define TENURE_MODEL_WORLD_WORLD_H_

#include <algorithm>
#include <memory>
#include <vector>

#include "model/world/guarded_work.h"
#include "model/world/links.h"
#include "model/world/network.h"
#include "model/world/process.h"

namespace tenure::model {

// The candidates' processes, and what lies between them. It emits facts, and
// knows nothing of faults, checks or what its hosts run.
struct World {
  World(const Scenario& scenario, uint64_t seed) : context(scenario, seed) {}

  void AddProcesses(const HostFactory& make_host) {
    processes.reserve(context.scenario.candidates.size());
    for (size_t index = 0; index < context.scenario.candidates.size();
         ++index) {
      processes.push_back(
          std::make_unique<Process>(context, network, index, make_host));
    }
    if (!HasSharedProcesses(context.scenario)) return;
    const std::vector<int> firsts = FirstOfEachProcess(context.scenario);
    for (const auto& process : processes) {
      const int first = firsts[process->index()];
      if (first != process->index()) process->Join(*processes[first]);
    }
  }

  bool AnyoneActs() const {
    return std::ranges::any_of(
        processes, [](const auto& process) { return process->host().acts(); });
  }

  RunContext context;
  Network network{context};
  Links links{context};
  GuardedResource resource{context};
  std::vector<std::unique_ptr<Process>> processes;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_WORLD_WORLD_H_
