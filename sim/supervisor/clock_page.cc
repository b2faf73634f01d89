#include "sim/supervisor/clock_page.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstring>
#include <string>
#include <utility>

namespace tenure::sim::supervisor {

// The code below knows these offsets.
struct ClockPage::Data {
  int64_t monotonic_ns;
  int64_t wall_offset_ns;
  int64_t reads_left;
};

// clock_gettime(id in edi, result in rsi). It is copied, and never run here.
asm(R"(
  .pushsection .rodata
  .set monotonic_ns, 0x101000
  .set wall_offset_ns, 0x101008
  .set reads_left, 0x101010
  .set cost_of_a_read_ns, 100
  .set wall_clock_ids, 0x921
tenure_clock_code:
  subq $1, reads_left
  js .Ltrap
  addq $cost_of_a_read_ns, monotonic_ns
  movq monotonic_ns, %rax
  cmpl $32, %edi
  jae .Lsplit
  movl $wall_clock_ids, %edx
  btl %edi, %edx
  jnc .Lsplit
  addq wall_offset_ns, %rax
.Lsplit:
  movl $1000000000, %ecx
  cqto
  idivq %rcx
  movq %rax, (%rsi)
  movq %rdx, 8(%rsi)
  xorl %eax, %eax
  ret
.Ltrap:
  movl $228, %eax
  syscall
  ret
tenure_clock_code_end:
  .popsection
)");
extern "C" const char tenure_clock_code[];
extern "C" const char tenure_clock_code_end[];
static_assert(ClockPage::kCode + ClockPage::kPageSize == 0x101000 &&
              kWallClockIds == 0x921 && SYS_clock_gettime == 228);

namespace {

// A loop on the clock must come back to the supervisor some time.
constexpr int64_t kReadsBetweenTraps = 1000;

// Machine code for the start of a function, in one word.
// mov $target, %eax; jmp *%rax
constexpr uint64_t JumpTo(Address target) {
  return 0xb8 | target << 8 | uint64_t{0xe0ff} << 40;
}
// mov $number, %eax; syscall; ret
constexpr uint64_t MakeSyscall(uint64_t number) {
  return 0xb8 | number << 8 | uint64_t{0xc3050f} << 40;
}
// mov $-ENOSYS, %rax; ret
constexpr uint64_t kNotImplemented =
    0xc0c748 | uint64_t{static_cast<uint32_t>(-ENOSYS)} << 24 |
    uint64_t{0xc3} << 56;

// Every process has the same vDSO, so ours gives the offsets.
void PatchVdso(Tracee& tracee, Address vdso) {
  static void* const kOurs = dlopen("linux-vdso.so.1", RTLD_NOW | RTLD_NOLOAD);
  for (const auto& [name, code] :
       {std::pair("__vdso_clock_gettime", JumpTo(ClockPage::kCode)),
        {"__vdso_gettimeofday", MakeSyscall(SYS_gettimeofday)},
        {"__vdso_time", MakeSyscall(SYS_time)},
        {"__vdso_getcpu", MakeSyscall(SYS_getcpu)},
        // Its callers then make the system call.
        {"__vdso_getrandom", kNotImplemented}}) {
    if (const auto ours = reinterpret_cast<Address>(dlsym(kOurs, name))) {
      tracee.PatchWord(vdso + ours - getauxval(AT_SYSINFO_EHDR), code);
    }
  }
}

}  // namespace

// System V memory, because a program in a user namespace of its own could not
// open a descriptor of ours.
ClockPage::ClockPage(Waiter& waiter)
    : waiter_(waiter), memory_(shmget(IPC_PRIVATE, 2 * kPageSize, S_IRWXU)) {
  void* const mapping = shmat(memory_, nullptr, 0);
  if (mapping == MAP_FAILED) waiter.FailedTo("make the clock's memory");
  // It can still be attached, and goes with its last user.
  shmctl(memory_, IPC_RMID, nullptr);
  if (mapping == MAP_FAILED) return;
  mapping_ = static_cast<char*>(mapping);
  std::memcpy(mapping_, tenure_clock_code,
              reinterpret_cast<Address>(tenure_clock_code_end) -
                  reinterpret_cast<Address>(tenure_clock_code));
  data_ = new (mapping_ + kPageSize) Data{};
}

ClockPage::~ClockPage() {
  if (mapping_ != nullptr) shmdt(mapping_);
}

void ClockPage::Install(Tracee& tracee, Address vdso) const {
  const auto inject = [&](const Syscall& call) {
    const long result = tracee.Inject(call);
    if (result < 0) {
      errno = static_cast<int>(-result);
      waiter_.FailedTo("give a program the virtual clock");
    }
  };
  inject({SYS_shmat, {static_cast<uint64_t>(memory_), kCode, SHM_EXEC}});
  inject({SYS_mprotect, {kCode, kPageSize, PROT_READ | PROT_EXEC}});
  inject(
      {SYS_mprotect, {kCode + kPageSize, kPageSize, PROT_READ | PROT_WRITE}});
  if (vdso != 0) PatchVdso(tracee, vdso);
}

void ClockPage::Set(const Clock& clock, Time now) {
  *data_ = {clock.Read(now, /*wall=*/false).count(),
            clock.wall_offset().count(), kReadsBetweenTraps};
}

Deadline ClockPage::LatestReading() const {
  return {Duration(data_->monotonic_ns)};
}

bool ClockPage::ReadsAreUsedUp() const { return data_->reads_left < 0; }

}  // namespace tenure::sim::supervisor
