// Reads a scenario message through its generated accessors, and blames each
// mistake on a line of the file. The first is kept in the document, so that a
// reader can go on to the end and look once.

#ifndef TENURE_MODEL_SCENARIO_FIELD_H_
#define TENURE_MODEL_SCENARIO_FIELD_H_

#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "google/protobuf/text_format.h"
#include "model/scenario/scenario.pb.h"
#include "sim/time.h"

namespace tenure::model {

struct Document {
  std::string path;
  // Empty for a message that was not parsed from text.
  google::protobuf::TextFormat::ParseInfoTree lines;
  absl::Status status;
};

// Where a field is written. One that is absent is at the start of its message.
class Location {
 public:
  explicit Location(Document& document)
      : document_(&document), lines_(&document.lines) {}

  explicit operator bool() const { return present_; }
  // It is written as `field: []`.
  bool is_empty_list() const { return written_ && !present_; }
  int line() const { return line_; }
  bool ok() const { return document_->status.ok(); }

  // Fail puts the field's name before the cause, and Refuse does not.
  void Fail(const std::string& cause) const { Refuse(name_ + ": " + cause); }
  void Refuse(const std::string& cause) const;
  std::string Warning(const std::string& text) const;

 protected:
  Location Find(const google::protobuf::Message& message, std::string name,
                int index) const;

 private:
  Document* document_;
  const google::protobuf::TextFormat::ParseInfoTree* lines_;
  std::string name_;
  int line_ = 1;
  bool present_ = true;
  bool written_ = false;
};

template <typename T>
class Field : public Location {
 public:
  Field(const Location& location, const T& value)
      : Location(location), value_(value) {}

  const T& operator*() const { return value_; }
  const T* operator->() const { return &value_; }

  Location Locate(const std::string& name) const {
    return Find(value_, name, 0);
  }

  // For TENURE_FIELD.
  template <typename Value>
  auto Member(const char* name, const Value& value) const {
    if constexpr (requires { value.Get(0); }) {
      std::vector<Field<typename Value::value_type>> fields;
      fields.reserve(value.size());
      for (int i = 0; i < value.size(); ++i) {
        fields.emplace_back(Find(value_, name, i), value.Get(i));
      }
      return fields;
    } else {
      return Field<Value>(Locate(name), value);
    }
  }

 private:
  std::conditional_t<std::is_scalar_v<T>, T, const T&> value_;
};

// A Field of the message in `parent`, or a vector of them if it is repeated.
#define TENURE_FIELD(parent, name) (parent).Member(#name, (parent)->name())

// Each leaves `value` alone if the field is absent.
void Read(const Field<std::string>& field, std::string& value);
void Read(const Field<std::string>& field, sim::Duration& value);
void Read(const Field<std::string>& field, sim::Range& value);
void ReadSigned(const Field<std::string>& field, sim::Duration& value);
// A Lease's duration, which may run to 68 years.
void ReadLeaseSeconds(const Field<std::string>& field, int32_t& seconds);

template <typename T, typename Value>
  requires std::is_scalar_v<T> && std::is_scalar_v<Value>
void Read(const Field<T>& field, Value& value) {
  if (field) value = static_cast<Value>(*field);
}

template <typename T>
void Read(const Field<T>& field, T& value, T min, T max) {
  if (field && !(*field >= min && *field <= max)) {
    return field.Fail(
        absl::StrCat("must be from ", min, " to ", max, ", not ", *field));
  }
  Read(field, value);
}

template <typename T, typename Value, typename... Limits>
void Read(const Field<T>& field, std::optional<Value>& value,
          Limits... limits) {
  if (field) Read(field, value.emplace(), limits...);
}

}  // namespace tenure::model

#endif  // TENURE_MODEL_SCENARIO_FIELD_H_
