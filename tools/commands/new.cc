#include <algorithm>
#include <filesystem>
#include <iostream>
#include <string>
#include <system_error>
#include <vector>

#include "absl/strings/str_split.h"
#include "gflags/gflags.h"
#include "lib/os/status_macros.h"
#include "tools/cli/files.h"
#include "tools/cli/first_scenario.h"
#include "tools/commands/commands.h"

DEFINE_string(manifests, "",
              "files or folders of CRDs and other objects, joined by commas");
DEFINE_bool(in_cluster, true,
            "give the program a service account, as in a pod");
DEFINE_string(namespace, "", "the program's namespace, if it is not `default`");

namespace tenure::cli {
namespace {

constexpr char kStarter[] =
    R"(# A Tenure scenario, in protobuf text format. Play it with
#   tenure run FILE --html=timeline.html
description: "The leader is cut off from the API server, and its work is slow to stop."
duration: "2m"
network { latency: "5ms" }  # One way. A range, such as "5ms..20ms", gives a random value.

# For every candidate. `tenure list electors` shows the electors.
defaults {
  elector: "client-go@0.34"
  lease_duration: "15s"  renew_deadline: "10s"  retry_period: "2s"
  release: false  # Give the Lease back on stopping.
  on_loss: EXIT   # When it loses the lead: EXIT, REJOIN the election, or sit IDLE.
  work { stop_time: "15s" }  # How long it goes on working after it is told to stop.
  restart { after: "10s" max_backoff: "5m" }
}
candidate { name: "a" }
candidate { name: "b" start: "1s" }

# `on` is a candidate's name, "leader" or "followers"; without it, everyone is hit.
# `tenure list faults` shows the kinds.
fault { at: "40s" on: "leader" for: "30s" partition {} }

# The scenario is played once for each `expect`. It fails if a violation occurs
# that is not named here, or if a named one does not.
expect { elector: "client-go@0.34" violation: TWO_LEADERS }

# The same on Tenure's elector. Its work checks before each step that it still
# leads, so it stops before a rival can start. For work that does not check, add
# checks_term: false to `work` above, and see two leaders here too.
expect { elector: "tenure" keep_settings: true max_leaderless: "0s..5s" }
)";

constexpr char kDetails[] = R"(
  tenure new mine.txtpb
  tenure new manager.txtpb --manifests=config/crd/bases -- bin/manager --leader-elect

The scenario goes to FILE, which must not exist yet, or else to standard output.
With a COMMAND, the scenario is for that program. Tenure first runs the program
alone, in virtual time, to learn its lock and its timings.

In FILE, each word of COMMAND that is the path of a file, such as bin/manager or
operator.jar, starts with $(SCENARIO_DIR)/ and so works from any folder. Add that
yourself to a folder, or to a path inside a flag.)";

// The scenario names them from its own folder.
std::vector<std::string> ManifestsFor(const std::string& file) {
  namespace fs = std::filesystem;
  std::vector<std::string> paths =
      absl::StrSplit(FLAGS_manifests, ',', absl::SkipEmpty());
  std::error_code error;
  for (std::string& path : paths) {
    if (path.starts_with('/')) continue;
    path = fs::proximate(fs::absolute(path, error),
                         fs::absolute(file, error).parent_path(), error);
  }
  return paths;
}

// A test runs in another folder, so the scenario names the command's files from
// its own. A word with no dot or slash is taken for a subcommand.
std::vector<std::string> CommandFor(const std::string& file,
                                    std::vector<std::string> words) {
  namespace fs = std::filesystem;
  std::error_code error;
  const fs::path folder =
      fs::weakly_canonical(fs::absolute(file, error).parent_path(), error);
  for (std::string& word : words) {
    // The first word is looked for on PATH, unless it has a slash.
    const char* const marks = &word == &words.front() ? "/" : "./";
    if (word.starts_with('/') ||
        word.find_first_of(marks) == std::string::npos ||
        !fs::is_regular_file(word, error)) {
      continue;
    }
    // Links such as bazel-bin stay as they are written.
    const fs::path path = fs::absolute(word, error).lexically_normal();
    word = "$(SCENARIO_DIR)/" + path.lexically_proximate(folder).string();
  }
  return words;
}

absl::StatusOr<int> New(const std::vector<std::string>& arguments) {
  const auto separator = std::ranges::find(arguments, "--");
  const bool has_command = separator != arguments.end();
  if (separator - arguments.begin() > 1) {
    return absl::InvalidArgumentError(
        "new takes one file name, or none; a program goes after `--`");
  }
  if (has_command ? separator + 1 == arguments.end()
                  : !FLAGS_manifests.empty() || !FLAGS_namespace.empty()) {
    return absl::InvalidArgumentError("put the program's command after `--`");
  }
  const bool has_file = separator != arguments.begin();
  const std::string file = has_file ? arguments[0] : "new";
  if (std::error_code error; has_file && std::filesystem::exists(file, error)) {
    return absl::AlreadyExistsError(file +
                                    " already exists; choose another name");
  }
  if (has_file) TENURE_RETURN_IF_ERROR(CheckWritable(file));
  std::string text = kStarter;
  if (has_command) {
    std::vector<std::string> command(separator + 1, arguments.end());
    // Standard output may be going to any folder.
    if (has_file) command = CommandFor(file, command);
    TENURE_ASSIGN_OR_RETURN(
        text, WriteFirstScenario(file, {command, ManifestsFor(file),
                                        FLAGS_in_cluster, FLAGS_namespace}));
  }
  if (!has_file) {
    std::cout << text;
    return kExitOk;
  }
  TENURE_RETURN_IF_ERROR(WriteWhole(file, text));
  std::cout << "Play it with: " << ProgramName() << " run " << ShellWord(file)
            << (has_command ? " --programs\n" : "\n");
  return kExitOk;
}

}  // namespace

Command NewCommand() {
  return {.name = "new",
          .arguments = "[FILE] [FLAG...] [-- COMMAND...]",
          .summary = "Write a commented scenario to start from.",
          .details = kDetails,
          .flags = {"manifests", "in_cluster", "namespace", "show_output"},
          .run = New,
          .keeps_separator = true};
}

}  // namespace tenure::cli
