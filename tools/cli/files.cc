#include "tools/cli/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <iostream>
#include <optional>
#include <set>
#include <system_error>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "lib/os/posix.h"
#include "lib/os/status_macros.h"

namespace tenure::cli {
namespace {

namespace fs = std::filesystem;

absl::Status CannotWrite(const std::string& path, const std::string& cause) {
  return absl::InvalidArgumentError(
      absl::StrCat("cannot write ", path, ": ", cause));
}

bool IsStream(const std::string& path) {
  std::error_code error;
  return fs::is_other(path, error);
}

// The open descriptor that `path` names, as /dev/stdout does, or whose file it
// is.
std::optional<int> DescriptorOf(const std::string& path) {
  struct stat file{};
  if (stat(path.c_str(), &file) != 0) return std::nullopt;
  std::vector<int> descriptors = {STDOUT_FILENO, STDERR_FILENO};
  if (int number = 0;
      absl::SimpleAtoi(fs::path(path).filename().string(), &number)) {
    descriptors.insert(descriptors.begin(), number);
  }
  for (const int descriptor : descriptors) {
    if (struct stat open{}; fstat(descriptor, &open) == 0 &&
                            open.st_dev == file.st_dev &&
                            open.st_ino == file.st_ino) {
      return descriptor;
    }
  }
  return std::nullopt;
}

bool HasScenarioEnding(const fs::path& path) {
  return absl::AsciiStrToLower(path.extension().string()) == ".txtpb";
}

}  // namespace

std::string BundledScenarios() {
  std::error_code error;
  // In a Bazel test, the program has no runfiles but the test's.
  const char* test_files = std::getenv("TEST_SRCDIR");
  const fs::path program = fs::read_symlink("/proc/self/exe", error);
  for (const fs::path& folder :
       {program.parent_path().parent_path() / "share/tenure/scenarios",
        fs::path(program.string() + ".runfiles/tenure/scenarios"),
        fs::path(test_files == nullptr ? "/nonexistent" : test_files) /
            "tenure/scenarios"}) {
    if (fs::is_directory(folder / "incidents", error)) return folder;
  }
  return "";
}

std::string Locate(const std::string& path) {
  std::error_code error;
  const std::string bundled = BundledScenarios();
  if (fs::exists(path, error) || bundled.empty() || path.empty()) return path;
  for (const fs::path& guess :
       {fs::path(bundled) / path, fs::path(bundled) / (path + ".txtpb")}) {
    if (fs::exists(guess, error)) return guess;
  }
  return path;
}

absl::StatusOr<std::vector<std::string>> ScenarioFilesAt(
    const std::string& path) {
  std::error_code error;
  if (!fs::is_directory(path, error)) return std::vector<std::string>{path};
  std::vector<std::string> files;
  for (fs::recursive_directory_iterator
           entry(path, fs::directory_options::skip_permission_denied, error),
       end;
       !error && entry != end; entry.increment(error)) {
    // Editors and macOS leave hidden files with the same ending.
    if (entry->path().filename().string().front() == '.') {
      entry.disable_recursion_pending();
    } else if (HasScenarioEnding(entry->path()) && !IsStream(entry->path())) {
      files.push_back(entry->path());
    }
  }
  if (error) {
    return absl::InvalidArgumentError(
        absl::StrCat(path, ": ", error.message()));
  }
  if (files.empty()) {
    return absl::InvalidArgumentError(
        absl::StrCat(path, ": this folder has no .txtpb file"));
  }
  std::sort(files.begin(), files.end());
  return files;
}

absl::StatusOr<std::vector<std::string>> ScenarioFilesAt(
    const std::vector<std::string>& arguments) {
  std::vector<std::string> files;
  for (const std::string& argument : arguments) {
    TENURE_ASSIGN_OR_RETURN(const std::vector<std::string> found,
                            ScenarioFilesAt(Locate(argument)));
    files.insert(files.end(), found.begin(), found.end());
  }
  return files;
}

absl::Status CheckWritable(const std::string& path,
                           const std::vector<std::string>& inputs) {
  std::error_code error;
  if (path.empty() || IsStream(path)) return absl::OkStatus();
  if (fs::is_directory(path, error)) return CannotWrite(path, "it is a folder");
  for (const std::string& input : inputs) {
    if (fs::equivalent(path, input, error)) {
      return CannotWrite(path, "it is one of the input files");
    }
  }
  if (DescriptorOf(path)) return absl::OkStatus();
  const fs::path folder = fs::absolute(path, error).parent_path();
  if (access(folder.c_str(), W_OK) != 0) {
    return CannotWrite(path, errno == ENOENT
                                 ? "there is no folder " + folder.string()
                                 : std::strerror(errno));
  }
  return absl::OkStatus();
}

absl::Status CheckReports(const std::vector<std::string>& paths,
                          const std::vector<std::string>& inputs,
                          const std::string& scenario) {
  TENURE_RETURN_IF_ERROR(CheckWritable(scenario, inputs));
  const auto target = [](const std::string& path) {
    std::error_code error;
    return fs::weakly_canonical(fs::absolute(path, error), error);
  };
  std::set<fs::path> targets;
  if (!scenario.empty()) targets.insert(target(scenario));
  for (const std::string& path : paths) {
    TENURE_RETURN_IF_ERROR(CheckWritable(path, inputs));
    if (path.empty() || IsStream(path) || DescriptorOf(path)) continue;
    if (HasScenarioEnding(path) || path.ends_with(".textproto") ||
        path.ends_with(".pbtxt")) {
      return CannotWrite(path,
                         "that looks like a scenario file; did you leave out "
                         "the report's file name, as in --html=FILE?");
    }
    if (!targets.insert(target(path)).second) {
      return CannotWrite(path, "two flags name the same file");
    }
  }
  return absl::OkStatus();
}

absl::Status WriteWhole(const std::string& path, const std::string& content) {
  bool written = false;
  if (const std::optional<int> descriptor = DescriptorOf(path)) {
    std::cout.flush();
    written = os::WriteAll(*descriptor, content);
  } else if (IsStream(path)) {
    const os::Fd stream(open(path.c_str(), O_WRONLY | O_CLOEXEC));
    written = stream.valid() && os::WriteAll(stream.get(), content);
  } else {
    // Through a symbolic link, not over it.
    std::error_code error;
    const std::string target =
        fs::exists(path, error) ? fs::canonical(path, error).string() : path;
    written = os::ReplaceFile(target, content, /*durable=*/true);
  }
  return written ? absl::OkStatus() : CannotWrite(path, std::strerror(errno));
}

}  // namespace tenure::cli
