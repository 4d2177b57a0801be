#include "runtime/profiler/peaks.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstring>

#include "runtime/cpu/cpu_device.h"
#include "runtime/thread_pool.h"
#include "support/error.h"

namespace tvm::runtime {
namespace {

/// A few milliseconds, which is long beside waking a thread and short beside being descheduled.
constexpr int64_t kRounds = 1 << 21;
constexpr int kArithmeticTrials = 20;
constexpr int kMemoryTrials = 6;
/// The stream is this many times the last cache, within these bounds.
constexpr int64_t kStreamOverCache = 4;
constexpr int64_t kShortestStreamBytes = 128 << 20;
constexpr int64_t kLongestStreamBytes = 1 << 30;
/// One stream leaves a core's prefetchers, and so its share of the memory, partly idle.
constexpr int64_t kStreamsPerThread = 4;
constexpr int64_t kCacheLineBytes = 64;

/// Returns how many operations it did. `kChains` is at least the latency times the number of units.
template <int kVectorBytes, int kChains>
[[gnu::always_inline]] inline int64_t MultiplyAdd() {
  using Vector [[gnu::vector_size(kVectorBytes)]] = float;
  Vector chains[kChains];
  for (Vector& chain : chains) chain = Vector{} + 1.0F;
  Vector tiny = Vector{} + 1e-20F;  // Too small to change a chain, which so stays finite.
  // These statements keep the compiler from working out the chains, and from dropping them.
  asm volatile("" : "+m"(chains), "+m"(tiny));
  for (int64_t round = 0; round < kRounds; ++round) {
#pragma GCC unroll 32
    for (int i = 0; i < kChains; ++i) chains[i] += chains[i] * tiny;
  }
  asm volatile("" : : "m"(chains));
  return 2 * kRounds * kChains * (kVectorBytes / sizeof(float));
}

using Loop = int64_t (*)();

#if defined(__x86_64__)
[[gnu::target("avx512f")]] int64_t WithAvx512() { return MultiplyAdd<64, 12>(); }
[[gnu::target("fma")]] int64_t WithFma() { return MultiplyAdd<32, 12>(); }
[[gnu::target("avx")]] int64_t WithAvx() { return MultiplyAdd<32, 12>(); }

Loop WidestLoop() {
  if (__builtin_cpu_supports("avx512f")) return WithAvx512;
  if (__builtin_cpu_supports("fma")) return WithFma;
  if (__builtin_cpu_supports("avx")) return WithAvx;
  return [] { return MultiplyAdd<16, 12>(); };
}
#elif defined(__aarch64__)
Loop WidestLoop() {
  return [] { return MultiplyAdd<16, 24>(); };
}
#else
Loop WidestLoop() { throw Unsupported("libtvm has no loop that finds this processor's peak."); }
#endif

/// The best rate at which the threads get through `task(thread)`, which returns what it has done.
double BestRate(int trials, const std::function<int64_t(int64_t)>& task) {
  struct Trial {
    const std::function<int64_t(int64_t)>& task;
    std::atomic<int64_t> done{0};
  };
  const auto run = [](int64_t thread, void* closure) {
    Trial& trial = *static_cast<Trial*>(closure);
    trial.done += trial.task(thread);
  };
  double best = 0;
  for (int i = 0; i < trials; ++i) {
    Trial trial{task};
    const double seconds = CpuDevice().Time(0, [&] { RunInParallel(run, &trial, ThreadCount()); });
    best = std::max(best, static_cast<double>(trial.done) / seconds);
  }
  return best;
}

/// One byte of each line brings in the whole of it.
int64_t ReadLines(const volatile char* first, int64_t bytes) {
  const int64_t stream_bytes = bytes / kStreamsPerThread;
  for (int64_t line = 0; line < stream_bytes; line += kCacheLineBytes) {
#pragma GCC unroll 4
    for (int64_t stream = 0; stream < kStreamsPerThread; ++stream) {
      [[maybe_unused]] const char byte = first[stream * stream_bytes + line];
    }
  }
  return bytes;
}

}  // namespace

double MeasureArithmeticPeak() {
  return BestRate(kArithmeticTrials, [loop = WidestLoop()](int64_t) { return loop(); });
}

double MeasureMemoryPeak() {
  const int64_t bytes = std::clamp(kStreamOverCache * sysconf(_SC_LEVEL3_CACHE_SIZE),
                                   kShortestStreamBytes, kLongestStreamBytes);
  const std::shared_ptr<void> memory = CpuDevice().Allocate(0, bytes);
  // Pages that were never written would all be one page of zeros.
  auto* first = static_cast<char*>(std::memset(memory.get(), 1, bytes));
  const int64_t share = bytes / ThreadCount();
  return BestRate(kMemoryTrials,
                  [&](int64_t thread) { return ReadLines(first + thread * share, share); });
}

}  // namespace tvm::runtime
