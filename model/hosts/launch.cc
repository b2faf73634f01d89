#include "model/hosts/launch.h"

#include <filesystem>
#include <map>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "lib/os/status_macros.h"
#include "model/hosts/stock_program.h"
#include "re2/re2.h"
#include "sim/supervisor/supervisor.h"

namespace tenure::model {
namespace {

namespace fs = std::filesystem;

// What client-go, and with it controller-runtime, and the Python and Java
// clients log when they win. fabric8 logs it at the debug level.
constexpr char kUsualStart[] = "(?i)successfully acquired (leader )?lease";
// Not "failed to renew lease": the work goes on after that, through the release
// at least. The first is client-go standing for election again, and the second
// is the Python client's stop callback.
constexpr char kUsualEnd[] =
    R"((?i)attempting to acquire leader lease|^INFO:\S+ stopped leading$)";

absl::StatusOr<Pattern> CompileField(const char* field,
                                     const std::string& text) {
  absl::StatusOr<Pattern> pattern = Pattern::Compile(text);
  if (pattern.ok()) return pattern;
  return absl::InvalidArgumentError(
      absl::StrCat(field, ": ", pattern.status().message()));
}

absl::StatusOr<Launch> MakeLaunch(const std::string& path,
                                  const Candidate& candidate) {
  if (candidate.work.write_every > Duration(0)) {
    return absl::InvalidArgumentError(
        "write_every works only with a simulated candidate; for a real "
        "program, use judge_by_writes instead");
  }
  TENURE_ASSIGN_OR_RETURN(Program program, candidate.program.command.empty()
                                               ? StockProgram(candidate)
                                               : candidate.program);
  if (program.acts_from.empty() && !program.judge_by_writes &&
      !candidate.is_service) {
    program.acts_from = kUsualStart;
    if (program.acts_until.empty()) program.acts_until = kUsualEnd;
  }
  if (program.acts_from.empty() &&
      !(program.acts_until + program.acts_again_from).empty()) {
    return absl::InvalidArgumentError(
        "with judge_by_writes, acts_until and acts_again_from need acts_from");
  }
  if (program.acts_from.empty() && !program.pauses_from.empty()) {
    return absl::InvalidArgumentError(
        "with judge_by_writes, pauses_from needs acts_from");
  }
  const ElectorSettings& settings = candidate.settings;
  std::error_code error;
  Launch launch{
      .command = program.command,
      .variables =
          {{"TENURE", fs::read_symlink("/proc/self/exe", error)},
           {"SCENARIO_DIR", fs::absolute(path, error).parent_path()},
           {"CANDIDATE", candidate.name},
           {"LEASE_DURATION", sim::FormatDuration(settings.lease_duration)},
           {"RENEW_DEADLINE", sim::FormatDuration(settings.renew_deadline)},
           {"RETRY_PERIOD", sim::FormatDuration(settings.retry_period)}},
      .lock = program.lock};
  launch.command.insert(launch.command.end(), program.args.begin(),
                        program.args.end());
  for (const std::string& word : launch.command) {
    if (absl::StrContains(word, '\0')) {
      return absl::InvalidArgumentError("its command has a zero byte");
    }
  }
  TENURE_ASSIGN_OR_RETURN(
      launch.command[0],
      FindProgram(Expand(launch.command[0], launch.variables)));
  TENURE_ASSIGN_OR_RETURN(launch.acts_from,
                          CompileField("acts_from", program.acts_from));
  TENURE_ASSIGN_OR_RETURN(launch.acts_until,
                          CompileField("acts_until", program.acts_until));
  TENURE_ASSIGN_OR_RETURN(
      launch.acts_again_from,
      CompileField("acts_again_from", program.acts_again_from));
  TENURE_ASSIGN_OR_RETURN(launch.pauses_from,
                          CompileField("pauses_from", program.pauses_from));
  TENURE_ASSIGN_OR_RETURN(launch.ready_from,
                          CompileField("ready_from", program.ready_from));
  return launch;
}

void AddPeerVariables(const Scenario& scenario, std::vector<Launch>& launches) {
  // A server often needs a script to set it up, which then finds the same
  // programs as a command's first word does.
  const std::string first = os::Environment("TENURE_KUBERNETES_BIN");
  const std::string path =
      (first.empty() ? "" : first + ":") + os::Environment("PATH");
  for (int index = 0; std::cmp_less(index, launches.size()); ++index) {
    const Candidate& process = scenario.candidates[index];
    const std::string address = sim::supervisor::AddressOf(index);
    launches[index].variables.insert(
        {{"NAME", process.name}, {"ADDRESS", address}, {"PATH", path}});
    for (Launch& launch : launches) {
      launch.variables[AddressVariable(process)] = address;
    }
  }
}

}  // namespace

absl::StatusOr<Pattern> Pattern::Compile(const std::string& text) {
  Pattern pattern;
  if (text.empty()) return pattern;
  pattern.expression_ = std::make_shared<const RE2>(text, RE2::Quiet);
  if (pattern.expression_->ok()) return pattern;
  return absl::InvalidArgumentError(pattern.expression_->error());
}

bool Pattern::Matches(const std::string& line) const {
  return expression_ && RE2::PartialMatch(line, *expression_);
}

std::optional<std::string> Pattern::Group(const std::string& name,
                                          const std::string& line) const {
  const std::map<std::string, int>& names = expression_->NamedCapturingGroups();
  const auto found = names.find(name);
  if (found == names.end()) return std::nullopt;
  std::vector<re2::StringPiece> groups(found->second + 1);
  expression_->Match(line, 0, line.size(), RE2::UNANCHORED, groups.data(),
                     static_cast<int>(groups.size()));
  return std::string(groups.back());
}

absl::StatusOr<std::vector<Launch>> MakeLaunches(const std::string& path,
                                                 const Scenario& scenario) {
  std::vector<Launch> launches;
  for (const Candidate& candidate : scenario.candidates) {
    absl::StatusOr<Launch> launch = MakeLaunch(path, candidate);
    if (!launch.ok()) {
      return AboutCandidate(path, candidate, launch.status().message());
    }
    launches.push_back(*std::move(launch));
  }
  if (scenario.has_peers) AddPeerVariables(scenario, launches);
  return launches;
}

absl::Status AboutCandidate(const std::string& path, const Candidate& candidate,
                            absl::string_view cause) {
  return ErrorAt(
      path, candidate.line,
      absl::StrCat(RoleName(candidate), " \"", candidate.name, "\": ", cause));
}

std::string Expand(const std::string& word, const Variables& variables) {
  std::vector<std::pair<std::string, std::string>> replacements;
  for (const auto& [name, value] : variables) {
    replacements.emplace_back("$(" + name + ")", value);
  }
  return absl::StrReplaceAll(word, replacements);
}

}  // namespace tenure::model
