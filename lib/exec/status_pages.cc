#include "lib/exec/status_pages.h"

#include <chrono>
#include <cstdint>
#include <optional>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "lib/kube/json.h"

namespace tenure::exec {
namespace {

std::string WithoutSuffix(const std::string& holder) {
  return holder.substr(0, holder.rfind('_'));
}

std::string Label(const char* name, const std::string& value) {
  return absl::StrCat(
      name, "=\"",
      absl::StrReplaceAll(value,
                          {{"\\", "\\\\"}, {"\"", "\\\""}, {"\n", "\\n"}}),
      "\"");
}

// The Prometheus text format.
std::string MetricsPage(const LeaderElector& elector,
                        const Leadership& leadership) {
  const ElectorCounters counters = elector.counters();
  // Without the random suffix, which would make new series at every restart.
  const std::string identity = WithoutSuffix(elector.identity());
  const std::string labels = absl::StrCat(Label("lease", elector.lease()), ",",
                                          Label("identity", identity));
  std::string page;
  const auto describe = [&page](const char* name, const char* help) {
    absl::StrAppend(&page, "# HELP ", name, " ", help, "\n# TYPE ", name,
                    absl::EndsWith(name, "_total") ? " counter\n" : " gauge\n");
  };
  const auto add = [&](const char* name, const char* help, uint64_t value) {
    describe(name, help);
    absl::StrAppend(&page, name, "{", labels, "} ", value, "\n");
  };
  add("tenure_leading", "1 while the term is valid.", elector.leading());
  add("tenure_paused", "1 while the work is paused.", leadership.paused());
  add("tenure_healthy", "1 while /healthz is OK.", elector.health().ok());
  add("tenure_terms_total", "Terms started.", counters.terms);
  add("tenure_losses_total", "Terms lost.", counters.losses);
  add("tenure_pauses_total", "Times that the work was paused.",
      counters.pauses);
  add("tenure_resumes_total", "Times that it was resumed.", counters.resumes);
  add("tenure_renewals_total", "Successful renewals.", counters.renewals);
  add("tenure_requests_total", "Requests sent.", counters.requests);
  add("tenure_failed_requests_total", "Requests that ended in an error.",
      counters.failed_requests);
  add("tenure_watch_events_total", "Watch events seen.", counters.watch_events);
  add("tenure_leader_changes_total", "New holders seen.",
      counters.leader_changes);
  describe("tenure_rare_paths_total", "Rare paths that the elector took.");
  for (size_t i = 0; i < kProbeNames.size(); ++i) {
    absl::StrAppend(&page, "tenure_rare_paths_total{", labels, ",",
                    Label("path", std::string(kProbeNames[i])), "} ",
                    counters.rare_paths[i], "\n");
  }
  return page;
}

std::string LeaderPage(const LeaderElector& elector, Leadership& leadership) {
  using kube::Json;
  const std::optional<Leadership::Promise> promise = leadership.MakePromise();
  const std::string leader = elector.leader();
  const std::chrono::duration<double> valid_for =
      std::chrono::floor<std::chrono::milliseconds>(promise ? promise->valid_for
                                                            : Duration(0));
  const Json page = {
      {"lease", elector.lease()},
      {"identity", elector.identity()},
      {"leader", leader.empty() ? Json() : Json(leader)},
      {"leader_name", leader.empty() ? Json() : Json(WithoutSuffix(leader))},
      {"healthy", elector.health().ok()},
      {"leading", promise.has_value()},
      {"paused", !promise && leadership.paused()},
      // As text, because JavaScript and jq round large numbers.
      {"fencing_token",
       promise ? Json(absl::StrCat(promise->fencing_token)) : Json()},
      {"valid_for_s", valid_for.count()}};
  return kube::Print(page) + "\n";
}

Page ProgressPage(const Leadership& leadership, const PageRequest& request) {
  if (request.method != "POST") {
    return {.status = http::kMethodNotAllowed, .allow = "POST"};
  }
  // A neighbour must not be able to keep stuck work in the lead.
  if (!request.from_loopback) {
    return {http::kForbidden, "progress is taken only from loopback\n"};
  }
  leadership.ReportProgress();
  return {http::kOk, "ok\n"};
}

}  // namespace

Page StatusPage(const LeaderElector& elector, Leadership& leadership,
                const PageRequest& request) {
  if (request.path == "/progress") return ProgressPage(leadership, request);
  if (request.method != "GET" && request.method != "HEAD") {
    return {.status = http::kMethodNotAllowed, .allow = "GET, HEAD"};
  }
  if (request.path == "/metrics") {
    return {http::kOk, MetricsPage(elector, leadership),
            "text/plain; charset=utf-8; version=0.0.4"};
  }
  if (request.path == "/healthz") {
    const absl::Status health = elector.health();
    if (health.ok()) return {http::kOk, "ok\n"};
    return {http::kUnavailable, absl::StrCat(health.message(), "\n")};
  }
  if (request.path == "/leader") {
    return {http::kOk, LeaderPage(elector, leadership), "application/json"};
  }
  if (request.path == "/leading") {
    if (elector.leading()) return {http::kOk, "leading\n"};
    return {http::kUnavailable, "not leading\n"};
  }
  return {http::kNotFound, "try /healthz, /metrics, /leader or /leading\n"};
}

}  // namespace tenure::exec
