#include "lib/elector/health.h"

#include <chrono>
#include <utility>
#include <variant>

#include "absl/strings/str_cat.h"

namespace tenure::internal {
namespace {

constexpr Duration kRepeatAfter = std::chrono::minutes(1);

}  // namespace

std::optional<std::string> Health::Record(MonoTime now,
                                          const kube::Arrival& arrival) {
  if (const auto* failure = std::get_if<kube::CredentialFailure>(&arrival)) {
    // Later on, the old credentials may well still work.
    if (!answered_at_) outage_ = failure->problem;
    return Complain(now, failure->problem, "credentials");
  }
  const auto* outcome = std::get_if<kube::Outcome>(&arrival);
  if (outcome == nullptr) return Answered(now);
  const absl::Status& problem = outcome->problem;
  const bool is_watch = outcome->verb == Verb::kWatch;
  if (problem.ok()) {
    if (is_watch) return std::nullopt;
    refusals_.erase(outcome->verb);
    if (outcome->verb == Verb::kUpdate) dry_run_refusal_ = absl::OkStatus();
    return Answered(now);
  }
  const std::string topic = absl::StrCat(outcome->reply.status, is_watch);
  // Without a watch the core polls, and can still lead.
  if (is_watch) return Complain(now, problem, topic);
  if (!absl::IsUnavailable(problem)) {
    refusals_[outcome->verb] = {problem, now};
    return Complain(now, problem, topic);
  }
  return Outage(now, problem, topic);
}

void Health::RecordTerm() {
  refusals_.clear();
  dry_run_refusal_ = absl::OkStatus();
  awaiting_first_dry_run_ = false;
}

void Health::RecordDryRunSent() {
  if (!answered_at_) awaiting_first_dry_run_ = true;
}

std::optional<std::string> Health::RecordDryRun(MonoTime now,
                                                kube::Permission permission,
                                                const absl::Status& problem) {
  awaiting_first_dry_run_ = false;
  if (permission == kube::Permission::kUnknown) return std::nullopt;
  if (permission == kube::Permission::kRefused) {
    dry_run_refusal_ = {problem.code(),
                        absl::StrCat("in a dry run, ", problem.message())};
    return Complain(now, dry_run_refusal_, "dry run");
  }
  if (std::exchange(dry_run_refusal_, {}).ok()) return std::nullopt;
  return "a dry run of an update is no longer refused";
}

std::optional<std::string> Health::RecordSilence(MonoTime now) {
  return Outage(
      now,
      absl::UnavailableError(
          "the API server did not answer in time; trying a new connection"),
      "silence");
}

std::optional<std::string> Health::Outage(MonoTime now,
                                          const absl::Status& problem,
                                          const std::string& topic) {
  outage_ = problem;
  std::optional<std::string> line = Complain(now, problem, topic);
  logged_outage_ |= line.has_value();
  return line;
}

absl::Status Health::Check(MonoTime now) const {
  // The core repeats a refused request for as long as it needs it.
  for (const auto& [verb, refusal] : refusals_) {
    if (now < refusal.at + patience_) return refusal.problem;
  }
  if (!dry_run_refusal_.ok()) return dry_run_refusal_;
  if (awaiting_first_dry_run_) {
    return absl::UnavailableError("the API server has not answered yet");
  }
  if (answered_at_ && now < *answered_at_ + patience_) return absl::OkStatus();
  if (!outage_.ok()) return outage_;
  return absl::UnavailableError(answered_at_
                                    ? "the API server has stopped answering"
                                    : "the API server has not answered yet");
}

std::optional<std::string> Health::Answered(MonoTime now) {
  answered_at_ = now;
  outage_ = absl::OkStatus();
  if (!std::exchange(logged_outage_, false)) return std::nullopt;
  return "the API server answers again";
}

std::optional<std::string> Health::Complain(MonoTime now,
                                            const absl::Status& problem,
                                            const std::string& topic) {
  const auto [last, is_first] = logged_at_.try_emplace(topic, now);
  if (!is_first && now < last->second + kRepeatAfter) return std::nullopt;
  last->second = now;
  return std::string(problem.message());
}

}  // namespace tenure::internal
