#include "model/scenario/field.h"

#include <limits>

#include "absl/strings/match.h"
#include "absl/time/time.h"
#include "lib/os/check.h"
#include "lib/os/printable.h"
#include "model/scenario/scenario.h"

namespace tenure::model {
namespace {

template <typename T>
void Take(const Location& field, const absl::StatusOr<T>& parsed, T& value) {
  if (!parsed.ok()) return field.Fail(std::string(parsed.status().message()));
  value = *parsed;
}

}  // namespace

void Location::Refuse(const std::string& cause) const {
  document_->status.Update(ErrorAt(document_->path, line_, cause));
}

std::string Location::Warning(const std::string& text) const {
  return absl::StrCat(document_->path, ":", line_, ": warning: ", name_, ": ",
                      text);
}

Location Location::Find(const google::protobuf::Message& message,
                        std::string name, int index) const {
  // The accessor of the field `for` is for_().
  if (name.ends_with('_')) name.pop_back();
  const auto* field = message.GetDescriptor()->FindFieldByName(name);
  TENURE_CHECK(field != nullptr);
  const auto& reflection = *message.GetReflection();
  Location found = *this;
  found.name_ = std::move(name);
  found.present_ = field->is_repeated()
                       ? reflection.FieldSize(message, field) > index
                       : reflection.HasField(message, field);
  if (lines_ == nullptr) return found;
  if (!field->is_repeated()) index = -1;
  const int line = lines_->GetLocation(field, index).line;
  found.written_ = line >= 0;
  if (found.written_) found.line_ = line + 1;
  found.lines_ = lines_->GetTreeForNested(field, index);
  return found;
}

void Read(const Field<std::string>& field, std::string& value) {
  if (!os::IsUtf8(*field) || absl::StrContains(*field, '\0')) {
    return field.Fail(
        "has a backslash escape that gives a zero byte or invalid UTF-8");
  }
  if (field) value = *field;
}

void Read(const Field<std::string>& field, sim::Duration& value) {
  if (field) Take(field, sim::ParseDuration(*field), value);
}

void Read(const Field<std::string>& field, sim::Range& value) {
  if (field) Take(field, sim::ParseRange(*field), value);
}

void ReadSigned(const Field<std::string>& field, sim::Duration& value) {
  if (field) Take(field, sim::ParseSignedDuration(*field), value);
}

void ReadLeaseSeconds(const Field<std::string>& field, int32_t& seconds) {
  absl::Duration duration;
  // The usual reader explains a mistake, but stops at one year.
  if (Duration ignored; !absl::ParseDuration(*field, &duration)) {
    return Read(field, ignored);
  }
  if (duration < absl::Seconds(1) ||
      duration > absl::Seconds(std::numeric_limits<int32_t>::max()) ||
      duration != absl::Trunc(duration, absl::Seconds(1))) {
    return field.Fail(
        "a Lease holds a whole number of seconds, from 1 to 2147483647");
  }
  seconds = static_cast<int32_t>(absl::ToInt64Seconds(duration));
}

}  // namespace tenure::model
