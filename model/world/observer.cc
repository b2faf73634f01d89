#include "model/world/observer.h"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>

namespace tenure::model {
namespace {

// An elector with no incarnations writes its bare identity.
bool Names(Holder record, Holder process) {
  return record.identity == process.identity &&
         (record.incarnation == Incarnation::kNone ||
          record.incarnation == process.incarnation);
}

}  // namespace

Observer::Observer(Stage& stage, FaultEngine& faults)
    : stage_(stage),
      history_(stage.history),
      faults_(faults),
      processes_(stage.scenario.candidates.size()) {}

void Observer::SetLive(int process, bool live) {
  processes_[process].live = live;
  UpdateAvailability(process);
}

void Observer::SetFrozen(int process, bool frozen) {
  processes_[process].frozen = frozen;
  UpdateAvailability(process);
}

void Observer::SetImpaired(int process, bool impaired, Duration wait) {
  ProcessFacts& facts = processes_[process];
  facts.impaired = impaired;
  facts.served_from = std::max(facts.served_from, stage_.now() + wait);
  if (impaired) OnCutOff(process);
  UpdateAvailability(process);
}

void Observer::UpdateAvailability(int process) {
  ProcessFacts& facts = processes_[process];
  const bool available = facts.live && !facts.frozen && !facts.impaired;
  if (available == facts.available_since.has_value()) return;
  if (available) {
    facts.available_since = stage_.now();
    return;
  }
  const sim::Time from = std::max(*facts.available_since, facts.served_from);
  if (from < stage_.now()) {
    history_.available.push_back({process, from, stage_.now()});
  }
  facts.available_since.reset();
}

void Observer::SetCutOff(int process, bool cut_off) {
  processes_[process].cut_off = cut_off;
  UpdateServing(process);
}

void Observer::SetConnected(int process, bool connected) {
  processes_[process].connected = connected;
  UpdateServing(process);
}

void Observer::UpdateServing(int process) {
  ProcessFacts& facts = processes_[process];
  const bool serving = Acts(process) && !facts.cut_off && facts.connected;
  if (serving == facts.serving_since.has_value()) return;
  if (serving) {
    facts.serving_since = stage_.now();
    return;
  }
  if (*facts.serving_since < stage_.now()) {
    history_.serving.push_back({process, *facts.serving_since, stage_.now()});
  }
  facts.serving_since.reset();
}

void Observer::OnCutOff(int process) {
  for (LeaseFacts& lease : leases_) {
    if (lease.owner == process) Excuse(lease);
  }
}

// No follower can tell a live record from one whose author was cut off before
// it could act, so such a write starts the count again. Only once in a holding,
// though: an elector that keeps a Lease it cannot use is at fault.
void Observer::Excuse(LeaseFacts& lease) {
  if (!lease.unused || lease.excused) return;
  lease.excused = true;
  history_.disruptions.push_back(processes_[lease.owner].wrote_at);
}

void Observer::OnInterrupted(int process) {
  for (const LeaseFacts& lease : leases_) {
    if (lease.owner == process) OnDisruption();
  }
}

void Observer::OnTermStarted(int process) {
  history_.predecessor_renewed.push_back(
      history_.terms.empty() || history_.terms.back().candidate == process
          ? processes_[process].wrote_while_acting_at
          : processes_[history_.terms.back().candidate].wrote_at);
  processes_[process].term = history_.terms.size();
  history_.terms.push_back({process, stage_.now(), stage_.now()});
  stage_.Record({TraceKind::kWorkStarted, process});
  SetActing(process, true);
  faults_.Announce(Happening::kWorkStarted, process);
}

void Observer::OnTermEnded(int process) {
  if (!processes_[process].term) return;
  SetActing(process, false);
  processes_[process].term.reset();
  stage_.Record({TraceKind::kWorkEnded, process});
  faults_.Announce(Happening::kWorkStopped, process);
}

void Observer::OnLoss(int process) {
  history_.losses.push_back(
      {process, stage_.now(), processes_[process].record_ends});
  faults_.Announce(Happening::kLost, process);
}

void Observer::SetActing(int process, bool acting) {
  ProcessFacts& facts = processes_[process];
  if (acting == Acts(process) || !facts.term) return;
  acting_ += acting ? 1 : -1;
  if (acting) {
    facts.acting_since = stage_.now();
    facts.wrote_while_acting_at = facts.wrote_at;
    for (LeaseFacts& lease : leases_) {
      if (lease.owner == process) lease.unused = lease.excused = false;
    }
    UpdateServing(process);
    return;
  }
  if (*facts.acting_since < stage_.now()) {
    NoteOverstay(process);
    history_.acting.push_back({process, *facts.acting_since, stage_.now()});
    history_.terms[*facts.term].to = stage_.now();
  }
  facts.acting_since.reset();
  UpdateServing(process);
}

void Observer::NoteOverstay(int process) {
  const ProcessFacts& facts = processes_[process];
  if (stage_.now() > facts.record_ends) {
    history_.overstays.push_back(
        {process, std::max(facts.record_ends, *facts.acting_since)});
  }
}

void Observer::OnLeaseChanged(LeaseKey key, const Revision& before,
                              const Revision& after, const Author& author) {
  const auto index = static_cast<uint32_t>(key);
  if (index >= leases_.size()) [[unlikely]] {
    leases_.resize(index + 1);
  }
  LeaseFacts& lease = leases_[index];
  if (stage_.trace) [[unlikely]] {
    stage_.Record({.kind = after.deleted ? TraceKind::kLeaseDeleted
                                         : TraceKind::kLeaseChanged,
                   .candidate = author.process,
                   .value = static_cast<int>(index),
                   .lease = after.lease});
  }
  const Holder was = before.deleted ? Holder{} : before.lease.spec.holder;
  const Holder is = after.deleted ? Holder{} : after.lease.spec.holder;
  const bool by_candidate = author.process != kNobody;
  if (by_candidate && !before.deleted &&
      (is != was || before.lease.foreign != after.lease.foreign)) {
    history_.lease_writes.push_back({author.process, stage_.now(), before.lease,
                                     after.lease, lease.spec_since,
                                     Names(was, author.holder), after.deleted});
  }
  if (before.deleted || before.lease.spec != after.lease.spec) {
    lease.spec_since = stage_.now();
  }
  history_.longest_record_seconds = std::max(history_.longest_record_seconds,
                                             after.lease.spec.duration_seconds);
  if (is != was) {
    lease.owner = kNobody;
    lease.excused = false;
  }
  if (by_candidate && !is.empty() && Names(is, author.holder)) {
    // Whoever waits out its own claim on a new Lease begins a holding after it.
    if (before.lease.spec.transitions == 0 &&
        after.lease.spec.transitions > 0) {
      lease.excused = false;
    }
    OnOwnRecord(lease, after, author);
    faults_.Announce(is == was ? Happening::kRenewed : Happening::kAcquired,
                     author.process);
  } else if (by_candidate && is.empty() && !was.empty()) {
    faults_.Announce(Happening::kReleased, author.process);
  }
  if (is.empty() || is == lease.last_holder) return;
  const bool first = lease.last_holder.empty() && was.empty();
  lease.last_holder = is;
  if (first || is == was) return;
  ++history_.holder_changes;
  faults_.Announce(Happening::kHolderChanged, author.process);
}

void Observer::OnOwnRecord(LeaseFacts& lease, const Revision& after,
                           const Author& author) {
  ProcessFacts& facts = processes_[author.process];
  facts.wrote_at = stage_.now();
  if (author.dead) {
    lease.owner = kNobody;
    OnDisruption();
    return;
  }
  const bool acts = Acts(author.process);
  if (acts) {
    NoteOverstay(author.process);
    facts.wrote_while_acting_at = stage_.now();
  }
  facts.record_ends =
      stage_.now() + std::chrono::seconds(after.lease.spec.duration_seconds);
  lease.owner = author.process;
  lease.unused = !acts;
  if (acts) return;
  if (!facts.live || facts.frozen) {
    OnDisruption();
  } else if (facts.impaired || author.hit_by_fault) {
    Excuse(lease);
  }
}

void Observer::OnProcessEnded(int process) {
  OnInterrupted(process);
  SetLive(process, false);
  for (LeaseFacts& lease : leases_) {
    if (lease.owner == process) lease.owner = kNobody;
  }
}

void Observer::Finish() {
  history_.end = stage_.now();
  for (int process = 0; process < static_cast<int>(processes_.size());
       ++process) {
    SetActing(process, false);
    SetLive(process, false);
  }
}

}  // namespace tenure::model
