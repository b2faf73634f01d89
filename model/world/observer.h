// Writes the history: turns what processes, faults and the server do into the
// facts that the checks read and that triggers wait for.

#ifndef TENURE_MODEL_WORLD_OBSERVER_H_
#define TENURE_MODEL_WORLD_OBSERVER_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "model/server/lease_store.h"
#include "model/world/fault_engine.h"
#include "model/world/stage.h"

namespace tenure::model {

struct Author {
  int process = kNobody;
  // The holder that the process went by when it sent the write.
  Holder holder;
  // That process has since ended.
  bool dead = false;
  bool hit_by_fault = false;
};

class Observer {
 public:
  Observer(Stage& stage, FaultEngine& faults);

  // A process is a live candidate from its start until it is told to stop.
  void SetLive(int process, bool live);
  void SetFrozen(int process, bool frozen);
  void SetImpaired(int process, bool impaired, Duration wait);
  void SetCutOff(int process, bool cut_off);
  // Whether its newest connection and its token work.
  void SetConnected(int process, bool connected);
  // A fault may have cost the process an answer.
  void OnCutOff(int process);
  // It crashed, stopped or froze, or its work died.
  void OnInterrupted(int process);
  void OnProcessEnded(int process);

  void OnTermStarted(int process);
  void OnTermEnded(int process);
  void OnLoss(int process);
  void SetActing(int process, bool acting);
  bool Acts(int process) const {
    return processes_[process].acting_since.has_value();
  }
  bool AnyoneActs() const { return acting_ > 0; }

  void OnLeaseChanged(LeaseKey key, const Revision& before,
                      const Revision& after, const Author& author);
  // An outsider changed more than a label.
  void OnDisruption() { history_.disruptions.push_back(stage_.now()); }

  // Closes whatever is still open.
  void Finish();

 private:
  struct ProcessFacts {
    bool live = false;
    bool frozen = false;
    bool impaired = false;
    bool cut_off = false;
    bool connected = true;
    sim::Time served_from;
    std::optional<sim::Time> available_since;
    std::optional<sim::Time> acting_since;
    std::optional<sim::Time> serving_since;
    std::optional<size_t> term;
    // Of its last write that named itself.
    sim::Time wrote_at;
    sim::Time wrote_while_acting_at;
    sim::Time record_ends;
  };

  struct LeaseFacts {
    Holder last_holder;
    sim::Time spec_since;
    // The process whose record this is.
    int owner = kNobody;
    // The owner has not acted since it wrote the record.
    bool unused = false;
    bool excused = false;
  };

  void UpdateAvailability(int process);
  void UpdateServing(int process);
  void Excuse(LeaseFacts& lease);
  void NoteOverstay(int process);
  void OnOwnRecord(LeaseFacts& lease, const Revision& after,
                   const Author& author);

  Stage& stage_;
  History& history_;
  FaultEngine& faults_;
  std::vector<ProcessFacts> processes_;
  // By key.
  std::vector<LeaseFacts> leases_;
  int acting_ = 0;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_WORLD_OBSERVER_H_
