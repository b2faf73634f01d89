#include "tools/cli/dispatch.h"

#include <unistd.h>

#include <cstdlib>
#include <iostream>

#include "absl/status/status.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "lib/cli/version.h"
#include "lib/os/spelling.h"

namespace tenure::cli {
namespace {

std::string& MutableProgramName() {
  static auto* const name = new std::string("tenure");
  return *name;
}

void PrintOverview(const std::vector<Command>& commands, std::ostream& out) {
  out << "Tenure simulates Kubernetes leader election under faults, to find "
         "out whether\n"
         "there can be two leaders, or none, and how long a failover takes.\n\n"
         "Usage: tenure COMMAND [ARGUMENT...]\n\n";
  for (const Command& command : commands) {
    out << absl::StrFormat("  %-8s %s\n", command.name, command.summary);
  }
  out << "\n`tenure COMMAND --help` describes one. `tenure run incidents` is a "
         "good start.\n"
         "Exit status: 0 if all is well, 1 if a check or an expectation "
         "failed, 2 for bad input.\n";
}

absl::StatusOr<int> Run(const std::vector<Command>& commands,
                        std::vector<std::string> words) {
  if (words.empty()) {
    PrintOverview(commands, std::cerr);
    return kExitBadInput;
  }
  if (words[0] == "--version" || words[0] == "version") {
    std::cout << "tenure " << kVersion << "\n";
    return kExitOk;
  }
  if (IsHelp(words[0]) || words[0] == "help") {
    if (words.size() == 1) {
      PrintOverview(commands, std::cout);
      return kExitOk;
    }
    words = {words[1], "--help"};
  }
  std::vector<std::string> names;
  for (const Command& command : commands) {
    names.push_back(command.name);
    if (command.name != words[0]) continue;
    return Invoke(command, "tenure " + command.name,
                  {words.begin() + 1, words.end()});
  }
  return absl::InvalidArgumentError(absl::StrCat(
      "unknown command \"", words[0], "\"", os::DidYouMean(words[0], names),
      " (`tenure --help` lists them)"));
}

}  // namespace

int Dispatch(const std::vector<Command>& commands, int argc, char** argv) {
  MutableProgramName() = ShellWord(argv[0]);
  // `bazel run` starts us in the runfiles tree, but paths are the user's.
  if (const char* directory = std::getenv("BUILD_WORKING_DIRECTORY")) {
    if (chdir(directory) != 0) {
      std::cerr << "tenure: cannot enter " << directory << "\n";
    }
    if (absl::EndsWith(argv[0], "/tools/tenure")) {
      MutableProgramName() = "tools/bazel run //tools:tenure --";
    }
  }
  if (const char* name = std::getenv("TENURE_PROGRAM")) {
    MutableProgramName() = name;
  }
  return ExitStatus(Run(commands, {argv + 1, argv + argc}));
}

const std::string& ProgramName() { return MutableProgramName(); }

}  // namespace tenure::cli
