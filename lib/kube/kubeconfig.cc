#include "lib/kube/kubeconfig.h"

#include <filesystem>
#include <optional>
#include <set>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "lib/kube/json.h"
#include "lib/kube/proxy.h"
#include "lib/kube/server_url.h"
#include "lib/kube/yaml.h"
#include "yaml-cpp/yaml.h"

namespace tenure::kube {
namespace {

std::string Quoted(const std::string& name) {
  return absl::StrCat("\"", absl::Utf8SafeCHexEscape(name), "\"");
}

// Typed access to one file's nodes. It keeps the first error, and answers with
// empty values after it, so that callers check once.
class Reader {
 public:
  explicit Reader(std::string path) : path_(std::move(path)) {}

  const absl::Status& status() const { return status_; }
  const std::string& path() const { return path_; }

  std::string Place(const YAML::Node& node) const {
    if (node.Mark().is_null()) return path_;
    return absl::StrCat(path_, ":", node.Mark().line + 1);
  }

  void Fail(const YAML::Node& node, const std::string& cause) {
    status_.Update(absl::InvalidArgumentError(Place(node) + ": " + cause));
  }

  // Nothing if `key` is absent or null. yaml-cpp's own lookup knows neither
  // merge keys nor duplicates.
  std::optional<YAML::Node> Find(const YAML::Node& map, const char* key) {
    // Anchors can form cycles.
    constexpr size_t kMaxMerges = 32;
    std::vector<YAML::Node> maps = {map};
    for (size_t i = 0; i < maps.size() && i < kMaxMerges; ++i) {
      const YAML::Node current = maps[i];
      if (!current.IsMap()) continue;
      std::optional<YAML::Node> found;
      for (const auto& pair : current) {
        if (pair.first.Scalar() == key) {
          if (found) Fail(pair.first, absl::StrCat(key, " is given twice"));
          found.emplace(pair.second);
        } else if (pair.first.Scalar() == "<<" && pair.second.IsSequence()) {
          for (const YAML::Node& base : pair.second) maps.push_back(base);
        } else if (pair.first.Scalar() == "<<") {
          maps.push_back(pair.second);
        }
      }
      if (found) return found->IsNull() ? std::nullopt : found;
    }
    return std::nullopt;
  }

  // The value of `key` if there is one, for errors about it.
  YAML::Node Near(const YAML::Node& map, const char* key) {
    return Find(map, key).value_or(map);
  }

  std::string Text(const YAML::Node& map, const char* key) {
    const std::optional<YAML::Node> node = Find(map, key);
    if (!node) return "";
    if (!node->IsScalar() || absl::StrContains(node->Scalar(), '\0')) {
      Fail(*node, absl::StrCat(key, " must be a string"));
    }
    return node->Scalar();
  }

  std::string Required(const YAML::Node& map, const char* key) {
    std::string text = Text(map, key);
    if (text.empty()) Fail(map, absl::StrCat(key, " is missing"));
    return text;
  }

  bool Flag(const YAML::Node& map, const char* key) {
    const std::optional<YAML::Node> node = Find(map, key);
    bool value = false;
    if (node && !YAML::convert<bool>::decode(*node, value)) {
      Fail(*node, absl::StrCat(key, " must be true or false"));
    }
    return value;
  }

  std::vector<YAML::Node> List(const YAML::Node& map, const char* key) {
    const std::optional<YAML::Node> node = Find(map, key);
    if (!node) return {};
    if (node->IsSequence()) return {node->begin(), node->end()};
    Fail(*node, absl::StrCat(key, " must be a list"));
    return {};
  }

  // Absolute, so that the program may change directory later.
  std::string Path(const std::string& given) const {
    if (given.empty()) return "";
    std::error_code ignored;
    return std::filesystem::absolute(
        std::filesystem::path(path_).parent_path() / given, ignored);
  }

  // `key` names a file, and `key`-data holds base64.
  Material Pem(const YAML::Node& map, const std::string& key) {
    const std::string data_key = key + "-data";
    Material material{.path = Path(Text(map, key.c_str()))};
    if (!absl::Base64Unescape(Text(map, data_key.c_str()), &material.text)) {
      Fail(Near(map, data_key.c_str()), data_key + " is not base64");
    } else if (!material.text.empty() &&
               !absl::StrContains(material.text, "-----BEGIN ")) {
      Fail(Near(map, data_key.c_str()), data_key + " does not decode to PEM");
    } else if (!material.text.empty() && !material.path.empty()) {
      Fail(Near(map, key.c_str()),
           absl::StrCat("give ", key, " or ", data_key, ", not both"));
    }
    return material;
  }

 private:
  std::string path_;
  absl::Status status_;
};

std::string ReadPluginConfig(Reader& in, const YAML::Node& cluster) {
  for (const YAML::Node& item : in.List(cluster, "extensions")) {
    if (in.Text(item, "name") != "client.authentication.k8s.io/exec") continue;
    const std::optional<YAML::Node> extension = in.Find(item, "extension");
    if (!extension) continue;
    if (const std::optional<Json> json = YamlToJson(*extension)) {
      return Print(*json);
    }
    in.Fail(item, "the extension is too large or too deeply nested");
  }
  return "";
}

Cluster ReadCluster(Reader& in, const YAML::Node& node) {
  Cluster cluster{.server = in.Required(node, "server"),
                  .authority = in.Pem(node, "certificate-authority"),
                  .tls_server_name = in.Text(node, "tls-server-name"),
                  .proxy_url = in.Text(node, "proxy-url"),
                  .insecure = in.Flag(node, "insecure-skip-tls-verify"),
                  .plugin_config = ReadPluginConfig(in, node)};
  if (const auto url = ParseServerUrl(cluster); !url.ok()) {
    in.Fail(in.Near(node, "server"), std::string(url.status().message()));
  }
  if (const auto proxy = ParseProxy(cluster.proxy_url);
      !cluster.proxy_url.empty() && !proxy.ok()) {
    in.Fail(in.Near(node, "proxy-url"),
            absl::StrCat("proxy-url ", proxy.status().message()));
  }
  if (cluster.insecure && !cluster.authority.empty()) {
    in.Fail(in.Near(node, "insecure-skip-tls-verify"),
            "give insecure-skip-tls-verify or a certificate authority, not "
            "both");
  }
  return cluster;
}

ExecPlugin ReadPlugin(Reader& in, const YAML::Node& node) {
  ExecPlugin plugin{
      .api_version = in.Required(node, "apiVersion"),
      .command = in.Required(node, "command"),
      .install_hint = in.Text(node, "installHint"),
      .provide_cluster_info = in.Flag(node, "provideClusterInfo")};
  if (plugin.api_version != "client.authentication.k8s.io/v1" &&
      plugin.api_version != "client.authentication.k8s.io/v1beta1") {
    in.Fail(in.Near(node, "apiVersion"),
            "apiVersion must be client.authentication.k8s.io/v1 or v1beta1");
  }
  if (in.Text(node, "interactiveMode") == "Always") {
    in.Fail(in.Near(node, "interactiveMode"),
            "an elector cannot run a plugin that needs a terminal");
  }
  if (absl::StrContains(plugin.command, '/')) {
    plugin.command = in.Path(plugin.command);
  }
  for (const YAML::Node& argument : in.List(node, "args")) {
    if (!argument.IsScalar()) in.Fail(argument, "args must be strings");
    plugin.arguments.push_back(argument.Scalar());
  }
  for (const YAML::Node& variable : in.List(node, "env")) {
    plugin.environment.emplace_back(in.Required(variable, "name"),
                                    in.Text(variable, "value"));
  }
  return plugin;
}

User ReadUser(Reader& in, const YAML::Node& node) {
  User user{.token = {.text = in.Text(node, "token"),
                      .path = in.Path(in.Text(node, "tokenFile"))},
            .certificate = in.Pem(node, "client-certificate"),
            .key = in.Pem(node, "client-key")};
  if (user.certificate.empty() != user.key.empty()) {
    in.Fail(node, "a client certificate and its key must be given together");
  }
  if (const std::optional<YAML::Node> exec = in.Find(node, "exec")) {
    user.plugin = ReadPlugin(in, *exec);
  }
  // Passing over one of these would act as somebody the user did not intend.
  for (const char* key :
       {"auth-provider", "username", "as", "as-uid", "as-groups"}) {
    const std::optional<YAML::Node> value = in.Find(node, key);
    if (value && (value->size() > 0 || !value->Scalar().empty())) {
      in.Fail(*value, absl::StrCat(key,
                                   " is not supported: use a token, a client "
                                   "certificate or an exec plugin"));
    }
  }
  return user;
}

Kubeconfig::Reference ReadReference(Reader& in, const YAML::Node& node,
                                    const char* key) {
  return {in.Text(node, key), in.Place(in.Near(node, key))};
}

Kubeconfig::Context ReadContext(Reader& in, const YAML::Node& node) {
  in.Required(node, "cluster");
  return {ReadReference(in, node, "cluster"), ReadReference(in, node, "user"),
          in.Text(node, "namespace")};
}

template <typename Entry>
void ReadTable(Reader& in, const YAML::Node& root, const std::string& kind,
               Entry (*read)(Reader&, const YAML::Node&),
               Kubeconfig::Table<Entry>& table) {
  std::set<std::string> names;
  for (const YAML::Node& item : in.List(root, (kind + "s").c_str())) {
    // As in client-go, an entry with no name has the name "".
    const std::string name = in.Text(item, "name");
    if (!names.insert(name).second) {
      in.Fail(item,
              absl::StrCat("a second ", kind, " is named ", Quoted(name)));
    }
    Reader entry_in(in.path());
    const std::optional<YAML::Node> body = entry_in.Find(item, kind.c_str());
    const bool has_strays =
        item.IsMap() && item.size() > (item[kind].IsDefined() ? 2U : 1U);
    if (body ? !body->IsMap() : has_strays) {
      entry_in.Fail(item,
                    absl::StrCat("the settings of ", Quoted(name),
                                 " must be indented under `", kind, ":`"));
    }
    absl::StatusOr<Entry> entry = read(entry_in, body.value_or(item));
    if (!entry_in.status().ok()) entry = entry_in.status();
    table.emplace(name, std::move(entry));
  }
}

template <typename Entry>
absl::StatusOr<Entry> LookUp(const Kubeconfig::Table<Entry>& table,
                             const char* kind,
                             const Kubeconfig::Reference& reference) {
  if (const auto it = table.find(reference.name); it != table.end()) {
    return it->second;
  }
  std::vector<std::string> names;
  for (const auto& [name, entry] : table) names.push_back(Quoted(name));
  return absl::InvalidArgumentError(absl::StrCat(
      reference.place, ": there is no ", kind, " ", Quoted(reference.name),
      names.empty() ? "" : ", only ", absl::StrJoin(names, ", ")));
}

}  // namespace

absl::Status Kubeconfig::Add(const std::string& text, const std::string& path) {
  absl::StrAppend(&paths_, paths_.empty() ? "" : ", ", path);
  Reader in(path);
  // A lone CR is a line break in YAML, but not to yaml-cpp.
  const std::string lines = absl::StrContains(text, '\n')
                                ? text
                                : absl::StrReplaceAll(text, {{"\r", "\n"}});
  try {
    const YAML::Node root = YAML::Load(lines);
    if (root.IsNull()) return absl::OkStatus();
    if (!root.IsMap()) {
      in.Fail(root, "not a kubeconfig: expected clusters, users and contexts");
    }
    if (const std::string kind = in.Text(root, "kind");
        !kind.empty() && kind != "Config") {
      in.Fail(in.Near(root, "kind"),
              "not a kubeconfig: its kind is " + Quoted(kind));
    }
    ReadTable(in, root, "cluster", ReadCluster, clusters_);
    ReadTable(in, root, "user", ReadUser, users_);
    ReadTable(in, root, "context", ReadContext, contexts_);
    if (current_.name.empty()) {
      current_ = ReadReference(in, root, "current-context");
    }
  } catch (const YAML::Exception& error) {
    // What follows a colon is quoted from the file, and may be a secret.
    const std::string cause = error.msg.substr(0, error.msg.find(": "));
    return absl::InvalidArgumentError(
        absl::StrCat(path, ":", error.mark.line + 1, ": not YAML: ", cause));
  }
  return in.status();
}

absl::StatusOr<ClusterConfig> Kubeconfig::Resolve(
    const std::string& context) const {
  const Reference wanted =
      context.empty() ? current_ : Reference{context, paths_};
  if (wanted.name.empty()) {
    return absl::InvalidArgumentError(
        paths_ + ": current-context is not set, and no context was named");
  }
  const auto chosen = LookUp(contexts_, "context", wanted);
  if (!chosen.ok()) return chosen.status();
  const auto cluster = LookUp(clusters_, "cluster", chosen->cluster);
  if (!cluster.ok()) return cluster.status();
  ClusterConfig config{
      .cluster = *cluster,
      .origin = absl::StrCat("context ", Quoted(wanted.name), " in ", paths_)};
  if (!chosen->user.name.empty()) {
    const auto user = LookUp(users_, "user", chosen->user);
    if (!user.ok()) return user.status();
    config.user = *user;
  }
  if (!chosen->default_namespace.empty()) {
    config.default_namespace = chosen->default_namespace;
    config.context_has_namespace = true;
  }
  return config;
}

}  // namespace tenure::kube
