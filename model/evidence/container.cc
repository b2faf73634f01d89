#include "model/evidence/container.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "lib/kube/yaml.h"
#include "re2/re2.h"
#include "yaml-cpp/yaml.h"

namespace tenure::evidence {
namespace {

using kube::Json;
using kube::Member;
using kube::TextMember;

constexpr size_t kMaxExpandedWords = 10'000;
const re2::LazyRE2 kReference = {R"(\$[({]?(\w+)[)}]?)"};

// A key may have dots of its own, so each dot may or may not begin a level.
std::optional<std::string> ValueAt(const Json& object, const std::string& key) {
  if (auto text = ScalarText(Member(object, key.c_str()))) return text;
  for (size_t dot = key.find('.'); dot != std::string::npos;
       dot = key.find('.', dot + 1)) {
    const Json& inner = Member(object, key.substr(0, dot).c_str());
    if (!inner.is_object()) continue;
    if (auto text = ValueAt(inner, key.substr(dot + 1))) return text;
  }
  return std::nullopt;
}

// Null for a file in another format.
Json ParseFile(const std::string& text) {
  try {
    return kube::YamlToJson(YAML::Load(text)).value_or(Json());
  } catch (const YAML::Exception&) {
    return {};
  }
}

}  // namespace

Container::Container(const Inventory& inventory, const Object& workload,
                     const Json& spec)
    : inventory_(inventory),
      workload_(workload),
      name_(TextMember(spec, "name")) {
  static const re2::LazyRE2 kImage = {
      R"(\s*([^@]*?)(?::([^:/@\s]*))?(?:@\S*)?\s*)"};
  RE2::FullMatch(TextMember(spec, "image"), *kImage, &image_, &tag_);
  ReadVariables(spec);
  ReadMounts(spec);
  ReadCommandLine(spec);
}

const Json& Container::ConfigMapData(const Json& reference) {
  static const Json* const none = new Json();
  if (!reference.is_object()) return *none;
  const std::string name = TextMember(reference, "name");
  const auto found = inventory_.config_maps.find(workload_.space + "/" + name);
  if (found != inventory_.config_maps.end()) {
    return Member(found->second.body, "data");
  }
  // The cluster gives this one to every pod.
  lacks_config_map_ |= name != "kube-root-ca.crt";
  return *none;
}

void Container::ReadVariables(const Json& spec) {
  for (const Json& source : Member(spec, "envFrom")) {
    has_hidden_variables_ |=
        !ConfigMapData(Member(source, "configMapRef")).is_object();
    for (const auto& item :
         ConfigMapData(Member(source, "configMapRef")).items()) {
      variables_[TextMember(source, "prefix") + item.key()] = {
          ScalarText(item.value())};
    }
  }
  for (const Json& variable : Member(spec, "env")) {
    const std::string name = TextMember(variable, "name");
    const Json& source = Member(variable, "valueFrom");
    const Json& reference = Member(source, "configMapKeyRef");
    std::optional<std::string> text =
        source.is_object()
            ? ScalarText(Member(ConfigMapData(reference),
                                TextMember(reference, "key").c_str()))
            : ScalarText(Member(variable, "value")).value_or("");
    if (!source.is_object() && text->starts_with("$(")) text = Expansion(*text);
    variables_[name] = {text};
    if (source.contains("fieldRef") || source.contains("resourceFieldRef")) {
      field_variables_.insert(name);
    }
  }
}

void Container::ReadCommandLine(const Json& spec) {
  for (const char* part : {"command", "args"}) {
    for (const Json& argument : Member(spec, part)) {
      AddWords(ScalarText(argument).value_or(""), /*expand=*/true);
    }
  }
}

// A shell's script has its flags in one argument, and may have more in a
// variable or a file.
void Container::AddWords(const std::string& text, bool expand) {
  const std::string unquoted =
      absl::StrReplaceAll(text, {{"\"", ""}, {"'", ""}});
  for (const absl::string_view line : absl::StrSplit(unquoted, '\n')) {
    for (const absl::string_view part : absl::StrSplit(
             line, absl::ByAnyChar(" \t\r\\;&|<>"), absl::SkipEmpty())) {
      if (part.front() == '#') break;
      const std::string word(part);
      // "$@" stands for the arguments, which are read anyway.
      const bool stands_for_more =
          (word.starts_with('$') && word != "$@") || word.starts_with('`') ||
          (word.ends_with(".sh") && !word.starts_with('-'));
      const std::optional<std::string> more =
          stands_for_more && expand && words_.size() < kMaxExpandedWords
              ? Expansion(word)
              : std::nullopt;
      if (more) {
        AddWords(*more, /*expand=*/false);
        continue;
      }
      words_.push_back(word);
      std::string name;
      has_hidden_flags_ |=
          stands_for_more && !(RE2::FullMatch(word, *kReference, &name) &&
                               field_variables_.contains(name));
    }
  }
}

std::optional<std::string> Container::Expansion(const std::string& word) const {
  if (std::string name; RE2::FullMatch(word, *kReference, &name)) {
    const auto found = variables_.find(name);
    return found == variables_.end() ? std::nullopt : found->second.text;
  }
  const std::string file = word.substr(word.rfind('/') + 1);
  for (const Json* data : mounted_) {
    if (auto script = ScalarText(Member(*data, file.c_str()))) return script;
  }
  return std::nullopt;
}

void Container::ReadMounts(const Json& spec) {
  std::set<std::string> names;
  for (const Json& mount : Member(spec, "volumeMounts")) {
    names.insert(TextMember(mount, "name"));
  }
  for (const Json& volume : Member(PodSpecOf(workload_), "volumes")) {
    if (!names.contains(TextMember(volume, "name"))) continue;
    mounted_.push_back(&ConfigMapData(Member(volume, "configMap")));
    for (const Json& source : Member(Member(volume, "projected"), "sources")) {
      mounted_.push_back(&ConfigMapData(Member(source, "configMap")));
    }
  }
}

bool Container::Runs(const std::string& word) const {
  return std::ranges::any_of(words_, [&](const std::string& each) {
    return each == word ||
           (each.ends_with("/" + word) && !each.starts_with('-'));
  });
}

std::optional<Given> Container::Flag(const std::string& name,
                                     bool is_boolean) const {
  std::optional<std::string> text;
  for (size_t i = 0; i < words_.size(); ++i) {
    const size_t dashes = words_[i].find_first_not_of('-');
    if (dashes != 1 && dashes != 2) continue;
    const std::string word = words_[i].substr(dashes);
    const size_t equals = word.find('=');
    // Kubernetes' components take underscores for dashes.
    if (absl::StrReplaceAll(word.substr(0, equals), {{"_", "-"}}) != name)
      continue;
    text = equals != std::string::npos ? word.substr(equals + 1)
           : is_boolean                ? "true"
           : i + 1 < words_.size()     ? words_[i + 1]
                                       : "";
  }
  if (!text) return std::nullopt;
  if (std::string variable; RE2::FullMatch(*text, *kReference, &variable)) {
    return Variable(variable).value_or(Given{});
  }
  return absl::StrContains(*text, '$') ? Given{} : Given{text};
}

std::optional<Given> Container::FeatureGate(const std::string& name) const {
  if (name.empty()) return std::nullopt;
  std::optional<Given> given;
  for (const std::string& word : words_) {
    for (const absl::string_view gate : absl::StrSplit(word, ',')) {
      const size_t at = gate.find(name + "=");
      if (at == std::string::npos || (at > 0 && gate[at - 1] != '=')) continue;
      given = Given{std::string(gate.substr(at + name.size() + 1))};
    }
  }
  return given;
}

std::optional<Given> Container::Variable(const std::string& name) const {
  const auto found = variables_.find(name);
  if (found == variables_.end() || found->second.text == "")
    return std::nullopt;
  return found->second;
}

// Those that may be its configuration, and have `word` in them.
std::vector<Json> Container::MountedFiles(const std::string& kind,
                                          const std::string& word,
                                          const std::string& path) const {
  std::vector<Json> files;
  for (const Json* data : mounted_) {
    if (kind.empty()) files.push_back(*data);
    for (const auto& file : data->items()) {
      const std::string text = ScalarText(file.value()).value_or("");
      if (!absl::StrContains(text, word)) continue;
      Json parsed = ParseFile(text);
      if (!kind.empty() && TextMember(parsed, "kind") != kind) continue;
      if (!kind.empty() && path.ends_with("/" + file.key())) {
        files.assign(1, parsed);
        return files;
      }
      files.push_back(std::move(parsed));
    }
  }
  return files;
}

std::vector<Json> Container::Files(const std::string& kind,
                                   const std::string& word,
                                   const std::string& path) const {
  std::vector<Json> files = MountedFiles(kind, word, path);
  if (kind.empty()) return files;
  if (files.empty()) {
    for (const Object& loose : inventory_.configurations) {
      if (loose.kind == kind && files.size() < 2) files.push_back(loose.body);
    }
  }
  // With several, there is no telling which is this container's.
  if (files.size() > 1) files.clear();
  return files;
}

std::optional<Given> Container::ConfigValue(const std::string& key,
                                            const std::string& kind,
                                            const std::string& path) const {
  for (const Json& file : Files(
           kind, kind.empty() ? key.substr(key.rfind('.') + 1) : kind, path)) {
    if (std::optional<std::string> text = ValueAt(file, key))
      return Given{text};
  }
  return std::nullopt;
}

bool Container::HasConfiguration(const std::string& kind,
                                 const std::string& path) const {
  return !Files(kind, kind, path).empty();
}

bool Container::HasLooseConfiguration(const std::string& kind,
                                      const std::string& path) const {
  return HasConfiguration(kind, path) && MountedFiles(kind, kind, path).empty();
}

}  // namespace tenure::evidence
