// `explain` reads what a real API server audits of real schedulers.

#include <chrono>
#include <fstream>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "model/evidence/diagnosis.h"
#include "tests/real/cluster.h"

namespace tenure::testing {
namespace {

using evidence::Diagnosis;
using std::chrono::milliseconds;
using std::chrono::seconds;

// Each goes by a user of its own, since they share an address.
class Scheduler {
 public:
  Scheduler(const std::string& lease, const std::string& user)
      : process_({KubernetesProgram("kube-scheduler"), "--secure-port=0",
                  "--kubeconfig=" + dir_.Write("config", Kubeconfig(user)),
                  "--leader-elect-resource-namespace=default",
                  "--leader-elect-resource-name=" + lease,
                  "--leader-elect-lease-duration=5s",
                  "--leader-elect-renew-deadline=4s",
                  "--leader-elect-retry-period=500ms"},
                 dir_.Path("log"), {"TZ=UTC"}) {}

  std::string log() const { return dir_.Path("log"); }
  bool Says(const char* words) const {
    return Eventually(
        [&] { return dir_.Read("log").find(words) != std::string::npos; },
        std::chrono::minutes(1));
  }
  void Stop() {
    process_.Signal(SIGTERM);
    EXPECT_TRUE(Says("Requested to terminate"));
  }

 private:
  static std::string Kubeconfig(const std::string& user) {
    const Cluster& cluster = Cluster::Shared();
    return cluster.Kubeconfig(
        cluster.port(),
        absl::StrCat("client-certificate: ", cluster.certificate_file(),
                     ", client-key: ", cluster.key_file(), ", as: ", user,
                     ", as-groups: ['system:masters']"));
  }

  TempDir dir_;
  Child process_;
};

class AuditTest : public ::testing::TestWithParam<const char*> {
 protected:
  Diagnosis Explain(const std::vector<std::string>& paths) {
    evidence::LogReader reader;
    for (const std::string& path : paths) {
      std::ifstream file(path);
      EXPECT_TRUE(reader.Read(path, file).ok());
    }
    evidence_ = reader.Finish({});
    for (Diagnosis& each : Diagnose(evidence_)) {
      if (each.election.lock == absl::StrCat("default/", GetParam()))
        return each;
    }
    return {};
  }

 private:
  evidence::Evidence evidence_;
};

TEST_P(AuditTest, ShowsAHandover) {
  const bool has_records = GetParam() == std::string(kLeaseAuditedInFull);
  Scheduler first(GetParam(), "first");
  ASSERT_TRUE(first.Says("successfully acquired"));
  Scheduler second(GetParam(), "second");
  ASSERT_TRUE(second.Says("attempting to acquire"));
  std::this_thread::sleep_for(seconds(3));
  first.Stop();
  ASSERT_TRUE(second.Says("successfully acquired"));
  std::this_thread::sleep_for(seconds(1));

  const Diagnosis alone = Explain({Cluster::Shared().audit_log()});
  ASSERT_EQ(alone.election.terms.size(), 2);
  EXPECT_NE(alone.election.terms[0].start, nullptr);
  EXPECT_EQ(alone.library.lowest, "0.34");
  EXPECT_EQ(alone.settings.request_timeout.value, seconds(2));
  // A busy machine can blur the renewals' spacing, and then none is stated.
  EXPECT_EQ(alone.settings.retry_period.value.value_or(milliseconds(500)),
            milliseconds(500));
  EXPECT_FALSE(alone.election.max_overlap);
  if (has_records) {
    EXPECT_EQ(alone.settings.lease_duration.value, seconds(5));
    EXPECT_EQ(alone.settings.release.value, true);
    EXPECT_EQ(alone.election.terms[0].lost, false);
  } else {
    EXPECT_FALSE(alone.settings.lease_duration.value);
    EXPECT_EQ(alone.election.terms[0].process, "first@127.0.0.1");
    EXPECT_EQ(alone.election.terms[1].process, "second@127.0.0.1");
    EXPECT_EQ(alone.election.terms[0].end, nullptr);
  }

  const Diagnosis together =
      Explain({Cluster::Shared().audit_log(), first.log(), second.log()});
  ASSERT_EQ(together.election.terms.size(), 2);
  EXPECT_EQ(together.election.terms[0].process, first.log());
  EXPECT_EQ(together.election.terms[0].lost, false);
  EXPECT_NE(together.election.terms[1].last_renewal, nullptr);
}

INSTANTIATE_TEST_SUITE_P(Levels, AuditTest,
                         ::testing::Values(kLeaseAuditedBriefly,
                                           kLeaseAuditedInFull));

}  // namespace
}  // namespace tenure::testing
