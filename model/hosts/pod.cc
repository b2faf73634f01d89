#include "model/hosts/pod.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <filesystem>

#include "absl/strings/str_cat.h"
#include "lib/os/posix.h"

namespace tenure::model {
namespace {

bool Write(const char* path, const std::string& text) {
  const os::Fd file(open(path, O_WRONLY | O_CLOEXEC));
  return file.valid() && os::WriteAll(file.get(), text);
}

std::string MapToItself(unsigned int id) {
  return absl::StrCat(id, " ", id, " 1");
}

}  // namespace

const char* EnterPod(const Pod& pod) {
  const std::string user = MapToItself(geteuid());
  const std::string group = MapToItself(getegid());
  if (unshare(CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWUTS) != 0 ||
      !Write("/proc/self/setgroups", "deny") ||
      !Write("/proc/self/uid_map", user) ||
      !Write("/proc/self/gid_map", group)) {
    return "in_cluster needs a user namespace, which this machine refuses";
  }
  // Mounts made under a new user namespace never propagate to the host.
  if (mount("tmpfs", "/var/run", "tmpfs", 0, "mode=755") != 0 ||
      sethostname(pod.hostname.data(),
                  std::min<size_t>(pod.hostname.size(), HOST_NAME_MAX)) != 0) {
    return "in_cluster needs a private /var/run and host name, which this "
           "machine refuses";
  }
  const std::filesystem::path link =
      "/var/run/secrets/kubernetes.io/serviceaccount";
  std::error_code ignored;
  std::filesystem::create_directories(link.parent_path(), ignored);
  if (symlink(pod.service_account.c_str(), link.c_str()) != 0 ||
      access(link.c_str(), R_OK) != 0) {
    return "in_cluster hides /var/run, so TMPDIR must be outside it";
  }
  return nullptr;
}

}  // namespace tenure::model
