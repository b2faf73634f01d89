// Prints a line a second while it leads. Start it twice, and stop one.

#include <chrono>
#include <csignal>
#include <iostream>

#include "tenure/lib/elector/leader_elector.h"

int main(int argc, char** argv) {
  sigset_t stop;
  sigemptyset(&stop);
  sigaddset(&stop, SIGINT);
  sigaddset(&stop, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &stop, nullptr);

  const auto work = [](const tenure::Term& term) {
    while (term.valid()) {
      std::cout << "working with token " << term.fencing_token() << '\n'
                << std::flush;
      term.SleepFor(std::chrono::seconds(1));
    }
    std::cout << "stopped\n" << std::flush;
  };
  const auto elector = tenure::LeaderElector::Start(
      {.lease = argc > 1 ? argv[1] : "example", .on_start = work});
  if (!elector.ok()) {
    std::cerr << elector.status().message() << '\n';
    return 2;
  }
  int signal = 0;
  sigwait(&stop, &signal);
  // The destructor stops the work, then releases the Lease.
}
