#include "tools/live/program.h"

#include <cstdio>
#include <fstream>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "sim/status_macros.h"
#include "tools/report/json.h"
#include "tools/report/words.h"

namespace tenure::live {
namespace {

using report::Json;

constexpr size_t kLinesKept = 5;

// The process never sees half of it. Not synced: the loop cannot wait for that.
absl::Status Replace(const std::string& path, const std::string& text) {
  const std::string draft = path + ".part";
  if ((std::ofstream(draft) << text).flush() &&
      std::rename(draft.c_str(), path.c_str()) == 0) {
    return absl::OkStatus();
  }
  return absl::UnavailableError("cannot write " + path);
}

// JSON, which is also YAML.
std::string Kubeconfig(const Variables& variables) {
  constexpr char kName[] = "tenure-live";
  const auto named = [&](const char* kind, const Json& value) {
    return Json::Array().Add(Json().Set("name", kName).Set(kind, value));
  };
  const Json cluster =
      Json()
          .Set("server", variables.at("SERVER"))
          .Set("certificate-authority", variables.at("CA_FILE"));
  const Json user = Json().Set("tokenFile", variables.at("TOKEN_FILE"));
  const Json context = Json()
                           .Set("cluster", kName)
                           .Set("user", kName)
                           .Set("namespace", "default");
  return Json()
      .Set("apiVersion", "v1")
      .Set("kind", "Config")
      .Set("clusters", named("cluster", cluster))
      .Set("users", named("user", user))
      .Set("contexts", named("context", context))
      .Set("current-context", kName)
      .Dump();
}

// A logger puts the message last, so the end is kept.
std::string Excerpt(const std::string& line) {
  constexpr size_t kLongest = 120;
  if (line.size() <= kLongest) return line;
  size_t from = line.size() - kLongest;
  while ((line[from] & 0xC0) == 0x80) ++from;
  return "..." + line.substr(from);
}

std::string InSeconds(sim::Range range) {
  return absl::StrFormat("%.3f", sim::Seconds(range.high));
}

}  // namespace

Program::Program(const ElectorContext& context, Cluster& cluster, Seat& seat)
    : sink_(*context.sink),
      identity_(context.identity),
      cluster_(cluster),
      seat_(seat),
      candidate_(*seat.candidate) {
  ++seat.lives;
}

void Program::Start(Now /*now*/) {
  seat_.failure.Update(Spawn());
  if (child_) seat_.program = this;
}

absl::Status Program::Spawn() {
  TENURE_ASSIGN_OR_RETURN(Listener listener, ListenOnLoopback());
  const bool recovers =
      seat_.lives > 1 && candidate_.restart && candidate_.restart->start_time;
  Variables variables = seat_.launch->variables;
  variables.insert(
      {{"KUBECONFIG", seat_.folder + "/kubeconfig"},
       {"CA_FILE", seat_.folder + "/ca.crt"},
       {"TOKEN_FILE", seat_.folder + "/token"},
       {"SERVER", absl::StrCat("https://127.0.0.1:", listener.port)},
       {"IDENTITY", IdentityText(cluster_.scenario, identity_)},
       {"WORK_START_TIME", InSeconds(recovers ? *candidate_.restart->start_time
                                              : candidate_.work.start_time)},
       {"WORK_STOP_TIME", InSeconds(candidate_.work.stop_time)}});
  TENURE_RETURN_IF_ERROR(IssueToken());
  TENURE_RETURN_IF_ERROR(
      Replace(variables["CA_FILE"], cluster_.tls.certificate_pem));
  TENURE_RETURN_IF_ERROR(
      Replace(variables["KUBECONFIG"], Kubeconfig(variables)));
  server_.emplace(cluster_, seat_.index, sink_, std::move(listener));
  std::vector<std::string> command = seat_.launch->command;
  for (size_t i = 1; i < command.size(); ++i) {
    command[i] = Expand(command[i], variables);
  }
  TENURE_ASSIGN_OR_RETURN(child_, Child::Start(command, variables));
  return absl::OkStatus();
}

// No secret: it shows only whether the process has read the file again.
absl::Status Program::IssueToken() {
  token_ = absl::StrCat("token-", ++tokens_issued_);
  return Replace(seat_.folder + "/token", token_);
}

void Program::OnReply(Now /*now*/, const Reply& reply) {
  server_->OnReply(reply);
}

void Program::OnWatchEvent(Now /*now*/, const WatchEvent& event) {
  server_->OnWatchEvent(event);
}

// It goes on acting until its output or its exit says otherwise.
void Program::Shutdown(Now /*now*/) {
  asked_to_stop_ = true;
  if (child_) child_->Terminate();
}

sim::Time Program::AddToPoll(std::vector<pollfd>& fds) const {
  server_->AddToPoll(fds);
  if (!frozen_) fds.push_back({child_->fd(), POLLIN});
  return server_->NextTime();
}

void Program::Read(sim::Time now) {
  seat_.failure.Update(server_->Read(token_, now));
  // The world takes no news from a frozen process, so last words wait.
  if (frozen_) return;
  for (const std::string& line : child_->ReadLines()) OnLine(line, now);
  if (child_->status()) OnExit(*child_->status());
}

void Program::Write(sim::Time now, bool frozen) {
  if (std::exchange(frozen_, frozen) != frozen) child_->SetFrozen(frozen);
  const bool expired = !cluster_.network.HasValidToken(seat_.index);
  if (!std::exchange(token_expired_, expired) && expired) {
    seat_.failure.Update(IssueToken());
  }
  server_->Write(now);
}

void Program::OnLine(const std::string& line, sim::Time now) {
  if (seat_.echo != nullptr) {
    *seat_.echo << absl::StrFormat("%9.3fs  %s | %s\n", sim::Seconds(now),
                                   report::Printable(candidate_.name),
                                   report::Printable(line));
  }
  last_lines_.push_back(line);
  if (last_lines_.size() > kLinesKept) last_lines_.pop_front();
  const Launch& launch = *seat_.launch;
  if (!(acting_ ? launch.acts_until : launch.acts_from).Matches(line)) return;
  cluster_.Note(sink_, absl::StrCat("prints \"", Excerpt(line), "\""));
  if (acting_) return StopActing();
  acting_ = true;
  sink_.StartWork(Version::kNone, {});
}

// Why it stopped cannot be seen; whether it was asked to can.
void Program::StopActing() {
  if (std::exchange(acting_, false)) {
    sink_.StopWork(asked_to_stop_ ? StopReason::kShutdown
                                  : StopReason::kDeadline);
  }
}

void Program::OnExit(int status) {
  // A wrong flag should not cost the length of the run, or pass as a quiet one.
  if (status != 0 && seat_.lives == 1 && !asked_to_stop_ &&
      !server_->was_reached()) {
    std::string text = absl::StrCat("its program ended with status ", status,
                                    " before it connected to the API server");
    for (const std::string& line : last_lines_) {
      absl::StrAppend(&text, "\n  | ", report::Printable(line));
    }
    seat_.failure.Update(absl::FailedPreconditionError(text));
  }
  if (status != 0) {
    cluster_.Note(
        sink_,
        absl::StrCat("ends with status ", status,
                     last_lines_.empty()
                         ? ""
                         : " after \"" + Excerpt(last_lines_.back()) + "\""));
  }
  StopActing();
  seat_.program = nullptr;
  sink_.Finish();
}

}  // namespace tenure::live
