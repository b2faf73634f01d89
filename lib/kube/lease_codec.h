// Translates between the API server's JSON and the core's values.

#ifndef TENURE_LIB_KUBE_LEASE_CODEC_H_
#define TENURE_LIB_KUBE_LEASE_CODEC_H_

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "lib/kube/interner.h"
#include "lib/protocol.h"

namespace tenure::kube {

struct LeaseName {
  std::string space;  // The namespace.
  std::string name;

  std::string ToString() const { return space + "/" + name; }
};

// Reads `NAMESPACE/NAME` or `NAME`. What Kubernetes allows in these needs no
// escaping in a URL, and nothing else is accepted.
absl::StatusOr<LeaseName> ParseLeaseName(const std::string& text,
                                         const std::string& default_namespace);

// The same rules hold for other objects. `kind` is for the error.
absl::StatusOr<LeaseName> ParseObjectName(const char* kind,
                                          const std::string& text,
                                          const std::string& default_namespace);
bool IsObjectName(const std::string& text);

// Refuses an identity that would not come back from the server as it was sent.
absl::Status CheckIdentity(const std::string& identity);

// The Status object with which the server explains a refusal.
struct ApiStatus {
  int code = 0;
  std::string message;
  // The kind of object at fault, such as "leases" or "namespaces".
  std::string subject;
  Duration retry_after{0};
  // False if the code is all there is, as with a proxy's error page.
  bool from_api_server = true;
};

std::optional<ApiStatus> DecodeStatus(std::string_view json);

// One line of a watch.
struct WatchLine {
  enum class Type { kChanged, kDeleted, kBookmark, kError };

  Type type = Type::kBookmark;
  Lease lease;
  ApiStatus error;
};

class LeaseCodec {
 public:
  // `identity` is this process's. Its handle is never forgotten.
  LeaseCodec(LeaseName name, std::string identity);

  const LeaseName& name() const { return name_; }
  Identity identity() const { return own_handle_; }

  absl::StatusOr<Lease> Decode(std::string_view json);
  absl::StatusOr<WatchLine> DecodeWatchLine(std::string_view json);
  // Fails if `lease` has a handle that was forgotten.
  absl::StatusOr<std::string> Encode(const Lease& lease) const;

  // The holderIdentity. Nothing if its handle was forgotten.
  std::optional<std::string> HolderText(Holder holder) const;
  // Empty if its handle was forgotten.
  std::string UidText(Uid uid) const {
    const std::string* text = uids_.Find(uid);
    return text == nullptr ? "" : *text;
  }

 private:
  // Keeps the JSON library out of this header.
  struct Document;

  absl::StatusOr<Lease> DecodeObject(Document document);
  Holder InternHolder(std::string text);

  LeaseName name_;
  std::string own_identity_;
  Interner<Identity> identities_;
  Interner<Uid> uids_;
  Interner<ForeignFields> foreign_;
  Identity own_handle_;
};

}  // namespace tenure::kube

#endif  // TENURE_LIB_KUBE_LEASE_CODEC_H_
