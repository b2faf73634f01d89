#include "sim/parallel.h"

#include <algorithm>
#include <atomic>
#include <thread>
#include <vector>

namespace tenure::sim {

uint64_t ParallelFor(
    uint64_t count, int jobs,
    const std::function<bool(uint64_t index, int worker)>& body) {
  // Batches keep the threads off each other's cache lines.
  const uint64_t batch = std::clamp<uint64_t>(count / jobs / 64, 1, 32);
  alignas(64) std::atomic<uint64_t> next = 0;
  alignas(64) std::atomic<uint64_t> end = count;
  const auto work = [&](int worker) {
    for (uint64_t first = next.fetch_add(batch); first < end;
         first = next.fetch_add(batch)) {
      for (uint64_t index = first; index < first + batch && index < end;
           ++index) {
        if (body(index, worker)) continue;
        uint64_t seen = end;
        while (index < seen && !end.compare_exchange_weak(seen, index)) {
        }
      }
    }
  };
  {
    std::vector<std::jthread> helpers;
    for (int worker = 1; worker < jobs && static_cast<uint64_t>(worker) < count;
         ++worker) {
      helpers.emplace_back(work, worker);
    }
    work(0);
  }
  return end;
}

}  // namespace tenure::sim
