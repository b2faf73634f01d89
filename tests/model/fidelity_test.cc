// The client-go model against measurements of the real library and of real
// kube-scheduler processes. It prints each comparison, as a row of a table.

#include <cmath>
#include <fstream>
#include <map>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "gtest/gtest.h"
#include "model/explore/failover.h"
#include "sim/cores.h"
#include "sim/parallel.h"
#include "tests/support/scenarios.h"

namespace tenure::model {
namespace {

using Row = std::map<std::string, std::string>;
using Samples = std::map<std::string, std::vector<Duration>>;
using sim::Seconds;

std::vector<Row> ReadCsv(const std::string& name) {
  std::ifstream file("tests/data/" + name);
  std::string line;
  std::getline(file, line);
  const std::vector<std::string> header = absl::StrSplit(line, ',');
  std::vector<Row> rows;
  while (std::getline(file, line)) {
    const std::vector<std::string> cells = absl::StrSplit(line, ',');
    rows.emplace_back();
    for (size_t i = 0; i < header.size(); ++i) {
      rows.back()[header[i]] = cells.at(i);
    }
  }
  return rows;
}

// Hanging requests with no health check are `hold`, not a cut link.
Scenario VirtualTimeScenario(const Row& row) {
  const std::string& name = row.at("scenario");
  const int lease = std::stoi(row.at("lease_duration"));
  const int deadline = std::stoi(row.at("renew_deadline"));
  const int period = std::stoi(row.at("retry_period"));
  // These recordings ran 0.22's elector on an in-memory lock, which keeps its
  // cache after a failed read. The real 0.22 LeaseLock does not, as the trials
  // with kube-scheduler 1.22 show. That matters only to a release, and it is
  // the one switch in which the models of 0.22 and 0.26 differ.
  const bool kept_cache = row.at("client_go") == "v0.22.0" &&
                          row.at("lock") == "memory_json" &&
                          row.at("release") == "true";
  return Inline(absl::StrFormat(
      R"(duration: "%ds" fault { at: "300s..%ds" on: "leader" %s {} }
         candidate { name: "c" replicas: %s elector: "client-go@%s" release: %s request_timeout: "%dms"
                     lease_duration: "%ds" renew_deadline: "%ds" retry_period: "%ds" })",
      300 + 2 * lease + 8 * period, 300 + period,
      name == "crash"             ? "crash"
      : name == "graceful_cancel" ? "stop"
                                  : "hold",
      row.at("candidates"), kept_cache ? "0.26" : row.at("client_go"),
      row.at("release"),
      name == "partition_with_request_timeout" ? deadline * 500 : 0, lease,
      deadline, period));
}

// A whole log would cost several times what the run does.
struct FirstExit final : Listener {
  void On(const Event& event) override { at = at.value_or(event.at); }
  std::optional<sim::Time> at;
};

Samples Measure(const Scenario& scenario, uint64_t runs) {
  std::vector<Samples> parts(sim::AvailableCores());
  sim::ParallelFor(runs, parts.size(), [&](uint64_t index, int worker) {
    Samples& samples = parts[worker];
    const bool stops = scenario.faults[0].kind == FindFaultKind("stop");
    FirstExit exit;
    Simulation simulation(scenario, index + 1, nullptr);
    if (stops) {
      simulation.world().context.events.Subscribe(exit, {EventKind::kExited});
    }
    simulation.AddModels();
    simulation.RunUntil(sim::Time(scenario.duration));
    const Outcome outcome = std::move(simulation).Finish();
    const History& history = outcome.history;
    const Span& old = history.terms.at(0);
    const sim::Time fault = *history.first_fault;
    const Duration failover = history.terms.at(1).from - fault;
    samples["successor_started"].push_back(failover);
    if (failover > scenario.candidates[0].settings.lease_duration / 2) {
      samples["release_missed"].emplace_back();
    }
    if (outcome.verdict.max_overlap > Duration(0)) {
      samples["overlap"].emplace_back();
    }
    if (old.to == history.end) return true;
    samples["old_leader_context_cancelled"].push_back(old.to - fault);
    if (outcome.verdict.max_overlap > Duration(0)) {
      samples["overlap_duration"].push_back(outcome.verdict.max_overlap);
    }
    // The stop callback comes just before the process exits.
    samples["old_leader_on_stopped_leading"].push_back(
        exit.at.value_or(old.to) - fault);
    return true;
  });
  Samples all;
  for (const Samples& part : parts) {
    for (const auto& [metric, values] : part) {
      all[metric].insert(all[metric].end(), values.begin(), values.end());
    }
  }
  return all;
}

// Within 2%, 0.1 s or four standard errors of the recorded figure.
void CompareDistribution(const Row& row, const sim::Distribution& model) {
  const double count = std::stod(row.at("observed"));
  ASSERT_EQ(model.empty(), count == 0);
  if (count == 0) return;
  const auto near = [](double ours, double real, double error) {
    EXPECT_NEAR(ours, real, std::max({0.02 * real, 0.1, 4 * error}));
  };
  near(Seconds(model.Mean()), std::stod(row.at("mean")),
       std::stod(row.at("stddev")) / std::sqrt(count));
  for (const int percent : {10, 50, 90, 99}) {
    SCOPED_TRACE(percent);
    // A percentile's standard error: how far it moves for one of its rank's.
    const double rank_error = std::sqrt(percent * (100.0 - percent) / count);
    const double error = Seconds(model.Percentile(percent + rank_error) -
                                 model.Percentile(percent - rank_error)) /
                         2;
    near(Seconds(model.Percentile(percent)),
         std::stod(row.at("p" + std::to_string(percent))), error);
  }
}

TEST(Fidelity, MatchesRealClientGoInVirtualTime) {
  const std::vector<Row> rows = ReadCsv("client_go_virtual_time.csv");
  ASSERT_GT(rows.size(), 90);
  Samples samples;
  for (const Row& row : rows) {
    const std::string label = absl::StrFormat(
        "%s %s, release %s, %s/%s/%s, %s candidates", row.at("client_go"),
        row.at("scenario"), row.at("release") == "true" ? "on" : "off",
        row.at("lease_duration"), row.at("renew_deadline"),
        row.at("retry_period"), row.at("candidates"));
    SCOPED_TRACE(label + ": " + row.at("metric"));
    // Enough that the model's own noise is small beside the recording's. A few
    // missed releases give a graceful stop a steep tail, which needs more.
    const uint64_t runs =
        row.at("scenario") == "graceful_cancel" ? 100'000 : 20'000;
    if (row.at("metric") == "successor_started") {
      samples = Measure(VirtualTimeScenario(row), runs);
    }
    const sim::Distribution model(samples[row.at("metric")]);
    if (!row.at("fraction").empty()) {
      const double share = static_cast<double>(model.size()) / runs;
      EXPECT_NEAR(share, std::stod(row.at("fraction")), 0.02);
      if (row.at("metric") == "overlap" && share > 0) {
        absl::PrintF("| %s | runs with overlap | %.1f%% | %.1f%% |\n", label,
                     100 * std::stod(row.at("fraction")), 100 * share);
      }
      continue;
    }
    CompareDistribution(row, model);
    if (row.at("metric") != "successor_started") continue;
    absl::PrintF(
        "| %s | failover p10, p50, p99 | %.2f, %.2f, %.2f | %.2f, %.2f, %.2f "
        "|\n",
        label, std::stod(row.at("p10")), std::stod(row.at("p50")),
        std::stod(row.at("p99")), Seconds(model.Percentile(10)),
        Seconds(model.Percentile(50)), Seconds(model.Percentile(99)));
  }
}

// HTTP/1.1's pool of connections is not modelled, so that experiment is absent.
const std::map<std::string, std::string>& RealFaults() {
  static const auto* const kFaults = new std::map<std::string, std::string>{
      {"sigkill", R"(fault { at: "8s" on: "a" crash {} })"},
      {"sigterm", R"(fault { at: "8s" on: "a" stop {} })"},
      {"leader_blackhole", R"(fault { at: "8s" on: "a" partition {} })"},
      {"leader_conn_blackhole",
       R"(fault { at: "8s" on: "a" dead_connection {} })"},
      {"leader_lease_hang", R"(fault { at: "8s" on: "a" hold {} })"},
      {"follower_conn_blackhole",
       R"(fault { at: "8s" on: "b" dead_connection {} }
                                     fault { at: "8s" after { event: RENEWED plus: "20ms" } on: "a" crash {} })"},
      // The connection dies once the follower has read the last renewal.
      {"follower_conn_blackhole_seen",
       R"(fault { at: "8s" on: "a" crash {} }
                                          fault { at: "8s" after { event: READ_SENT by: "b" plus: "20ms" } on: "b" dead_connection {} })"},
  };
  return *kFaults;
}

TEST(Fidelity, RealKubeSchedulerMediansLieWithinTheModelsP10ToP90) {
  std::map<std::pair<std::string, std::string>, Samples> experiments;
  for (const Row& row : ReadCsv("kube_scheduler_failover.csv")) {
    for (const char* measure : {"fault_to_acquire", "last_renew_to_acquire",
                                "last_renew_to_leader_exit"}) {
      experiments[{row.at("version"), row.at("experiment")}][measure]
          .emplace_back(std::llround(std::stod(row.at(measure)) * 1e9));
    }
  }
  int compared = 0;
  for (const auto& [key, real] : experiments) {
    const auto& [version, name] = key;
    if (!RealFaults().contains(name)) continue;
    SCOPED_TRACE(absl::StrFormat("%s %s", version, name));
    // The recorded sigterm trials show a release from 1.22 on.
    Scenario scenario = Inline(absl::StrFormat(
        R"(duration: "2m" network { latency: "2ms" } defaults { elector: "client-go@0.%s" request_timeout: "5s" release: %s }
           candidate { name: "a" } candidate { name: "b" start: "2s" } %s)",
        version.substr(2, 2), version < "1.22" ? "false" : "true",
        RealFaults().at(name)));
    Samples model;
    for (uint64_t seed = 1; seed <= 2000; ++seed) {
      // In the trials the fault came 6 to 14 s after the follower's first read.
      sim::SeededChooser chooser(seed);
      const Duration at =
          sim::Stream(&chooser, "test", "fault")
              .Within({std::chrono::seconds(8), std::chrono::seconds(16)});
      for (Fault& fault : scenario.faults) fault.at = sim::Range::Exactly(at);
      const History history = Simulate(scenario, seed).history;
      model["last_renew_to_acquire"].push_back(
          history.terms.at(1).from - history.predecessor_renewed.at(1));
      if (name != "follower_conn_blackhole_seen") {
        model["fault_to_acquire"].push_back(history.terms[1].from -
                                            *history.first_fault);
      }
      if (name.starts_with("leader_")) {
        model["last_renew_to_leader_exit"].push_back(
            history.terms[0].to - history.predecessor_renewed[1]);
      }
    }
    for (const auto& [measure, values] : model) {
      std::vector<Duration> trials = real.at(measure);
      std::sort(trials.begin(), trials.end());
      const double median =
          Seconds(trials[trials.size() / 2] + trials[(trials.size() - 1) / 2]) /
          2;
      const sim::Distribution ours(values);
      EXPECT_GE(median, Seconds(ours.Percentile(10)) - 0.1) << measure;
      EXPECT_LE(median, Seconds(ours.Percentile(90)) + 0.1) << measure;
      if (measure != "last_renew_to_acquire") continue;
      absl::PrintF(
          "| kube-scheduler %s %s, %d trials | since the last renewal | median "
          "%.2f | %.2f to %.2f |\n",
          version, name, trials.size(), median, Seconds(ours.Percentile(10)),
          Seconds(ours.Percentile(90)));
    }
    ++compared;
  }
  EXPECT_EQ(compared, 16);
}

// Beyond the recordings: client-go's documented polling, as plain arithmetic.
// A follower looks every 1 to 2.2 periods, and takes over at its first look a
// full lease after the one that showed it the last renewal.
TEST(Fidelity, MatchesThePollingArithmeticAtOtherTimingsAndSizes) {
  for (const auto& [lease, deadline, period, followers] :
       {std::tuple(30, 20, 5, 4), {60, 30, 20, 1}, {6, 4, 1, 9}}) {
    sim::SeededChooser chooser(1);
    sim::Stream draws(&chooser, "test", "polls");
    const Duration pause = std::chrono::seconds(period);
    const auto next_look = [&](Duration look, Duration not_before) {
      while (look < not_before) {
        look += draws.Within({pause, pause * 22 / 10}) +
                std::chrono::milliseconds(10);
      }
      return look;
    };
    std::vector<Duration> expected(20'000, Duration::max());
    for (Duration& first : expected) {
      for (int i = 0; i < followers; ++i) {
        const Duration seen = next_look(-40 * pause, {});
        first = std::min(first,
                         next_look(seen, seen + std::chrono::seconds(lease)));
      }
    }
    const Scenario scenario = Inline(absl::StrFormat(
        R"(duration: "%ds" fault { at: "%ds..%ds" on: "leader" crash {} }
           candidate { name: "c" replicas: %d elector: "client-go@0.33" lease_duration: "%ds" renew_deadline: "%ds" retry_period: "%ds" })",
        50 * period + lease, 40 * period, 41 * period, followers + 1, lease,
        deadline, period));
    const sim::Distribution model =
        MeasureFailover(ModelRunner(), scenario, 1, 20'000, 2)
            ->since_last_renewal;
    for (const int percent : {10, 50, 90, 99}) {
      const double want =
          Seconds(sim::Distribution(expected).Percentile(percent));
      EXPECT_NEAR(Seconds(model.Percentile(percent)), want,
                  std::max(0.02 * want, 0.1))
          << lease << " p" << percent;
    }
  }
}

}  // namespace
}  // namespace tenure::model
