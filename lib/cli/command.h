// A command with its flags and its help.

#ifndef TENURE_LIB_CLI_COMMAND_H_
#define TENURE_LIB_CLI_COMMAND_H_

#include <map>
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
  // The flags that may be given many times. Line breaks part their values.
  std::vector<std::string> repeatable;
  // What a flag that several commands share means for this one, by its name.
  std::map<std::string, std::string> flag_help;
};

// Sets the flags among `words` and runs `command`, or prints its help.
// `invocation` is how the usage line begins, such as "tenure run".
absl::StatusOr<int> Invoke(const Command& command,
                           const std::string& invocation,
                           const std::vector<std::string>& words);

// Prints `result` if it is an error, and returns the status for main to return.
int ExitStatus(const absl::StatusOr<int>& result);

bool IsHelp(const std::string& word);

// Quotes `word` for a POSIX shell, if it needs quoting.
std::string ShellWord(const std::string& word);

}  // namespace tenure::cli

#endif  // TENURE_LIB_CLI_COMMAND_H_
