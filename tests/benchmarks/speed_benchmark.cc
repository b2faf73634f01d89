// The simulator's own speed. Each target is a ratio within one benchmark, whose
// two sides take turns so that a busy machine slows both alike.

#include <chrono>
#include <cstdint>
#include <ctime>
#include <queue>
#include <string>
#include <vector>

#include "benchmark/benchmark.h"
#include "model/explore/failover.h"
#include "model/runner/simulation.h"
#include "tests/benchmarks/workload.h"
#include "tests/support/plain_queue.h"

namespace tenure {
namespace {

using model::Scenario;

// The yardstick: 16 entries of 24 bytes, each pushed back at a later time.
class BareQueue {
 public:
  BareQueue() {
    for (uint64_t i = 0; i < 16; ++i) queue_.push({Next(), i, i});
  }

  void Step(int steps) {
    for (int i = 0; i < steps; ++i) {
      Entry entry = queue_.top();
      queue_.pop();
      entry.time += 1 + Next();
      queue_.push(entry);
    }
    benchmark::DoNotOptimize(queue_.top());
  }

 private:
  struct Entry {
    uint64_t time, order, payload;
    bool operator<(const Entry& other) const { return time > other.time; }
  };
  static_assert(sizeof(Entry) == 24);

  uint64_t Next() {
    random_ = random_ * 6364136223846793005 + 1442695040888963407;
    return random_ >> 44;
  }

  std::priority_queue<Entry> queue_;
  uint64_t random_ = 1;
};

// Adds the CPU time that `work` takes to `seconds`.
template <typename Work>
void Time(double& seconds, Work work) {
  const auto now = [] {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return static_cast<double>(time.tv_sec) +
           1e-9 * static_cast<double>(time.tv_nsec);
  };
  const double before = now();
  work();
  seconds += now() - before;
}

// Returns the requests made.
double RunMany(const Scenario& scenario, int runs, uint64_t& seed) {
  uint64_t requests = 0;
  for (int i = 0; i < runs; ++i) {
    requests += Simulate(scenario, ++seed).requests;
  }
  return static_cast<double>(requests);
}

void WorkloadW(benchmark::State& state) {
  constexpr int kRuns = 50;
  constexpr int kSteps = 100'000;
  const Scenario client_go = Workload("crash", "client-go@0.36");
  const Scenario tenure = Workload("crash", "tenure");
  BareQueue queue;
  uint64_t seed = 0;
  double queue_time = 0, client_go_time = 0, tenure_time = 0, requests = 0;
  for (auto _ : state) {
    Time(queue_time, [&] { queue.Step(kSteps); });
    Time(client_go_time, [&] { requests += RunMany(client_go, kRuns, seed); });
    Time(tenure_time, [&] { RunMany(tenure, kRuns, seed); });
  }
  const auto rounds = static_cast<double>(state.iterations());
  state.counters["queue_steps_per_request"] =
      (client_go_time / requests) / (queue_time / (rounds * kSteps));
  state.counters["queue_steps_per_s"] = rounds * kSteps / queue_time;
  state.counters["client_go_runs_per_s"] = rounds * kRuns / client_go_time;
  state.counters["tenure_runs_per_s"] = rounds * kRuns / tenure_time;
  state.counters["tenure_over_client_go"] = tenure_time / client_go_time;
}
BENCHMARK(WorkloadW)->MinTime(2);

// As electors do: a timer sends a request and sets a timeout, which the reply
// replaces with the next period.
template <typename Queue>
void Poll(uint16_t actors, int tasks) {
  using std::chrono::milliseconds;
  Queue queue;
  const auto tie = [](uint16_t actor) {
    return sim::TieBreak::Salted(sim::Mix(actor + 1));
  };
  for (uint16_t actor = 0; actor < actors; ++actor) {
    queue.SetTimer(queue.AddTimer(tie(actor), {0, actor, 0}),
                   sim::Time(milliseconds(actor)));
  }
  sim::Task task;
  for (int i = 0;
       i < tasks && queue.Pop(sim::Time(std::chrono::years(1)), task); ++i) {
    const uint16_t actor = task.actor();
    if (task.kind() == 0) {
      queue.SetTimer(actor, queue.now() + milliseconds(10'000));
    }
    if (task.kind() < 2) {
      queue.Push(queue.now() + milliseconds(5), tie(actor),
                 sim::Task(task.kind() + 1, actor, 0));
    } else {
      queue.SetTimer(
          actor,
          queue.now() + Duration(2'000'000'000 + sim::Mix(i) % 2'400'000'000));
    }
  }
  benchmark::DoNotOptimize(task);
}

void QueueAgainstAPlainHeap(benchmark::State& state) {
  constexpr int kTasks = 100'000;
  double ours = 0, plain = 0;
  for (auto _ : state) {
    Time(ours, [&] { Poll<sim::EventQueue>(state.range(0), kTasks); });
    Time(plain, [&] { Poll<sim::PlainQueue>(state.range(0), kTasks); });
  }
  state.counters["plain_over_ours"] = plain / ours;
}
BENCHMARK(QueueAgainstAPlainHeap)->Arg(3)->Arg(1000);

void CostRatio(benchmark::State& state, const Scenario& small,
               const Scenario& large) {
  uint64_t seed = 0;
  double small_time = 0, large_time = 0;
  for (auto _ : state) {
    Time(small_time, [&] { RunMany(small, 10, seed); });
    Time(large_time, [&] { RunMany(large, 1, seed); });
  }
  state.counters["cost_ratio"] = 10 * large_time / small_time;
}

void TenTimesLonger(benchmark::State& state, const char* elector) {
  Scenario longer = Workload("crash", elector);
  longer.duration *= 10;
  longer.faults[0].at = {longer.faults[0].at.low * 10,
                         longer.faults[0].at.high * 10};
  CostRatio(state, Workload("crash", elector), longer);
}
BENCHMARK_CAPTURE(TenTimesLonger, client_go, "client-go@0.36");
BENCHMARK_CAPTURE(TenTimesLonger, tenure, "tenure");

void TenTimesTheCandidates(benchmark::State& state, const char* elector) {
  const auto fleet = [&](int64_t size) {
    Scenario scenario = Workload("crash", elector);
    scenario.candidates.resize(size, scenario.candidates[0]);
    for (int64_t i = 0; i < size; ++i) {
      scenario.candidates[i].name = std::to_string(i);
    }
    return scenario;
  };
  CostRatio(state, fleet(state.range(0)), fleet(10 * state.range(0)));
}
BENCHMARK_CAPTURE(TenTimesTheCandidates, client_go, "client-go@0.36")
    ->Arg(3)
    ->Arg(10)
    ->Arg(100);
BENCHMARK_CAPTURE(TenTimesTheCandidates, tenure, "tenure")
    ->Arg(3)
    ->Arg(10)
    ->Arg(100);

// By the wall clock, so it needs two idle cores.
void TwoJobs(benchmark::State& state) {
  const Scenario scenario = Workload("crash", "client-go@0.36");
  std::chrono::duration<double> taken[2] = {};
  for (auto _ : state) {
    for (const int jobs : {1, 2}) {
      const auto before = std::chrono::steady_clock::now();
      benchmark::DoNotOptimize(
          MeasureFailover(model::ModelRunner(), scenario, 1, 5000, jobs));
      taken[jobs - 1] += std::chrono::steady_clock::now() - before;
    }
  }
  state.counters["speed_up"] = taken[0] / taken[1];
}
BENCHMARK(TwoJobs)->MinTime(2)->UseRealTime();

}  // namespace
}  // namespace tenure

BENCHMARK_MAIN();
