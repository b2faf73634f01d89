// Finding scenario files, and writing results.

#ifndef TENURE_TOOLS_CLI_FILES_H_
#define TENURE_TOOLS_CLI_FILES_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace tenure::cli {

// Where the scenarios that come with the program are. Empty if they are
// missing.
std::string BundledScenarios();

// `path` if it exists, or else the bundled file or folder of that name if there
// is one, such as "incidents" or "benchmarks/crash".
std::string Locate(const std::string& path);

// A file, or the .txtpb files under a folder, in order.
absl::StatusOr<std::vector<std::string>> ScenarioFilesAt(
    const std::string& path);

// Fails now if WriteWhole could not later, or would replace one of `inputs`.
absl::Status CheckWritable(const std::string& path,
                           const std::vector<std::string>& inputs = {});

// Writes all of `content` or leaves the old file as it was.
absl::Status WriteWhole(const std::string& path, const std::string& content);

}  // namespace tenure::cli

#endif  // TENURE_TOOLS_CLI_FILES_H_
