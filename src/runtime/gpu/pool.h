#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "runtime/gpu/driver.h"
#include "runtime/gpu/outcome.h"
#include "runtime/os/fork.h"

namespace tvm::runtime {

/// A DLTensor, and generated code on the host, hold a GPU's address as a pointer.
inline GpuAddress AsGpuAddress(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }
inline void* AsPointer(GpuAddress address) { return reinterpret_cast<void*>(address); }  // NOLINT

/// How much of what a range held before is left after a write to it.
enum class Write {
  kReplaces,
  /// A kernel's output. Some may be left, but a caller who has been told that the earlier contents
  /// are wrong is taken to be replacing them.
  kUpdates,
};

/// One GPU's memory, and what is known of its contents. Any thread may use it.
///
/// Since a GPU runs work in order, a block can be handed out again as soon as its last use has been
/// given. Of equal idle blocks the oldest goes first, so that a call that is repeated soon gets the
/// same addresses again, and can be replayed.
class GpuPool {
 public:
  /// `name` is what messages call the device.
  GpuPool(Gpu& gpu, std::string name) : gpu_(gpu), name_(std::move(name)) {}

  /// Memory aligned to 64 bytes, which returns with its last reference. That never calls the
  /// driver, so it is safe at exit and in a forked child. The pool must outlive it.
  std::shared_ptr<void> Allocate(int64_t bytes);

  /// Waits, and gives the idle blocks back to the driver.
  void Trim();
  /// Changes whenever memory goes back, after which its addresses may come to mean other memory.
  uint64_t epoch() const { return epoch_; }

  /// Whether the range lies in one block that is in use.
  bool Holds(GpuAddress address, int64_t bytes);
  /// Notes that another library may use the block, on that stream, until the block returns.
  void Share(GpuAddress address, GpuStream stream);

  Doubts DoubtsAbout(GpuAddress address);
  /// Notes a write of data that is in doubt, or of data that is not. Returns false if the memory is
  /// shared or foreign, so that it can be read without anyone asking here.
  bool NoteWrite(GpuAddress address, int64_t bytes, Write write, const Doubts& doubts);

 private:
  struct Block {
    GpuAddress address;
    int64_t capacity;
    uint64_t serial;
    std::optional<int64_t> bytes_in_use{};
    std::optional<GpuStream> shared_on{};
    Doubts doubts{};
  };

  Block& Take(int64_t capacity);
  Block& Create(int64_t capacity);
  void Return(Block& block);
  void FreeIdleBlocks();
  void WaitForSharer(Block& block);
  Block* FindInUse(GpuAddress address);

  Gpu& gpu_;
  const std::string name_;
  const uint32_t generation_ = ForkGeneration();
  std::atomic<uint64_t> epoch_{0};

  std::mutex mutex_;
  std::map<GpuAddress, Block> blocks_;
  std::map<std::pair<int64_t, uint64_t>, Block*> idle_;  ///< By capacity, and then by serial.
  uint64_t created_ = 0;
  int64_t idle_bytes_ = 0;
  int64_t held_bytes_ = 0;
};

}  // namespace tvm::runtime
