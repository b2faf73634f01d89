#ifndef TENURE_TOOLS_REPORT_TIMELINE_H_
#define TENURE_TOOLS_REPORT_TIMELINE_H_

#include <cstddef>
#include <string>
#include <vector>

#include "tools/report/json.h"
#include "tools/report/run_result.h"

namespace tenure::report {

// One page that needs no network, with runs one above the other on one time
// axis. It keeps only what it draws of each, so their logs can be let go.
class TimelinePage {
 public:
  // It has as many runs, or as many bytes, as a browser copes with.
  bool full() const;
  bool empty() const { return runs_.empty(); }

  // Needs the log, unless the page is full: then the run is only counted.
  void Add(const RunResult& run);
  // For what is not a run. timeline.js describes the keys.
  void AddPanel(const Json& panel);
  // A sentence, or "" if every run is on the page.
  std::string LeftOut() const;
  std::string Html() const;

 private:
  std::string title_;
  // As JSON.
  std::vector<std::string> runs_;
  size_t bytes_ = 0;
  size_t left_out_ = 0;
};

}  // namespace tenure::report

#endif  // TENURE_TOOLS_REPORT_TIMELINE_H_
