// A subcommand of `tenure`, and the dispatcher that runs one.

#ifndef TENURE_TOOLS_CLI_COMMAND_H_
#define TENURE_TOOLS_CLI_COMMAND_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace tenure::cli {

inline constexpr int kExitOk = 0;
inline constexpr int kExitCheckFailed = 1;
inline constexpr int kExitBadInput = 2;

struct Command {
  std::string name;
  // What follows the name in the usage line.
  std::string arguments;
  std::string summary;
  // Shown by --help, above the flags.
  std::string details;
  // The gflags it accepts, by name. Any other is a usage error.
  std::vector<std::string> flags;
  // Takes the arguments that are not flags, and all that follow `--`. Returns
  // the exit status; an error is printed and becomes kExitBadInput.
  absl::StatusOr<int> (*run)(const std::vector<std::string>& arguments);
  // The arguments are a program's command line, so flags end where it begins.
  bool runs_program = false;
  // `run` is given the `--` too, to tell what came before it.
  bool keeps_separator = false;
};

int Dispatch(const std::vector<Command>& commands, int argc, char** argv);

// The program as the user can call it again, for commands that we print.
const std::string& ProgramName();

// Quotes `word` for a POSIX shell, if it needs quoting.
std::string ShellWord(const std::string& word);

}  // namespace tenure::cli

#endif  // TENURE_TOOLS_CLI_COMMAND_H_
