#include "lib/kube/driver.h"

#include <poll.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <random>
#include <utility>
#include <variant>
#include <vector>

namespace tenure::kube {
namespace {

uint64_t RandomNonZero() {
  std::random_device source;
  return std::uniform_int_distribution<uint64_t>(1)(source);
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
            timings, policy) {}

absl::Status Driver::status() const {
  if (alarm_.fd() >= 0 && mailbox_.fd() >= 0) return absl::OkStatus();
  return absl::ResourceExhaustedError("too many open files");
}

// The core would take a slow plugin for a silent server, so it starts later.
bool Driver::AwaitCredentials() {
  while (!client_->has_credentials()) {
    std::vector<pollfd> fds = {{mailbox_.fd(), POLLIN}};
    const MonoTime until = client_->PrepareToPoll(fds);
    poll(fds.data(), fds.size(), PollTimeout(until));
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
  core_.Start(ReadClocks());
  std::vector<pollfd> fds;
  while (!finished_) {
    fds = {{mailbox_.fd(), POLLIN}, {alarm_.fd(), POLLIN}};
    const MonoTime until = std::min(wake_at_, client_->PrepareToPoll(fds));
    const bool due = until <= MonoNow();
    if (!due) alarm_.Set(until);
    poll(fds.data(), fds.size(), due ? 0 : -1);

    if (fds[0].revents != 0) DeliverMail();
    client_->Advance(fds);
    // Answers go before the timer, which might give up on them.
    DeliverArrivals();
    if (const Now now = ReadClocks(); !finished_ && now.mono >= wake_at_) {
      wake_at_ = kNever;
      core_.OnTimer(now);
    }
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
    if ((mail & input) != 0 && !finished_) (core_.*deliver)(ReadClocks());
  }
}

void Driver::DeliverArrivals() {
  while (!finished_) {
    const std::optional<Arrival> arrival = client_->Next();
    if (!arrival) return;
    listener_.OnArrival(*arrival);
    if (const auto* outcome = std::get_if<Outcome>(&*arrival)) {
      core_.OnReply(ReadClocks(), outcome->reply);
    } else if (const auto* event = std::get_if<WatchEvent>(&*arrival)) {
      core_.OnWatchEvent(ReadClocks(), *event);
    }
    ReportHolder();
  }
}

void Driver::ReportHolder() {
  if (core_.holder() == reported_holder_) return;
  reported_holder_ = core_.holder();
  listener_.OnHolderChanged(
      client_->codec().HolderText(reported_holder_).value_or(""));
}

void Driver::Send(const Request& request) {
  listener_.OnSent();
  client_->Send(request);
}

void Driver::StartWork(Version token, TermLimits limits) {
  // So that the work never finds somebody else named as the leader.
  ReportHolder();
  listener_.StartWork(token, limits);
}

}  // namespace tenure::kube
