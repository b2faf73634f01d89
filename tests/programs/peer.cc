// Small networked programs for the tests of services and links. They use plain
// blocking sockets on port 7000 of the addresses that Tenure gives them.
//
//   peer server [forgetful]  echoes, and grants one lease of 2 s at a time
//   peer client HOST [deaf]  leads while it has that lease
//   peer probe HOST          times a new connection, and an echo on an old one
//   peer bulk HOST           has 8 MiB echoed, and checks them

#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <mutex>
#include <string>
#include <thread>
#include <utility>
#include <vector>

namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

constexpr int kPort = 7000;
constexpr milliseconds kLease(2000);
constexpr milliseconds kTimeout(500);
constexpr milliseconds kPeriod(200);

std::string Variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

void Say(const std::string& line) {
  std::printf("%s\n", line.c_str());
  std::fflush(stdout);
}

sockaddr_in AddressOf(const std::string& host) {
  sockaddr_in address{AF_INET, htons(kPort)};
  inet_pton(AF_INET, host.c_str(), &address.sin_addr);
  return address;
}

// Negative on failure, with errno. A timeout of zero is none.
int Connect(const std::string& host, milliseconds timeout) {
  const int fd = socket(AF_INET, SOCK_STREAM, 0);
  const timeval limit = {0, timeout.count() * 1000};
  setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
  setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
  const sockaddr_in to = AddressOf(host);
  if (connect(fd, reinterpret_cast<const sockaddr*>(&to), sizeof to) == 0) {
    return fd;
  }
  const int cause = errno;
  close(fd);
  errno = cause;
  return -1;
}

bool Send(int fd, const std::string& bytes) {
  return write(fd, bytes.data(), bytes.size()) == std::ssize(bytes);
}

// Empty at the end, or after an error.
std::string Receive(int fd) {
  std::string bytes(65536, '\0');
  bytes.resize(std::max<ssize_t>(read(fd, bytes.data(), bytes.size()), 0));
  return bytes;
}

// Each new holder gets the next number.
class Lock {
 public:
  explicit Lock(bool forgetful)
      : path_(forgetful ? "/dev/null" : Variable("DATA_DIR") + "/term") {
    // It cannot know who held the lease before it started.
    if (std::ifstream(path_) >> term_) ends_ = Clock::now() + kLease;
  }

  std::string Ask(const std::string& name) {
    const std::lock_guard lock(mutex_);
    if (Clock::now() >= ends_) {
      holder_ = name;
      std::ofstream(path_) << ++term_;
    }
    if (holder_ != name) return "no";
    ends_ = Clock::now() + kLease;
    return std::to_string(term_);
  }

 private:
  const std::string path_;
  std::mutex mutex_;
  std::string holder_;
  Clock::time_point ends_;
  int term_ = 0;
};

int Serve(bool forgetful) {
  Lock lock(forgetful);
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  const sockaddr_in own = AddressOf(Variable("ADDRESS"));
  std::this_thread::sleep_for(milliseconds(300));
  if (bind(listener, reinterpret_cast<const sockaddr*>(&own), sizeof own) !=
          0 ||
      listen(listener, SOMAXCONN) != 0) {
    return 1;
  }
  Say("listening");
  while (true) {
    sockaddr_in from{};
    socklen_t size = sizeof from;
    const int fd = accept(listener, reinterpret_cast<sockaddr*>(&from), &size);
    Say(std::string("accepted ") + inet_ntoa(from.sin_addr));
    std::thread([fd, &lock] {
      for (std::string got = Receive(fd); !got.empty(); got = Receive(fd)) {
        if (got.starts_with("probe")) Say("got " + got);
        Send(fd, got.starts_with("lock ") ? lock.Ask(got) : got);
      }
      close(fd);
    }).detach();
  }
}

// One that is deaf leads on until it is told that it has lost.
int Compete(const std::string& host, bool deaf) {
  for (int fd = -1;; std::this_thread::sleep_for(kPeriod)) {
    if (fd < 0) fd = Connect(host, kTimeout);
    const bool sent = fd >= 0 && Send(fd, "lock " + Variable("NAME"));
    const std::string answer = sent ? Receive(fd) : "";
    if (answer.empty()) close(std::exchange(fd, -1));
    if (answer.empty() && deaf) continue;
    Say(answer.empty() || answer == "no" ? "following" : "leading " + answer);
  }
}

// Prints how long it took, to the millisecond.
template <typename Action>
void Time(const std::string& name, Action action) {
  const Clock::time_point began = Clock::now();
  const std::string result = action();
  Say(name + " " + result + " " +
      std::to_string((Clock::now() - began) / milliseconds(1)) + "ms");
}

// It starts at each whole second, unless it is still busy.
int Probe(const std::string& host) {
  Say("leading 1");
  const int old = Connect(host, {});
  const auto each_second = [](const auto& action) {
    while (true) {
      std::this_thread::sleep_until(std::chrono::ceil<std::chrono::seconds>(
          std::chrono::system_clock::now()));
      action();
    }
  };
  std::thread echoes(each_second, [old] {
    Time("echo", [old] {
      return Send(old, "probe") && Receive(old) == "probe" ? "ok" : "closed";
    });
  });
  each_second([&host] {
    Time("connect", [&host] {
      const int fd = Connect(host, kTimeout);
      if (fd < 0) return errno == ECONNREFUSED ? "refused" : "hangs";
      close(fd);
      return "ok";
    });
  });
  return 0;
}

int Bulk(const std::string& host) {
  std::string sent;
  for (int i = 0; sent.size() < size_t{8} << 20; ++i) sent += std::to_string(i);
  const int fd = Connect(host, {});
  std::thread writer([&] {
    Send(fd, sent);
    Say("written");
    shutdown(fd, SHUT_WR);
  });
  std::string all;
  for (std::string got = Receive(fd); !got.empty(); got = Receive(fd))
    all += got;
  writer.join();
  Say(all == sent ? "leading 1" : "damaged");
  return pause();
}

}  // namespace

int main(int argc, char** argv) {
  std::signal(SIGPIPE, SIG_IGN);
  std::vector<std::string> words(argv + 1, argv + argc);
  words.resize(3);
  if (words[0] == "server") return Serve(words[1] == "forgetful");
  if (words[0] == "client") return Compete(words[1], words[2] == "deaf");
  if (words[0] == "probe") return Probe(words[1]);
  if (words[0] == "bulk") return Bulk(words[1]);
  Say("unknown mode " + words[0]);
  return 2;
}
