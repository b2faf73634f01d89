// `tenure exec` on a mock server.

#ifndef TENURE_TESTS_TOOLS_EXEC_EXEC_FIXTURE_H_
#define TENURE_TESTS_TOOLS_EXEC_EXEC_FIXTURE_H_

#include <sys/socket.h>

#include <array>
#include <csignal>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "gtest/gtest.h"
#include "tests/lib/kube/mock_server.h"
#include "tests/lib/kube/sandbox.h"

namespace tenure::exec {

inline constexpr char kTenure[] = "tools/tenure";

class ExecTest : public ::testing::Test {
 protected:
  void SetUp() override { dir_.Write("config", server_.Kubeconfig()); }
  void TearDown() override {
    if (HasFailure()) ADD_FAILURE() << dir_.Read("out");
  }

  void Launch(const std::vector<std::string>& more) {
    std::vector<std::string> words = {kTenure,
                                      "exec",
                                      "--lease=shop/lock",
                                      "--kubeconfig=" + dir_.Path("config"),
                                      "--lease_duration=2s",
                                      "--renew_deadline=1500ms",
                                      "--retry_period=50ms",
                                      "--missing_lease_wait=0s"};
    words.insert(words.end(), more.begin(), more.end());
    tenure_ = std::make_unique<testing::Child>(words, log_);
  }

  void StallTheLog() {
    log_ = dir_.Path("stalled");
    stalled_ = testing::FullPipe(log_);
  }

  void UsePlugin(const std::string& script) {
    dir_.Write("config", server_.Kubeconfig(testing::kPluginUser));
    dir_.Write("plugin", absl::StrCat("#!/bin/sh\ncd ", dir_.Path(""), "\n",
                                      script, "\n", testing::kIssueToken));
  }

  bool Writes(const std::string& file, const std::string& text) {
    return testing::Eventually(
        [&] { return absl::StrContains(dir_.Read(file), text); });
  }

  void Run(const std::string& script, std::vector<std::string> flags = {}) {
    flags.insert(flags.end(),
                 {"--", "sh", "-c", "cd \"$0\"; " + script, dir_.Path("")});
    Launch(flags);
  }

  bool Prints(const std::string& text) { return Writes("out", text); }

  std::vector<pid_t> Pids() const {
    std::vector<pid_t> pids;
    for (const absl::string_view pid :
         absl::StrSplit(dir_.Read("pids"), '\n', absl::SkipEmpty())) {
      pids.push_back(std::stoi(std::string(pid)));
    }
    return pids;
  }

  int Survivors() const {
    int count = 0;
    for (const pid_t pid : Pids()) {
      const auto stat = testing::ProcessStat(pid);
      if (!stat.empty() && stat[0] != "Z") ++count;
    }
    return count;
  }

  // Notes how many of the command's processes are alive at the release.
  void WatchForRelease() {
    server_.SetScript([this](const testing::MockRequest& request) {
      if (absl::StrContains(request.body, R"("holderIdentity":"")")) {
        dir_.Write("alive_at_release", absl::StrCat(Survivors()));
      }
      return std::nullopt;
    });
  }

  pid_t GuardPid() const { return testing::ChildrenOf(tenure_->pid()).at(0); }

  testing::TempDir dir_;
  testing::MockServer server_;
  std::string log_ = dir_.Path("out");
  os::Fd stalled_;
  std::unique_ptr<testing::Child> tenure_;
};

inline bool Freeze(pid_t pid) {
  kill(pid, SIGSTOP);
  return testing::Eventually(
      [pid] { return testing::ProcessStat(pid).at(0) == "T"; });
}

inline std::string Fetch(int port, const std::string& request_line) {
  const os::Fd socket = testing::ConnectToLoopback(port);
  testing::SendAll(socket.get(), request_line + " HTTP/1.1\r\nHost: x\r\n\r\n");
  // As some small clients do.
  shutdown(socket.get(), SHUT_WR);
  std::string response;
  std::array<char, 4096> buffer;
  for (ssize_t size = 0;
       (size = recv(socket.get(), buffer.data(), buffer.size(), 0)) > 0;) {
    response.append(buffer.data(), size);
  }
  return response;
}

}  // namespace tenure::exec

#endif  // TENURE_TESTS_TOOLS_EXEC_EXEC_FIXTURE_H_
