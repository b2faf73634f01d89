#include "model/runner/run_record.h"

#include <deque>
#include <memory>
#include <string_view>
#include <type_traits>
#include <utility>

#include "lib/os/check.h"

namespace tenure::model {
namespace {

struct Writer {
  template <typename T>
    requires std::is_trivially_copyable_v<T>
  void operator()(const T& value) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  template <typename Sequence>
  void operator()(const Sequence& sequence) {
    (*this)(sequence.size());
    for (const auto& element : sequence) (*this)(element);
  }

  std::string bytes;
};

struct Reader {
  template <typename T>
    requires std::is_trivially_copyable_v<T>
  void operator()(T& value) {
    TENURE_CHECK(bytes.size() >= sizeof value);
    bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
    bytes.remove_prefix(sizeof value);
  }
  template <typename Sequence>
  void operator()(Sequence& sequence) {
    size_t size = 0;
    (*this)(size);
    sequence.resize(size);
    for (auto& element : sequence) (*this)(element);
  }

  std::string_view bytes;
};

// What cannot be copied as it stands in an Outcome or an Event.
struct Loose {
  absl::StatusCode code = absl::StatusCode::kOk;
  std::string message;
  sim::supervisor::Trace trace;
  // Of the events that have one, in order.
  std::deque<std::string> texts;
};

// The one list of what travels, for both directions.
template <typename Archive>
void Transfer(Archive& archive, auto& outcome, auto& events, Loose& loose) {
  const auto each = [&](auto&... fields) { (archive(fields), ...); };
  each(loose.code, loose.message, loose.texts, loose.trace.steps,
       loose.trace.length, loose.trace.digest, events, outcome.history.end,
       outcome.coverage, outcome.ineffective_faults, outcome.requests,
       outcome.events, outcome.digest, outcome.identities, outcome.preempted,
       outcome.remarks, outcome.not_served, outcome.locks, outcome.last_lines,
       outcome.unready_service, outcome.judged_writes);
}

}  // namespace

std::string EncodeRun(const Outcome& outcome,
                      const std::vector<Event>& events) {
  Loose loose{outcome.status.code(), std::string(outcome.status.message())};
  if (outcome.trace) loose.trace = *outcome.trace;
  for (const Event& event : events) {
    if (event.text != nullptr) loose.texts.emplace_back(event.text);
  }
  Writer writer;
  Transfer(writer, outcome, events, loose);
  return std::move(writer.bytes);
}

Outcome DecodeRun(const std::string& bytes, EventLog& log) {
  Outcome outcome;
  Loose loose;
  Reader reader{bytes};
  Transfer(reader, outcome, log.events, loose);
  outcome.status = absl::Status(loose.code, loose.message);
  outcome.trace =
      std::make_shared<sim::supervisor::Trace>(std::move(loose.trace));
  log.texts = std::make_shared<std::deque<std::string>>(std::move(loose.texts));
  auto text = log.texts->begin();
  for (Event& event : log.events) {
    if (event.text != nullptr) event.text = (text++)->c_str();
  }
  return outcome;
}

}  // namespace tenure::model
