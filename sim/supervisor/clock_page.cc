#include "sim/supervisor/clock_page.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstring>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"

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

ClockPage::ClockPage(Waiter& waiter)
    : waiter_(waiter), memory_(memfd_create("clock", MFD_CLOEXEC)) {
  void* mapping = MAP_FAILED;
  if (memory_.valid() && ftruncate(memory_.get(), 2 * kPageSize) == 0) {
    mapping = mmap(nullptr, 2 * kPageSize, PROT_READ | PROT_WRITE, MAP_SHARED,
                   memory_.get(), 0);
  }
  if (mapping == MAP_FAILED) {
    waiter.FailedTo("make the clock's memory");
    return;
  }
  mapping_ = static_cast<char*>(mapping);
  std::memcpy(mapping_, tenure_clock_code,
              reinterpret_cast<Address>(tenure_clock_code_end) -
                  reinterpret_cast<Address>(tenure_clock_code));
  data_ = new (mapping_ + kPageSize) Data{};
}

ClockPage::~ClockPage() {
  if (mapping_ != nullptr) munmap(mapping_, 2 * kPageSize);
}

void ClockPage::Install(Tracee& tracee, Address vdso) const {
  const auto inject = [&](const Syscall& call) -> uint64_t {
    const long result = tracee.Inject(call);
    if (result < 0) {
      errno = static_cast<int>(-result);
      waiter_.FailedTo("give a program the virtual clock");
    }
    return result;
  };
  // The stack below the first frame is free. It is left as zeros, because the
  // path differs between runs.
  std::string path = absl::StrCat("/proc/", getpid(), "/fd/", memory_.get());
  const Address scratch = tracee.Registers().rsp - path.size() - 1;
  if (!tracee.Write(scratch, path.c_str(), path.size() + 1)) {
    return waiter_.FailedTo("write to a program's stack");
  }
  const uint64_t fd = inject({SYS_open, {scratch, O_RDWR}});
  path.assign(path.size(), '\0');
  tracee.Write(scratch, path.c_str(), path.size());

  constexpr uint64_t kFlags = MAP_SHARED | MAP_FIXED_NOREPLACE;
  inject({SYS_mmap, {kCode, kPageSize, PROT_READ | PROT_EXEC, kFlags, fd, 0}});
  inject({SYS_mmap,
          {kCode + kPageSize, kPageSize, PROT_READ | PROT_WRITE, kFlags, fd,
           kPageSize}});
  inject({SYS_close, {fd}});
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
