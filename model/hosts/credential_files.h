// The files with which a program reaches the API server.

#ifndef TENURE_MODEL_HOSTS_CREDENTIAL_FILES_H_
#define TENURE_MODEL_HOSTS_CREDENTIAL_FILES_H_

#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "model/hosts/child.h"

namespace tenure::model {

class CredentialFiles {
 public:
  explicit CredentialFiles(std::string folder) : folder_(std::move(folder)) {}

  // Writes all but the token, and returns the variables that name them.
  absl::StatusOr<Variables> Write(int port, const std::string& certificate_pem,
                                  const std::string& space) const;
  // No secret: it shows only whether the process has read the file again.
  absl::StatusOr<std::string> IssueToken();

  // Laid out as in a pod.
  std::string service_account() const { return folder_ + "/serviceaccount"; }

 private:
  const std::string folder_;
  int tokens_issued_ = 0;
};

}  // namespace tenure::model

#endif  // TENURE_MODEL_HOSTS_CREDENTIAL_FILES_H_
