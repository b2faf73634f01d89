#include "lib/kube/driver.h"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <utility>
#include <variant>
#include <vector>

#include "lib/os/check.h"

namespace tenure::kube {
namespace {

uint64_t RandomNonZero() {
  // Not std::random_device. That uses rdseed, which virtual time cannot make
  // repeat, or else /dev/urandom, which an empty root does not have.
  uint64_t value = 0;
  while (value == 0) TENURE_CHECK(getentropy(&value, sizeof value) == 0);
  return value;
}

}  // namespace

Driver::Driver(std::unique_ptr<LeaseClient> client, const SafeTimings& timings,
               core::Policy policy, Mailbox& mailbox, DriverListener& listener)
    : client_(std::move(client)),
      mailbox_(mailbox),
      listener_(listener),
      me_{client_->codec().identity(), Incarnation{RandomNonZero()}},
      holder_identity_(client_->codec().HolderText(me_).value_or("")),
      core_({.sink = this,
             .identity = me_.identity,
             .incarnation = me_.incarnation,
             .seed = RandomNonZero()},
            timings, policy),
      dry_run_(timings, me_) {}

absl::Status Driver::status() const {
  if (alarm_.fd() >= 0 && mailbox_.fd() >= 0) return absl::OkStatus();
  return absl::ResourceExhaustedError("too many open files");
}

// The core would take a slow plugin for a silent server, so it starts later.
bool Driver::AwaitCredentials() {
  while (!client_->has_credentials()) {
    std::vector<pollfd> fds = {{mailbox_.fd(), POLLIN}};
    const MonoTime until = client_->PrepareToPoll(fds);
    poll(fds.data(), fds.size(), os::PollTimeout(until));
    if ((mailbox_.Take() & Mailbox::kShutdown) != 0) return false;
    client_->Advance(fds);
    while (const std::optional<Arrival> failure = client_->Next()) {
      listener_.OnArrival(*failure);
    }
  }
  return true;
}

void Driver::Run() {
  if (!AwaitCredentials()) return;
  core_.Start(os::ReadClocks());
  std::vector<pollfd> fds;
  while (!finished_) {
    fds = {{mailbox_.fd(), POLLIN}, {alarm_.fd(), POLLIN}};
    const MonoTime until =
        std::min({wake_at_, dry_run_.wake_at(), client_->PrepareToPoll(fds)});
    const bool due = until <= os::MonoNow();
    if (!due) alarm_.Set(until);
    poll(fds.data(), fds.size(), due ? 0 : -1);

    if (fds[0].revents != 0) DeliverMail();
    client_->Advance(fds);
    // Answers go before the timer, which might give up on them.
    DeliverArrivals();
    if (const Now now = os::ReadClocks(); !finished_ && now.mono >= wake_at_) {
      wake_at_ = kNever;
      core_.OnTimer(now);
    }
    if (!finished_) AdvanceDryRun();
  }
}

void Driver::DeliverMail() {
  const unsigned mail = mailbox_.Take();
  // Work that stops on request must not look like work that died.
  for (const auto& [input, deliver] :
       {std::pair(Mailbox::kShutdown, &Elector::Shutdown),
        std::pair(Mailbox::kResign, &Elector::Resign),
        std::pair(Mailbox::kWorkProgress, &Elector::OnWorkProgress),
        std::pair(Mailbox::kWorkStopped, &Elector::OnWorkStopped)}) {
    if ((mail & input) != 0 && !finished_) (core_.*deliver)(os::ReadClocks());
  }
}

void Driver::DeliverArrivals() {
  while (!finished_) {
    const std::optional<Arrival> arrival = client_->Next();
    if (!arrival) return;
    const auto* outcome = std::get_if<Outcome>(&*arrival);
    if (outcome != nullptr && outcome->reply.id == kDryRunId) {
      EndDryRun(*outcome);
      continue;
    }
    NoteLease(*arrival);
    // First, so that a new follower does not look healthy before it is checked.
    if (!dry_run_.in_flight()) AdvanceDryRun();
    listener_.OnArrival(*arrival);
    if (outcome != nullptr) {
      core_.OnReply(os::ReadClocks(), outcome->reply);
    } else if (const auto* event = std::get_if<WatchEvent>(&*arrival)) {
      core_.OnWatchEvent(os::ReadClocks(), *event);
    }
    ReportHolder();
  }
}

void Driver::NoteLease(const Arrival& arrival) {
  if (const auto* event = std::get_if<WatchEvent>(&arrival)) {
    lease_ = event->deleted ? std::nullopt : std::optional(event->lease);
  } else if (const auto* outcome = std::get_if<Outcome>(&arrival);
             outcome != nullptr && outcome->verb != Verb::kWatch) {
    const Reply& reply = outcome->reply;
    if (reply.ok()) lease_ = reply.lease;
    if (reply.status == http::kNotFound) lease_.reset();
    if (outcome->verb == Verb::kUpdate && reply.status == http::kForbidden) {
      dry_run_.OnUpdateRefused();
    }
  }
  dry_run_.Observe(lease_);
}

void Driver::AdvanceDryRun() {
  const MonoTime now = os::MonoNow();
  if (now < dry_run_.wake_at()) return;
  if (dry_run_.in_flight()) {
    EndDryRun({.reply = {.status = http::kTransportError}});
    return;
  }
  listener_.OnDryRunSent();
  client_->SendDryRun(dry_run_.Begin(now));
}

void Driver::EndDryRun(const Outcome& outcome) {
  client_->Cancel(kDryRunId);
  client_->Close(kDryRunConnection);
  if (const auto permission = dry_run_.End(os::MonoNow(), outcome.reply)) {
    listener_.OnDryRunEnded(*permission, outcome.problem);
  }
}

void Driver::ReportHolder() {
  if (core_.holder() == reported_holder_) return;
  reported_holder_ = core_.holder();
  listener_.OnHolderChanged(
      client_->codec().HolderText(reported_holder_).value_or(""));
  if (reported_holder_ == me_ && lease_ && IsClaim(lease_->spec)) {
    listener_.OnLeaseCreated();
  }
}

void Driver::Send(const Request& request) {
  listener_.OnSent();
  client_->Send(request);
}

void Driver::StartWork(Version token, TermLimits limits) {
  // So that the work never finds somebody else named as the leader.
  ReportHolder();
  listener_.StartWork(token, limits,
                      lease_ ? client_->codec().UidText(lease_->uid) : "");
}

}  // namespace tenure::kube
