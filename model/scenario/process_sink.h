// What a model can do to its process, beyond what any elector can.

#ifndef TENURE_MODEL_SCENARIO_PROCESS_SINK_H_
#define TENURE_MODEL_SCENARIO_PROCESS_SINK_H_

#include "lib/protocol.h"

namespace tenure::model {

// The sink that the simulator gives to every model.
class ProcessSink : public Sink {
 public:
  // In place of Finish: the process ends at once with its work, as on an
  // exception that nothing catches.
  virtual void Abort() = 0;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_SCENARIO_PROCESS_SINK_H_
