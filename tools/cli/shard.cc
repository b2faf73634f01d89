#include "tools/cli/shard.h"

#include <fstream>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "gflags/gflags.h"
#include "lib/os/posix.h"

DEFINE_string(shard, "",
              "play only part i of n of the seeds, as in 0/4 (default: from "
              "Bazel or an Indexed Job)");

namespace tenure::cli {
namespace {

absl::StatusOr<model::Shard> Parse(const std::string& origin,
                                   const std::string& text) {
  const std::vector<std::string> parts = absl::StrSplit(text, '/');
  model::Shard shard;
  if (parts.size() == 2 && absl::SimpleAtoi(parts[0], &shard.index) &&
      absl::SimpleAtoi(parts[1], &shard.count) && shard.index < shard.count) {
    return shard;
  }
  return absl::InvalidArgumentError(absl::StrCat(
      origin, " is \"", text, "\", but must be i/n with i from 0 to n-1"));
}

}  // namespace

absl::StatusOr<model::Shard> CurrentShard() {
  if (!FLAGS_shard.empty()) return Parse("--shard", FLAGS_shard);
  if (!os::Environment("TEST_TOTAL_SHARDS").empty()) {
    // This file tells Bazel that the test honours sharding.
    const std::ofstream status(os::Environment("TEST_SHARD_STATUS_FILE"));
    return Parse("TEST_SHARD_INDEX/TEST_TOTAL_SHARDS",
                 os::Environment("TEST_SHARD_INDEX") + "/" +
                     os::Environment("TEST_TOTAL_SHARDS"));
  }
  if (os::Environment("JOB_COMPLETION_INDEX").empty()) return model::Shard{};
  if (os::Environment("JOB_COMPLETIONS").empty()) {
    return absl::InvalidArgumentError(
        "this is a pod of an Indexed Job, but Kubernetes does not say how many "
        "there are: set "
        "JOB_COMPLETIONS to the Job's completions, or pass --shard=0/1 to run "
        "every seed here");
  }
  return Parse("JOB_COMPLETION_INDEX/JOB_COMPLETIONS",
               os::Environment("JOB_COMPLETION_INDEX") + "/" +
                   os::Environment("JOB_COMPLETIONS"));
}

}  // namespace tenure::cli
