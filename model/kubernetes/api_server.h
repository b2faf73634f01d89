#ifndef TENURE_MODEL_KUBERNETES_API_SERVER_H_
#define TENURE_MODEL_KUBERNETES_API_SERVER_H_

#include <cstdint>
#include <vector>

#include "model/kubernetes/lease_store.h"
#include "model/world/network.h"

namespace tenure::model {

// The fake API server: serves typed requests from the store, feeds the watches,
// and emits every change of a Lease.
class ApiServer final : public Service {
 public:
  // `retention` is how far back a fault may look.
  ApiServer(RunContext& context, Network& network, Duration retention);
  // Those that exist when the run starts.
  void CreateInitialLeases();

  bool Serve(Message& message) override;

  // For faults. The first two return whether the write was accepted.
  bool WriteAsOutsider(LeaseKey key, const Request& request);
  bool ChangeLabel(LeaseKey key);
  void RollBack(sim::Time time);
  void SetConditions(int process, const Conditions& conditions);

  LeaseStore& store() { return store_; }
  const LeaseStore& store() const { return store_; }
  // The Lease that the process is served.
  LeaseKey key(int process) const { return clients_[process].key; }

 private:
  struct Client {
    LeaseKey key;
    bool has_watched = false;
  };

  LeaseKey KeyOf(const Message& message) const;
  void ServeRead(Message& message);
  void ServeWrite(Message& message);
  bool ServeWatch(Message& message);
  void Publish(LeaseKey key, const Message* cause);

  RunContext& context_;
  Network& network_;
  LeaseStore store_;
  std::vector<Client> clients_;
  // In the order of their first watch.
  std::vector<int> watchers_;
  uint32_t labels_ = 0;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_KUBERNETES_API_SERVER_H_
