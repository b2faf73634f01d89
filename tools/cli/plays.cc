#include "tools/cli/plays.h"

#include <algorithm>
#include <iostream>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "sim/printable.h"
#include "sim/status_macros.h"
#include "tools/cli/flags.h"

namespace tenure::cli {
namespace {

using model::Play;

// "" stands for the file's own choice.
std::vector<std::string> Electors() {
  std::vector<std::string> electors;
  for (const absl::string_view name :
       absl::StrSplit(FLAGS_elector, ',', absl::SkipWhitespace())) {
    electors.emplace_back(absl::StripAsciiWhitespace(name));
  }
  if (electors.empty()) electors.emplace_back();
  return electors;
}

}  // namespace

absl::Status CheckElectors() {
  if (!WasGiven("elector")) return absl::OkStatus();
  for (const std::string& elector : Electors()) {
    TENURE_RETURN_IF_ERROR(model::PrepareElector(elector, {}).status());
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Play>> ChoosePlays(const model::ScenarioFile& file) {
  std::vector<Play> plays;
  for (const std::string& elector : Electors()) {
    TENURE_ASSIGN_OR_RETURN(const std::vector<Play> more,
                            file.Plays(elector, FLAGS_keep_settings));
    plays.insert(plays.end(), more.begin(), more.end());
  }
  std::erase_if(plays, [](const Play& play) {
    return !FLAGS_expect.empty() && play.name != FLAGS_expect &&
           absl::StrCat(play.number) != FLAGS_expect;
  });
  if (plays.empty()) {
    return absl::InvalidArgumentError(absl::StrCat(
        file.path, ": no expectation is \"", FLAGS_expect, "\"",
        FLAGS_elector.empty() ? "" : " and applies to " + FLAGS_elector));
  }
  for (const Play& play : plays) {
    for (const std::string& warning : play.warnings) Warn(warning);
  }
  for (const Play& play : file.expected) {
    if (FLAGS_expect.empty() &&
        std::ranges::count(plays, play.number, &Play::number) == 0) {
      Warn(absl::StrCat(file.path, ": ", ExpectationName(play),
                        " is skipped: it is not about ", FLAGS_elector));
    }
  }
  return plays;
}

absl::StatusOr<Play> ChooseFleet(const model::ScenarioFile& file) {
  if (!FLAGS_expect.empty()) {
    TENURE_ASSIGN_OR_RETURN(std::vector<Play> plays, ChoosePlays(file));
    if (plays.size() == 1) return std::move(plays.front());
    return absl::InvalidArgumentError(absl::StrCat(
        file.path, ": a search takes one fleet, and these flags choose ",
        plays.size()));
  }
  TENURE_ASSIGN_OR_RETURN(Play fleet,
                          file.Fleet(FLAGS_elector, FLAGS_keep_settings));
  for (const std::string& warning : fleet.warnings) Warn(warning);
  for (const Play& play : file.expected) {
    if (play.has_overrides || play.changed != fleet.changed ||
        FleetName(play.scenario) != FleetName(fleet.scenario)) {
      Warn(absl::StrCat(file.path, ": the fleet of ", ExpectationName(play),
                        " is not searched; --expect=", play.number,
                        " chooses it"));
    }
  }
  return fleet;
}

std::string ExpectationName(const Play& play) {
  return absl::StrCat("expectation ", play.number, " (",
                      play.name.empty() ? "" : "\"" + play.name + "\", ",
                      FleetName(play.scenario), ")");
}

void Warn(const std::string& line) {
  static auto* const kPrinted = new std::set<std::string>();
  if (kPrinted->insert(line).second) std::cerr << sim::Printable(line) << "\n";
}

}  // namespace tenure::cli
