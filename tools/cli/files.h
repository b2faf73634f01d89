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

// The same for each of a command's arguments, after Locate.
absl::StatusOr<std::vector<std::string>> ScenarioFilesAt(
    const std::vector<std::string>& arguments);

// Fails now if WriteWhole could not later, or would replace one of `inputs`.
absl::Status CheckWritable(const std::string& path,
                           const std::vector<std::string>& inputs = {});

// The same for reports, of which none may replace another, or a scenario that
// the shell's `*.txtpb` put in the place of its name. `scenario` is one that is
// saved beside them.
absl::Status CheckReports(const std::vector<std::string>& paths,
                          const std::vector<std::string>& inputs,
                          const std::string& scenario = "");

// Writes all of `content` or leaves the old file as it was. A pipe, a
// terminal or a file that is open as an output is added to.
absl::Status WriteWhole(const std::string& path, const std::string& content);

}  // namespace tenure::cli

#endif  // TENURE_TOOLS_CLI_FILES_H_
