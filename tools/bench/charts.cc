#include "tools/bench/charts.h"

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "tools/report/junit.h"
#include "tools/report/policy.h"
#include "tools/report/words.h"

namespace tenure::cli {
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
  for (const auto& [title, play, report] : columns) {
    if (report.failover.empty()) continue;
    low = std::min(low, report.failover.min());
    high = std::max(high, report.failover.max());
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
  for (const auto& [title, play, report] : columns) {
    rows[0].push_back(title);
  }
  for (int64_t bin = 0; bin < bins.count; ++bin) {
    const Duration from = bins.low + bin * bins.width;
    rows.push_back({absl::StrCat(report::Secs(from), " to ",
                                 report::Secs(from + bins.width))});
    for (const auto& [title, play, report] : columns) {
      rows.back().push_back(Bar(bins.Share(report, bin)));
    }
  }
  rows.push_back({"no successor"});
  for (const auto& [title, play, report] : columns) {
    rows.back().push_back(
        Bar(static_cast<double>(report.runs_without_successor) /
            static_cast<double>(report.runs)));
  }
  return report::Table(rows);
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
  for (const auto& [title, play, report] : columns) {
    for (int64_t bin = 0; bin < bins.count; ++bin) {
      tallest = std::max(tallest, bins.Share(report, bin));
    }
  }
  std::string svg = absl::StrFormat(
      "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 760 %.0f\" "
      "font-family=\"sans-serif\" font-size=\"13\">\n"
      "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n<text x=\"16\" "
      "y=\"26\" font-size=\"15\" font-weight=\"bold\">%s</text>\n",
      bottom + 46, report::EscapeMarkup(heading));
  for (int64_t bin = 0; bin <= bins.count && bins.count > 0; ++bin) {
    const Duration at = bins.low + bin * bins.width;
    if (at / bins.width % (bins.count > 12 ? 5 : 1) != 0) continue;
    const double x = kLeft + bar * static_cast<double>(bin);
    absl::StrAppendFormat(
        &svg,
        "<path d=\"M%.1f %.0fV%.0f\" stroke=\"#ddd\"/><text x=\"%.1f\" "
        "y=\"%.0f\" text-anchor=\"middle\">%s</text>\n",
        x, kTop, bottom + 4, x, bottom + 18, report::Secs(at));
  }
  for (size_t lane = 0; lane < columns.size(); ++lane) {
    const FailoverReport& report = columns[lane].report;
    const double base = kTop + kLane * static_cast<double>(lane + 1);
    std::string note =
        report.failover.empty()
            ? ""
            : absl::StrFormat("median %.2fs, worst %.2fs",
                              sim::Seconds(report.failover.Percentile(50)),
                              sim::Seconds(report.failover.max()));
    absl::StrAppendFormat(
        &svg,
        "<text x=\"16\" y=\"%.0f\" font-weight=\"bold\">%s</text><text "
        "x=\"16\" y=\"%.0f\" font-size=\"11\" fill=\"#444\">%s</text>\n",
        base - 54, report::EscapeMarkup(columns[lane].title), base - 23, note);
    const model::Play& play = columns[lane].play;
    const report::Policy policy = report::PolicyOf(play.scenario);
    absl::StrAppendFormat(
        &svg,
        "<text x=\"16\" y=\"%.0f\" font-size=\"11\" fill=\"#444\">release %s, "
        "on loss %s%s<title>%s</title></text>\n",
        base - 38, policy.release, policy.on_loss,
        play.changed.empty() ? "" : " (changed)",
        report::EscapeMarkup(report::ChangedText(play)));
    if (report.runs_without_successor > 0) {
      absl::StrAppendFormat(&svg,
                            "<text x=\"16\" y=\"%.0f\" font-size=\"11\" "
                            "fill=\"#444\">%d runs with no successor</text>\n",
                            base - 8, report.runs_without_successor);
    }
    absl::StrAppendFormat(&svg, "<path fill=\"%s\" d=\"",
                          kColours[lane % std::size(kColours)]);
    for (int64_t bin = 0; bin < bins.count; ++bin) {
      const double share = bins.Share(report, bin);
      if (share == 0) continue;
      const double height = std::max(1.0, share / tallest * (kLane - 10));
      absl::StrAppendFormat(&svg, "M%.1f %.0fv-%.1fh%.1fv%.1fz",
                            kLeft + bar * static_cast<double>(bin), base,
                            height, bar - 1, height);
    }
    absl::StrAppendFormat(&svg,
                          "\"/>\n<path d=\"M%.0f %.0fh%.0f\" stroke=\"#888\" "
                          "stroke-width=\"0.5\"/>\n",
                          kLeft, base, kPlotWidth);
  }
  absl::StrAppendFormat(&svg,
                        "<text x=\"%.0f\" y=\"%.0f\" text-anchor=\"middle\" "
                        "fill=\"#444\">time from the fault to the next leader; "
                        "height is the share of runs</text>\n</svg>\n",
                        kLeft + kPlotWidth / 2, bottom + 38);
  return svg;
}

}  // namespace tenure::cli
