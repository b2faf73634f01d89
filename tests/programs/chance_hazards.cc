// What differs between two real runs, and the ways out of a run.

#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <sys/auxv.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/sysinfo.h>
#include <sys/un.h>
#include <unistd.h>
#include <x86intrin.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <memory>
#include <thread>
#include <vector>

#include "tests/programs/hazards.h"

namespace tenure::hazards {
namespace {

using std::to_string;

std::string Outcome(long result) {
  return result < 0 ? strerrorname_np(errno) : "OK";
}

template <typename Address>
sockaddr* Generic(Address& address) {
  return reinterpret_cast<sockaddr*>(&address);
}

void Addresses(const std::string& /*unused*/) {
  const auto heap = std::make_unique<int>();
  Say(to_string(reinterpret_cast<uintptr_t>(heap.get())) + " " +
      to_string(reinterpret_cast<uintptr_t>(&heap)) + " " +
      to_string(reinterpret_cast<uintptr_t>(&getpid)));
}

void Random(const std::string& source) {
  uint64_t bits = 0;
  ssize_t size = sizeof bits;
  if (source == "getrandom") {
    size = getrandom(&bits, sizeof bits, 0);
  } else if (source == "AT_RANDOM") {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    std::memcpy(&bits, reinterpret_cast<void*>(getauxval(AT_RANDOM)), size);
  } else {
    size = read(open(source.c_str(), O_RDONLY), &bits, sizeof bits);
  }
  Say(to_string(size) + " bytes: " + to_string(bits));
}

// It sleeps for as long as the processor's own chance says.
[[gnu::target("rdrnd")]] void Rdrand(const std::string& /*unused*/) {
  unsigned int bits = 0;
  _rdrand32_step(&bits);
  Say("leading");
  usleep(bits % 900'000);
  usleep(bits / 1000 % 900'000);
}

void Machine(const std::string& /*unused*/) {
  struct sysinfo info{};
  sysinfo(&info);
  const uint64_t before = __rdtsc();
  sleep(2);
  unsigned int core = 1;
  const uint64_t cycles = __rdtscp(&core) - before;
  cpu_set_t cpus;
  sched_getaffinity(0, sizeof cpus, &cpus);
  Say(to_string(cycles / 1'000'000) + " million cycles, " +
      to_string(CPU_COUNT(&cpus)) + " CPU, up " + to_string(info.uptime) +
      ", free " + to_string(info.freeram >> 20));
}

void Pid(const std::string& /*unused*/) { Say(to_string(getpid())); }

void ReadFile(const std::string& path) {
  const int fd = open(path.c_str(), O_RDONLY);
  std::array<char, 100> buffer;
  int reads = 0;
  while (read(fd, buffer.data(), buffer.size()) > 0) ++reads;
  Say(to_string(reads) + " reads");
}

void RaceThreads(const std::string& /*unused*/) {
  std::string order;
  {
    std::vector<std::jthread> threads;
    for (char name = 'a'; name <= 'h'; ++name) {
      threads.emplace_back([&order, name] { order += name; });
    }
  }
  Say(order);
}

void TcpBurst(const std::string& /*unused*/) {
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  sockaddr_in address{AF_INET, htons(8080), {htonl(INADDR_LOOPBACK)}};
  const int client = socket(AF_INET, SOCK_STREAM, 0);
  if (bind(listener, Generic(address), sizeof address) != 0 ||
      listen(listener, 1) != 0 ||
      connect(client, Generic(address), sizeof address) != 0) {
    return Say(Outcome(-1));
  }
  socklen_t size = sizeof address;
  const int server = accept(listener, Generic(address), &size);
  // Real TCP would hold all of this back, on a real timer.
  const int on = 1;
  setsockopt(client, IPPROTO_TCP, TCP_CORK, &on, sizeof on);
  std::array<char, 10'000> bytes{};
  for (int i = 0; i < 100; ++i) send(client, bytes.data(), 10, 0);
  Say(to_string(recv(server, bytes.data(), bytes.size(), MSG_DONTWAIT)) +
      " bytes from " + inet_ntoa(address.sin_addr) + ":" +
      to_string(ntohs(address.sin_port)));
  sleep(1);
}

// "HOST:PORT"
void ConnectTcp(const std::string& target) {
  const size_t colon = target.find(':');
  sockaddr_in address{AF_INET, htons(std::stoi(target.substr(colon + 1)))};
  inet_aton(target.substr(0, colon).c_str(), &address.sin_addr);
  Say(Outcome(connect(socket(AF_INET, SOCK_STREAM, 0), Generic(address),
                      sizeof address)));
}

// A name that starts with @ is in the abstract namespace.
sockaddr_un UnixAddress(const std::string& name) {
  sockaddr_un address{AF_UNIX};
  name.copy(address.sun_path, sizeof address.sun_path - 1);
  if (name.starts_with('@')) address.sun_path[0] = '\0';
  return address;
}

void ConnectUnix(const std::string& name) {
  sockaddr_un address = UnixAddress(name);
  Say(Outcome(connect(socket(AF_UNIX, SOCK_STREAM, 0), Generic(address),
                      sizeof address)));
}

void ConnectToOwnUnix(const std::string& name) {
  sockaddr_un address = UnixAddress(name);
  const int listener = socket(AF_UNIX, SOCK_STREAM, 0);
  if (bind(listener, Generic(address), sizeof address) != 0 ||
      listen(listener, 1) != 0) {
    return Say(Outcome(-1));
  }
  ConnectUnix(name);
}

void Datagrams(const std::string& name) {
  sockaddr_un address = UnixAddress(name);
  Say("UDP " + Outcome(socket(AF_INET, SOCK_DGRAM, 0)));
  Say("Unix " + Outcome(sendto(socket(AF_UNIX, SOCK_DGRAM, 0), "!", 1, 0,
                               Generic(address), sizeof address)));
}

}  // namespace

Hazards ChanceHazards() {
  return {{"addresses", Addresses},
          {"random", Random},
          {"rdrand", Rdrand},
          {"machine", Machine},
          {"pid", Pid},
          {"read-file", ReadFile},
          {"race", RaceThreads},
          {"tcp-burst", TcpBurst},
          {"connect-tcp", ConnectTcp},
          {"connect-unix", ConnectUnix},
          {"own-unix", ConnectToOwnUnix},
          {"datagrams", Datagrams}};
}

}  // namespace tenure::hazards
