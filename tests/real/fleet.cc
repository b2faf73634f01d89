#include "tests/real/fleet.h"

#include <algorithm>
#include <iostream>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "tests/real/cluster.h"

namespace tenure::testing {

Fleet::Fleet(FleetOptions options)
    : options_(std::move(options)),
      log_(dir_.Write("work", "")),
      processes_(options_.size) {
  RotateToken();
  for (int worker = 0; worker < options_.size; ++worker) {
    proxies_.push_back(std::make_unique<Proxy>(Cluster::Shared().port()));
    dir_.Write(
        absl::StrCat("config", worker),
        Cluster::Shared().Kubeconfig(proxy(worker).port(), "tokenFile: token"));
    Start(worker);
  }
}

Fleet::~Fleet() {
  for (int worker = 0; worker < options_.size; ++worker) {
    EXPECT_FALSE(absl::StrContains(Output(worker), "Sanitizer"));
    EXPECT_FALSE(absl::StrContains(Output(worker), dir_.Read("token")));
  }
  if (!::testing::Test::HasFailure()) return;
  for (int worker = 0; worker < options_.size; ++worker) {
    std::cerr << options_.lease << " " << worker << ":\n" << Output(worker);
  }
}

std::string Fleet::Output(int worker) const {
  return dir_.Read(absl::StrCat("output", worker));
}

void Fleet::Start(int worker) {
  const std::string name = absl::StrCat(worker);
  const std::string lease = absl::StrCat(options_.lease_duration.count());
  const std::string renew = absl::StrCat(options_.renew_deadline.count());
  const std::string retry = absl::StrCat(options_.retry_period.count());
  std::vector<std::string> words = {"tests/real/worker", dir_.Path("work"),
                                    name};
  if (options_.exec) {
    std::vector<std::string> exec = {"tools/tenure", "exec"};
    if (options_.small_program) exec = {"lib/exec/tenure-exec"};
    exec.insert(exec.end(), options_.flags.begin(), options_.flags.end());
    exec.insert(exec.end(), {"--lease=" + options_.lease, "--identity=" + name,
                             "--lease_duration=" + lease + "ms",
                             "--renew_deadline=" + renew + "ms",
                             "--retry_period=" + retry + "ms", "--"});
    words.insert(words.begin(), exec.begin(), exec.end());
  } else {
    words.insert(words.end(), {options_.lease, lease, renew, retry});
  }
  const size_t before = Output(worker).size();
  processes_[worker] = std::make_unique<Child>(
      words, dir_.Path("output" + name),
      std::vector<std::string>{
          "KUBECONFIG=" + dir_.Path("config" + name),
          absl::StrCat("POD_NAME=", options_.lease, "-", name)});
  EXPECT_TRUE(Eventually([&] {
    return absl::StrContains(Output(worker).substr(before), "the Lease names");
  }));
}

std::string Fleet::RotateToken() {
  Cluster& cluster = Cluster::Shared();
  std::string old_token = dir_.Read("token");
  const std::string old_secret =
      absl::StrCat(options_.lease, "-", tokens_issued_);
  dir_.Write("token",
             cluster.NewToken(options_.lease, absl::StrCat(options_.lease, "-",
                                                           ++tokens_issued_)));
  cluster.Call("DELETE", "/api/v1/namespaces/default/secrets/" + old_secret);
  return old_token;
}

Duration Fleet::Patience() const {
  return options_.lease_duration + std::chrono::seconds(15);
}

std::optional<Stint> Fleet::AwaitWork() {
  const MonoTime now = os::MonoNow();
  std::vector<Stint> stints;
  if (!Eventually(
          [&] {
            stints = log_.Stints();
            return !stints.empty() && stints.back().last > now;
          },
          Patience())) {
    return std::nullopt;
  }
  return stints.back();
}

std::optional<Stint> Fleet::AwaitSuccessor(const Stint& stint) {
  std::optional<Stint> successor;
  Eventually(
      [&] {
        for (const Stint& other : log_.Stints()) {
          if (!successor && other.first > stint.first) successor = other;
        }
        return successor.has_value();
      },
      Patience());
  return successor;
}

int Setting(const char* name, int otherwise) {
  const std::string text = os::Environment(name);
  return text.empty() ? otherwise : std::stoi(text);
}

double Seconds(Duration duration) {
  return std::chrono::duration<double>(duration).count();
}

double Median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values.at((values.size() - 1) / 2) + values.at(values.size() / 2)) /
         2;
}

}  // namespace tenure::testing
