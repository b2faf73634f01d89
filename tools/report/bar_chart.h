#ifndef TENURE_TOOLS_REPORT_BAR_CHART_H_
#define TENURE_TOOLS_REPORT_BAR_CHART_H_

#include <string>
#include <vector>

namespace tenure::report {

struct Bar {
  double value = 0;
  std::string label;
  // Drawn as a whisker, if they differ.
  double low = 0;
  double high = 0;
};

// One figure.
struct BarPanel {
  std::string title;
  // One for each row.
  std::vector<Bar> bars;
  // Its scale reaches at least this far, so that panels can share one.
  double least_scale = 0;
};

// The panels stand side by side, with `notes` beneath them.
std::string SvgBars(const std::string& heading,
                    const std::vector<std::string>& rows,
                    const std::vector<BarPanel>& panels,
                    const std::string& notes);

}  // namespace tenure::report

#endif  // TENURE_TOOLS_REPORT_BAR_CHART_H_
