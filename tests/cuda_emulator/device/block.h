#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "cuda_emulator/device/fiber.h"
#include "cuda_emulator/device/traffic.h"
#include "cuda_emulator/failure.h"
#include "cuda_emulator/kernel/interface.h"

namespace cuda_emulator {

struct Launch {
  std::string name;
  const KernelEntry* entry;
  Index3 blocks;
  Index3 threads;
  int dynamic_shared_bytes;
  int shared_limit;
  std::vector<std::string> arguments{};  ///< The bytes of each.
};

/// Runs the blocks one at a time, in an order that the seed decides. Throws the first fault.
void RunKernel(const Launch& launch);

/// An instruction's operands in the order of its text, each padded with zeros.
using Registers = std::array<uint64_t, 14>;

/// A `cp.async` that is under way.
struct PendingCopy {
  uint32_t to;
  const char* from;
  int bytes;
  int source_bytes;
  int64_t group;
};

struct Thread {
  enum class State { kReady, kAtBarrier, kAtCollective, kExited };

  int number = 0;
  Index3 index{};
  Fiber fiber;
  State state = State::kReady;
  uint64_t site = 0;               ///< Where it waits.
  Registers* registers = nullptr;  ///< Of the collective at which it waits.
  std::vector<PendingCopy> copies;
  int64_t committed_groups = 0;

  int lane() const { return number % kWarpLanes; }
};

/// A block's threads, each on its own fiber. One runs until it has to wait for others, so it gets
/// as far ahead of them as the kernel's synchronization allows.
class Block {
 public:
  explicit Block(const Launch& launch);
  void Run(Index3 index);

  // The rest is for the running thread.

  Thread& thread() { return *thread_; }
  WarpTraffic& traffic() { return warps_[thread_->number / kWarpLanes].traffic; }
  /// The lanes that the thread's warp has.
  uint32_t lanes() const;
  bool IsInModule(const void* address) const;

  /// Identifies the place in the kernel, with the calls that led there.
  uint64_t Site() const;

  void Barrier();
  /// Waits for `lanes`. The last to arrive gets their threads, by lane, and must fill in the
  /// results of all. The others get nothing.
  std::span<Thread> Gather(uint32_t lanes, Registers& registers);

  /// Ends the kernel. `what` is what the thread does wrong.
  [[noreturn]] void Abort(CUresult code, const std::string& what);

 private:
  struct Warp {
    uint32_t waiting_lanes = 0;
    WarpTraffic traffic;
  };

  static void Start();
  void Wait(Thread::State state);
  void RunReadyThreads();
  /// Returns false if all have exited.
  bool ReleaseBarrier();
  std::string Describe(const Thread& thread) const;

  const Launch& launch_;
  std::vector<void*> arguments_;
  std::vector<Thread> threads_;
  std::vector<Warp> warps_;
  std::vector<Thread*> ready_;
  Thread* thread_ = nullptr;
  Fiber scheduler_;
  std::minstd_rand random_;
  std::optional<Failure> fault_;
};

extern Block* running_block;

[[noreturn, gnu::cold, gnu::noinline]] void Fault(CUresult code, auto... what) {
  running_block->Abort(code, Join(what...));
}

}  // namespace cuda_emulator
