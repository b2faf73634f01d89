#include "tools/report/charts.h"

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "tools/report/policy.h"
#include "tools/report/unchecked.h"
#include "tools/report/words.h"
#include "tools/report/xml.h"

namespace tenure::report {
namespace {

using model::FailoverReport;

struct Bins {
  Duration low{0};
  Duration width{0};
  int64_t count = 0;

  double Share(const FailoverReport& report, int64_t bin) const {
    return static_cast<double>(report.failover.CountIn(
               low + bin * width, low + (bin + 1) * width)) /
           static_cast<double>(report.runs);
  }
};

// At most `most` bins, whose width is 1, 2 or 5 times a power of ten.
Bins ChooseBins(const std::vector<Column>& columns, int64_t most) {
  Duration low = Duration::max();
  Duration high{0};
  for (const Column& column : columns) {
    if (column.report.failover.empty()) continue;
    low = std::min(low, column.report.failover.min());
    high = std::max(high, column.report.failover.max());
  }
  if (low > high) return {};
  for (Duration scale = std::chrono::milliseconds(1);; scale *= 10) {
    for (const int step : {1, 2, 5}) {
      const Duration width = scale * step;
      const int64_t count = high / width - low / width + 1;
      if (count <= most) return {low / width * width, width, count};
    }
  }
}

std::string Bar(double share) {
  constexpr int kFullWidth = 30;
  if (share == 0) return "";
  const int length = std::max(1, static_cast<int>(share * kFullWidth));
  return absl::StrFormat(
      "%s %s", std::string(length, '#'),
      share < 0.001 ? "<0.1%" : absl::StrFormat("%.1f%%", share * 100));
}

}  // namespace

std::string TerminalHistogram(const std::vector<Column>& columns) {
  const Bins bins = ChooseBins(columns, 16);
  std::vector<std::vector<std::string>> rows = {{"FAILOVER"}};
  for (const Column& column : columns) {
    rows[0].push_back(column.title);
  }
  for (int64_t bin = 0; bin < bins.count; ++bin) {
    const Duration from = bins.low + bin * bins.width;
    rows.push_back({absl::StrCat(sim::FormatSeconds(from), " to ",
                                 sim::FormatSeconds(from + bins.width))});
    for (const Column& column : columns) {
      rows.back().push_back(Bar(bins.Share(column.report, bin)));
    }
  }
  rows.push_back({"no successor"});
  for (const Column& column : columns) {
    rows.back().push_back(
        Bar(static_cast<double>(column.report.runs_without_successor) /
            static_cast<double>(column.report.runs)));
  }
  return Table(rows);
}

std::string SvgHistogram(const std::string& heading,
                         const std::vector<Column>& columns) {
  constexpr double kLeft = 200;
  constexpr double kPlotWidth = 530;
  constexpr double kTop = 44;
  constexpr double kLane = 84;
  // Okabe and Ito's palette, which survives colour blindness.
  constexpr const char* kColours[] = {"#0072b2", "#d55e00", "#009e73",
                                      "#cc79a7"};
  const Bins bins = ChooseBins(columns, 60);
  const double bottom = kTop + kLane * static_cast<double>(columns.size());
  const double bar =
      kPlotWidth / static_cast<double>(std::max<int64_t>(bins.count, 1));
  double tallest = 1e-9;
  for (const Column& column : columns) {
    for (int64_t bin = 0; bin < bins.count; ++bin) {
      tallest = std::max(tallest, bins.Share(column.report, bin));
    }
  }
  pugi::xml_document document;
  const pugi::xml_node svg =
      AddElement(document, "svg",
                 {{"xmlns", "http://www.w3.org/2000/svg"},
                  {"viewBox", absl::StrCat("0 0 760 ", bottom + 46)},
                  {"font-family", "sans-serif"},
                  {"font-size", 13}});
  AddElement(svg, "rect",
             {{"width", "100%"}, {"height", "100%"}, {"fill", "#fff"}});
  AddElement(svg, "text",
             {{"x", 16}, {"y", 26}, {"font-size", 15}, {"font-weight", "bold"}},
             heading);
  for (int64_t bin = 0; bin <= bins.count && bins.count > 0; ++bin) {
    const Duration at = bins.low + bin * bins.width;
    if (at / bins.width % (bins.count > 12 ? 5 : 1) != 0) continue;
    const double x = kLeft + bar * static_cast<double>(bin);
    AddElement(svg, "path",
               {{"d", absl::StrCat("M", x, " ", kTop, "V", bottom + 4)},
                {"stroke", "#ddd"}});
    AddElement(svg, "text",
               {{"x", x}, {"y", bottom + 18}, {"text-anchor", "middle"}},
               sim::FormatSeconds(at));
  }
  for (size_t lane = 0; lane < columns.size(); ++lane) {
    const std::string& title = columns[lane].title;
    const model::FailoverReport& report = columns[lane].report;
    const double base = kTop + kLane * static_cast<double>(lane + 1);
    const auto add_note = [&](double above_base, const std::string& text) {
      return AddElement(svg, "text",
                        {{"x", 16},
                         {"y", base - above_base},
                         {"font-size", 11},
                         {"fill", "#444"}},
                        text);
    };
    AddElement(svg, "text",
               {{"x", 16}, {"y", base - 54}, {"font-weight", "bold"}}, title);
    if (!UncheckedModels(columns[lane].test_case.scenario.candidates,
                         columns[lane].programs)
             .empty()) {
      add_note(68, kUncheckedMark);
    }
    const Policy policy =
        PolicyOf(columns[lane].test_case.scenario, columns[lane].programs);
    const pugi::xml_node settings = add_note(
        38, absl::StrCat(
                "release ", policy.release, ", on loss ", policy.on_loss,
                columns[lane].test_case.changed.empty() ? "" : " (changed)"));
    AddElement(settings, "title", {}, ChangedText(columns[lane].test_case));
    if (!report.failover.empty()) {
      add_note(23, absl::StrFormat("median %.2fs, worst %.2fs",
                                   sim::Seconds(report.failover.Percentile(50)),
                                   sim::Seconds(report.failover.max())));
    }
    if (report.runs_without_successor > 0) {
      add_note(8, absl::StrCat(report.runs_without_successor,
                               " runs with no successor"));
    }
    std::string bars;
    for (int64_t bin = 0; bin < bins.count; ++bin) {
      const double share = bins.Share(report, bin);
      if (share == 0) continue;
      const double height = std::max(1.0, share / tallest * (kLane - 10));
      absl::StrAppendFormat(&bars, "M%.1f %.0fv-%.1fh%.1fv%.1fz",
                            kLeft + bar * static_cast<double>(bin), base,
                            height, bar - 1, height);
    }
    AddElement(svg, "path",
               {{"fill", kColours[lane % std::size(kColours)]}, {"d", bars}});
    AddElement(svg, "path",
               {{"d", absl::StrCat("M", kLeft, " ", base, "h", kPlotWidth)},
                {"stroke", "#888"},
                {"stroke-width", 0.5}});
  }
  AddElement(
      svg, "text",
      {{"x", kLeft + kPlotWidth / 2},
       {"y", bottom + 38},
       {"text-anchor", "middle"},
       {"fill", "#444"}},
      "time from the fault to the next leader; height is the share of runs");
  return Dump(document);
}

}  // namespace tenure::report
