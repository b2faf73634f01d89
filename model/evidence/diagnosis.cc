#include "model/evidence/diagnosis.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"

namespace tenure::evidence {
namespace {

const Observation* LimiterDecoy(const Election& election) {
  for (const Episode& episode : election.episodes) {
    const Observation* telling = TellingFailure(episode);
    if (telling != nullptr && telling->from_limiter()) continue;
    const auto decoy =
        std::ranges::find_if(episode.failures, &Observation::from_limiter);
    if (decoy != episode.failures.end()) return *decoy;
  }
  return nullptr;
}

std::vector<std::string> Notes(const Diagnosis& diagnosis) {
  const Election& election = diagnosis.election;
  std::vector<std::string> notes;
  if (const Observation* decoy = LimiterDecoy(election)) {
    notes.push_back(Place(*decoy) +
                    " names the rate limiter only because that is the first "
                    "to notice a deadline that has passed.");
  }
  if (election.contradiction != nullptr) {
    notes.push_back(Place(*election.contradiction) +
                    " cannot follow the lines before it in one process. Lines "
                    "are missing, or several processes share this log: give "
                    "each a file, or use `kubectl logs --prefix`. Tenure "
                    "therefore does not say whether leaders overlapped.");
  }
  if (election.zones_differ) {
    notes.emplace_back(
        "A change of leader seems to take so long that the logs may be in "
        "different zones. Only changes that took under ten minutes are judged. "
        "`kubectl logs --timestamps` shows each log's zone. If you know that "
        "all are in one, name it with --zone.");
  }
  if (diagnosis.library.line_numbers_ignored) {
    notes.emplace_back(
        "Some source line numbers in the logs match no release of client-go, "
        "as happens with a fork or a logging adapter. For those lines, the "
        "version is inferred from the wording alone.");
  }
  if (diagnosis.library.mixed_versions) {
    notes.emplace_back(
        "The processes are on different versions, and the range covers them "
        "all.");
  }
  if (std::ranges::any_of(election.terms, [](const Term& term) {
        return term.last_renewal != nullptr && term.last_renewal->is_audit() &&
               !term.last_renewal->value;
      })) {
    notes.emplace_back(
        "At the Metadata level the audit log does not show the holder. Clients "
        "are told apart by pod or address, and a release looks like a "
        "renewal.");
  }
  if (election.closest &&
      (election.terms[election.closest->from].end->coarse ||
       election.terms[election.closest->to].start->coarse)) {
    notes.emplace_back(
        "Times are to the second, so the overlap may be 1s out.");
  }
  return notes;
}

}  // namespace

std::vector<Diagnosis> Diagnose(const Evidence& evidence) {
  std::vector<Diagnosis> all;
  const VersionLines versions = FindVersionLines(evidence);
  for (Election& election : FindElections(evidence)) {
    Diagnosis& each = all.emplace_back(Diagnosis{std::move(election)});
    each.library = Identify(each.election, versions);
    each.settings = ReadSettings(evidence, each.election, each.library);
    each.causes =
        FindCauses(evidence, each.election, each.library, each.settings);
    each.notes = Notes(each);
  }
  return all;
}

std::string Place(const Observation& line) {
  return absl::StrCat(std::string(line.file), ":", line.line);
}

}  // namespace tenure::evidence
