// The guarded work of the real-server tests. Every 10 ms it appends
// "NAME TOKEN TIME" to a log that all candidates share.
//
//   worker LOG NAME                    under `tenure exec`; asks nobody
//   worker LOG NAME LEASE LD RD RP     with the library; timings in ms

#include <fcntl.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <iostream>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"
#include "lib/elector/leader_elector.h"
#include "lib/os/posix.h"

namespace {

constexpr std::chrono::milliseconds kStep(10);

void Append(int log, const std::string& name, uint64_t token,
            tenure::MonoTime time) {
  const std::string line = absl::StrCat(name, " ", token, " ",
                                        time.time_since_epoch().count(), "\n");
  if (write(log, line.data(), line.size()) < 0) std::abort();
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv, argv + argc);
  const int log =
      open(words.at(1).c_str(), O_WRONLY | O_APPEND | O_CREAT, 0600);
  const std::string& name = words.at(2);
  if (argc == 3) {
    const uint64_t token =
        std::stoull(tenure::os::Environment("TENURE_FENCING_TOKEN"));
    while (true) {
      Append(log, name, token, tenure::os::MonoNow());
      std::this_thread::sleep_for(kStep);
    }
  }

  sigset_t stop;
  sigemptyset(&stop);
  sigaddset(&stop, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &stop, nullptr);
  const auto milliseconds = [&](int index) {
    return std::chrono::milliseconds(std::stoi(words.at(index)));
  };
  const auto work = [&](const tenure::Term& term) {
    // A step is timed as it asks. A freeze between the answer and the append is
    // like a write in flight, which only a fencing token can stop.
    for (tenure::MonoTime time = tenure::os::MonoNow(); term.valid();
         time = tenure::os::MonoNow()) {
      Append(log, name, term.fencing_token(), time);
      term.SleepFor(kStep);
    }
  };
  const auto elector = tenure::LeaderElector::Start(
      {.lease = words.at(3),
       .identity = name,
       .timings = {.lease_duration = milliseconds(4),
                   .renew_deadline = milliseconds(5),
                   .retry_period = milliseconds(6)},
       .on_start = work});
  if (!elector.ok()) {
    std::cerr << elector.status() << "\n";
    return 2;
  }
  int signal = 0;
  sigwait(&stop, &signal);
}
