// Streams logs, and keeps what they say about elections.

#ifndef TENURE_MODEL_EVIDENCE_LOG_READER_H_
#define TENURE_MODEL_EVIDENCE_LOG_READER_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <istream>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "model/evidence/folded_lines.h"
#include "model/evidence/line_prefix.h"
#include "model/evidence/log_clock.h"
#include "model/evidence/observation.h"

namespace tenure::evidence {

// After repeats have been folded.
inline constexpr size_t kMaxObservations = 100'000;

// For times that the logs leave open.
struct ClockHints {
  std::optional<int> year;
  std::optional<absl::TimeZone> zone;
  // With no year at all, the logs are taken to be from the year up to this.
  absl::Time now;
};

// From a process's first line to its last, whatever they are about.
struct Extent {
  absl::Time first = absl::InfiniteFuture();
  absl::Time last = absl::InfinitePast();
};

struct Evidence {
  // Of a process with no line of its own: one that begins after every time, and
  // ends before it.
  Extent ExtentOf(const std::string& process) const {
    const auto found = extents.find(process);
    return found == extents.end() ? Extent() : found->second;
  }

  // In order of time.
  std::vector<Observation> observations;
  std::map<std::string, Extent> extents;
  int64_t lines = 0;
  bool year_shown = true;
  bool zone_shown = true;
  // Lines about elections were left out, so an absence shows nothing.
  bool incomplete = false;
  // What the reader left out or assumed, as sentences.
  std::vector<std::string> notes;
  // Observation::file points into these.
  std::shared_ptr<const std::deque<std::string>> files;
};

class LogReader {
 public:
  absl::Status Read(const std::string& path, std::istream& input);
  // Call it once, after the last Read.
  Evidence Finish(const ClockHints& hints);

 private:
  // The lines of one file that have one label.
  struct Source {
    std::string_view file;
    Label label;
    LogClock clock;
    std::optional<Stamp> first;
    std::optional<Stamp> last;
    std::map<std::string, FoldedLines> locks;
  };

  // Lines of one sort that could not be used.
  struct Skipped {
    int64_t count = 0;
    std::string first;
  };

  void ReadLine(std::string_view line);
  // `offset` is where its message begins.
  Source* Sample(std::string_view line, size_t offset, Stamps& stamps);
  Source* SourceFor(const Label& label);
  void Keep(Source* source, StampedLine line);
  void Skip(Skipped& skipped);
  std::map<const Source*, std::string> ProcessNames() const;

  std::shared_ptr<std::deque<std::string>> files_ =
      std::make_shared<std::deque<std::string>>();
  std::deque<Source> sources_;
  size_t kept_ = 0;
  int64_t lines_ = 0;
  Skipped timeless_;
  Skipped damaged_;
  Skipped past_limit_;

  // Of the file that is being read.
  std::map<std::string, Source*> sources_by_label_;
  int64_t line_ = 0;
  // The next line is looked at for its time, as a neighbour of a message.
  bool sample_next_ = false;
  // What `tail` puts before the lines of each file.
  std::string heading_;
};

}  // namespace tenure::evidence

#endif  // TENURE_MODEL_EVIDENCE_LOG_READER_H_
