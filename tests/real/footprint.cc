// Measures the memory and processor time of an idle follower, at the default
// timings. TENURE_SECONDS sets for how long.

#include <chrono>
#include <cstdlib>
#include <ctime>
#include <iostream>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "tests/real/cluster.h"
#include "tests/real/fleet.h"

namespace tenure::testing {
namespace {

Duration ProcessorTime(pid_t pid) {
  clockid_t clock = 0;
  timespec time{};
  clock_getcpuclockid(pid, &clock);
  clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

// `field` names a line of /proc/PID/status that counts KiB.
double Megabytes(pid_t pid, const std::string& field) {
  const std::string status =
      os::ReadFile(absl::StrCat("/proc/", pid, "/status")).value();
  return std::stod(status.substr(status.find(field) + field.size())) * 1024 /
         1e6;
}

FleetOptions Pair(const std::string& lease, bool exec,
                  bool small_program = false) {
  Cluster::Shared().Call("POST", kLeases,
                         R"({"metadata":{"name":")" + lease + "\"}}");
  return {.lease = lease,
          .exec = exec,
          .size = 2,
          .lease_duration = std::chrono::seconds(15),
          .renew_deadline = std::chrono::seconds(10),
          .retry_period = std::chrono::seconds(2),
          .small_program = small_program};
}

void Measure() {
  // The first of each pair finds the Lease free, and leads.
  Fleet library(Pair("idle-library", false));
  Fleet exec(Pair("idle-exec", true));
  Fleet small(Pair("idle-small", true, true));
  std::this_thread::sleep_for(std::chrono::seconds(1));
  struct Subject {
    const char* name;
    pid_t pid;
    Duration before = ProcessorTime(pid);
  };
  const std::vector<Subject> subjects = {
      {"library", library.process(1).pid()},
      {"tenure exec", exec.process(1).pid()},
      {"its guard", ChildrenOf(exec.process(1).pid()).at(0)},
      {"tenure-exec", small.process(1).pid()},
      {"its guard", ChildrenOf(small.process(1).pid()).at(0)}};
  const std::chrono::seconds span(Setting("TENURE_SECONDS", 120));
  std::this_thread::sleep_for(span);
  for (const auto& [name, pid, before] : subjects) {
    std::cout << absl::StrFormat(
        "%-12s %5.1f MB resident (%.1f MB not file-backed), %.4f%% of a core "
        "over %d s\n",
        name, Megabytes(pid, "VmRSS:"), Megabytes(pid, "RssAnon:"),
        100 * Seconds(ProcessorTime(pid) - before) / Seconds(span),
        span.count());
  }
}

}  // namespace
}  // namespace tenure::testing

int main() {
  // `bazel run` sets it, and `tenure` would then leave the runfiles.
  unsetenv("BUILD_WORKING_DIRECTORY");
  tenure::testing::Measure();
}
