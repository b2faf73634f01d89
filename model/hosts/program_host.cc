#include "model/hosts/program_host.h"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "lib/os/printable.h"
#include "lib/os/status_macros.h"

namespace tenure::model {
namespace {

constexpr size_t kMaxConnections = 128;
constexpr int kSocketFlags = SOCK_NONBLOCK | SOCK_CLOEXEC;
constexpr size_t kReadBytes = 65536;

bool PeerHasClosed(const os::Fd& socket) {
  pollfd state{socket.get(), POLLRDHUP};
  return poll(&state, 1, 0) > 0;
}

void Discard(const os::Fd& socket, size_t bytes) {
  std::array<char, kReadBytes> buffer;
  if (bytes > 0) recv(socket.get(), buffer.data(), bytes, 0);
}

std::string InSeconds(sim::Range range) {
  return absl::StrFormat("%.3f", sim::Seconds(range.high));
}

}  // namespace

void ProgramHost::Start() {
  HttpFrontend::WriteListener on_write;
  if (process_.candidate().program.judge_by_writes) {
    on_write = [this](const std::string& write) { OnWrite(write); };
  }
  last_lines_ = {};
  life_.emplace(Life{HttpFrontend(gateway_, process_, on_write)});
  failure_.Update(Spawn());
  if (life_->child == nullptr) life_.reset();
}

absl::Status ProgramHost::Spawn() {
  TENURE_ASSIGN_OR_RETURN(Launcher::Listener listener, launcher_->Listen());
  life_->listener = std::move(listener.fd);
  const Candidate& candidate = process_.candidate();
  const Program& program = candidate.program;
  const bool recovers =
      process_.life() > 1 && candidate.restart && candidate.restart->start_time;
  const std::string space = program.space.empty() ? "default" : program.space;
  const std::string identity =
      IdentityText(process_.context().scenario, process_.identity());
  TENURE_ASSIGN_OR_RETURN(
      Variables variables,
      credentials_.Write(listener.port, gateway_.tls.certificate_pem, space));
  TENURE_RETURN_IF_ERROR(IssueToken());
  variables.insert(launch_.variables.begin(), launch_.variables.end());
  variables.insert(
      {{"IDENTITY", identity},
       {"WORK_START_TIME", InSeconds(recovers ? *candidate.restart->start_time
                                              : candidate.work.start_time)},
       {"WORK_STOP_TIME", InSeconds(candidate.work.stop_time)}});
  std::optional<Pod> pod;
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
  std::vector<std::string> command = launch_.command;
  for (size_t i = 1; i < command.size(); ++i) {
    command[i] = Expand(command[i], variables);
  }
  TENURE_ASSIGN_OR_RETURN(life_->child,
                          launcher_->Start(command, variables, pod));
  return absl::OkStatus();
}

absl::Status ProgramHost::IssueToken() {
  TENURE_ASSIGN_OR_RETURN(const std::string token, credentials_.IssueToken());
  life_->frontend.SetToken(token);
  return absl::OkStatus();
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
  if (life_->sockets.size() < kMaxConnections) {
    fds.push_back({life_->listener.get(), POLLIN});
  }
  for (const auto& [id, socket] : life_->sockets) {
    const int input = socket.peeked > 0 ? POLLRDHUP : POLLIN;
    fds.push_back({socket.fd.get(),
                   static_cast<short>(socket.full ? input | POLLOUT : input)});
  }
  if (!process_.frozen()) fds.push_back({life_->child->fd(), POLLIN});
}

void ProgramHost::Accept() {
  while (life_->sockets.size() < kMaxConnections) {
    os::Fd fd(accept4(life_->listener.get(), nullptr, nullptr, kSocketFlags));
    if (!fd.valid()) {
      if (errno == EAGAIN || errno == ECONNABORTED) return;
      return failure_.Update(absl::UnavailableError(
          "cannot accept a connection: " + os::ErrnoText(errno)));
    }
    life_->sockets[life_->frontend.Open()].fd = std::move(fd);
  }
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
  Accept();
  std::array<char, kReadBytes> buffer;
  for (auto& [id, socket] : life_->sockets) {
    if (socket.peeked > 0) {
      if (PeerHasClosed(socket.fd)) socket.fd.Close();
      continue;
    }
    const ssize_t size =
        recv(socket.fd.get(), buffer.data(), buffer.size(), MSG_PEEK);
    if (size > 0) {
      socket.peeked = size;
      life_->frontend.Receive(id, {buffer.data(), socket.peeked});
    } else if (size == 0 || errno != EAGAIN) {
      socket.fd.Close();
    }
  }
  seen_.asked_for_lock |= life_->frontend.asked_for_lock();
  if (process_.frozen()) return;
  FollowLock();
  if (life_->child->status()) OnExit(*life_->child->status());
}

void ProgramHost::Write() {
  if (!life_) return;
  const bool expired = !process_.network().HasValidToken(process_.index());
  if (expired && !life_->token_expired) failure_.Update(IssueToken());
  life_->token_expired = expired;
  for (auto& entry : life_->sockets) {
    Socket& socket = entry.second;
    socket.full = false;
    const auto send_some = [&socket](std::string_view bytes) -> size_t {
      const ssize_t sent =
          send(socket.fd.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
      if (sent < 0 && errno != EAGAIN) socket.fd.Close();
      socket.full = std::cmp_less(sent, bytes.size());
      return std::max<ssize_t>(sent, 0);
    };
    const bool open =
        socket.fd.valid() && life_->frontend.Transmit(entry.first, send_some);
    if (socket.fd.valid() && !life_->frontend.MayReset(entry.first)) {
      Discard(socket.fd, std::exchange(socket.peeked, 0));
    }
    if (!open) socket.fd.Close();
    if (!socket.fd.valid()) life_->frontend.Close(entry.first);
  }
  std::erase_if(life_->sockets,
                [](const auto& entry) { return !entry.second.fd.valid(); });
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
  if (FollowPause(line)) return;
  if (launch_.acts_again_from.Matches(line)) {
    seen_.printed_step = true;
    ResumeWork();
  }
  if (!(leading_ ? launch_.acts_until : launch_.acts_from).Matches(line)) {
    return;
  }
  gateway_.Note(process_, absl::StrCat("prints \"", Excerpt(line), "\""));
  if (leading_) return StopLeading();
  StartLeading();
}

bool ProgramHost::FollowPause(const std::string& line) {
  const Pattern& next =
      paused_itself_ ? launch_.acts_from : launch_.pauses_from;
  if (!leading_ || !next.Matches(line)) return false;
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
  if (!life_ || !launch_.acts_from.empty()) return;
  const std::optional<sim::Time> until = life_->frontend.HoldsLockUntil();
  if (!until || *until <= process_.context().now()) return StopLeading();
  if (!leading_) StartLeading();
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
  if (!life_) return sim::kEndOfTime;
  const sim::Time timeout = life_->frontend.NextTimeout();
  if (!leading_ || !launch_.acts_from.empty() || process_.frozen()) {
    return timeout;
  }
  return std::min(timeout, life_->frontend.HoldsLockUntil().value_or(
                               process_.context().now()));
}

void ProgramHost::StartLeading() {
  leading_ = true;
  life_->term_began = process_.context().now();
  process_.Emit(EventKind::kTermGranted);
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
  if (status != 0 && process_.life() == 1 && !life_->frontend.was_reached()) {
    // A wrong flag should not cost the length of the run, or pass as a quiet
    // one.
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
