// How the reports write JSON: keys keep their order, and times are in seconds.

#ifndef TENURE_TOOLS_REPORT_JSON_H_
#define TENURE_TOOLS_REPORT_JSON_H_

#include <string>

#include "nlohmann/json_fwd.hpp"
#include "sim/time.h"

template <>
struct nlohmann::adl_serializer<tenure::sim::Duration> {
  static void to_json(auto& json, tenure::sim::Duration value) {
    json = tenure::sim::Seconds(value);
  }
};

template <>
struct nlohmann::adl_serializer<tenure::sim::Time> {
  static void to_json(auto& json, tenure::sim::Time value) {
    json = tenure::sim::Seconds(value);
  }
};

namespace tenure::report {

using Json = nlohmann::ordered_json;

// On one line, and safe to print on a terminal.
std::string Dump(const Json& json);

}  // namespace tenure::report

#endif  // TENURE_TOOLS_REPORT_JSON_H_
