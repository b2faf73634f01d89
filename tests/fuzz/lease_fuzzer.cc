// Whatever the server sends, decoding does not crash, and a Lease that decodes
// is written back without loss.

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "lib/kube/lease_codec.h"

namespace {

void CheckRoundTrip(tenure::kube::LeaseCodec& codec,
                    const tenure::Lease& lease) {
  const auto text = codec.Encode(lease);
  if (!text.ok()) std::abort();
  const auto again = codec.Decode(*text);
  if (!again.ok() || again->spec != lease.spec ||
      again->version != lease.version || again->uid != lease.uid) {
    std::abort();
  }
  if (codec.Encode(*again) != text) std::abort();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  tenure::kube::LeaseCodec codec({"default", "lock"}, "me");
  if (const auto lease = codec.Decode(text); lease.ok()) {
    CheckRoundTrip(codec, *lease);
  }
  if (const auto line = codec.DecodeWatchLine(text);
      line.ok() && line->lease.version != tenure::Version::kNone) {
    CheckRoundTrip(codec, line->lease);
  }
  if (const auto status = tenure::kube::DecodeStatus(text);
      status && status->retry_after.count() < 0) {
    std::abort();
  }
  return 0;
}
