#include "model/runner/real_run.h"

#include <sys/stat.h>

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "lib/os/printable.h"
#include "lib/os/status_macros.h"
#include "model/kubernetes/manifests.h"

namespace tenure::model {
namespace {

// A program's identity seldom says which candidate it is.
std::vector<std::string> NameHolders(const Scenario& scenario,
                                     Gateway& gateway) {
  constexpr size_t kMaxShownBytes = 253;
  std::vector<std::string> identities =
      gateway.api.codec().identities().texts();
  for (const auto& [identity, index] : gateway.claims) {
    std::string& text = identities[static_cast<size_t>(identity) - 1];
    const std::string& name = scenario.candidates[index].name;
    if (text != name) {
      text = absl::StrCat(name, " (", text.substr(0, kMaxShownBytes), ")");
    }
  }
  return identities;
}

}  // namespace

absl::Status RealRun::AddHosts(const std::vector<Launch>& launches,
                               const std::string& folder,
                               const LauncherFactory& make_launcher,
                               std::ostream* echo) {
  TENURE_ASSIGN_OR_RETURN(tls_, NewTlsIdentity());
  // The codec and the scenario then agree on their handles.
  for (const std::string& identity : scenario_.identities) {
    gateway_.api.codec().identities().Add(identity);
  }
  if (log_ != nullptr) log_->texts = gateway_.notes;
  simulation_.world().context.events.Subscribe(*this,
                                               {EventKind::kFaultStarted});
  simulation_.AddHosts([&](Process& process) {
    const std::string own = absl::StrCat(folder, "/", process.index());
    // A failure shows when a file is written there.
    mkdir(own.c_str(), S_IRWXU);
    auto host = std::make_unique<ProgramHost>(
        process, gateway_, launches[process.index()],
        make_launcher(process.candidate(), own), own, echo);
    hosts_.push_back(host.get());
    return host;
  });
  gate_.emplace(simulation_.world());
  TENURE_RETURN_IF_ERROR(SeedCluster(path_, scenario_, gateway_.objects));
  for (size_t i = 0; i < launches.size(); ++i) {
    const Candidate& candidate = scenario_.candidates[i];
    const absl::Status named = gateway_.NameLock(candidate, launches[i].lock);
    if (!named.ok()) return AboutCandidate(path_, candidate, named.message());
  }
  return absl::OkStatus();
}

void RealRun::AddRelay(sim::supervisor::Supervisor& supervisor) {
  World& world = simulation_.world();
  relay_.emplace(supervisor, world.context, world.links);
}

void RealRun::RunWorld(sim::Time now) {
  simulation_.RunUntil(std::min(now, sim::Time(scenario_.duration)));
  for (ProgramHost* host : hosts_) host->Write();
}

absl::Status RealRun::CatchUp(sim::Time now) {
  RunWorld(now);
  // A fault that waits for a line must meet the request sent right after it.
  for (ProgramHost* host : hosts_) host->ReadOutput();
  RunWorld(now);
  for (ProgramHost* host : hosts_) host->ReadRequests();
  RunWorld(now);
  if (relay_) {
    TENURE_RETURN_IF_ERROR(relay_->Read());
    relay_->Write();
  }
  for (size_t i = 0; i < hosts_.size(); ++i) {
    if (const absl::Status& failure = hosts_[i]->failure(); !failure.ok()) {
      return AboutCandidate(path_, scenario_.candidates[i], failure.message());
    }
  }
  return absl::OkStatus();
}

sim::Time RealRun::NextTime() {
  sim::Time next = std::min(simulation_.world().context.queue.NextTime(),
                            sim::Time(scenario_.duration));
  for (const ProgramHost* host : hosts_)
    next = std::min(next, host->NextTime());
  return relay_ ? std::min(next, relay_->NextTime()) : next;
}

bool RealRun::IsOver() {
  return simulation_.too_big() ||
         simulation_.world().context.now() >= sim::Time(scenario_.duration);
}

void RealRun::AddToPoll(std::vector<pollfd>& fds) const {
  for (const ProgramHost* host : hosts_) host->AddToPoll(fds);
  if (relay_) relay_->AddToPoll(fds);
}

void RealRun::Note(int candidate, const std::string& text) {
  gateway_.Note(*simulation_.world().processes[candidate], text);
}

bool RealRun::AnyoneAskedForLock() const {
  return std::ranges::any_of(hosts_, [](const ProgramHost* host) {
    return host->seen().asked_for_lock;
  });
}

// A program that waits for something else first, such as a certificate, says so
// only in its own log.
std::string RealRun::LastLinesIfNobodyAsked() const {
  if (AnyoneAskedForLock() || scenario_.able_to_lead) return "";
  for (size_t i = 0; i < Contenders(scenario_).size(); ++i) {
    if (hosts_[i]->last_lines().empty()) continue;
    return absl::StrCat("\nThe last lines of ",
                        os::Printable(scenario_.candidates[i].name),
                        " may say why:", hosts_[i]->last_lines().Quoted());
  }
  return "";
}

std::string RealRun::UnreadyService() const {
  for (size_t i = Contenders(scenario_).size(); i < hosts_.size(); ++i) {
    if (hosts_[i]->seen().was_ready) continue;
    return std::string(
        AboutCandidate(path_, scenario_.candidates[i],
                       "it was never ready: no line matched ready_from" +
                           hosts_[i]->last_lines().Quoted())
            .message());
  }
  return "";
}

// Each of these mistakes would otherwise give a pass.
absl::Status RealRun::CheckDescriptions(const History& history) const {
  if (scenario_.has_peers && !scenario_.able_to_lead &&
      !history.terms.empty() && !AnyoneAskedForLock()) {
    return ErrorAt(path_, 1,
                   "a candidate led, but none asked for the Lease. If the "
                   "programs hold their own election, add able_to_lead");
  }
  bool anyone_stepped = false;
  for (const ProgramHost* host : hosts_) {
    anyone_stepped |= host->seen().printed_step;
  }
  for (size_t i = 0; i < hosts_.size(); ++i) {
    const Candidate& candidate = scenario_.candidates[i];
    if (!candidate.program.lock.empty() && !AnyoneAskedForLock()) {
      return AboutCandidate(
          path_, candidate,
          absl::StrCat("lock: no program asked for ", candidate.program.lock,
                       ". Leave the field out to see which they use, and check "
                       "that their election is turned on.",
                       LastLinesIfNobodyAsked()));
    }
    if (hosts_[i]->seen().awaited_step && !anyone_stepped) {
      return AboutCandidate(
          path_, candidate,
          "acts_again_from: no line ever matched it, so a leader that resumed "
          "after being frozen would never count as acting");
    }
  }
  return absl::OkStatus();
}

// A program that the server may have kept from its election is not judged.
absl::Status RealRun::CheckShortfalls(const History& history) const {
  if (gateway_.faulted) return absl::OkStatus();
  for (int i = 0; std::cmp_less(i, hosts_.size()); ++i) {
    const std::string lacking = gateway_.shortfalls.Explanation(i);
    const bool asked = hosts_[i]->seen().asked_for_lock;
    const bool took_part = asked || scenario_.able_to_lead;
    if (lacking.empty() || (took_part && !history.terms.empty())) continue;
    return AboutCandidate(
        path_, scenario_.candidates[i],
        absl::StrCat(asked ? "nobody ever led, with no fault to explain it"
                           : "its program never asked for the lock",
                     hosts_[i]->last_lines().Quoted(), lacking));
  }
  return absl::OkStatus();
}

Outcome RealRun::Finish() && {
  const bool ran_to_end = IsOver();
  Outcome outcome = std::move(simulation_).Finish();
  outcome.identities = NameHolders(scenario_, gateway_);
  outcome.not_served = gateway_.shortfalls.Lines();
  outcome.last_lines = LastLinesIfNobodyAsked();
  for (const ProgramHost* host : hosts_) {
    outcome.judged_writes += host->seen().judged_writes;
  }
  for (const Candidate& candidate : scenario_.candidates) {
    const ObjectId* lock = gateway_.LockOf(candidate);
    outcome.locks.push_back(lock == nullptr ? "" : lock->Text());
  }
  if (ran_to_end) {
    outcome.unready_service = UnreadyService();
    if (!outcome.unready_service.empty() && !gateway_.faulted) {
      outcome.status.Update(
          absl::FailedPreconditionError(outcome.unready_service));
    }
    outcome.status.Update(CheckShortfalls(outcome.history));
    outcome.status.Update(CheckDescriptions(outcome.history));
  }
  return outcome;
}

}  // namespace tenure::model
