// What a program finds when it runs in a cluster.

#ifndef TENURE_MODEL_HOSTS_POD_H_
#define TENURE_MODEL_HOSTS_POD_H_

#include <string>

namespace tenure::model {

struct Pod {
  std::string hostname;
  // The folder with its token, ca.crt and namespace.
  std::string service_account;
};

// Gives the calling process, which must have one thread, namespaces of its own
// with the pod's host name and files. It needs no privilege, and changes
// nothing outside. Returns null, or else what the machine refused, with errno.
const char* EnterPod(const Pod& pod);

}  // namespace tenure::model

#endif  // TENURE_MODEL_HOSTS_POD_H_
