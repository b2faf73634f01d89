#include "tools/report/json.h"

#include <cstdint>
#include <memory>
#include <string>

#include "absl/strings/escaping.h"
#include "nlohmann/json.hpp"
#include "sim/printable.h"

namespace tenure::report {

using Value = nlohmann::ordered_json;

Json::Json() : value_(std::make_unique<Value>()) {}
Json::Json(bool value) : Json() { *value_ = value; }
Json::Json(int value) : Json() { *value_ = value; }
Json::Json(uint64_t value) : Json() { *value_ = value; }
Json::Json(double value) : Json() { *value_ = value; }
Json::Json(const char* value) : Json() { *value_ = value; }
Json::Json(const std::string& value) : Json() { *value_ = value; }
Json::Json(sim::Duration value) : Json(sim::Seconds(value)) {}
Json::Json(sim::Time value) : Json(sim::Seconds(value)) {}
Json::Json(const Json& other) : Json() { *value_ = *other.value_; }
Json::~Json() = default;

Json& Json::operator=(const Json& other) {
  if (this != &other) *value_ = *other.value_;
  return *this;
}

Json Json::Array() {
  Json array;
  *array.value_ = Value::array();
  return array;
}

Json Json::Object() {
  Json object;
  *object.value_ = Value::object();
  return object;
}

Json& Json::Set(const std::string& key, const Json& value) {
  (*value_)[key] = *value.value_;
  return *this;
}

Json& Json::Add(const Json& value) {
  value_->push_back(*value.value_);
  return *this;
}

std::string Json::Dump() const {
  // The library leaves U+007F to U+009F as they are, for a terminal to obey.
  return sim::ReplaceControls(
      value_->dump(-1, ' ', false, Value::error_handler_t::replace),
      [](const std::string& control) {
        return "\\u00" +
               absl::BytesToHexString(control.substr(control.size() - 1));
      });
}

}  // namespace tenure::report
