// How long the timeline page takes to redraw. docs/testing.md has the results.

#include "benchmark/benchmark.h"

#include "absl/strings/substitute.h"
#include "tests/timeline/browser.h"

namespace tenure::testing {
namespace {

// Reading a pixel of each canvas makes the browser finish its drawing.
constexpr char kRedraw[] = R"({
  const start = performance.now();
  page.draw();
  for (const row of page.drawn) row.canvas.getContext('2d').getImageData(0, 0, 1, 1);
  performance.now() - start })";

constexpr char kCountRequests[] = R"(page.scenarios[0].panels[0].rows
    .flatMap((row) => row.marks).filter((mark) => mark.style === 'request').length)";

// The window is 1,920 pixels wide. Requests cost most at the zoom at which they
// can just be told apart.
void Redraw(benchmark::State& state) {
  Browser browser;
  browser.Resize(1920, static_cast<int>(state.range(2)));
  browser.Open(
      "run FILE",
      absl::Substitute(
          R"(duration: "$0m" candidate { name: "kube-controller-manager"
                                   replicas: $1 elector: "client-go@0.36" })",
          state.range(1), state.range(0)));
  browser.Evaluate(
      absl::Substitute("page.views[0].zoom(1 / $0); 0", state.range(3)));
  for ([[maybe_unused]] const auto _ : state) {
    state.SetIterationTime(browser.Evaluate(kRedraw).get<double>() / 1000);
  }
  state.counters["requests"] = browser.Evaluate(kCountRequests).get<double>();
  state.counters["rows_drawn"] =
      browser.Evaluate("page.drawn.size").get<double>();
}

BENCHMARK(Redraw)
    ->ArgNames({"replicas", "minutes", "window_height", "zoom"})
    ->Args({40, 7, 1080, 1})
    ->ArgsProduct({{40}, {66}, {1080, 2160}, {1, 2, 3, 4, 8}})
    ->Args({3, 750, 1080, 1})
    ->Iterations(30)
    ->UseManualTime()
    ->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace tenure::testing

BENCHMARK_MAIN();
