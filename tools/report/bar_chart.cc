#include "tools/report/bar_chart.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "tools/report/xml.h"

namespace tenure::report {
namespace {

constexpr int kMargin = 16;
constexpr int kTop = 66;
constexpr int kRow = 26;
constexpr int kPanel = 190;
// The rest of a panel is for the label.
constexpr int kLongestBar = 110;
constexpr int kLetter = 7;
constexpr int kNoteLine = 16;
constexpr int kLeastWidth = 760;

void AddPanel(pugi::xml_node svg, int left, const BarPanel& panel) {
  AddElement(svg, "text",
             {{"x", left}, {"y", kTop - 10}, {"font-weight", "bold"}},
             panel.title);
  double longest = std::max(1e-12, panel.least_scale);
  for (const Bar& bar : panel.bars) {
    longest = std::max({longest, bar.value, bar.high});
  }
  const auto length = [longest](double value) {
    return std::max(0.0, value) / longest * kLongestBar;
  };
  int top = kTop;
  for (const Bar& bar : panel.bars) {
    // This row was not measured.
    if (bar.label.empty()) {
      top += kRow;
      continue;
    }
    AddElement(svg, "rect",
               {{"x", left},
                {"y", top + 4},
                {"width", std::max(0.5, length(bar.value))},
                {"height", kRow - 8},
                {"fill", "#56b4e9"}});
    if (bar.low != bar.high) {
      AddElement(
          svg, "path",
          {{"d", absl::StrFormat("M%.1f %dH%.1f", left + length(bar.low),
                                 top + kRow / 2, left + length(bar.high))},
           {"stroke", "#000"}});
    }
    AddElement(svg, "text",
               {{"x", left + length(std::max(bar.value, bar.high)) + 5},
                {"y", top + 17}},
               bar.label);
    top += kRow;
  }
}

}  // namespace

std::string SvgBars(const std::string& heading,
                    const std::vector<std::string>& rows,
                    const std::vector<BarPanel>& panels,
                    const std::string& notes) {
  const std::vector<std::string> lines =
      absl::StrSplit(notes, '\n', absl::SkipEmpty());
  int left = 0;
  for (const std::string& row : rows) {
    left = std::max<int>(left,
                         kLetter * static_cast<int>(row.size()) + 2 * kMargin);
  }
  const int width = std::max<int>(left + kPanel * panels.size(), kLeastWidth);
  const int height = kTop + kRow * static_cast<int>(rows.size()) +
                     kNoteLine * static_cast<int>(lines.size()) + 2 * kMargin;
  pugi::xml_document document;
  const pugi::xml_node svg =
      AddElement(document, "svg",
                 {{"xmlns", "http://www.w3.org/2000/svg"},
                  {"viewBox", absl::StrCat("0 0 ", width, " ", height)},
                  {"font-family", "sans-serif"},
                  {"font-size", 13}});
  AddElement(svg, "rect",
             {{"width", "100%"}, {"height", "100%"}, {"fill", "#fff"}});
  AddElement(
      svg, "text",
      {{"x", kMargin}, {"y", 26}, {"font-size", 15}, {"font-weight", "bold"}},
      heading);
  int baseline = kTop + 17;
  for (const std::string& row : rows) {
    AddElement(svg, "text", {{"x", kMargin}, {"y", baseline}}, row);
    baseline += kRow;
  }
  for (const std::string& line : lines) {
    AddElement(
        svg, "text",
        {{"x", kMargin}, {"y", baseline}, {"font-size", 11}, {"fill", "#444"}},
        line);
    baseline += kNoteLine;
  }
  for (const BarPanel& panel : panels) {
    AddPanel(svg, left, panel);
    left += kPanel;
  }
  return Dump(document);
}

}  // namespace tenure::report
