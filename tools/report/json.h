// Builds JSON, keeping the library's heavy header out of the other files.

#ifndef TENURE_TOOLS_REPORT_JSON_H_
#define TENURE_TOOLS_REPORT_JSON_H_

#include <cstdint>
#include <memory>
#include <string>

#include "nlohmann/json_fwd.hpp"
#include "sim/time.h"

namespace tenure::report {

// Null by default. Durations and times become seconds. Keys keep their order.
class Json {
 public:
  Json();
  // NOLINTBEGIN(google-explicit-constructor): values convert, as in a literal.
  Json(bool value);
  Json(int value);
  Json(uint64_t value);
  Json(double value);
  Json(const char* value);
  Json(const std::string& value);
  Json(sim::Duration value);
  Json(sim::Time value);
  // NOLINTEND(google-explicit-constructor)
  Json(const Json& other);
  Json& operator=(const Json& other);
  ~Json();

  static Json Array();
  static Json Object();
  Json& Set(const std::string& key, const Json& value);
  Json& Add(const Json& value);

  // On one line.
  std::string Dump() const;

 private:
  std::unique_ptr<nlohmann::ordered_json> value_;
};

}  // namespace tenure::report

#endif  // TENURE_TOOLS_REPORT_JSON_H_
