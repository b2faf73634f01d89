#include "tests/lib/kube/sandbox.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace tenure::testing {
namespace {

sockaddr_in Loopback(int port) {
  return {.sin_family = AF_INET,
          .sin_port = htons(port),
          .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

std::string Printed(const std::function<void(BIO*)>& print) {
  BIO* bio = BIO_new(BIO_s_mem());
  print(bio);
  char* data = nullptr;
  const long size = BIO_get_mem_data(bio, &data);
  std::string text(data, size);
  BIO_free(bio);
  return text;
}

}  // namespace

bool Eventually(const std::function<bool()>& condition, Duration limit) {
  const MonoTime deadline = os::MonoNow() + limit;
  while (!condition()) {
    if (os::MonoNow() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return true;
}

TempDir::TempDir() : root_(os::Environment("TEST_TMPDIR")) {
  root_ = (root_.empty() ? "/tmp" : root_) + "/tenure-XXXXXX";
  if (mkdtemp(root_.data()) == nullptr) std::abort();
}

TempDir::~TempDir() {
  std::error_code ignored;
  std::filesystem::remove_all(root_, ignored);
}

std::string TempDir::Write(const std::string& name,
                           const std::string& text) const {
  std::string path = Path(name);
  const std::string draft = path + ".new";
  std::filesystem::create_directories(
      std::filesystem::path(path).parent_path());
  std::ofstream(draft) << text;
  chmod(draft.c_str(), S_IRWXU);
  std::filesystem::rename(draft, path);
  return path;
}

std::string TempDir::Read(const std::string& name) const {
  return os::ReadFile(Path(name)).value_or("");
}

os::Fd FullPipe(const std::string& path) {
  if (mkfifo(path.c_str(), S_IRWXU) != 0) std::abort();
  os::Fd pipe(open(path.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC));
  while (write(pipe.get(), "x", 1) == 1) {
  }
  return pipe;
}

Listener ListenOnLoopback() {
  os::Fd fd(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address = Loopback(0);
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  // Accepted sockets inherit it.
  const int on = 1;
  setsockopt(fd.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  if (bind(fd.get(), generic, size) != 0 || listen(fd.get(), SOMAXCONN) != 0 ||
      getsockname(fd.get(), generic, &size) != 0) {
    std::abort();
  }
  return {std::move(fd), ntohs(address.sin_port)};
}

os::Fd ConnectToLoopback(int port) {
  os::Fd fd(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const int on = 1;
  setsockopt(fd.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  const sockaddr_in address = Loopback(port);
  if (connect(fd.get(), reinterpret_cast<const sockaddr*>(&address),
              sizeof address) != 0) {
    fd.Close();
  }
  return fd;
}

bool SendAll(int socket, const std::string& bytes) {
  return send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL) ==
         static_cast<ssize_t>(bytes.size());
}

Certificate NewCertificate() {
  constexpr long kDay = 86400;
  EVP_PKEY* key = EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256");
  X509* certificate = X509_new();
  X509_set_version(certificate, X509_VERSION_3);
  ASN1_INTEGER_set(X509_get_serialNumber(certificate), 1);
  X509_gmtime_adj(X509_getm_notBefore(certificate), -kDay);
  X509_gmtime_adj(X509_getm_notAfter(certificate), kDay);
  X509_set_pubkey(certificate, key);
  X509_NAME* name = X509_get_subject_name(certificate);
  for (const auto& [field, value] :
       {std::pair("O", "system:masters"), std::pair("CN", "tester")}) {
    X509_NAME_add_entry_by_txt(name, field, MBSTRING_ASC,
                               reinterpret_cast<const unsigned char*>(value),
                               -1, -1, 0);
  }
  X509_set_issuer_name(certificate, name);
  for (const auto& [id, value] :
       {std::pair(NID_basic_constraints, "CA:TRUE"),
        std::pair(NID_subject_alt_name, "IP:127.0.0.1,DNS:api.test")}) {
    X509_EXTENSION* extension =
        X509V3_EXT_conf_nid(nullptr, nullptr, id, value);
    X509_add_ext(certificate, extension, -1);
    X509_EXTENSION_free(extension);
  }
  X509_sign(certificate, key, EVP_sha256());
  Certificate result{
      Printed([&](BIO* bio) { PEM_write_bio_X509(bio, certificate); }),
      Printed([&](BIO* bio) {
        PEM_write_bio_PrivateKey_traditional(bio, key, nullptr, nullptr, 0,
                                             nullptr, nullptr);
      })};
  X509_free(certificate);
  EVP_PKEY_free(key);
  return result;
}

SSL_CTX* NewServerContext(const Certificate& identity) {
  SSL_CTX* context = SSL_CTX_new(TLS_server_method());
  const std::string both = identity.pem + identity.key;
  BIO* bio = BIO_new_mem_buf(both.c_str(), -1);
  X509* certificate = PEM_read_bio_X509(bio, nullptr, nullptr, nullptr);
  EVP_PKEY* key = PEM_read_bio_PrivateKey(bio, nullptr, nullptr, nullptr);
  SSL_CTX_use_certificate(context, certificate);
  SSL_CTX_use_PrivateKey(context, key);
  EVP_PKEY_free(key);
  X509_free(certificate);
  BIO_free(bio);
  return context;
}

Child::Child(std::vector<std::string> words, const std::string& log,
             std::vector<std::string> variables) {
  for (char** entry = environ; *entry != nullptr; ++entry) {
    variables.emplace_back(*entry);
  }
  const std::vector<char*> arguments = os::CStrings(words);
  const std::vector<char*> environment = os::CStrings(variables);
  // The kernel would also send it when the thread that forked ends.
  const bool die_with_test = gettid() == getpid();
  pid_ = fork();
  if (pid_ < 0) std::abort();
  if (pid_ > 0) return;
  if (die_with_test) prctl(PR_SET_PDEATHSIG, SIGKILL);
  std::signal(SIGINT, SIG_DFL);
  const int output =
      open(log.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, S_IRWXU);
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  execve(arguments[0], arguments.data(), environment.data());
  _exit(127);
}

Child::~Child() {
  Signal(SIGKILL);
  if (!status_) waitpid(pid_, nullptr, 0);
}

void Child::Signal(int signal) const {
  if (!status_) kill(pid_, signal);
}

bool Child::Running() {
  int status = 0;
  if (!status_ && waitpid(pid_, &status, WNOHANG) == pid_) {
    status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  return !status_;
}

int Child::Wait() {
  Eventually([this] { return !Running(); });
  return status_.value_or(-1);
}

std::vector<std::string> ProcessStat(pid_t pid) {
  const auto stat = os::ReadFile(absl::StrCat("/proc/", pid, "/stat"));
  if (!stat.ok()) return {};
  return absl::StrSplit(stat->substr(stat->rfind(')') + 1), ' ',
                        absl::SkipEmpty());
}

std::vector<pid_t> ChildrenOf(pid_t pid) {
  std::vector<pid_t> children;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    pid_t other = 0;
    if (!absl::SimpleAtoi(entry.path().filename().string(), &other)) continue;
    const std::vector<std::string> stat = ProcessStat(other);
    if (stat.size() > 1 && stat[1] == absl::StrCat(pid)) {
      children.push_back(other);
    }
  }
  return children;
}

}  // namespace tenure::testing
