#include "lib/cli/command.h"

#include <algorithm>
#include <cstddef>
#include <iostream>
#include <map>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "gflags/gflags.h"
#include "lib/os/printable.h"
#include "lib/os/spelling.h"
#include "lib/os/status_macros.h"

namespace tenure::cli {
namespace {

void PrintHelp(const Command& command, const std::string& invocation) {
  std::cout << "Usage: " << invocation << " " << command.arguments << "\n\n"
            << command.summary << "\n\n"
            << absl::StripAsciiWhitespace(command.details) << "\n";
  if (!command.flags.empty()) std::cout << "\nFlags:\n";
  for (const std::string& name : command.flags) {
    const gflags::CommandLineFlagInfo flag =
        gflags::GetCommandLineFlagInfoOrDie(name.c_str());
    const bool has_default = !flag.default_value.empty() &&
                             flag.default_value != "false" &&
                             flag.default_value != "0";
    const auto own = command.flag_help.find(name);
    std::cout << absl::StrFormat(
        "  --%-18s %s%s\n", name,
        own == command.flag_help.end() ? flag.description : own->second,
        has_default ? " (default " + flag.default_value + ")" : "");
  }
}

// Checks a command line that no `--` introduced. Its first word may have been
// meant as the value of a switch, and must not be run then.
absl::StatusOr<std::vector<std::string>> BareCommandLine(
    std::vector<std::string> words, bool follows_switch) {
  const std::string& first = words.front();
  if (follows_switch && words.size() > 1 &&
      (first == "true" || first == "false")) {
    return absl::InvalidArgumentError(absl::StrCat(
        "\"", first, "\" would be run as the command: write --FLAG=", first,
        ", or put `--` before the command"));
  }
  if (std::find(words.begin(), words.end(), "--") != words.end()) {
    return absl::InvalidArgumentError(
        absl::StrCat(ShellWord(first),
                     " is not a flag, and only flags may come before `--`"));
  }
  return words;
}

// gflags' own parser exits 1 on a mistake, and accepts every command's flags.
absl::StatusOr<std::vector<std::string>> SetFlags(
    const Command& command, const std::vector<std::string>& words, bool& help) {
  std::vector<std::string> arguments;
  std::map<std::string, std::string> given;
  bool follows_switch = false;
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (*word == "--") {
      if (!command.keeps_separator) ++word;
      arguments.insert(arguments.end(), word, words.end());
      break;
    }
    if (word->size() < 2 || word->front() != '-') {
      if (command.runs_program) {
        return BareCommandLine({word, words.end()}, follows_switch);
      }
      arguments.push_back(*word);
      continue;
    }
    help = IsHelp(*word);
    if (help) break;
    const size_t start = absl::StartsWith(*word, "--") ? 2 : 1;
    const size_t equals = word->find('=');
    const std::string name =
        absl::StrReplaceAll(word->substr(start, equals - start), {{"-", "_"}});
    if (std::find(command.flags.begin(), command.flags.end(), name) ==
        command.flags.end()) {
      return absl::InvalidArgumentError(
          absl::StrCat("`", command.name, "` has no flag --", name,
                       os::DidYouMean(name, command.flags)));
    }
    const std::string type =
        gflags::GetCommandLineFlagInfoOrDie(name.c_str()).type;
    follows_switch = type == "bool" && equals == std::string::npos;
    std::string value = "true";
    if (equals != std::string::npos) {
      value = word->substr(equals + 1);
    } else if (type != "bool") {
      // A flag that follows is not the missing value.
      ++word;
      if (word == words.end() || absl::StartsWith(*word, "--")) {
        return absl::InvalidArgumentError("--" + name + " needs a value");
      }
      value = *word;
    }
    const auto [earlier, is_new] = given.try_emplace(name, value);
    if (!is_new && std::ranges::count(command.repeatable, name) > 0) {
      absl::StrAppend(&earlier->second, "\n", value);
      value = earlier->second;
    } else if (earlier->second != value) {
      std::cerr << "tenure: warning: --" << name
                << " is given twice, and only the last counts\n";
    }
    if (gflags::SetCommandLineOption(name.c_str(), value.c_str()).empty()) {
      return absl::InvalidArgumentError(
          absl::StrCat("--", name, " takes ",
                       type == "bool"     ? "true or false"
                       : type == "double" ? "a number"
                                          : "a whole number",
                       ", not \"", value, "\""));
    }
  }
  return arguments;
}

}  // namespace

absl::StatusOr<int> Invoke(const Command& command,
                           const std::string& invocation,
                           const std::vector<std::string>& words) {
  // Only SetFlags can tell our --help from that of a program to be run.
  bool help =
      !command.runs_program &&
      std::any_of(words.begin(), std::ranges::find(words, "--"), IsHelp);
  std::vector<std::string> arguments;
  if (!help) {
    TENURE_ASSIGN_OR_RETURN(arguments, SetFlags(command, words, help));
  }
  if (!help) return command.run(arguments);
  PrintHelp(command, invocation);
  return kExitOk;
}

int ExitStatus(const absl::StatusOr<int>& result) {
  if (!result.ok()) {
    std::cerr << "tenure: "
              << os::PrintableLines(std::string(result.status().message()))
              << "\n";
    return kExitBadInput;
  }
  if (!std::cout.flush()) {
    std::cerr << "tenure: cannot write to standard output\n";
    return kExitBadInput;
  }
  return *result;
}

bool IsHelp(const std::string& word) {
  return word == "--help" || word == "-h" || word == "-help";
}

std::string ShellWord(const std::string& word) {
  const auto plain = [](char c) {
    return absl::ascii_isalnum(c) || absl::StrContains("@%_+=:,./-", c);
  };
  if (!word.empty() && std::all_of(word.begin(), word.end(), plain)) {
    return word;
  }
  if (os::Printable(word) != word) {
    // Bash's form, in which a control character can be spelled out.
    return "$'" + os::EscapeAsC(word) + "'";
  }
  return "'" + absl::StrReplaceAll(word, {{"'", "'\\''"}}) + "'";
}

}  // namespace tenure::cli
