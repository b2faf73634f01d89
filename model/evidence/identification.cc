#include "model/evidence/identification.h"

#include <algorithm>
#include <map>
#include <utility>

#include "model/evidence/client_go_lines.h"

namespace tenure::evidence {
namespace {

struct Narrowing {
  void Add(const Observation* line, ReleaseSet allowed) {
    if ((releases & allowed) == releases) return;
    // A line that says as much as all the earlier ones replaces them.
    if ((releases & allowed) == allowed) lines.clear();
    releases &= allowed;
    lines.push_back(line);
  }

  ReleaseSet releases = kAnyRelease;
  Lines lines;
};

// A logger's adapter can report another caller than the true one.
Narrowing Narrow(const Lines& lines, bool& line_numbers_ignored) {
  Narrowing by_all;
  Narrowing by_wording;
  for (const Observation* line : lines) {
    by_wording.Add(line, line->wording);
    by_all.Add(line,
               line->wording & ReleasesByLine(line->kind, line->caller_line));
  }
  if (by_all.releases != 0) return by_all;
  line_numbers_ignored = true;
  return by_wording;
}

void IdentifyClientGo(const Election& election, const VersionLines& known,
                      Identification& found) {
  // A process may be upgraded between one start and the next.
  std::map<std::pair<std::string, int>, Lines> lives;
  std::map<std::string, int> starts;
  for (const Observation* line : election.lines) {
    if (line->library != Library::kClientGo) continue;
    starts[line->process] += line->kind == Kind::kAttempting;
    lives[{line->process, starts[line->process]}].push_back(line);
  }
  Narrowing common;
  ReleaseSet any = 0;
  Lines telling;
  for (auto& [life, lines] : lives) {
    if (const auto more = known.find(life.first); more != known.end()) {
      lines.insert(lines.end(), more->second.begin(), more->second.end());
    }
    const Narrowing own = Narrow(lines, found.line_numbers_ignored);
    if (own.releases == 0 || own.releases == kAnyRelease) continue;
    if ((any | own.releases) != any) telling.push_back(own.lines.back());
    any |= own.releases;
    if ((common.releases & own.releases) == own.releases) {
      common = own;
      continue;
    }
    for (const Observation* line : own.lines) common.Add(line, own.releases);
  }
  if (any == 0) return;
  found.mixed_versions = common.releases == 0;
  found.releases = found.mixed_versions ? any : common.releases;
  found.version_lines = found.mixed_versions ? telling : common.lines;
  found.lowest = LowestRelease(found.releases);
  found.highest = HighestRelease(found.releases);
}

}  // namespace

bool Identification::is_within(int first_minor, int last_minor) const {
  return library == Library::kClientGo &&
         AllWithin(releases, Releases(first_minor, last_minor));
}

VersionLines FindVersionLines(const Evidence& evidence) {
  VersionLines all;
  for (const Observation& line : evidence.observations) {
    if (line.library == Library::kClientGo) all[line.process].push_back(&line);
  }
  for (auto& [process, lines] : all) {
    bool contradictory = false;
    lines = Narrow(lines, contradictory).lines;
    if (contradictory) lines.clear();
  }
  return all;
}

Identification Identify(const Election& election, const VersionLines& known) {
  Identification found;
  for (const Observation* line : election.lines) {
    if (found.library == Library::kUnknown &&
        line->library != Library::kUnknown) {
      found.library = line->library;
      found.library_line = line;
    }
    if (line->from_controller_runtime &&
        found.controller_runtime_line == nullptr) {
      found.controller_runtime_line = line;
    }
    if (line->kind == Kind::kVersion && found.lowest.empty() &&
        found.library == line->library) {
      found.lowest = found.highest = *line->value;
      found.version_lines = {line};
    }
  }
  if (found.library == Library::kUnknown &&
      found.controller_runtime_line != nullptr) {
    found.library = Library::kClientGo;
    found.library_line = found.controller_runtime_line;
  }
  if (found.library == Library::kClientGo)
    IdentifyClientGo(election, known, found);
  return found;
}

std::string LibraryName(Library library) {
  switch (library) {
    case Library::kUnknown:
      return "";
    case Library::kClientGo:
      return "client-go";
    case Library::kFabric8:
      return "fabric8";
    case Library::kLeaderForLife:
      return "operator-lib";
  }
  return "";
}

}  // namespace tenure::evidence
