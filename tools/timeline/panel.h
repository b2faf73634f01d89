// What the page shows of one run, or of one set of logs.

#ifndef TENURE_TOOLS_TIMELINE_PANEL_H_
#define TENURE_TOOLS_TIMELINE_PANEL_H_

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "sim/time.h"
#include "tools/report/story.h"

namespace tenure::timeline {

// Something that the reader can point at.
struct Mark {
  sim::Time from;
  sim::Time to;
  // One of those in web/styles.js.
  std::string style;
  // What the reader is told. The page adds the row's name and the times.
  std::string text;
  // Written on the mark, if there is room.
  std::string label;
  // When the server handled a request, or when a Lease's record expires.
  std::optional<sim::Time> point;
};

struct Row {
  std::string name;
  std::vector<Mark> marks;
  // Tints behind the marks, for the faults and violations that concern the row.
  std::vector<Mark> shades;
};

// A stretch of time that decided one of the figures.
struct Episode {
  sim::Time from;
  sim::Time to;
  std::string title;
  std::string why;
  // The name of the row that it is about, if there is one.
  std::string row;
  bool is_violation = false;
  std::vector<report::StoryLine> events;
};

struct Panel {
  // Neighbours with the same scenario share a heading and a time axis.
  std::string scenario;
  std::string source;
  std::string description;

  std::string title;
  // Whether this is a model, a real program or a real log.
  std::string origin;
  std::string verdict;
  // What was run, and what is left out.
  std::vector<std::string> notes;
  // Reasons not to rely on the verdict.
  std::vector<std::string> warnings;
  // Names and values.
  std::vector<std::pair<std::string, std::string>> figures;
  sim::Time end;
  std::vector<Row> rows;
  std::vector<Episode> episodes;
};

// The most processes that a panel shows.
inline constexpr size_t kMaxProcesses = 40;

// Collects marks of which one at a time holds.
class Spans {
 public:
  // Ends the present mark where `next` starts, unless they say the same. One
  // with no style leaves a gap.
  void Change(Mark next);
  // Adds them all to `row`.
  void Close(sim::Time end, Row& row);

 private:
  Mark present_;
  std::vector<Mark> past_;
};

}  // namespace tenure::timeline

#endif  // TENURE_TOOLS_TIMELINE_PANEL_H_
