#include "model/format/program_rules.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "lib/os/spelling.h"
#include "re2/re2.h"

namespace tenure::model {
namespace {

// Each of these returns a cause, or "".

std::string CheckService(const Program& program) {
  if (program.command.empty()) return "it needs program { command: [...] }";
  const bool is_about_leading =
      !(program.acts_from + program.acts_until + program.acts_again_from +
        program.pauses_from + program.lock + program.space)
           .empty() ||
      program.judge_by_writes || program.in_cluster;
  return is_about_leading ? "a service never leads, so its program has only "
                            "command, args and ready_from"
                          : "";
}

std::string CheckOwnElection(const Scenario& scenario,
                             const Candidate& candidate) {
  const Program& program = candidate.program;
  if (candidate.elector_written) {
    return "with able_to_lead its program holds the election, so leave out "
           "`elector`";
  }
  if (program.command.empty() || program.acts_from.empty()) {
    return "with able_to_lead it needs program { command: [...] acts_from: "
           "\"...\" }";
  }
  if (!scenario.has_api_server &&
      (program.judge_by_writes || program.in_cluster ||
       !program.lock.empty())) {
    return "judge_by_writes, in_cluster and lock need the fake API server; "
           "cluster {} adds it";
  }
  return "";
}

std::string CheckCandidate(const Scenario& scenario,
                           const Candidate& candidate) {
  if (!candidate.program.ready_from.empty()) {
    return "ready_from is for a service";
  }
  if (!candidate.program.args.empty() && candidate.program.command.empty()) {
    return "its program has args, but no command";
  }
  if (scenario.checks.fenced_overlap && !CapturesTerm(candidate)) {
    return "with fenced_overlap its acts_from must capture the term, as in "
           "(?P<term>[0-9]+)";
  }
  if (scenario.checks.fenced_overlap && candidate.resource != 0) {
    return "`resource` does not go with fenced_overlap";
  }
  if (scenario.has_peers &&
      (!candidate.process.empty() || candidate.resource != 0)) {
    return "a scenario with services or peers has one election, so leave out "
           "elections, process and resource";
  }
  return scenario.able_to_lead ? CheckOwnElection(scenario, candidate) : "";
}

// A variable that is not set would stay in the command as it is written.
std::string CheckVariables(const Scenario& scenario, const Candidate& process,
                           const std::vector<std::string>& addresses) {
  static const re2::LazyRE2 kAddress = {R"(\$\((ADDRESS_[^)]*)\))"};
  static const re2::LazyRE2 kOfServer = {
      R"((\$\((?:KUBECONFIG|SERVER|CA_FILE|TOKEN_FILE)\)))"};
  const std::string words =
      absl::StrCat(absl::StrJoin(process.program.command, " "), " ",
                   absl::StrJoin(process.program.args, " "));
  std::string name;
  for (re2::StringPiece rest = words;
       re2::RE2::FindAndConsume(&rest, *kAddress, &name);) {
    if (std::ranges::count(addresses, name) > 0) continue;
    return absl::StrCat("there is no address \"", name, "\"",
                        os::DidYouMean(name, addresses),
                        " (there are: ", absl::StrJoin(addresses, ", "), ")");
  }
  if ((scenario.has_api_server && !process.is_service) ||
      !re2::RE2::PartialMatch(words, *kOfServer, &name)) {
    return "";
  }
  return absl::StrCat(name, " is for the fake API server",
                      process.is_service ? ", which only candidates reach"
                                         : "; cluster {} adds it");
}

}  // namespace

std::optional<ProgramError> FindProgramError(const Scenario& scenario) {
  std::vector<std::string> addresses;
  for (const Candidate& process : scenario.candidates) {
    if (scenario.has_peers) addresses.push_back(AddressVariable(process));
  }
  for (const Candidate& process : scenario.candidates) {
    std::string cause = process.is_service ? CheckService(process.program)
                                           : CheckCandidate(scenario, process);
    if (cause.empty() && scenario.has_peers &&
        std::ranges::count(addresses, AddressVariable(process)) > 1) {
      cause = absl::StrCat(
          "rename it, because another process's name also maps to the "
          "variable ",
          AddressVariable(process));
    }
    if (cause.empty() && scenario.has_peers) {
      cause = CheckVariables(scenario, process, addresses);
    }
    // Shrinking would drop such a process, and peers name each other.
    if (scenario.has_peers && process.start.low >= scenario.duration)
      cause = "the run is over before it starts";
    if (cause.empty()) continue;
    return ProgramError{
        process.line,
        absl::StrCat(RoleName(process), " \"", process.name, "\": ", cause)};
  }
  return std::nullopt;
}

}  // namespace tenure::model
