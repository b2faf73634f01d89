#include "model/evidence/log_reader.h"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "model/evidence/audit_log.h"
#include "model/evidence/line_order.h"
#include "model/evidence/messages.h"
#include "re2/re2.h"

namespace tenure::evidence {
namespace {

// A longer line is read in pieces.
constexpr size_t kBufferBytes = size_t{1} << 20;
// The times of a file's first and last lines show its clock and its extent.
constexpr int64_t kSampledLines = 50;
constexpr char kNoBreakSpace[] = "\xC2\xA0";
constexpr size_t kMaxSources = 10'000;

// Without what a terminal or an editor adds.
std::string Plain(std::string_view line) {
  static const re2::LazyRE2 kColour = {R"((?:\x1b|\\u001b)\[[\d;]*m)",
                                       RE2::Latin1};
  std::string plain(absl::StripAsciiWhitespace(
      absl::StripPrefix({line.data(), line.size()}, "\xEF\xBB\xBF")));
  RE2::GlobalReplace(&plain, *kColour, "");
  absl::StrReplaceAll({{kNoBreakSpace, " "}}, &plain);
  return plain;
}

// Settles the times of one source.
struct Calendar {
  absl::Time ToUtc(const Stamp& stamp) const {
    absl::Time time = stamp.time;
    if (!stamp.has_year) time = NearestTo(time, reference);
    if (stamp.has_zone) return time;
    if (stamp.from_journal) time += from_journal;
    const absl::TimeZone::CivilInfo shown = absl::UTCTimeZone().At(time);
    return absl::FromCivil(shown.cs, zone) + shown.subsecond;
  }

  absl::Time reference;
  absl::Duration from_journal;
  absl::TimeZone zone;
};

}  // namespace

absl::Status LogReader::Read(const std::string& path, std::istream& input) {
  files_->push_back(path);
  sources_by_label_.clear();
  heading_.clear();
  line_ = 0;
  std::string buffer(kBufferBytes, '\0');
  size_t held = 0;
  bool in_long_line = false;
  // It fills the buffer until the input ends, so the last lines are all in it.
  for (bool more = true; more;) {
    input.read(&buffer[held],
               static_cast<std::streamsize>(kBufferBytes - held));
    if (input.bad()) {
      return absl::InvalidArgumentError(
          path +
          ": it cannot be read; if it is a folder, name the log files in it");
    }
    std::string_view text(buffer.data(), held + input.gcount());
    if (line_ == 0 && text.substr(0, 16).find('\0') != std::string::npos) {
      return absl::InvalidArgumentError(absl::StrCat(
          path,
          ":1: it is not UTF-8 text; if it is compressed or UTF-16, pipe "
          "it through zcat or iconv into `tenure explain -`"));
    }
    more = input.peek() != EOF;
    int64_t left = more ? INT64_MAX : std::ranges::count(text, '\n');
    while (!text.empty()) {
      const size_t end = text.find('\n');
      if (end == std::string::npos && more && text.size() < kBufferBytes) break;
      sample_next_ |= --left < kSampledLines || line_ < kSampledLines;
      // The pieces of a long line have one number.
      line_ += std::exchange(in_long_line, end == std::string::npos) ? 0 : 1;
      const std::string_view line = text.substr(0, end);
      if (sample_next_ || line.starts_with("==> ") || MayHaveMessage(line)) {
        for (const absl::string_view part :
             absl::StrSplit(absl::string_view(line.data(), line.size()), '\r',
                            absl::SkipEmpty())) {
          // With no line feeds, carriage returns are what ends the lines.
          if (in_long_line && part.data() != line.data()) ++line_;
          ReadLine({part.data(), part.size()});
        }
      }
      text.remove_prefix(end == std::string::npos ? text.size() : end + 1);
    }
    held = text.size();
    if (held > 0) std::memmove(buffer.data(), text.data(), held);
  }
  lines_ += line_;
  return absl::OkStatus();
}

void LogReader::ReadLine(std::string_view line) {
  static const re2::LazyRE2 kHeading = {R"(==> (\S{1,253}) <==)"};
  const bool sample = std::exchange(sample_next_, false);
  if (IsAuditEvent(line)) {
    const absl::StatusOr<std::optional<Observation>> event =
        ReadAuditEvent(line);
    if (!event.ok()) return Skip(damaged_);
    if (!*event) return;
    return Keep(SourceFor({(*event)->process, true}),
                {**event, {.time = (*event)->at}});
  }
  // Only an indented event has its request on a line of its own.
  if (Contains(line, "\"requestURI\": \"/apis/coordination") ||
      (line.starts_with("[{\"") && FindMessage(line))) {
    return Skip(damaged_);
  }
  if (line.starts_with("==> ") && RE2::FullMatch(line, *kHeading, &heading_)) {
    return;
  }
  if (!sample && !Contains(line, kNoBreakSpace) && !FindMessage(line)) return;
  const std::string plain = Plain(line);
  std::optional<Message> message = FindMessage(plain);
  Stamps stamps;
  Source* source =
      Sample(plain, message ? message->offset : plain.size(), stamps);
  if (!message) return;
  sample_next_ = true;
  Observation& seen = message->observation;
  if (seen.kind == Kind::kVersion && !stamps.own && source != nullptr) {
    // A stack trace has the time of the line that it follows.
    stamps.own = source->last;
  }
  if (!stamps.own) {
    if (seen.kind != Kind::kVersion && !seen.loose) Skip(timeless_);
    return;
  }
  if (seen.kind == Kind::kRestarted && source != nullptr) {
    // systemd speaks of the unit.
    const std::string& label = source->label.name;
    const auto unit = sources_by_label_.find(
        label.substr(0, label.find('/') + 1) + *seen.value);
    if (unit == sources_by_label_.end()) return;
    source = unit->second;
  }
  seen.pid = stamps.pid;
  seen.coarse = stamps.own->coarse;
  Keep(source, {std::move(seen), Completed(stamps)});
}

LogReader::Source* LogReader::Sample(std::string_view line, size_t offset,
                                     Stamps& stamps) {
  stamps = FindStamps(line, offset);
  Source* const source = SourceFor(FindLabel(line));
  if (source == nullptr || !stamps.own) return source;
  source->clock.Learn(stamps);
  source->last = Completed(stamps);
  if (!source->first) source->first = source->last;
  return source;
}

// Null past the limit.
LogReader::Source* LogReader::SourceFor(const Label& label) {
  const std::string& name = label.name.empty() ? heading_ : label.name;
  const std::string key =
      label.container.empty() ? name : name + " " + label.container;
  const auto found = sources_by_label_.find(key);
  if (found != sources_by_label_.end()) return found->second;
  if (sources_.size() == kMaxSources) return nullptr;
  sources_.push_back(
      {.file = files_->back(),
       .label = {name, label.global || name == heading_, label.container}});
  return sources_by_label_[key] = &sources_.back();
}

void LogReader::Keep(Source* source, StampedLine line) {
  if (source == nullptr || kept_ == kMaxObservations) return Skip(past_limit_);
  line.seen.file = source->file;
  line.seen.line = line_;
  FoldedLines& of_lock = source->locks[line.seen.lock];
  if (of_lock.Add(std::move(line))) ++kept_;
}

void LogReader::Skip(Skipped& skipped) {
  if (skipped.count++ == 0) {
    skipped.first = absl::StrCat(files_->back(), ":", line_);
  }
}

std::map<const LogReader::Source*, std::string> LogReader::ProcessNames()
    const {
  const auto stem = [](std::string_view path) {
    return std::filesystem::path(path).stem().string();
  };
  std::map<std::string, std::set<std::string_view>> files_of_stem;
  std::map<std::string, std::set<std::string>> containers_of_pod;
  for (const Source& source : sources_) {
    if (source.locks.empty()) continue;
    files_of_stem[stem(source.file)].insert(source.file);
    containers_of_pod[source.label.name].insert(source.label.container);
  }
  std::map<const Source*, std::string> names;
  for (const Source& source : sources_) {
    const Label& label = source.label;
    std::string name = files_of_stem[stem(source.file)].size() > 1
                           ? std::string(source.file)
                           : stem(source.file);
    if (!label.name.empty()) {
      name = label.global ? label.name : absl::StrCat(name, "/", label.name);
    }
    if (!label.container.empty() && containers_of_pod[label.name].size() > 1) {
      absl::StrAppend(&name, "/", label.container);
    }
    // fabric8 names the process in some of its lines.
    for (const auto& [lock, folded] : source.locks) {
      const std::string& identity = folded.lines().front().seen.process;
      if (label.name.empty() && !identity.empty()) name = identity;
    }
    names[&source] = name;
  }
  return names;
}

Evidence LogReader::Finish(const ClockHints& hints) {
  Evidence evidence{.lines = lines_, .files = files_};
  std::optional<absl::Time> dated;
  std::optional<absl::Time> undated;
  std::set<absl::Duration> zones;
  for (Source& source : sources_) {
    for (const auto& [lock, folded] : source.locks) {
      const Stamp& stamp = folded.lines().front().stamp;
      std::optional<absl::Time>& first = stamp.has_year ? dated : undated;
      if (!first) first = stamp.time;
    }
    if (!dated) dated = source.clock.dated();
    if (source.clock.to_utc()) zones.insert(*source.clock.to_utc());
  }
  const absl::Duration usual_zone =
      zones.size() == 1 ? *zones.begin() : absl::ZeroDuration();
  absl::Time reference = dated.value_or(hints.now);
  if (undated && hints.year) {
    reference = InYear(*undated, *hints.year);
  } else if (undated && !dated) {
    // A day's leeway is for the zone.
    reference = NearestTo(*undated, hints.now - absl::Hours(24 * 181));
    evidence.year_shown = false;
  }
  const std::map<const Source*, std::string> names = ProcessNames();
  for (Source& source : sources_) {
    if (source.locks.empty()) continue;
    Calendar calendar{
        .reference =
            hints.year ? reference : source.clock.dated().value_or(reference),
        .from_journal = source.clock.from_journal(),
        .zone = hints.zone.value_or(
            absl::FixedTimeZone(static_cast<int>(-absl::ToInt64Seconds(
                source.clock.to_utc().value_or(usual_zone)))))};
    const bool zone_known = hints.zone || source.clock.to_utc();
    Extent& extent = evidence.extents[names.at(&source)];
    for (const std::optional<Stamp>& stamp : {source.first, source.last}) {
      if (!stamp) continue;
      extent.first = std::min(extent.first, calendar.ToUtc(*stamp));
      extent.last = std::max(extent.last, calendar.ToUtc(*stamp));
    }
    for (auto& [lock, folded] : source.locks) {
      for (StampedLine& entry : folded.lines()) {
        evidence.zone_shown &= entry.stamp.has_zone || zone_known;
        entry.seen.at = calendar.ToUtc(entry.stamp);
        if (entry.seen.process.empty() || !source.label.name.empty()) {
          entry.seen.process = names.at(&source);
        }
        evidence.observations.push_back(std::move(entry.seen));
      }
    }
  }
  PutInOrder(evidence.observations);
  if (!evidence.year_shown) {
    evidence.notes.emplace_back(
        "The logs show no year, so the latest that fits is assumed; --year "
        "sets it.");
  }
  if (!evidence.zone_shown) {
    evidence.notes.push_back(
        absl::StrCat("Some times show no zone, so ",
                     zones.size() == 1 ? "that of the other logs" : "UTC",
                     " is assumed; --zone sets it."));
  }
  const auto note = [&](const Skipped& skipped, const std::string& why) {
    if (skipped.count == 0) return;
    evidence.incomplete = true;
    evidence.notes.push_back(absl::StrCat(
        skipped.first, ": ", why, " Lines left out: ", skipped.count, "."));
  };
  note(timeless_, "a line about an election has no time that Tenure can read.");
  note(damaged_,
       "a JSON record is damaged, cut short, or not alone on one line (`jq -c` "
       "puts each on its own line).");
  note(past_limit_,
       absl::StrCat("the limit of ", kMaxObservations,
                    " lines about elections, or of ", kMaxSources,
                    " processes, is reached; cut the logs to the incident."));
  return evidence;
}

}  // namespace tenure::evidence
