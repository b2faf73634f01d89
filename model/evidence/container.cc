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
// A shell's name and its options.
constexpr size_t kMaxShellWords = 8;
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
    // A label or an annotation, which is written in brackets, can hold
    // anything.
    if ((source.contains("fieldRef") || source.contains("resourceFieldRef")) &&
        !absl::StrContains(TextMember(Member(source, "fieldRef"), "fieldPath"),
                           '[')) {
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
      AddWord(std::string(part), expand);
    }
  }
}

void Container::AddWord(const std::string& word, bool expand) {
  static const re2::LazyRE2 kAssignment = {R"((\w+)=.*)"};
  static const re2::LazyRE2 kShellLogic = {"if|case|eval|source|xargs"};
  const bool is_script = IsScript(word);
  // "$@" stands for the arguments, which are read anyway.
  const bool is_variable =
      (word.starts_with('$') && word != "$@") || word.starts_with('`');
  // A script is read for its flags, but only running it would show which count.
  has_hidden_flags_ |= is_script || RE2::FullMatch(word, *kShellLogic);
  if ((is_script || is_variable) && expand &&
      words_.size() < kMaxExpandedWords) {
    if (const auto more = is_variable ? Expansion(word) : MountedFile(word)) {
      return AddWords(*more, /*expand=*/false);
    }
  }
  words_.push_back(word);
  std::string name;
  if (RE2::FullMatch(word, *kAssignment, &name)) variables_[name] = {};
  has_hidden_flags_ |=
      is_variable && !(RE2::FullMatch(word, *kReference, &name) &&
                       field_variables_.contains(name));
}

bool Container::IsScript(const std::string& word) const {
  static const re2::LazyRE2 kShell = {"(?:.*/)?(?:ba|da|a)?sh"};
  static const re2::LazyRE2 kOptionButC = {"-[abd-z]+"};
  if (word.starts_with('-')) return false;
  if (word.ends_with(".sh") || word.ends_with(".bash")) return true;
  if (words_.empty()) return MountedFile(word).has_value();
  for (size_t back = 1; back <= std::min(words_.size(), kMaxShellWords);
       ++back) {
    const std::string& before = words_[words_.size() - back];
    if (!RE2::FullMatch(before, *kOptionButC)) {
      return RE2::FullMatch(before, *kShell);
    }
  }
  return false;
}

std::optional<std::string> Container::Expansion(const std::string& word) const {
  std::string name;
  if (!RE2::FullMatch(word, *kReference, &name)) return std::nullopt;
  const auto found = variables_.find(name);
  return found == variables_.end() ? std::nullopt : found->second.text;
}

std::optional<std::string> Container::MountedFile(
    const std::string& path) const {
  const std::string name = path.substr(path.rfind('/') + 1);
  for (const Json* data : mounted_) {
    if (auto text = ScalarText(Member(*data, name.c_str()))) return text;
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

std::vector<Given> Container::FlagValues(const std::string& name,
                                         bool is_boolean) const {
  std::vector<Given> values;
  for (size_t i = 0; i < words_.size(); ++i) {
    const size_t dashes = words_[i].find_first_not_of('-');
    if (dashes != 1 && dashes != 2) continue;
    const std::string word = words_[i].substr(dashes);
    const size_t equals = word.find('=');
    // Kubernetes' components take underscores for dashes.
    if (absl::StrReplaceAll(word.substr(0, equals), {{"_", "-"}}) != name)
      continue;
    const std::string text = equals != std::string::npos
                                 ? word.substr(equals + 1)
                             : is_boolean            ? "true"
                             : i + 1 < words_.size() ? words_[i + 1]
                                                     : "";
    if (std::string variable; RE2::FullMatch(text, *kReference, &variable)) {
      values.push_back(Variable(variable).value_or(Given{}));
    } else {
      values.push_back(absl::StrContains(text, '$') ? Given{} : Given{text});
    }
  }
  return values;
}

std::optional<Given> Container::Flag(const std::string& name,
                                     bool is_boolean) const {
  const std::vector<Given> values = FlagValues(name, is_boolean);
  return values.empty() ? std::nullopt : std::optional(values.back());
}

std::optional<Given> Container::FeatureGate(const std::string& name) const {
  if (name.empty()) return std::nullopt;
  std::optional<Given> given;
  const auto read = [&](const std::string& list) {
    for (const absl::string_view gate :
         absl::StrSplit(list, absl::ByAnyChar(", "))) {
      if (!absl::StartsWith(gate, name + "=")) continue;
      given = absl::StrContains(gate, '$')
                  ? Given{}
                  : Given{std::string(gate.substr(name.size() + 1))};
    }
  };
  // A list with spaces after its commas has been split into words.
  std::ranges::for_each(words_, read);
  for (const Given& list : FlagValues("feature-gates", false)) {
    if (list.text) {
      read(*list.text);
    } else {
      given = list;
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

bool Container::MountsConfiguration(const std::string& kind,
                                    const std::string& path) const {
  return !MountedFiles(kind, kind, path).empty();
}

}  // namespace tenure::evidence
