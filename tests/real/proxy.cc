#include "tests/real/proxy.h"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <string>
#include <utility>
#include <vector>

namespace tenure::testing {
namespace {

struct Pipe {
  int number;
  os::Fd client;
  os::Fd server;
};

// Returns whether `from` is still open.
bool Carry(const os::Fd& from, const os::Fd& to, bool swallow) {
  std::array<char, 16384> buffer;
  const ssize_t size = recv(from.get(), buffer.data(), buffer.size(), 0);
  if (size > 0 && !swallow) SendAll(to.get(), std::string(buffer.data(), size));
  return size > 0;
}

}  // namespace

Proxy::Proxy(int upstream_port)
    : upstream_port_(upstream_port), thread_([this] { Run(); }) {}

Proxy::~Proxy() {
  stopping_ = true;
  changed_.Notify();
  thread_.join();
}

void Proxy::SetBlackhole(bool on) {
  blackhole_ = on;
  changed_.Notify();
}

void Proxy::Run() {
  std::vector<Pipe> pipes;
  while (!stopping_) {
    std::vector<pollfd> fds = {{changed_.fd(), POLLIN},
                               {listener_.socket.get(), POLLIN}};
    for (const Pipe& pipe : pipes) {
      fds.push_back({pipe.client.get(), POLLIN});
      fds.push_back({pipe.server.get(), POLLIN});
    }
    poll(fds.data(), blackhole_ ? 1 : fds.size(), -1);
    if (fds[0].revents != 0) {
      changed_.Clear();
      continue;
    }
    for (size_t i = 0; i < pipes.size(); ++i) {
      auto& [number, client, server] = pipes[i];
      const bool dead = number < dead_below_;
      if (fds[2 * i + 2].revents != 0 && !Carry(client, server, dead)) {
        client.Close();
      }
      if (fds[2 * i + 3].revents != 0 && !Carry(server, client, dead)) {
        server.Close();
        // A dead connection does not even carry the news that it has closed.
        if (!dead) client.Close();
      }
    }
    std::erase_if(pipes, [](const Pipe& pipe) { return !pipe.client.valid(); });
    if (fds[1].revents != 0) {
      Pipe pipe{accepted_++,
                os::Fd(accept4(fds[1].fd, nullptr, nullptr, SOCK_CLOEXEC)),
                ConnectToLoopback(upstream_port_)};
      if (pipe.server.valid()) pipes.push_back(std::move(pipe));
    }
    open_ = static_cast<int>(pipes.size());
  }
}

}  // namespace tenure::testing
