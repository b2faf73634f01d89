// What a model can do to its process, beyond what any elector can.

#ifndef TENURE_MODEL_SCENARIO_PROCESS_SINK_H_
#define TENURE_MODEL_SCENARIO_PROCESS_SINK_H_

#include <cstdint>

#include "lib/protocol.h"

namespace tenure::model {

// A pod, as the API server shows it.
struct PodStatus {
  bool exists = false;
  bool ready = false;
  bool terminating = false;
  bool evicted = false;
  bool node_ready = true;
};

// For an elector that judges a holder by its pod. These calls take no time and
// meet no fault, so a model makes them only just after a request has succeeded.
class PodApi {
 public:
  virtual ~PodApi() = default;
  virtual PodStatus StatusOf(Identity pod) const = 0;
  virtual void DeleteByName(Identity pod) = 0;
};

// Stands for a Lease's preferredHolder, of which a candidate only asks whether
// it is set. It is clear of the handles of labels and of codecs.
inline constexpr auto kHasPreferredHolder = ForeignFields{uint32_t{1} << 31};

// The sink that the simulator gives to every model.
class ProcessSink : public Sink {
 public:
  // In place of Finish: the process ends at once with its work, as on an
  // exception that nothing catches.
  virtual void Abort() = 0;
  // As Send, but about the candidate's second Lease.
  virtual void SendToSecondLease(const Request& request) = 0;
  virtual PodApi& pods() = 0;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_SCENARIO_PROCESS_SINK_H_
