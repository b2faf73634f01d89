#include "model/hosts/program_host.h"

#include <poll.h>
#include <sys/stat.h>

#include <algorithm>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "lib/os/printable.h"
#include "lib/os/status_macros.h"

namespace tenure::model {
namespace {

std::string InSeconds(sim::Range range) {
  return absl::StrFormat("%.3f", sim::Seconds(range.high));
}

}  // namespace

void ProgramHost::Start() {
  last_lines_ = {};
  life_.emplace();
  failure_.Update(Spawn());
  if (life_->child == nullptr) return life_.reset();
  if (process_.candidate().is_service && launch_.ready_from.empty())
    BecomeReady();
}

absl::Status ProgramHost::Spawn() {
  const Scenario& scenario = process_.context().scenario;
  const Candidate& candidate = process_.candidate();
  const bool recovers =
      process_.life() > 1 && candidate.restart && candidate.restart->start_time;
  Variables variables = launch_.variables;
  variables.insert(
      {{"IDENTITY", IdentityText(scenario, process_.identity())},
       {"WORK_START_TIME", InSeconds(recovers ? *candidate.restart->start_time
                                              : candidate.work.start_time)},
       {"WORK_STOP_TIME", InSeconds(candidate.work.stop_time)}});
  if (scenario.has_peers) {
    // A failure shows when the program writes there.
    mkdir(data_folder_.c_str(), S_IRWXU);
    variables["DATA_DIR"] = data_folder_;
  }
  std::optional<Pod> pod;
  if (scenario.has_api_server && !candidate.is_service) {
    TENURE_RETURN_IF_ERROR(OpenApiPort(variables, pod));
  }
  std::vector<std::string> command = launch_.command;
  for (size_t i = 1; i < command.size(); ++i) {
    command[i] = Expand(command[i], variables);
  }
  TENURE_ASSIGN_OR_RETURN(life_->child,
                          launcher_->Start(command, variables, pod));
  return absl::OkStatus();
}

absl::Status ProgramHost::OpenApiPort(Variables& variables,
                                      std::optional<Pod>& pod) {
  const Program& program = process_.candidate().program;
  HttpFrontend::WriteListener on_write;
  if (program.judge_by_writes) {
    on_write = [this](const std::string& write) { OnWrite(write); };
  }
  TENURE_ASSIGN_OR_RETURN(Launcher::Listener listener, launcher_->Listen());
  life_->api.emplace(process_, credentials_, std::move(listener.fd),
                     HttpFrontend(gateway_, process_, on_write));
  const std::string space = program.space.empty() ? "default" : program.space;
  TENURE_ASSIGN_OR_RETURN(
      Variables of_server,
      credentials_.Write(listener.port, gateway_.tls.certificate_pem, space));
  variables.merge(of_server);
  if (program.in_cluster) {
    // A pod keeps its name when its container restarts.
    pod = {IdentityText(process_.context().scenario, process_.pod_name()),
           credentials_.service_account()};
    variables.insert({{"KUBERNETES_SERVICE_HOST", "127.0.0.1"},
                      {"KUBERNETES_SERVICE_PORT", absl::StrCat(listener.port)},
                      {"HOSTNAME", pod->hostname},
                      {"POD_NAME", pod->hostname},
                      {"POD_NAMESPACE", space}});
  }
  // Until it writes a holder of its own.
  process_.network().SetSender(process_.index(), {});
  return life_->api->IssueToken();
}

void ProgramHost::AskToStop() {
  if (life_) life_->child->Terminate();
}

void ProgramHost::Kill() {
  life_.reset();
  paused_ = paused_itself_ = false;
  if (std::exchange(leading_, false)) process_.Emit(EventKind::kWorkEnded);
}

void ProgramHost::Freeze() {
  if (life_) life_->child->SetFrozen(true);
  PauseWork();
}

void ProgramHost::PauseWork() {
  if (leading_ && !std::exchange(paused_, true)) {
    process_.Emit(EventKind::kWorkPaused);
  }
}

void ProgramHost::Thaw() {
  if (life_) life_->child->SetFrozen(false);
  FollowLock();
  if (paused_itself_) return;
  if (launch_.acts_again_from.empty()) ResumeWork();
  seen_.awaited_step |= paused_;
}

void ProgramHost::ResumeWork() {
  if (std::exchange(paused_, false)) process_.Emit(EventKind::kWorkResumed);
}

void ProgramHost::OnClockChanged() {
  const Conditions& conditions =
      process_.network().conditions(process_.index());
  launcher_->SetClock(conditions.clock_rate_ppm, conditions.clock_offset);
}

void ProgramHost::AddToPoll(std::vector<pollfd>& fds) const {
  if (!life_) return;
  if (life_->api) life_->api->AddToPoll(fds);
  if (!process_.frozen()) fds.push_back({life_->child->fd(), POLLIN});
}

// The world takes no news from a frozen process, so last words wait.
void ProgramHost::ReadOutput() {
  if (!life_ || process_.frozen()) return;
  FollowLock();
  for (const std::string& line : life_->child->ReadLines()) OnLine(line);
  if (life_->child->bytes_read() > launcher_->max_output_bytes()) {
    failure_.Update(absl::FailedPreconditionError(
        absl::StrCat("its program printed more than the limit of ",
                     launcher_->max_output_bytes() >> 20, " MiB")));
  }
}

void ProgramHost::ReadRequests() {
  if (!life_) return;
  if (life_->api) {
    failure_.Update(life_->api->Read());
    seen_.asked_for_lock |= life_->api->frontend().asked_for_lock();
  }
  if (process_.frozen()) return;
  FollowLock();
  if (life_->child->status()) OnExit(*life_->child->status());
}

void ProgramHost::Write() {
  if (life_ && life_->api) failure_.Update(life_->api->Write());
}

void ProgramHost::OnLine(const std::string& line) {
  if (echo_ != nullptr) {
    *echo_ << absl::StrFormat(
        "%9.3fs  %s | %s\n", sim::Seconds(process_.context().now()),
        os::Printable(process_.candidate().name), os::Printable(line));
  }
  last_lines_.Add(line);
  if (const std::optional<std::string> kind = MissingKind(line)) {
    gateway_.shortfalls.Add(
        process_.index(), "kind " + *kind,
        "discovery lacks it; cluster { manifests } adds it from its CRD");
  }
  if (!life_->ready && launch_.ready_from.Matches(line)) BecomeReady();
  if (FollowPause(line)) return;
  if (launch_.acts_again_from.Matches(line)) {
    seen_.printed_step = true;
    ResumeWork();
  }
  FollowTerm(line);
}

void ProgramHost::BecomeReady() {
  life_->ready = seen_.was_ready = true;
  process_.Emit(EventKind::kReady);
}

void ProgramHost::FollowTerm(const std::string& line) {
  const bool ends = leading_ && launch_.acts_until.Matches(line);
  std::optional<uint64_t> number;
  if (!ends) {
    if (!launch_.acts_from.Matches(line)) return;
    number = TermIn(line);
    if (leading_ && number == life_->term_number) return;
  }
  gateway_.Note(process_, absl::StrCat("prints \"", Excerpt(line), "\""));
  // A new number ends the old term, even if no line said so.
  StopLeading();
  if (!ends) StartLeading(number);
}

std::optional<uint64_t> ProgramHost::TermIn(const std::string& line) {
  const std::optional<std::string> text = launch_.acts_from.Group("term", line);
  if (!text) return std::nullopt;
  if (uint64_t number = 0; absl::SimpleAtoi(*text, &number)) return number;
  failure_.Update(absl::FailedPreconditionError(
      absl::StrCat("acts_from: the term \"", os::Printable(Excerpt(*text)),
                   "\" is not a decimal number, in \"",
                   os::Printable(Excerpt(line)), "\"")));
  return std::nullopt;
}

bool ProgramHost::FollowPause(const std::string& line) {
  const Pattern& next =
      paused_itself_ ? launch_.acts_from : launch_.pauses_from;
  if (!leading_ || !next.Matches(line)) return false;
  // With another number it does not resume a term, but begins one.
  if (paused_itself_ && TermIn(line) != life_->term_number) return false;
  gateway_.Note(process_, absl::StrCat("prints \"", Excerpt(line), "\""));
  paused_itself_ = !paused_itself_;
  if (paused_itself_) {
    process_.Emit(EventKind::kPauseNotice);
    PauseWork();
  } else {
    process_.Emit(EventKind::kResumeNotice);
    ResumeWork();
  }
  return true;
}

void ProgramHost::FollowLock() {
  if (!life_ || !life_->api || !launch_.acts_from.empty()) return;
  const std::optional<sim::Time> until =
      life_->api->frontend().HoldsLockUntil();
  if (!until || *until <= process_.context().now()) return StopLeading();
  if (!leading_) StartLeading(std::nullopt);
}

void ProgramHost::OnWrite(const std::string& write) {
  if (!process_.frozen()) FollowLock();
  // It may be set-up that needs no lock, or a controller that ignores it.
  if (!life_->term_began) {
    return gateway_.Note(
        process_, "writes without having led, which is not judged: " + write);
  }
  ++seen_.judged_writes;
  if (!leading_) gateway_.Note(process_, "writes after its term: " + write);
  process_.context().Emit({.kind = EventKind::kWriteAccepted,
                           .candidate = process_.index(),
                           .verb = Verb::kUpdate,
                           .detail = *life_->term_began});
}

sim::Time ProgramHost::NextTime() const {
  if (!life_ || !life_->api) return sim::kEndOfTime;
  const HttpFrontend& frontend = life_->api->frontend();
  const sim::Time timeout = frontend.NextTimeout();
  if (!leading_ || !launch_.acts_from.empty() || process_.frozen()) {
    return timeout;
  }
  return std::min(timeout,
                  frontend.HoldsLockUntil().value_or(process_.context().now()));
}

void ProgramHost::StartLeading(std::optional<uint64_t> number) {
  leading_ = true;
  life_->term_number = number;
  life_->term_began = process_.context().now();
  decltype(Event::detail) detail;
  if (number) detail = TermNumber{*number};
  process_.context().Emit({.kind = EventKind::kTermGranted,
                           .candidate = process_.index(),
                           .detail = detail});
  process_.Emit(EventKind::kWorkStarted);
}

// Why it stopped cannot be seen; whether it was asked to can.
void ProgramHost::StopLeading() {
  if (!leading_) return;
  const StopReason reason =
      process_.stopping() ? StopReason::kShutdown : StopReason::kDeadline;
  process_.Emit(EventKind::kStopNotice, static_cast<int>(reason));
  leading_ = paused_ = paused_itself_ = false;
  process_.Emit(EventKind::kWorkEnded);
}

// Ends the run if the failure is no result of it.
void ProgramHost::CheckFailure(int status) {
  const std::string lacking = gateway_.shortfalls.Explanation(process_.index());
  const char* when = nullptr;
  const Candidate& spec = process_.candidate();
  // A wrong flag should not cost the length of the run, or pass as a quiet one.
  if (!HasElector(process_.context().scenario, spec)) {
    const bool is_wrong = status != 0 || spec.is_service;
    if (!is_wrong || gateway_.faulted || spec.restart) return;
    when = " before any fault";
  } else if (status != 0 && process_.life() == 1 &&
             !life_->api->frontend().was_reached()) {
    when = " before it connected to the API server";
  } else if (!lacking.empty() && !gateway_.faulted) {
    when = " before any fault";
  } else {
    return;
  }
  std::string text = absl::StrCat("its program ended with status ", status,
                                  when, last_lines_.Quoted());
  if (last_lines_.SeekPod() && !process_.candidate().program.in_cluster) {
    text += "\nIt seems to expect a pod: give its program in_cluster: true.";
  }
  failure_.Update(absl::FailedPreconditionError(text + lacking));
}

void ProgramHost::OnExit(int status) {
  if (!process_.stopping()) CheckFailure(status);
  if (status != 0) {
    gateway_.Note(
        process_,
        absl::StrCat("ends with status ", status,
                     last_lines_.empty()
                         ? ""
                         : " after \"" + Excerpt(last_lines_.last()) + "\""));
  }
  StopLeading();
  process_.Exit();
}

}  // namespace tenure::model
