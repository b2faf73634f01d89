#include "model/evidence/log_reader.h"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <set>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "model/evidence/audit_log.h"
#include "model/evidence/messages.h"
#include "re2/re2.h"

namespace tenure::evidence {
namespace {

// A longer line is read in pieces.
constexpr size_t kBufferBytes = size_t{1} << 20;
// The times of a file's first and last lines show its clock and its extent.
constexpr int64_t kSampledLines = 50;
// Of each end of a run.
constexpr size_t kRunEnd = 64;
constexpr char kNoBreakSpace[] = "\xC2\xA0";
constexpr size_t kMaxSources = 10'000;

bool Repeats(const Observation& before, const Observation& next) {
  if (before.is_failed_request()) return next.is_failed_request();
  const bool routine =
      next.kind == Kind::kRenewed || next.kind == Kind::kHeldByOther ||
      next.kind == Kind::kWaitingForLife || next.kind == Kind::kAuditWrite ||
      next.kind == Kind::kAuditFailure || next.kind == Kind::kVersion;
  return routine && before.kind == next.kind && before.value == next.value &&
         before.lease_duration == next.lease_duration;
}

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

auto Identity(const Observation& seen) {
  return std::tie(seen.at, seen.process, seen.pid, seen.kind, seen.lock,
                  seen.message, seen.value, seen.caller_line, seen.exits);
}

// Where in a sequence of events a line belongs, if its time does not tell.
auto Order(const Observation& seen) {
  const bool is_stop =
      seen.kind == Kind::kStopped || seen.kind == Kind::kShutDown;
  // A program's logger may cut its time short, and the library's may not.
  const absl::Duration cut = !is_stop      ? absl::ZeroDuration()
                             : seen.coarse ? absl::Seconds(1)
                                           : absl::Milliseconds(1);
  // A term ends before the next is sought.
  const bool begins = seen.kind <= Kind::kHeldByOther;
  return std::tuple(seen.at + cut - std::min(cut, absl::Nanoseconds(1)), begins,
                    seen.kind, seen.file, seen.line);
}

// Excerpts that overlap give some lines twice.
void SortAndMerge(std::vector<Observation>& all) {
  std::ranges::stable_sort(all, {}, Identity);
  const auto repeats = std::ranges::unique(all, {}, Identity);
  all.erase(repeats.begin(), repeats.end());
  std::ranges::sort(all, {}, Order);
}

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
      return absl::InvalidArgumentError(path + ": it cannot be read");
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
      sample_next_ |= line_ < kSampledLines || --left < kSampledLines;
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
  if (!stamps.own)
    return seen.kind == Kind::kVersion ? void() : Skip(timeless_);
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
  const auto found = sources_by_label_.find(name);
  if (found != sources_by_label_.end()) return found->second;
  if (sources_.size() == kMaxSources) return nullptr;
  sources_.push_back({.file = files_->back(),
                      .label = {name, label.global || name == heading_}});
  return sources_by_label_[name] = &sources_.back();
}

void LogReader::Keep(Source* source, Entry entry) {
  if (source == nullptr || kept_ == kMaxObservations) return Skip(past_limit_);
  entry.seen.file = source->file;
  entry.seen.line = line_;
  Thread& thread = source->threads[entry.seen.lock];
  const Entry* before = !thread.tail.empty()   ? &thread.tail.back()
                        : !thread.kept.empty() ? &thread.kept.back()
                                               : nullptr;
  const absl::Duration gap =
      before == nullptr
          ? absl::ZeroDuration()
          : absl::AbsDuration(entry.stamp.time - before->stamp.time);
  // A gap in a steady run is news.
  const bool continues =
      before != nullptr && Repeats(before->seen, entry.seen) &&
      (thread.run_length < kRunEnd || gap <= 2 * thread.longest_gap);
  if (!continues) {
    std::ranges::move(thread.tail, std::back_inserter(thread.kept));
    thread = {.kept = std::move(thread.kept)};
  }
  ++kept_;
  if (++thread.run_length <= kRunEnd) {
    if (continues) thread.longest_gap = std::max(thread.longest_gap, gap);
    return thread.kept.push_back(std::move(entry));
  }
  thread.tail.push_back(std::move(entry));
  if (thread.tail.size() <= kRunEnd) return;
  thread.tail[1].seen.folded = thread.tail[0].seen.folded + 1;
  thread.tail.pop_front();
  --kept_;
}

void LogReader::Skip(Skipped& skipped) {
  if (skipped.count++ == 0) {
    skipped.first = absl::StrCat(files_->back(), ":", line_);
  }
}

std::string LogReader::ProcessName(const Source& source) const {
  if (source.label.global && !source.label.name.empty()) {
    return source.label.name;
  }
  const auto stem = [](std::string_view path) {
    return std::filesystem::path(path).stem().string();
  };
  const bool stem_is_shared =
      std::ranges::any_of(*files_, [&](const std::string& other) {
        return other != source.file && stem(other) == stem(source.file);
      });
  const std::string file =
      stem_is_shared ? std::string(source.file) : stem(source.file);
  return source.label.name.empty() ? file
                                   : absl::StrCat(file, "/", source.label.name);
}

Evidence LogReader::Finish(const ClockHints& hints) {
  Evidence evidence{.lines = lines_, .files = files_};
  std::optional<absl::Time> dated;
  std::optional<absl::Time> undated;
  std::set<absl::Duration> zones;
  for (Source& source : sources_) {
    for (auto& [lock, thread] : source.threads) {
      std::ranges::move(thread.tail, std::back_inserter(thread.kept));
      const Stamp& stamp = thread.kept.front().stamp;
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
  for (Source& source : sources_) {
    if (source.threads.empty()) continue;
    Calendar calendar{
        .reference =
            hints.year ? reference : source.clock.dated().value_or(reference),
        .from_journal = source.clock.from_journal(),
        .zone = hints.zone.value_or(
            absl::FixedTimeZone(static_cast<int>(-absl::ToInt64Seconds(
                source.clock.to_utc().value_or(usual_zone)))))};
    const bool zone_known = hints.zone || source.clock.to_utc();
    const std::string name = ProcessName(source);
    // fabric8 names the process in some of its lines.
    std::string identity;
    for (const auto& [lock, thread] : source.threads) {
      for (const Entry& entry : thread.kept) {
        if (source.label.name.empty() && identity.empty()) {
          identity = entry.seen.process;
        }
      }
    }
    Extent& extent = evidence.extents[identity.empty() ? name : identity];
    for (const std::optional<Stamp>& stamp : {source.first, source.last}) {
      if (!stamp) continue;
      extent.first = std::min(extent.first, calendar.ToUtc(*stamp));
      extent.last = std::max(extent.last, calendar.ToUtc(*stamp));
    }
    for (auto& [lock, thread] : source.threads) {
      for (Entry& entry : thread.kept) {
        evidence.zone_shown &= entry.stamp.has_zone || zone_known;
        entry.seen.at = calendar.ToUtc(entry.stamp);
        if (entry.seen.process.empty() || !source.label.name.empty()) {
          entry.seen.process = identity.empty() ? name : identity;
        }
        evidence.observations.push_back(std::move(entry.seen));
      }
    }
  }
  SortAndMerge(evidence.observations);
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
       "mends the last).");
  note(past_limit_,
       absl::StrCat("the limit of ", kMaxObservations,
                    " lines about elections, or of ", kMaxSources,
                    " processes, is reached; cut the logs to the incident."));
  return evidence;
}

}  // namespace tenure::evidence
