// Ways to wait, and ways to fail to.

#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/select.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstring>
#include <thread>
#include <vector>

#include "tests/programs/hazards.h"

namespace tenure::hazards {
namespace {

using std::to_string;

std::string Outcome(long result) {
  return result < 0 ? strerrorname_np(errno) : to_string(result);
}

void Spin(const std::string& how) {
  std::atomic<bool> done = false;
  const std::jthread setter([&] {
    sleep(20);
    done = true;
  });
  while (!done) {
    if (how == "clock") std::chrono::steady_clock::now();
    if (how == "time") time(nullptr);
    if (how == "yield") sched_yield();
    if (how == "poll") poll(nullptr, 0, 0);
  }
  Say("leading");
}

// More loops than the processor has breakpoints.
template <int kLeft>
void SpinInManyPlaces() {
  std::atomic<int> done = 0;
  const std::jthread setter([&] {
    usleep(1000);
    done = kLeft;
  });
  while (done != kLeft) {
  }
  if constexpr (kLeft > 1) SpinInManyPlaces<kLeft - 1>();
}

void SpinOften(const std::string& places) {
  if (places == "5") {
    SpinInManyPlaces<5>();
  } else {
    SpinInManyPlaces<9>();
  }
  Say("done");
}

// Two threads wake each other for ever.
void NeverRest(const std::string& /*unused*/) {
  std::array<sem_t, 2> turns{};
  sem_init(&turns[0], 0, 1);
  sem_init(&turns[1], 0, 0);
  const auto play = [&](int me) {
    while (sem_wait(&turns[me]) == 0) sem_post(&turns[1 - me]);
  };
  const std::jthread other(play, 1);
  play(0);
}

void Compute(const std::string& /*unused*/) {
  for (std::atomic<int> sum = 0; usleep(1) == 0;) {
    for (int i = 0; i < 1'000'000; ++i) ++sum;
  }
}

void OpenFifo(const std::string& path) {
  mkfifo(path.c_str(), 0600);
  Say(Outcome(open(path.c_str(), O_RDONLY)));
}

void Join(const std::string& /*unused*/) {
  std::thread([] { sleep(7); }).join();
  Say("joined");
}

void SharedSemaphore(const std::string& /*unused*/) {
  auto* semaphore =
      static_cast<sem_t*>(mmap(nullptr, sizeof(sem_t), PROT_READ | PROT_WRITE,
                               MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  sem_init(semaphore, 1, 0);
  if (fork() == 0) {
    sleep(7);
    sem_post(semaphore);
    pause();
  }
  Say("woken with " + Outcome(sem_wait(semaphore)));
}

sigset_t BlockAlarm() {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGALRM);
  sigprocmask(SIG_BLOCK, &set, nullptr);
  return set;
}

void Signalfd(const std::string& how) {
  const sigset_t set = BlockAlarm();
  const int fd = signalfd(-1, &set, 0);
  alarm(7);
  if (how == "poll") {
    pollfd polled = {fd, POLLIN};
    poll(&polled, 1, -1);
  } else if (how == "epoll") {
    const int epoll = epoll_create1(0);
    epoll_event event = {EPOLLIN};
    epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event);
    epoll_wait(epoll, &event, 1, -1);
  }
  signalfd_siginfo info{};
  if (read(fd, &info, sizeof info) > 0) {
    Say("signal " + to_string(info.ssi_signo));
  }
}

// A handled signal comes after 3 s of a wait of 10 s.
void Interrupt(const std::string& how) {
  struct sigaction action{};
  action.sa_handler = [](int /*signal*/) {};
  action.sa_flags = how == "restart" ? SA_RESTART : 0;
  sigaction(SIGALRM, &action, nullptr);
  if (how == "ignored") signal(SIGALRM, SIG_IGN);
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) return;
  if (fork() == 0) {
    sleep(10);
    _exit(write(ends[1], "!", 1) == 1 ? 0 : 1);
  }
  alarm(3);
  timespec left = {10, 0};
  if (how == "sleep") {
    const std::string outcome = Outcome(nanosleep(&left, &left));
    Say(outcome + ", " + to_string((left.tv_nsec / 500'000'000) + left.tv_sec) +
        " left");
  } else if (how == "ppoll") {
    BlockAlarm();
    sigset_t none;
    sigemptyset(&none);
    Say(Outcome(ppoll(nullptr, 0, &left, &none)));
  } else if (how == "ignored-poll") {
    signal(SIGALRM, SIG_IGN);
    pollfd polled = {ends[0], POLLIN};
    Say(Outcome(poll(&polled, 1, -1)));
  } else if (how == "select") {
    // The signal stays pending, which makes the supervisor ask the kernel.
    BlockAlarm();
    fd_set set;
    FD_ZERO(&set);
    FD_SET(ends[0], &set);
    timeval time = {30, 500'000};
    const int ready = select(ends[0] + 1, &set, nullptr, nullptr, &time);
    Say(Outcome(ready) + ", " + to_string(time.tv_sec) + " left");
  } else {
    char byte = 0;
    Say(Outcome(read(ends[0], &byte, 1)));
  }
}

void SelectOnHangUp(const std::string& /*unused*/) {
  std::array<int, 2> ends{};
  socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data());
  close(ends[1]);
  fd_set urgent;
  FD_ZERO(&urgent);
  FD_SET(ends[0], &urgent);
  timeval time = {7, 0};
  Say(Outcome(select(ends[0] + 1, nullptr, nullptr, &urgent, &time)));
}

void FastTimer(const std::string& /*unused*/) {
  const itimerspec setting = {{0, 1000}, {0, 1000}};
  timerfd_settime(timerfd_create(CLOCK_MONOTONIC, 0), 0, &setting, nullptr);
  pause();
}

void LongSum(const std::string& /*unused*/) {
  uint64_t sum = 0;
  for (uint64_t i = 0; i < 1'000'000'000; ++i) {
    sum = sum * 3 + i;
    asm volatile("" : "+r"(sum));
  }
  Say("summed");
}

void CountWhileWaiting(const std::string& /*unused*/) {
  std::atomic<bool> done = false;
  const std::jthread setter([&] {
    sleep(1);
    done = true;
  });
  for (uint64_t laps = 0; !done; ++laps) asm volatile("" : "+r"(laps));
  Say("done");
}

void Timerfd(const std::string& /*unused*/) {
  const int fd = dup(timerfd_create(CLOCK_MONOTONIC, 0));
  itimerspec setting = {{2, 0}, {5, 0}};
  timerfd_settime(fd, 0, &setting, nullptr);
  uint64_t count = 0;
  if (read(fd, &count, sizeof count) > 0) Say(to_string(count) + " tick");
  usleep(6'500'000);
  timerfd_gettime(fd, &setting);
  if (read(fd, &count, sizeof count) > 0) {
    Say(to_string(count) + " ticks, next in " +
        to_string(setting.it_value.tv_sec));
  }
}

// Sleeps for 100 s by the clock that it is told to.
void SleepUntil(const std::string& which) {
  const clockid_t clock = which == "wall" ? CLOCK_REALTIME : CLOCK_MONOTONIC;
  timespec until{};
  clock_gettime(clock, &until);
  until.tv_sec += 100;
  clock_nanosleep(clock, TIMER_ABSTIME, &until, nullptr);
  Say("date " + to_string(time(nullptr)));
}

void Lock(const std::string& how) {
  const auto lock = [&] {
    const int fd = open("lock", O_CREAT | O_RDWR, 0600);
    struct flock whole = {F_WRLCK};
    return how == "flock" ? flock(fd, LOCK_EX) : fcntl(fd, F_SETLKW, &whole);
  };
  if (fork() == 0) {
    lock();
    sleep(7);
    _exit(0);
  }
  sleep(1);
  Say("locked with " + Outcome(lock()));
}

void BigWrite(const std::string& how) {
  std::array<int, 2> ends{};
  if (how == "pipe" ? pipe(ends.data())
                    : socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data())) {
    return;
  }
  std::string sent(size_t{8} << 20, '\0');
  for (size_t i = 0; i < sent.size(); ++i) sent[i] = static_cast<char>(i % 251);
  std::string got;
  std::jthread reader([&] {
    std::array<char, 65536> buffer;
    for (ssize_t size = 0;
         (size = read(ends[0], buffer.data(), buffer.size())) > 0;) {
      got.append(buffer.data(), size);
    }
  });
  const std::array<iovec, 2> halves = {
      {{sent.data(), 1000}, {sent.data() + 1000, sent.size() - 1000}}};
  const ssize_t size = how == "writev"
                           ? writev(ends[1], halves.data(), 2)
                           : write(ends[1], sent.data(), sent.size());
  close(ends[1]);
  reader.join();
  Say(Outcome(size) + (got == sent ? " intact" : " damaged"));
}

void Refused(const std::string& /*unused*/) {
  int word = 0;
  Say("io_uring " + Outcome(syscall(SYS_io_uring_setup, 1, nullptr)));
  Say("rseq " + Outcome(syscall(SYS_rseq, nullptr, 0, 0, 0)));
  Say("timer " + Outcome(syscall(SYS_timer_create, 0, nullptr, &word)));
  Say("waitv " + Outcome(syscall(SYS_futex_waitv, nullptr, 0, 0, nullptr, 0)));
  Say("PI " + Outcome(syscall(SYS_futex, &word, FUTEX_LOCK_PI, 0, nullptr)));
}

void BadAddress(const std::string& /*unused*/) {
  Say(Outcome(syscall(SYS_nanosleep, 8, nullptr)));
}

}  // namespace

Hazards WaitingHazards() {
  return {{"spin", Spin},
          {"spin-often", SpinOften},
          {"never-rest", NeverRest},
          {"compute", Compute},
          {"open-fifo", OpenFifo},
          {"join", Join},
          {"shared-semaphore", SharedSemaphore},
          {"signalfd", Signalfd},
          {"interrupt", Interrupt},
          {"timerfd", Timerfd},
          {"select-hang-up", SelectOnHangUp},
          {"fast-timer", FastTimer},
          {"long-sum", LongSum},
          {"count", CountWhileWaiting},
          {"sleep-until", SleepUntil},
          {"lock", Lock},
          {"big-write", BigWrite},
          {"refused", Refused},
          {"bad-address", BadAddress}};
}

}  // namespace tenure::hazards
