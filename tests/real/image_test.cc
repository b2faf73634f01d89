// The image of tenure-exec, as the only files of a root.

#include <filesystem>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "tests/real/cluster.h"

namespace tenure::testing {
namespace {

constexpr char kUnpack[] = R"sh(set -e
  image=tools/package/tenure-exec.oci.tar
  layer=$(tar -xOf $image manifest.json | sed -n 's/.*"Layers": ."\(.*\)".*/\1/p')
  tar -xOf $image "$layer" | tar -xz --no-same-owner -C "$0")sh";

TEST(ImageTest, ElectsOverTlsByHostNameAsAPodWould) {
  Cluster& cluster = Cluster::Shared();
  const TempDir root;
  const TempDir dir;
  ASSERT_EQ(
      Child({"/bin/sh", "-c", kUnpack, root.Path("")}, dir.Path("out")).Wait(),
      0)
      << dir.Read("out");
  // What the kubelet mounts, but for /proc and /dev.
  const std::string account = "var/run/secrets/kubernetes.io/serviceaccount/";
  std::filesystem::create_directories(root.Path(account));
  std::filesystem::create_directories(root.Path("etc"));
  root.Write("etc/hosts", "127.0.0.1 api.test\n");
  root.Write(account + "ca.crt",
             os::ReadFile(cluster.certificate_file()).value());
  root.Write(account + "namespace", "default");
  const std::string token = cluster.NewToken("image", "image");
  root.Write(account + "token", token);

  Child exec(
      {"/usr/bin/env", "-i", "KUBERNETES_SERVICE_HOST=api.test",
       absl::StrCat("KUBERNETES_SERVICE_PORT=", cluster.port()),
       "/usr/bin/unshare", "--map-root-user", "--root=" + root.Path(""),
       "/usr/bin/tenure-exec", "--lease=image", "--missing_lease_wait=0s", "--",
       "/usr/bin/tenure-exec", "--version"},
      dir.Path("out"));
  EXPECT_EQ(exec.Wait(), 0) << dir.Read("out");
  EXPECT_TRUE(absl::StrContains(dir.Read("out"), "tenure-exec 0."))
      << dir.Read("out");
  EXPECT_TRUE(absl::StrContains(
      cluster.Call("GET", absl::StrCat(kLeases, "/image")).body,
      R"("leaseTransitions":1)"));
}

}  // namespace
}  // namespace tenure::testing
