#include "lib/kube/exec_plugin.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <climits>
#include <csignal>
#include <map>
#include <utility>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "lib/kube/json.h"
#include "lib/kube/log.h"
#include "lib/kube/yaml.h"
#include "yaml-cpp/yaml.h"

namespace tenure::kube {
namespace {

constexpr Duration kTimeLimit = std::chrono::minutes(1);
constexpr size_t kMaxOutputBytes = size_t{1} << 20;
// How often to look whether the plugin has ended: while its output is open, and
// once it is closed, when the end is near.
constexpr int kOpenPollMs = 50;
constexpr int kClosedPollMs = 2;

absl::Status Failure(const ExecPlugin& plugin, const std::string& what) {
  return absl::UnauthenticatedError(
      absl::StrCat("the credential plugin ", plugin.command, " ", what));
}

absl::Status CannotStart(const ExecPlugin& plugin, const std::string& cause) {
  // The hint is often a paragraph, and a message is one line.
  const std::string hint = absl::StrJoin(
      absl::StrSplit(plugin.install_hint, '\n', absl::SkipWhitespace()), " ");
  return Failure(plugin, absl::StrCat("could not start: ", cause,
                                      hint.empty() ? "" : ". ", hint));
}

std::string ExecInfo(const ExecPlugin& plugin, const Cluster& cluster,
                     const std::string& authority_pem) {
  Json info;
  info["apiVersion"] = plugin.api_version;
  info["kind"] = "ExecCredential";
  info["spec"]["interactive"] = false;
  if (plugin.provide_cluster_info) {
    Json& out = info["spec"]["cluster"];
    out["server"] = cluster.server;
    out["certificate-authority-data"] = absl::Base64Escape(authority_pem);
    out["tls-server-name"] = cluster.tls_server_name;
    out["proxy-url"] = cluster.proxy_url;
    out["insecure-skip-tls-verify"] = cluster.insecure;
    if (!cluster.plugin_config.empty()) {
      out["config"] = Json::parse(cluster.plugin_config, nullptr,
                                  /*allow_exceptions=*/false);
    }
  }
  return Print(info);
}

std::vector<std::string> PluginEnvironment(const ExecPlugin& plugin,
                                           const std::string& exec_info) {
  std::map<std::string, std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::pair<std::string, std::string> variable =
        absl::StrSplit(*entry, absl::MaxSplits('=', 1));
    variables.insert(variable);
  }
  for (const auto& [name, value] : plugin.environment) variables[name] = value;
  variables["KUBERNETES_EXEC_INFO"] = exec_info;
  std::vector<std::string> entries;
  entries.reserve(variables.size());
  for (const auto& [name, value] : variables) {
    entries.push_back(absl::StrCat(name, "=", value));
  }
  return entries;
}

// Returns 0 or an errno. The plugin leads a process group of its own.
int Spawn(const ExecPlugin& plugin, std::vector<std::string> environment,
          int output, int errors, pid_t& pid) {
  std::vector<std::string> words = plugin.arguments;
  words.insert(words.begin(), plugin.command);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, errors, STDERR_FILENO);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY,
                                   0);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);
  const int error = posix_spawnp(&pid, plugin.command.c_str(), &files,
                                 &attributes, os::CStrings(words).data(),
                                 os::CStrings(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  return error;
}

// Takes what a readable pipe holds, and closes it at its end.
std::string ReadSome(os::Fd& pipe) {
  std::string bytes(PIPE_BUF, '\0');
  const ssize_t count = read(pipe.get(), bytes.data(), bytes.size());
  if (count == 0) pipe.Close();
  bytes.resize(std::max<ssize_t>(count, 0));
  return bytes;
}

// Collects the output and reaps the plugin. Closing the pipe and ending are
// separate events, either of which may come first or never. What it writes to
// `errors` is passed on, so that a stalled log cannot block it.
absl::StatusOr<std::string> Collect(const ExecPlugin& plugin, pid_t pid,
                                    os::Fd pipe, os::Fd errors,
                                    const os::Notifier& cancel) {
  const MonoTime deadline = os::MonoNow() + kTimeLimit;
  std::string output;
  int status = 0;
  bool ended = false;
  while (output.size() <= kMaxOutputBytes && os::MonoNow() < deadline) {
    std::array<pollfd, 3> fds = {
        {{pipe.get(), POLLIN}, {cancel.fd(), POLLIN}, {errors.get(), POLLIN}}};
    const int timeout = pipe.valid() ? kOpenPollMs : kClosedPollMs;
    if (poll(fds.data(), fds.size(), ended ? 0 : timeout) < 0) continue;
    if (fds[1].revents != 0) break;
    if (fds[0].revents != 0) {
      output += ReadSome(pipe);
    } else if (fds[2].revents != 0) {
      WriteToStandardError(ReadSome(errors));
    } else if (!ended) {
      // Fails if the program ignores SIGCHLD. The output then decides.
      ended = waitpid(pid, &status, WNOHANG) != 0;
    } else if (status == 0) {
      return output;
    } else {
      return Failure(
          plugin, WIFEXITED(status)
                      ? absl::StrCat("exited with status ", WEXITSTATUS(status))
                      : absl::StrCat("died of signal ", WTERMSIG(status)));
    }
  }
  if (!ended) {
    kill(-pid, SIGKILL);
    waitpid(pid, nullptr, 0);
  }
  return Failure(plugin, output.size() > kMaxOutputBytes
                             ? "printed more than 1 MiB"
                             : "did not finish in time");
}

// Null if it is neither JSON nor YAML.
Json ParseOutput(const std::string& output) {
  if (std::optional<Json> object = ParseObject(output)) return *object;
  try {
    return YamlToJson(YAML::Load(output)).value_or(Json());
  } catch (const YAML::Exception&) {
    return nullptr;
  }
}

absl::StatusOr<PluginCredential> Decode(const ExecPlugin& plugin,
                                        const std::string& output) {
  const Json object = ParseOutput(output);
  // client-go lets a plugin leave out the kind, but not the version.
  const std::string kind = TextMember(object, "kind");
  if ((!kind.empty() && kind != "ExecCredential") ||
      TextMember(object, "apiVersion") != plugin.api_version) {
    return Failure(plugin,
                   "did not print an ExecCredential of " + plugin.api_version);
  }
  const Json& status = Member(object, "status");
  PluginCredential credential{
      .token = TextMember(status, "token"),
      .certificate = TextMember(status, "clientCertificateData"),
      .key = TextMember(status, "clientKeyData")};
  if (credential.certificate.empty() != credential.key.empty() ||
      (credential.token.empty() && credential.key.empty())) {
    return Failure(plugin, "gave neither a token nor a certificate and key");
  }
  if (const std::string text = TextMember(status, "expirationTimestamp");
      !text.empty()) {
    absl::Time expiry;
    if (!absl::ParseTime(absl::RFC3339_full, text, &expiry, nullptr)) {
      return Failure(plugin, "gave an expirationTimestamp that is not a time");
    }
    // Go's zero time, which a plugin prints when it means "never".
    if (expiry == absl::UniversalEpoch()) return credential;
    credential.lifetime = absl::ToChronoNanoseconds(std::clamp(
        expiry - absl::Now(), absl::ZeroDuration(), absl::Hours(24)));
  }
  return credential;
}

}  // namespace

absl::Status CheckInstalled(const ExecPlugin& plugin) {
  const absl::StatusOr<std::string> path = os::FindProgram(plugin.command);
  if (path.ok()) return absl::OkStatus();
  return CannotStart(plugin, std::string(path.status().message()));
}

absl::StatusOr<PluginCredential> RunPlugin(const ExecPlugin& plugin,
                                           const Cluster& cluster,
                                           const std::string& authority_pem,
                                           const os::Notifier& cancel) {
  os::Pipe out;
  os::Pipe errors;
  if (!out.Open() || !errors.Open()) {
    return Failure(plugin, "could not start: " + os::ErrnoText(errno));
  }
  pid_t pid = 0;
  if (const int error = Spawn(
          plugin,
          PluginEnvironment(plugin, ExecInfo(plugin, cluster, authority_pem)),
          out.write_end.get(), errors.write_end.get(), pid)) {
    return CannotStart(plugin, os::ErrnoText(error));
  }
  out.write_end.Close();
  errors.write_end.Close();
  const absl::StatusOr<std::string> output = Collect(
      plugin, pid, std::move(out.read_end), std::move(errors.read_end), cancel);
  if (!output.ok()) return output.status();
  return Decode(plugin, *output);
}

}  // namespace tenure::kube
