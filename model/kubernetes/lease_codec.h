// Between a Lease's JSON and its typed form.

#ifndef TENURE_MODEL_KUBERNETES_LEASE_CODEC_H_
#define TENURE_MODEL_KUBERNETES_LEASE_CODEC_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "lib/protocol.h"
#include "nlohmann/json_fwd.hpp"

namespace tenure::model {

// Gives each distinct text a number from 1. Empty text is 0.
class Interner {
 public:
  uint32_t Add(const std::string& text);
  // Empty for a number that it did not give out.
  std::string Text(uint32_t number) const;
  const std::vector<std::string>& texts() const { return texts_; }

 private:
  std::vector<std::string> texts_;
  std::map<std::string, uint32_t> numbers_;
};

class LeaseCodec {
 public:
  // InvalidArgument for what the real server cannot decode; Internal for a
  // resourceVersion that is not a number.
  absl::StatusOr<Lease> Decode(const nlohmann::json& object);
  nlohmann::json Encode(const Lease& lease, const std::string& space,
                        const std::string& name) const;

  Interner& identities() { return identities_; }

 private:
  Interner identities_;
  // JSON: the metadata that no elector owns, and which empty fields are absent.
  Interner foreign_;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_KUBERNETES_LEASE_CODEC_H_
