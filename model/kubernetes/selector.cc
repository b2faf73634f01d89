#include "model/kubernetes/selector.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "lib/kube/json.h"
#include "lib/os/status_macros.h"
#include "re2/re2.h"

namespace tenure::model {

absl::StatusOr<Selector> Selector::Parse(const std::string& labels,
                                         const std::string& fields) {
  Selector selector;
  TENURE_RETURN_IF_ERROR(selector.AddLabels(labels));
  TENURE_RETURN_IF_ERROR(selector.AddFields(fields));
  return selector;
}

absl::Status Selector::AddLabels(const std::string& text) {
  static const LazyRE2 kRequirement = {
      R"(\s*(!?)\s*([\w./-]+))"
      R"((?:\s*(==?|!=)\s*([\w.-]*)|\s+(in|notin)\s*\(([\w\s.,-]*)\))?)"
      R"(\s*(?:,|$))"};
  re2::StringPiece rest(text);
  while (!rest.empty()) {
    std::string bang;
    std::string key;
    std::string equality;
    std::string value;
    std::string membership;
    std::string list;
    if (!RE2::Consume(&rest, *kRequirement, &bang, &key, &equality, &value,
                      &membership, &list) ||
        (!bang.empty() && !(equality + membership).empty())) {
      return absl::InvalidArgumentError("cannot read the label selector");
    }
    Requirement requirement{
        .path = {"metadata", "labels", key},
        .negated = bang == "!" || equality == "!=" || membership == "notin"};
    if (!(equality + membership).empty()) {
      for (const absl::string_view each : absl::StrSplit(value + list, ',')) {
        requirement.values.emplace(absl::StripAsciiWhitespace(each));
      }
    }
    requirements_.push_back(requirement);
  }
  return absl::OkStatus();
}

absl::Status Selector::AddFields(const std::string& text) {
  static const LazyRE2 kRequirement = {R"(([\w.]+)(==?|!=)(.*))"};
  const std::vector<std::string> terms =
      absl::StrSplit(text, ',', absl::SkipEmpty());
  for (const std::string& term : terms) {
    std::string path;
    std::string equality;
    std::string value;
    if (!RE2::FullMatch(term, *kRequirement, &path, &equality, &value)) {
      return absl::InvalidArgumentError("cannot read the field selector");
    }
    requirements_.push_back({.path = absl::StrSplit(path, '.'),
                             .values = {value},
                             .negated = equality == "!=",
                             .is_field = true});
  }
  return absl::OkStatus();
}

bool Selector::Matches(const kube::Json& object) const {
  return std::ranges::all_of(requirements_, [&](const Requirement& required) {
    const kube::Json* found = &object;
    for (const std::string& key : required.path) {
      found = &kube::Member(*found, key.c_str());
    }
    bool holds = false;
    if (found->is_null()) {
      holds = required.is_field && required.values.contains("");
    } else {
      holds = required.values.empty() ||
              required.values.contains(found->is_string()
                                           ? found->get<std::string>()
                                           : kube::Print(*found));
    }
    return holds != required.negated;
  });
}

std::string Selector::Name() const {
  const std::vector<std::string> name = {"metadata", "name"};
  for (const Requirement& required : requirements_) {
    if (required.path == name && !required.negated) {
      return *required.values.begin();
    }
  }
  return "";
}

}  // namespace tenure::model
