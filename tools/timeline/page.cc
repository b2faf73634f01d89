#include "tools/timeline/page.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "nlohmann/json.hpp"
#include "tools/report/json.h"
#include "tools/report/xml.h"
#include "tools/timeline/run_panel.h"
#include "tools/timeline/template.h"

namespace tenure::timeline {
namespace {

using report::Json;

constexpr size_t kMaxPanels = 200;
constexpr size_t kMaxBytes = size_t{32} << 20;

// web/data.js describes what these functions write. Marks are arrays, because
// there are so many.
Json MarksJson(const std::vector<Mark>& marks) {
  Json json = Json::array();
  for (const Mark& mark : marks) {
    json.push_back(
        Json::array({mark.from, mark.to, mark.style, mark.text, mark.label,
                     mark.point ? Json(*mark.point) : Json()}));
  }
  return json;
}

Json EpisodeJson(const Episode& episode) {
  Json events = Json::array();
  for (const report::StoryLine& line : episode.events) {
    events.push_back(Json::array({line.at, line.who, line.text}));
  }
  return Json{{"from", episode.from},   {"to", episode.to},
              {"title", episode.title}, {"why", episode.why},
              {"row", episode.row},     {"isViolation", episode.is_violation},
              {"events", events}};
}

Json PanelJson(const Panel& panel) {
  Json rows = Json::array();
  for (const Row& row : panel.rows) {
    Json& json = rows.emplace_back(Json{{"name", row.name}});
    json["marks"] = MarksJson(row.marks);
    json["shades"] = MarksJson(row.shades);
  }
  Json episodes = Json::array();
  for (const Episode& episode : panel.episodes) {
    episodes.push_back(EpisodeJson(episode));
  }
  return Json{{"scenario", panel.scenario},
              {"source", panel.source},
              {"description", panel.description},
              {"title", panel.title},
              {"origin", panel.origin},
              {"verdict", panel.verdict},
              {"notes", panel.notes},
              {"warnings", panel.warnings},
              {"figures", panel.figures},
              {"end", panel.end},
              {"episodes", episodes},
              {"rows", std::move(rows)}};
}

// With no "<" in it, nothing in the data can end its script element.
std::string ScriptText(const Json& json) {
  return absl::StrReplaceAll(report::Dump(json), {{"<", "\\u003c"}});
}

}  // namespace

bool Page::full() const {
  return panels_.size() >= kMaxPanels || bytes_ > kMaxBytes;
}

void Page::Add(const report::RunResult& run) {
  if (full()) {
    ++left_out_;
  } else {
    Add(RunPanel(run));
  }
}

void Page::Add(const Panel& panel) {
  if (panels_.empty()) title_ = panel.scenario;
  panels_.push_back(ScriptText(PanelJson(panel)));
  bytes_ += panels_.back().size();
}

std::string Page::LeftOut() const {
  if (left_out_ == 0) return "";
  return absl::StrCat("The timeline has room for only the first ",
                      panels_.size(), " of ", panels_.size() + left_out_,
                      " runs.");
}

std::string Page::Html() const {
  const std::string data =
      absl::StrCat(R"({"leftOut":)", ScriptText(LeftOut()), R"(,"panels":[)",
                   absl::StrJoin(panels_, ","), "]}");
  pugi::xml_document title;
  report::AddElement(title, "title", {}, title_ + " - Tenure timeline");
  return absl::StrReplaceAll(
      kTemplate, {{"@TITLE@", report::Dump(title)}, {"@DATA@", data}});
}

}  // namespace tenure::timeline
