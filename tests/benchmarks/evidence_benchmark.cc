// How fast logs are read and manifests are judged. docs/testing.md has the
// figures.

#include <sys/resource.h>

#include <cstdint>
#include <functional>
#include <istream>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "benchmark/benchmark.h"
#include "lib/os/check.h"
#include "lib/os/posix.h"
#include "model/evidence/diagnosis.h"
#include "model/evidence/inspection.h"

namespace tenure::evidence {
namespace {

// Makes a log as it is read, one second of it at a time.
class GeneratedLog : public std::streambuf {
 public:
  using Second = std::function<std::string(absl::Time)>;

  GeneratedLog(int64_t bytes, Second second)
      : left_(bytes), second_(std::move(second)) {}

 protected:
  int_type underflow() override {
    if (left_ <= 0) return traits_type::eof();
    text_ = second_(now_ += absl::Seconds(1));
    left_ -= std::ssize(text_);
    setg(text_.data(), text_.data(), text_.data() + text_.size());
    return traits_type::to_int_type(text_[0]);
  }

 private:
  int64_t left_;
  Second second_;
  absl::Time now_ = absl::FromUnixSeconds(1'780'000'000);
  std::string text_;
};

// A failed read of the lock, among `others` lines of a busy controller.
GeneratedLog::Second Controller(int others) {
  std::string noise;
  for (int i = 0; i < others; ++i) {
    absl::StrAppendFormat(
        &noise,
        "I0602 10:00:00.%06d       1 controller.go:%d] \"Reconciled\" "
        "object=\"shop/order-%d\" phase=\"%s\" duration=\"%dms\"\n",
        i, 100 + i % 300, i * 7919, i % 10 == 0 ? "Released" : "Bound", i % 97);
  }
  return [noise](absl::Time now) {
    return absl::StrCat(
        noise, absl::FormatTime("E%m%d %H:%M:%E6S", now, absl::UTCTimeZone()),
        "       1 leaderelection.go:448] error retrieving resource lock "
        "shop/till: Get "
        "\"https://h/apis/coordination.k8s.io/v1/namespaces/shop/leases/"
        "till?timeout=5s\": "
        "dial tcp: connection refused\n");
  };
}

// A real renewal at RequestResponse, among as many of `nodes` nodes' Leases.
GeneratedLog::Second AuditLog(int nodes) {
  const std::string log = *os::ReadFile("tests/evidence/logs/audit.log");
  const std::string event = log.substr(log.rfind('\n', log.size() - 2) + 1);
  std::string text = event;
  for (int i = 0; i < nodes; ++i) {
    text += absl::StrReplaceAll(event, {{"default", "kube-node-lease"}});
  }
  return [text](absl::Time) { return text; };
}

// The second argument is in megabytes.
void ReadLog(benchmark::State& state, GeneratedLog::Second (*make)(int)) {
  const int64_t bytes = state.range(1) * 1'000'000;
  for (auto run : state) {
    GeneratedLog log(bytes, make(static_cast<int>(state.range(0))));
    std::istream input(&log);
    LogReader reader;
    TENURE_CHECK(reader.Read("log", input).ok());
    const Evidence evidence = reader.Finish({.year = 2026});
    TENURE_CHECK(Diagnose(evidence).size() == 1 && !evidence.incomplete);
  }
  state.counters["bytes"] = {static_cast<double>(bytes),
                             benchmark::Counter::kIsRate};
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  state.counters["peak_MiB"] = static_cast<double>(usage.ru_maxrss) / 1024;
}

// The argument is how many different settings the 500 workloads have.
void InspectWorkloads(benchmark::State& state) {
  constexpr const char* kImages[] = {"kube-scheduler",
                                     "kube-controller-manager"};
  std::string text;
  for (int i = 0; i < 500; ++i) {
    const int kind = i % static_cast<int>(state.range(0));
    const int deadline_ms = 10000 + 100 * kind;
    absl::StrAppendFormat(&text,
                          "---\n{kind: Pod, metadata: {name: w%d}, spec: "
                          "{containers: [{image: '%s:v1.34.0', "
                          "args: [--leader-elect-renew-deadline=%dms, "
                          "--leader-elect-lease-duration=%ds]}]}}\n",
                          i, kImages[kind % 2], deadline_ms,
                          11 + kind / 10 + kind % 10);
  }
  for (auto run : state) {
    Inventory inventory;
    TENURE_CHECK(inventory.Add("manifests", text).ok());
    TENURE_CHECK(Inspect(inventory, Duration(0)).findings.size() == 500);
  }
}

void Once(benchmark::internal::Benchmark* each) {
  each->Iterations(1)->Unit(benchmark::kSecond);
}

BENCHMARK_CAPTURE(ReadLog, controller, Controller)
    ->Args({1000, 10})
    ->Args({1000, 1000})
    ->Args({100, 1000})
    ->Args({0, 50})
    ->Apply(Once);
BENCHMARK_CAPTURE(ReadLog, audit, AuditLog)
    ->Args({10, 1000})
    ->Args({0, 100})
    ->Apply(Once);
BENCHMARK(InspectWorkloads)->Arg(20)->Arg(500)->Apply(Once);

}  // namespace
}  // namespace tenure::evidence

BENCHMARK_MAIN();
