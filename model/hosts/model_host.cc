#include "model/hosts/model_host.h"

#include <algorithm>
#include <list>
#include <optional>

#include "lib/os/check.h"
#include "model/hosts/startup_check.h"

namespace tenure::model {
namespace {

// Bounds the cost of a step. So many at once show the hazard well enough.
constexpr size_t kMaxLeftovers = 16;

class ModelHost final : public Host, public ProcessSink {
 public:
  ModelHost(Process& process, GuardedResource& resource, PodApi& pods)
      : process_(process),
        context_(process.context()),
        network_(process.network()),
        resource_(resource),
        pods_(pods),
        index_(process.index()),
        elector_timer_(AddTimer(TaskKind::kElectorTimer)),
        work_timer_(AddTimer(TaskKind::kWorkTimer)),
        work_draws_(&context_.chooser, process.candidate().name, "work") {
    if (const auto& limit = process.candidate().rate_limit) {
      network_.SetRateLimit(index_, *limit);
    }
  }

  void Start() override {
    CreateElector();
    if (const auto& timeout = process_.candidate().startup_timeout) {
      elector_ =
          std::make_unique<StartupCheck>(*this, *timeout, std::move(elector_));
    }
    elector_->Start(ReadClocks());
  }

  void AskToStop() override {
    if (electing()) {
      elector_->Shutdown(ReadClocks());
    } else {
      Conclude();
    }
    SetTimers();
  }

  void Kill() override {
    KillAllWork();
    EndElector();
    SetTimers();
  }

  void Freeze() override {
    ForEachWork(&GuardedWork::Freeze);
    SetTimers();
  }

  void Thaw() override { ForEachWork(&GuardedWork::Thaw); }

  // An overdue timer races the replies that were waiting in the socket.
  void CatchUp() override {
    if (electing() && process_.clock().When(wake_at_) <= context_.now() &&
        process_.draws().OneIn(2)) {
      OnElectorTimer();
    }
    SetTimers();
  }

  void Deliver(const Message& message) override {
    if (message.delivery == Delivery::kReply) {
      return elector_->OnReply(ReadClocks(), message.reply);
    }
    elector_->OnWatchEvent(
        ReadClocks(), {message.reply.id, message.delivery == Delivery::kDeleted,
                       message.reply.lease});
  }

  bool acts() const override {
    return (work_ && work_->acts()) ||
           std::ranges::any_of(leftovers_, &GuardedWork::acts);
  }

  void OnElectorTimer() override {
    if (context_.events.Wants(EventKind::kTimer)) [[unlikely]] {
      process_.Emit(EventKind::kTimer);
    }
    wake_at_ = kNever;
    elector_->OnTimer(ReadClocks());
  }

  void OnWorkTimer() override {
    using enum GuardedWork::News;
    std::erase_if(leftovers_,
                  [](GuardedWork& work) { return work.OnTimer() == kStopped; });
    const GuardedWork::News news = work_ ? work_->OnTimer() : kNone;
    if (news == kStopped) work_.reset();
    if (electing() && news == kStopped) elector_->OnWorkStopped(ReadClocks());
    if (electing() && news == kProgress) elector_->OnWorkProgress(ReadClocks());
    if (!electing()) Conclude();
    SetTimers();
  }

  void OnClockChanged() override {
    if (work_ && !work_->gate_closed()) work_->ReportDeadline();
    SetTimers();
  }

  bool KillWork() override {
    if (!has_work() || process_.frozen()) return false;
    const bool was_current = work_.has_value();
    process_.Emit(EventKind::kWorkKilled);
    KillAllWork();
    if (!electing()) {
      Conclude();
    } else if (was_current) {
      elector_->OnWorkStopped(ReadClocks());
    }
    SetTimers();
    return true;
  }

  bool HangWork() override {
    if (!has_work() || process_.frozen() || (work_ && work_->hung())) {
      return false;
    }
    ForEachWork(&GuardedWork::Hang);
    SetTimers();
    return true;
  }

  // Only an elector that obeys has resigned.
  bool Resign() override {
    if (!electing() || process_.frozen()) return false;
    const bool was_stopping = work_ && work_->told_to_stop();
    elector_->Resign(ReadClocks());
    const bool stopping = work_ && work_->told_to_stop();
    if (stopping && !was_stopping) process_.Emit(EventKind::kResigned);
    return stopping;
  }

 private:
  void CreateElector() {
    TENURE_CHECK(elector_ == nullptr);
    const auto incarnation =
        static_cast<Incarnation>(process_.draws().Bits() | 1);
    network_.SetSender(index_, {process_.identity(), incarnation});
    elector_ = process_.candidate().factory(
        {this, process_.identity(), incarnation, process_.draws().Bits()});
  }

  void Send(const Request& request) override {
    if (!request.reload_credentials || process_.candidate().reloads_token) {
      return network_.Send(index_, request);
    }
    Request with_old_token = request;
    with_old_token.reload_credentials = false;
    network_.Send(index_, with_old_token);
  }
  // The request about the first, which always goes before, reloads the token.
  void SendToSecondLease(const Request& request) override {
    network_.Send(index_, request, nullptr, /*about_second_lease=*/true);
  }
  PodApi& pods() override { return pods_; }
  void Cancel(RequestId id) override { network_.Cancel(index_, id); }
  void Close(ConnectionId connection) override {
    network_.Close(index_, connection);
  }

  void WakeAt(MonoTime time) override {
    wake_at_ = time;
    context_.queue.SetTimer(elector_timer_, process_.clock().When(time));
  }

  // Winning again does not end the last term's work, if that is still stopping.
  void StartWork(Version token, TermLimits limits) override {
    if (work_ && work_->winding_down() && leftovers_.size() < kMaxLeftovers) {
      leftovers_.push_back(*work_);
    } else if (work_) {
      work_->Replace();
    }
    work_.emplace(process_, resource_, work_draws_, ++terms_, token)
        .Start(limits);
    SetTimers();
  }

  void ExtendTerm(TermLimits limits) override {
    if (work_) work_->Extend(limits);
  }

  void StopWork(StopReason reason) override {
    process_.Emit(EventKind::kStopNotice, static_cast<int>(reason));
    if (work_) work_->Stop();
    SetTimers();
  }

  void PauseWork() override {
    process_.Emit(EventKind::kPauseNotice);
    if (work_) work_->CloseGate();
    SetTimers();
  }

  void ResumeWork(TermLimits limits) override {
    process_.Emit(EventKind::kResumeNotice);
    if (work_) work_->OpenGate(limits);
    SetTimers();
  }

  // The elector is still on the stack, so the rest waits for the work timer.
  void Finish() override {
    finished_ = true;
    process_.Emit(EventKind::kElectorEnded);
    network_.EndSession(index_);
    WakeAt(kNever);
    SetTimers();
  }

  void Abort() override {
    aborted_ = true;
    Finish();
  }

  void Reach(Probe probe) override {
    ++context_.coverage[probe];
    if (context_.events.Wants(EventKind::kProbe)) {
      process_.Emit(EventKind::kProbe, static_cast<int>(probe));
    }
  }

  void Log(const char* text) override {
    if (context_.events.Wants(EventKind::kLog)) {
      context_.Emit({.candidate = index_, .text = text});
    }
  }

  Now ReadClocks() const { return process_.clock().Read(context_.now()); }
  bool has_work() const { return work_ || !leftovers_.empty(); }
  bool electing() const { return elector_ != nullptr && !finished_; }

  sim::EventQueue::TimerId AddTimer(TaskKind kind) {
    return context_.queue.AddTimer(context_.ties[index_],
                                   MakeTask(kind, index_));
  }

  void ForEachWork(void (GuardedWork::*action)()) {
    for (GuardedWork& work : leftovers_) (work.*action)();
    if (work_) (*work_.*action)();
  }

  void KillAllWork() {
    ForEachWork(&GuardedWork::Kill);
    leftovers_.clear();
    work_.reset();
  }

  void EndElector() {
    if (elector_ == nullptr) return;
    elector_.reset();
    finished_ = aborted_ = false;
    WakeAt(kNever);
    network_.EndSession(index_);
  }

  // What the program does once its elector has returned.
  void Conclude() {
    if (!process_.up()) return;
    const bool aborted = aborted_;
    EndElector();
    if (aborted) {
      KillAllWork();
      return process_.Exit();
    }
    if (work_ && process_.stopping()) work_->Stop();
    // With no stop callback, the program does not know that it lost.
    if (work_ && !work_->told_to_stop()) return;
    const OnLoss on_loss = process_.candidate().on_loss;
    if (process_.stopping() || on_loss == OnLoss::kExit) {
      if (!has_work()) process_.Exit();
    } else if (on_loss == OnLoss::kRejoin) {
      CreateElector();
      elector_->Start(ReadClocks());
    }
  }

  void SetTimers() {
    sim::Time elector_due =
        electing() ? process_.clock().When(wake_at_) : sim::kEndOfTime;
    sim::Time work_due = work_ ? work_->next_timer() : sim::kEndOfTime;
    for (const GuardedWork& work : leftovers_) {
      work_due = std::min(work_due, work.next_timer());
    }
    if (finished_) work_due = context_.now();
    if (process_.frozen()) elector_due = work_due = sim::kEndOfTime;
    context_.queue.SetTimer(elector_timer_, elector_due);
    context_.queue.SetTimer(work_timer_, work_due);
  }

  Process& process_;
  RunContext& context_;
  Network& network_;
  GuardedResource& resource_;
  PodApi& pods_;
  const int index_;
  const sim::EventQueue::TimerId elector_timer_;
  const sim::EventQueue::TimerId work_timer_;
  std::unique_ptr<Elector> elector_;
  MonoTime wake_at_ = kNever;
  bool finished_ = false;
  bool aborted_ = false;

  // Of the latest term, and that of earlier terms which is still winding down.
  std::optional<GuardedWork> work_;
  std::list<GuardedWork> leftovers_;
  sim::Stream work_draws_;
  int terms_ = 0;
};

}  // namespace

std::unique_ptr<Host> NewModelHost(Process& process, GuardedResource& resource,
                                   PodApi& pods) {
  return std::make_unique<ModelHost>(process, resource, pods);
}

}  // namespace tenure::model
