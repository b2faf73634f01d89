#include "tools/report/survey.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <set>
#include <tuple>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "nlohmann/json.hpp"
#include "tools/report/bar_chart.h"
#include "tools/report/words.h"

namespace tenure::report {
namespace {

constexpr size_t kFindingsSpeltOut = 10;

std::string TextAt(const Json& object, const char* key) {
  return object.at(key).get<std::string>();
}
uint64_t CountAt(const Json& object, const char* key) {
  return object.at(key).get<uint64_t>();
}

double Share(uint64_t seeds, const Json& survey) {
  return static_cast<double>(seeds) /
         static_cast<double>(std::max<uint64_t>(CountAt(survey, "runs"), 1));
}

Bar ShareBar(uint64_t seeds, const Json& survey) {
  const double share = Share(seeds, survey);
  return {share, seeds == 0 ? "0" : absl::StrFormat("%.3g%%", 100 * share)};
}

std::vector<BarPanel> Panels(const std::vector<Json>& surveys) {
  std::vector<BarPanel> panels;
  const auto panel = [&](const std::string& title, const auto& bar) {
    panels.push_back({title});
    for (const Json& survey : surveys) {
      panels.back().bars.push_back(bar(survey));
    }
  };
  panel("FAILING",
        [](const Json& s) { return ShareBar(CountAt(s, "runs_failing"), s); });
  for (const model::ViolationKind kind : model::kViolationKinds) {
    const auto seeds = [kind](const Json& s) {
      return s.at("runs_with").value(Name(kind), uint64_t{0});
    };
    if (std::ranges::none_of(surveys, seeds)) continue;
    panel(Name(kind), [&](const Json& s) { return ShareBar(seeds(s), s); });
  }
  panel("LOSE A TERM", [](const Json& s) {
    return ShareBar(CountAt(s, "runs_with_loss"), s);
  });
  panel("LONGEST OVERLAP", [](const Json& s) {
    const double seconds = s.at("max_overlap_s").get<double>();
    return Bar{seconds, absl::StrFormat("%.1fs", seconds)};
  });
  return panels;
}

std::string Notes(const std::vector<Json>& surveys) {
  std::set<uint64_t> runs;
  for (const Json& survey : surveys) runs.insert(CountAt(survey, "runs"));
  std::string notes =
      Wrap(absl::StrCat(
               "Shares are of ", absl::StrJoin(runs, " or "),
               " seeds. Each seed draws harsh faults on purpose, so the shares "
               "compare fleets, but do not say how often yours will fail."),
           "");
  for (const Json& survey : surveys) {
    for (const Json& note : survey.at("notes")) {
      const std::string lines = Wrap(note.get<std::string>(), "");
      if (!absl::StrContains(notes, lines)) notes += lines;
    }
  }
  return notes;
}

std::string Needs(const Json& finding) {
  const auto kinds = finding.at("fault_kinds").get<std::vector<std::string>>();
  return absl::StrCat(
      kinds.empty() ? "no fault" : absl::StrJoin(kinds, " + "),
      finding.at("needs_release").get<bool>() ? ", release on" : "");
}

}  // namespace

void CompleteSurvey(Json& survey) {
  survey["found"] = CountAt(survey, "runs_failing") > 0;
  survey["shares"] = Json::object();
  for (const auto& [kind, seeds] : survey.at("runs_with").items()) {
    survey["shares"][kind] = Share(seeds.get<uint64_t>(), survey);
  }
  if (!survey.contains("findings")) return;
  const auto simplicity = [](const Json& finding) {
    const std::string scenario = TextAt(finding, "scenario");
    return std::tuple(CountAt(finding, "implausibility"), scenario.size(),
                      scenario);
  };
  std::map<std::pair<std::string, std::string>, Json> distinct;
  for (const Json& finding : survey.at("findings")) {
    const auto [known, is_new] = distinct.try_emplace(
        {TextAt(finding, "kind"), finding.at("fault_kinds").dump()}, finding);
    if (is_new) continue;
    const uint64_t seeds =
        CountAt(known->second, "seeds") + CountAt(finding, "seeds");
    if (simplicity(finding) < simplicity(known->second)) {
      known->second = finding;
    }
    known->second["seeds"] = seeds;
  }
  std::vector<Json> findings;
  for (auto& [key, finding] : distinct) {
    finding["share"] = Share(CountAt(finding, "seeds"), survey);
    findings.push_back(finding);
  }
  std::ranges::stable_sort(findings, {}, [](const Json& finding) {
    return std::pair(CountAt(finding, "implausibility"),
                     -finding.at("share").get<double>());
  });
  survey["findings"] = findings;
}

std::string SurveyTable(const std::vector<Json>& surveys) {
  const std::vector<BarPanel> panels = Panels(surveys);
  std::vector<std::vector<std::string>> rows = {{"FLEET"}};
  for (const BarPanel& panel : panels) rows[0].push_back(panel.title);
  rows[0].insert(rows[0].end(), {"RELEASE", "ON LOSS", "TIMEOUT", "TIMINGS"});
  for (size_t i = 0; i < surveys.size(); ++i) {
    rows.push_back({TextAt(surveys[i], "fleet")});
    for (const BarPanel& panel : panels) {
      rows.back().push_back(panel.bars[i].label);
    }
    for (const char* key :
         {"release", "on_loss", "request_timeout", "timings"}) {
      rows.back().push_back(TextAt(surveys[i].at("policy"), key));
    }
  }
  return Table(rows) + "\n" + Notes(surveys);
}

std::string SurveySvg(const std::vector<Json>& surveys) {
  std::vector<std::string> rows;
  rows.reserve(surveys.size());
  for (const Json& survey : surveys) rows.push_back(TextAt(survey, "fleet"));
  return SvgBars("Search of " + TextAt(surveys.front(), "name"), rows,
                 Panels(surveys), Notes(surveys));
}

std::string FindingsText(const Json& survey, bool verbose) {
  const Json& findings = survey.at("findings");
  const std::string fleet = Printable(TextAt(survey, "fleet"));
  if (findings.empty()) {
    return absl::StrCat("Nothing was found under ", fleet, ".\n");
  }
  std::vector<std::vector<std::string>> rows = {
      {"", "KIND", "NEEDS", "SHARE", "FOR EXAMPLE"}};
  std::string faults;
  for (const Json& finding : findings) {
    const size_t number = rows.size();
    rows.push_back({absl::StrCat(number), TextAt(finding, "kind"),
                    Needs(finding),
                    ShareBar(CountAt(finding, "seeds"), survey).label,
                    TextAt(finding, "summary")});
    if (number > kFindingsSpeltOut && !verbose) continue;
    absl::StrAppend(&faults, "\n", number, ". ",
                    Printable(TextAt(finding, "kind")), "\n");
    const std::string scenario = TextAt(finding, "scenario");
    for (const absl::string_view line : absl::StrSplit(scenario, '\n')) {
      if (absl::StartsWith(line, "fault ")) {
        absl::StrAppend(&faults, "   ", Printable(std::string(line)), "\n");
      }
    }
    faults += Wrap(TextAt(finding, "explanation"), "   ");
  }
  return absl::StrCat("Ways in which ", fleet,
                      " fails, the most plausible first:\n", Table(rows),
                      faults);
}

}  // namespace tenure::report
