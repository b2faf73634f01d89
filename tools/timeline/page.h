#ifndef TENURE_TOOLS_TIMELINE_PAGE_H_
#define TENURE_TOOLS_TIMELINE_PAGE_H_

#include <cstddef>
#include <string>
#include <vector>

#include "tools/report/run_result.h"
#include "tools/timeline/panel.h"

namespace tenure::timeline {

// One HTML file that needs no network, with a panel for each run. It keeps only
// what it draws of each, so their logs can be let go.
class Page {
 public:
  // It has as many panels, or as many bytes, as a browser copes with.
  bool full() const;
  bool empty() const { return panels_.empty(); }

  // Needs the log, unless the page is full: then the run is only counted.
  void Add(const report::RunResult& run);
  // Adds it even to a full page.
  void Add(const Panel& panel);
  // A sentence, or "" if every run is on the page.
  std::string LeftOut() const;
  std::string Html() const;

 private:
  std::string title_;
  // As JSON.
  std::vector<std::string> panels_;
  size_t bytes_ = 0;
  size_t left_out_ = 0;
};

}  // namespace tenure::timeline

#endif  // TENURE_TOOLS_TIMELINE_PAGE_H_
