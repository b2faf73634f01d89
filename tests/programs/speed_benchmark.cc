// Plays each scenario file that it is given with real programs, and shows how
// many virtual seconds one CPU-second buys, everything included.

#include <sys/resource.h>

#include <iostream>
#include <string>

#include "benchmark/benchmark.h"
#include "lib/os/status_macros.h"
#include "model/format/scenario_file.h"
#include "model/runner/program_runner.h"

namespace tenure::model {
namespace {

// Workers reap their programs, so the children's time includes those.
double CpuSeconds() {
  double total = 0;
  for (const auto who : {RUSAGE_SELF, RUSAGE_CHILDREN}) {
    rusage usage{};
    getrusage(who, &usage);
    for (const timeval& time : {usage.ru_utime, usage.ru_stime}) {
      total += static_cast<double>(time.tv_sec) +
               static_cast<double>(time.tv_usec) / 1e6;
    }
  }
  return total;
}

void Play(benchmark::State& state, const std::string& path,
          const Scenario& scenario) {
  const ProgramRunner runner(path);
  const double before = CpuSeconds();
  uint64_t seed = 0;
  for (auto _ : state) {
    const Outcome outcome = runner.Run(scenario, ++seed);
    if (!outcome.status.ok()) {
      return state.SkipWithError(outcome.status.ToString().c_str());
    }
    if (outcome.history.terms.empty()) return state.SkipWithError("nobody led");
    state.counters["calls"] = static_cast<double>(outcome.trace->length);
  }
  const double cpu = (CpuSeconds() - before) / static_cast<double>(seed);
  state.counters["cpu_s"] = cpu;
  state.counters["virtual_s_per_cpu_s"] = sim::Seconds(scenario.duration) / cpu;
}

absl::Status Register(const std::string& path) {
  TENURE_ASSIGN_OR_RETURN(const ScenarioFile file, LoadScenario(path));
  TENURE_ASSIGN_OR_RETURN(const Scenario scenario, file.With());
  benchmark::RegisterBenchmark(scenario.name.c_str(), Play, path, scenario)
      ->Iterations(10)
      ->UseRealTime()
      ->Unit(benchmark::kMillisecond);
  return absl::OkStatus();
}

}  // namespace
}  // namespace tenure::model

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  absl::Status status = tenure::model::CheckTracing();
  for (int i = 1; i < argc; ++i) {
    status.Update(tenure::model::Register(argv[i]));
  }
  if (!status.ok()) {
    std::cerr << status.message() << "\n";
    return 2;
  }
  benchmark::RunSpecifiedBenchmarks();
}
