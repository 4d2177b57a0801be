#include "runtime/cpu/cpu_device.h"

#include <sys/mman.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>

#include "runtime/cpu_features.h"
#include "runtime/tensor_layout.h"
#include "runtime/thread_pool.h"
#include "support/error.h"

namespace tvm::runtime {
namespace {

/// A cache line, and the widest vector.
constexpr size_t kAlignment = 64;
/// On x86-64, and on AArch64 with pages of 4 KiB.
constexpr size_t kHugePageBytes = 2 << 20;

class Cpu : public DeviceApi {
 public:
  int DeviceCount() override { return 1; }
  std::string WhyAbsent() override { return {}; }

  std::string Describe(int /*device_index*/) override {
    const int threads = ThreadCount();
    return Text(HostCpu().triple, ", ", threads, threads == 1 ? " thread, " : " threads, ",
                Join(HostCpu().features, " "));
  }

  std::shared_ptr<void> Allocate(int /*device_index*/, size_t bytes) override {
    void* memory = nullptr;
    const size_t huge_bytes = bytes / kHugePageBytes * kHugePageBytes;
    const size_t alignment = huge_bytes > 0 ? kHugePageBytes : kAlignment;
    if (posix_memalign(&memory, alignment, std::max<size_t>(bytes, 1)) != 0) {
      throw DeviceError("out of memory: cannot allocate ", bytes, " bytes on the CPU.");
    }
    // Fewer page faults in a first call, and fewer TLB misses after it. The kernel may decline.
    if (huge_bytes > 0) madvise(memory, huge_bytes, MADV_HUGEPAGE);
    return {memory, std::free};
  }

  void Copy(const DLTensor& source, const DLTensor& target) override {
    CopyHostElements(source, target);
  }

  void Synchronize(int /*device_index*/) override {}

  double Time(int /*device_index*/, const std::function<void()>& give_work) override {
    using Clock = std::chrono::steady_clock;
    const Clock::time_point start = Clock::now();
    give_work();
    return std::chrono::duration<double>(Clock::now() - start).count();
  }
};

}  // namespace

DeviceApi& CpuDevice() {
  // Never destroyed, because other threads may still allocate while the process exits.
  static auto* cpu = new Cpu();
  return *cpu;
}

}  // namespace tvm::runtime
