#include <algorithm>
#include <chrono>
#include <filesystem>
#include <iostream>
#include <set>
#include <string>
#include <system_error>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "lib/os/posix.h"
#include "lib/os/printable.h"
#include "lib/os/status_macros.h"
#include "model/evidence/inspection.h"
#include "tools/cli/flags.h"
#include "tools/cli/test_cases.h"
#include "tools/commands/commands.h"
#include "tools/report/inspection.h"

DEFINE_string(
    accept, "",
    "NAMESPACE/NAME,...: workloads whose risks do not fail the command");

namespace tenure::cli {
namespace {

absl::StatusOr<Duration> Outage() {
  if (FLAGS_outage.empty()) return Duration(0);
  absl::StatusOr<Duration> outage = sim::ParseDuration(FLAGS_outage);
  if (!outage.ok() || *outage > std::chrono::minutes(30)) {
    return absl::InvalidArgumentError(
        "--outage must be a duration of up to 30m, such as 60s");
  }
  return outage;
}

absl::StatusOr<int> Inspect(const std::vector<std::string>& paths) {
  if (paths.empty()) {
    return absl::InvalidArgumentError(
        "inspect needs a manifest, or - for standard input");
  }
  TENURE_ASSIGN_OR_RETURN(const Duration outage, Outage());
  evidence::Inventory inventory;
  for (const std::string& path : paths) {
    // A folder may hold templates and patches, which would be misjudged.
    if (std::error_code error; std::filesystem::is_directory(path, error)) {
      return absl::InvalidArgumentError(absl::StrCat(
          path,
          " is a folder. Name the manifests in it, or pipe the output of `helm "
          "template` or `kustomize build` to `tenure inspect -`"));
    }
    TENURE_ASSIGN_OR_RETURN(const std::string text,
                            os::ReadFile(path == "-" ? "/dev/stdin" : path));
    TENURE_RETURN_IF_ERROR(inventory.Add(path == "-" ? "stdin" : path, text));
  }
  if (inventory.Workloads().empty()) {
    return absl::NotFoundError(absl::StrCat(
        "found no Deployment, StatefulSet, DaemonSet or Pod among ",
        inventory.objects, " objects"));
  }
  const evidence::Inspection inspection = evidence::Inspect(inventory, outage);
  if (FLAGS_json) {
    for (const evidence::Finding& finding : inspection.findings) {
      std::cout << report::FindingJson(finding, outage) << "\n";
    }
  } else {
    report::Document document(FLAGS_markdown);
    report::AddFindings(inspection.findings, outage, document);
    std::cout << document.text();
  }
  for (const absl::Status& error : inspection.errors) {
    std::cerr << os::Printable(std::string(error.message())) << "\n";
  }
  if (!inspection.errors.empty()) return kExitBadInput;
  const std::set<std::string> accepted =
      absl::StrSplit(FLAGS_accept, ',', absl::SkipEmpty());
  for (const std::string& name : accepted) {
    if (std::ranges::none_of(inspection.findings, [&](auto& finding) {
          return finding.workload->full_name() == name;
        })) {
      Warn("warning: --accept: there is no workload " + name +
           (absl::StrContains(name, '/') ? "" : "; write NAMESPACE/NAME"));
    }
  }
  const bool fails =
      std::ranges::any_of(inspection.findings, [&](auto& finding) {
        return finding.is_risk &&
               !accepted.contains(finding.workload->full_name());
      });
  return fails ? kExitCheckFailed : kExitOk;
}

}  // namespace

Command InspectCommand() {
  return {.name = "inspect",
          .arguments = "FILE... [FLAG...]",
          .summary = "Find the risky elections in a cluster's manifests.",
          .details = R"(
  kubectl get deploy,sts,ds,pods,leases,cm -A -o yaml | tenure inspect -
  helm template my-chart | tenure inspect - --outage=60s
  tenure inspect /etc/kubernetes/manifests/*.yaml

For each workload that elects a leader, it says whether two leaders are possible,
how long an API server outage it survives, how long a failover takes, and the
smallest change that makes it safe. `tenure list presets` shows the components
that it knows. The file - is standard input.

The exit status is 1 if two leaders are possible, if a library would refuse its
timings, or if an election does not survive --outage.)",
          .flags = {"outage", "accept", "markdown", "json"},
          .run = Inspect};
}

}  // namespace tenure::cli
