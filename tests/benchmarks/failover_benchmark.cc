// Simulated failover time, as counters. The time column is the simulator's.

#include <cstdint>
#include <string>

#include "benchmark/benchmark.h"
#include "model/explore/failover.h"
#include "model/runner/simulation.h"
#include "tests/benchmarks/workload.h"

namespace tenure {
namespace {

void Failover(benchmark::State& state, const std::string& workload,
              const std::string& elector) {
  constexpr uint64_t kRuns = 10'000;
  const model::Scenario scenario = Workload(workload, elector);
  model::FailoverReport report;
  for (auto _ : state) {
    report =
        MeasureFailover(model::ModelRunner(), scenario, 1, kRuns, 1).value();
  }
  state.counters["overlaps"] = static_cast<double>(report.runs_with_overlap);
  state.counters["no_successor"] =
      static_cast<double>(report.runs_without_successor);
  state.counters["availability"] = report.mean_availability;
  state.counters["losses"] = static_cast<double>(report.losses) / kRuns;
  if (report.failover.empty()) return;
  state.counters["p50_s"] = sim::Seconds(report.failover.Percentile(50));
  state.counters["p99_s"] = sim::Seconds(report.failover.Percentile(99));
  state.counters["max_s"] = sim::Seconds(report.failover.max());
}

}  // namespace
}  // namespace tenure

int main(int argc, char** argv) {
  for (const std::string workload :
       {"crash", "graceful-stop", "partition", "dead-connection", "api-outage",
        "slow-server", "stalls", "slow-writes"}) {
    for (const char* elector : {"tenure", "client-go@0.36", "fabric8@7.7.0"}) {
      benchmark::RegisterBenchmark((workload + "/" + elector).c_str(),
                                   tenure::Failover, workload, elector)
          ->Iterations(1)
          ->Unit(benchmark::kMillisecond);
    }
  }
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
