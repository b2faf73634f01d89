#ifndef TENURE_TOOLS_CLI_SHARD_H_
#define TENURE_TOOLS_CLI_SHARD_H_

#include "absl/status/statusor.h"
#include "model/explore/options.h"

namespace tenure::cli {

// From --shard, or else from Bazel's test sharding or a Kubernetes Indexed Job.
absl::StatusOr<model::Shard> CurrentShard();

}  // namespace tenure::cli

#endif  // TENURE_TOOLS_CLI_SHARD_H_
